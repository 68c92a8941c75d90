package secret

import (
	"fmt"
	"strings"
	"testing"
)

var passwords = []string{
	"CANARY/a+b", "a@CANARY", "a:CANARY", "12/CANARY", "a?CANARY#b", "CANARY%2Fa%zz", `a"CANARY`, "a CANARY", "a\nCANARY",
	"CANARYpassword=a", "${A}CANARY", "a://CANARY",
}

func TestAPasswordIsHiddenInAnyURLHoweverMalformed(t *testing.T) {
	for _, form := range []string{
		"postgres://ann:%s@db:5432/shop?sslmode=require", "postgres://:%s@db", "postgres://ann@corp:%s@db", "postgres://corp/ann:%s@db",
		"postgres:/ann:%s@db", "postgres//ann:%s@db", "://ann:%s@db", " postgres://ann:%s@[::1", "jdbc:postgresql://ann:%s@db",
		"ann:%s@tcp(db)/shop", "postgres://db:5432/shop?password=%s&user=ann", "postgres://db?SSLPassword=%s", "host=db password = %s",
		"Server=db;Pwd=%s",
	} {
		for _, password := range passwords {
			url := fmt.Sprintf(form, password)
			if masked := MaskURL(url); strings.Contains(masked, "CANARY") || MaskURL(masked) != masked {
				t.Errorf("%q became %q, then %q", url, masked, MaskURL(masked))
			}
		}
	}
}

func TestOnlyThePasswordOfAURLIsHidden(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ann:CANARY/a+b@db:5432/shop": "postgres://ann:xxxxx@db:5432/shop",
		"postgres://ann:a@db?password=b&x=y":     "postgres://ann:xxxxx@db?password=xxxxx&x=y",
		"postgres://ann:CANARY/a+b":              "postgres://ann:xxxxx",
	} {
		if got := MaskURL(url); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAURLWithNoPasswordIsLeftAlone(t *testing.T) {
	for _, url := range []string{
		"", "${SHOP_URL}", "postgres://ann@db:5432/shop", "postgres://a:1,b:2/shop", "postgres://[::1]:5432", "postgres://db:${PORT}/shop",
		"postgres://${USER}:${PASS}@db", "postgres://ann:${A}${B}@db", "postgres://db?password=${PASS}", "postgres:///shop?host=/run/pg",
		"file:/exports/09:30/ann@corp.csv", "sqlite:ann@corp.db",
	} {
		if got := MaskURL(url); got != url {
			t.Errorf("%s became %s", url, got)
		}
	}
}

func TestAPasswordIsHiddenInAMessage(t *testing.T) {
	for _, password := range passwords {
		url := "postgres://ann:" + password + "@db/shop"
		forms := []string{"parse %q: mail ops@example.com"}
		if !strings.ContainsAny(password, " \n") {
			forms = append(forms, "open %s: mail ops@example.com")
		}
		for _, form := range forms {
			got := MaskText(fmt.Sprintf(form, url))
			if strings.Contains(got, "CANARY") || !strings.Contains(got, "postgres://ann:xxxxx") || !strings.HasSuffix(got, "mail ops@example.com") {
				t.Errorf("got %s", got)
			}
		}
	}
	for text, want := range map[string]string{
		"host=db password='a CANARY' user=ann":        "host=db password=xxxxx user=ann",
		"from smtp://a:CANARY@b to smtp://c:CANARY@d": "from smtp://a:xxxxx@b to smtp://c:xxxxx@d",
		"http://db:7233: refused for ops@example.com": "http://db:7233: refused for ops@example.com",
	} {
		if got := MaskText(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
