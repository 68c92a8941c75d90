package secret

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func FuzzMask(f *testing.F) {
	f.Add("postgres://app:a/b@db:5432/shop?password=c&sslmode=require", "p@ss:w/rd")
	f.Add(`dial "mysql://${USER}:${PASSWORD}@[::1]/shop" pwd='a b'`, "?#% ")
	f.Fuzz(func(t *testing.T, text, filler string) {
		if once := MaskURL(text); MaskURL(once) != once {
			t.Errorf("%q is masked as %q, and then as %q", text, once, MaskURL(once))
		}
		const canary = "CANARY"
		password := canary + filler + canary
		typed := "postgres://app:" + password + "@db/shop"
		encoded := (&url.URL{Scheme: "mysql", User: url.UserPassword("app", password), Host: "db", RawQuery: "password=" + url.QueryEscape(password)}).String()
		for _, masked := range []string{MaskURL(typed), MaskURL(encoded), MaskText(fmt.Sprintf("parse %q: bad", typed)), MaskText("connect to " + encoded + " failed")} {
			if strings.Contains(masked, canary) {
				t.Errorf("the password %q shows in %q", password, masked)
			}
		}
		if !QuotesPassword("url: " + encoded) {
			t.Errorf("%q passes for a URL with no password", encoded)
		}
	})
}
