package definition

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAFileWithNoSecretCanBeApplied(t *testing.T) {
	for more, want := range map[string]string{
		`  erp: {url: "postgres://app:${ERP_PASSWORD}@db:5432/erp"}`:      "",
		`  erp: {url: "postgres://db/erp?password=${ERP_PASSWORD}"}`:      "",
		"  erp: {url: postgres://app@db:5432/erp}":                        "",
		"# see https://example.com:8080/people/ops@example.com":           "",
		`entities: [{name: users, where: "password='' OR password = 1"}]`: "",

		`  erp: {url: "postgres://app:CANARY@db/erp"}`:      "shop.yaml:8: connection erp has a password",
		`  erp: {url: "postgres://db/erp?password=CANARY"}`: "shop.yaml:8: connection erp has a password",
		"\n# was postgres://app:CANARY@db/erp":              "shop.yaml:9: this line has a URL with a password",
		`  erp: {url: "${SLUICE_DATABASE_URL}"}`:            "shop.yaml:8: connection erp reads SLUICE_DATABASE_URL",
		`  erp: {url: x, schema: "a${SENDGRID_API_KEY}"}`:   "shop.yaml:8: connection erp reads SENDGRID_API_KEY",
		"agent: Plant One":                                  `shop.yaml:8: the Agent's name "Plant One"`,
	} {
		f, err := Parse("shop.yaml", []byte(base+more))
		if err != nil {
			t.Fatal(err)
		}
		err = f.CheckApplicable()
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.HasPrefix(got, want) || strings.Contains(got, "CANARY") {
			t.Errorf("%s: got %v", more, err)
		}
	}
}
