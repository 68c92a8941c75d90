package systems_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
)

func TestKeyWithNoEffectIsRefusedOnceTheURLIsExpanded(t *testing.T) {
	solution := definition.Solution{Connections: map[string]definition.Connection{"c": {URL: "${URL}", Sheet: "Q1"}}}
	for url, expected := range map[string]string{
		"postgres://db/shop": "connection c: sheet is for xlsx files, and has no effect on PostgreSQL",
		"file:orders.csv.gz": "connection c: sheet is for xlsx files, and has no effect on csv files",
		"file:orders.xlsx":   "<nil>",
		"file:inbox":         "<nil>",
	} {
		env := systems.Environment{Dir: t.TempDir(), Lookup: func(string) (string, bool) { return url, true }}
		_, err := env.Resolve(solution, "c", connector.Read)
		if actual := fmt.Sprint(err); !strings.HasPrefix(actual, expected) {
			t.Errorf("%s gave %s, expected %s", url, actual, expected)
		}
	}
}
