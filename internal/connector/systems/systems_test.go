package systems_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector/systems"
)

func TestCheckSaysWhatIsWrongWithAURLAndNeverQuotesIt(t *testing.T) {
	for _, c := range []struct {
		url  string
		want string
	}{
		{"postgresql://u:CANARY@host/db", ""},
		{"sqlite:a.db", ""},
		{"file:inbox", ""},
		{"sqlite:", "must start with"},
		{"u:CANARY@host/db", "must start with"},
		{"postgres:u:CANARY@host/db", "malformed"},
		{"postgres:host=h password=CANARY", "malformed"},
		{"mysql://u:CANARY@host/db", ""},
		{"https://u:CANARY/a+b@host/v2", "percent-encode"},
	} {
		var got string
		if err := systems.Check(c.url); err != nil {
			got = err.Error()
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) || strings.Contains(got, "CANARY") {
			t.Errorf("%s gave %q, want %q", c.url, got, c.want)
		}
	}
}
