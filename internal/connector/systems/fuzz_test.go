package systems_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/secret"
)

// Resolving connects to nothing, and under confinement it reads no file outside the test's folder.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{
		"postgres://app:CANARY@db:5432/shop?sslmode=require&sslrootcert=ca.pem", "mysql://app:CANARY@[::1]/shop?ssl-mode=verify_ca&ssl-ca=ca.pem&connect-timeout=3",
		"postgresql://app:CANARY/a@db?password=CANARY", "sqlite:a/../b.db", "file:///etc/../x", "${URL}",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Setenv("PGPASSFILE", dir+"/none")
	f.Setenv("PGSERVICEFILE", dir+"/none")
	env := systems.Environment{Dir: dir, Lookup: func(string) (string, bool) { return "", false }, Confine: &connector.Confinement{Root: dir}}
	f.Fuzz(func(t *testing.T, text string) {
		solution := definition.Solution{Connections: map[string]definition.Connection{"c": {URL: text}}}
		cfg, err := env.Resolve(solution, "c", connector.Read)
		if err != nil {
			parsed, _ := url.Parse(text)
			if parsed != nil && strings.Count(text, "CANARY") == 1 && strings.HasSuffix(parsed.User.String(), ":CANARY") && parsed.Scheme != "file" && parsed.Scheme != "sqlite" &&
				strings.Contains(secret.MaskText(err.Error()), "CANARY") {
				t.Fatalf("the password of %q shows in: %v", text, err)
			}
			return
		}
		if strings.HasPrefix(text, "sqlite:") || strings.HasPrefix(text, "file:") {
			if path, err := cfg.Path(); err != nil || !strings.HasPrefix(path+"/", dir+"/") {
				t.Fatalf("%q leads to %s, %v", text, path, err)
			}
		}
		solution.Connections["c"] = definition.Connection{URL: cfg.URL}
		if again, err := env.Resolve(solution, "c", connector.Read); !strings.Contains(cfg.URL, "$") && (err != nil || again.URL != cfg.URL) {
			t.Fatalf("%q is resolved as %q, and then as %q, %v", text, cfg.URL, again.URL, err)
		}
	})
}
