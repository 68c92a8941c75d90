package e2e

import (
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// refused is expect for an answer that must be problem details, and returns them.
func (a api) refused(status int, line, body string) string {
	a.test.Helper()
	got := a.expect(status, line, body)
	equal(a.test, "the type of the answer to "+line, got.header.Get("Content-Type"), "application/problem+json")
	equal(a.test, "the status in the answer to "+line, parse[struct{ Status int }](a.test, got.body).Status, status)
	return got.body
}

// leastRole is who may make a request, as the docs give it.
func leastRole(method, path string) string {
	switch {
	case strings.HasPrefix(path, "/users"), strings.HasPrefix(path, "/tokens"), method == http.MethodPut, method == http.MethodDelete:
		return "admin"
	case method == http.MethodPost, strings.HasSuffix(path, "/failed"), path == "/mail":
		return "operator"
	default:
		return "viewer"
	}
}

func TestEveryRouteNeedsATokenAndItsRole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c := u.serve()
	roles, tokens := []string{"viewer", "operator", "admin"}, map[string]string{}
	for _, role := range roles {
		tokens[role] = u.token(role+"@example.com", role)
	}
	paths := get[struct{ Paths map[string]map[string]any }](c.api, "/openapi.json").Paths
	if paths["/solutions/{name}/stop"]["post"] == nil {
		t.Fatalf("the description lacks the stop: %v", paths)
	}
	for path, methods := range paths {
		for method := range methods {
			method = strings.ToUpper(method)
			line := method + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
			c.as("").refused(http.StatusUnauthorized, line, "")
			c.as(c.token+"x").refused(http.StatusUnauthorized, line, "")
			for rank, role := range roles {
				got, may := c.as(tokens[role]).send(line, ""), rank >= slices.Index(roles, leastRole(method, path))
				if (got.status != http.StatusForbidden) != may || got.status >= http.StatusInternalServerError {
					t.Errorf("%s as %s gave %d: %s", line, role, got.status, got.body)
				}
			}
		}
	}
	for _, path := range []string{"/metrics", "/api/v1/openapi.json", "/api/v1/absent"} {
		c.outside().as("").refused(http.StatusUnauthorized, "GET "+path, "")
	}

	viewer := c.as(tokens["viewer"])
	u.sluice(exitCompleted, "user", "add", "viewer@example.com", "--role", "admin")
	viewer.expect(http.StatusOK, "GET /users", "")
	listed := decode[[]control.Token](u.sluice(exitCompleted, "token", "list", "--json"))
	id := listed[slices.IndexFunc(listed, func(token control.Token) bool { return token.Email == "viewer@example.com" })].ID
	u.sluice(exitCompleted, "token", "revoke", id)
	contains(t, viewer.refused(http.StatusUnauthorized, "GET /solutions", ""), "revoked")
	u.sluice(exitCompleted, "user", "remove", "operator@example.com")
	c.as(tokens["operator"]).refused(http.StatusUnauthorized, "GET /solutions", "")
}

func TestTheAPIPagesAndRefusesWhatIsPastItsLimits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c := u.serve()
	for _, name := range []string{"c", "a", "b"} {
		u.define(name, "file:in", "sqlite:out.db", "")
		c.expect(http.StatusCreated, "PUT /solutions/"+name, read(t, filepath.Join(u.dir, name+".yaml")))
	}
	var pages []string
	for next := "/api/v1/solutions?limit=2"; next != ""; {
		got, names := c.outside().expect(http.StatusOK, "GET "+next, ""), ""
		for _, solution := range parse[[]control.Solution](t, got.body) {
			names += solution.Name
		}
		pages = append(pages, names)
		next, _, _ = strings.Cut(strings.TrimPrefix(got.header.Get("Link"), "<"), ">")
	}
	equal(t, "the pages", strings.Join(pages, " "), "ab c")

	contains(t, c.refused(http.StatusUnprocessableEntity, "GET /solutions?limit=1001", ""), "1000")
	contains(t, c.refused(http.StatusUnprocessableEntity, "GET /solutions?cursor=!", ""), "cursor")
	contains(t, c.refused(http.StatusUnprocessableEntity, "PUT /solutions/a", "name: a\ntpye: replication\n"), "tpye", "type")
	contains(t, c.refused(http.StatusRequestEntityTooLarge, "POST /solutions/a/stop", `{"reason": "`+strings.Repeat("x", 70_000)+`"}`), "too large")
	c.refused(http.StatusBadRequest, "POST /solutions/a/stop", "{")
	c.refused(http.StatusNotFound, "POST /solutions/absent/stop", "")
	c.refused(http.StatusMethodNotAllowed, "GET /solutions/a/stop", "")
	contains(t, c.refused(http.StatusConflict, "POST /solutions/a/stop", ""), "not running")

	var got answer
	for range 50_000 {
		if got = c.send("GET /absent", ""); got.status != http.StatusNotFound {
			break
		}
	}
	equal(t, "the status of a flood", got.status, http.StatusTooManyRequests)
	equal(t, "its Retry-After", got.header.Get("Retry-After"), "1")
	c.as(u.token("other@example.com", "viewer")).expect(http.StatusOK, "GET /agents", "")
}

func TestAnAppliedSolutionReachesNoFileOutsideItsDirNorSluicesOwn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	store := u.usePostgresStore()
	u.write("beside/a.csv", "id\n1\n")
	must(t, os.Symlink(filepath.Join(u.dir, "beside"), filepath.Join(u.home, "link")))
	u.env = append(u.env, "SLUICE_HOME="+filepath.Join(u.home, "state"), "SAME="+store.URL)
	c := u.serve("--dir", u.home)
	for source, cause := range map[string]string{
		"file:" + filepath.Join(u.dir, "beside"): "outside the Agent's --dir",
		"file:link":                              "outside the Agent's --dir",
		"sqlite:state/temporal/temporal.db":      "Sluice's own state",
		"${SAME}":                                "Sluice's own store",
	} {
		u.define("shop", source, "sqlite:out.db", "")
		u.sluice(exitCompleted, "apply", "shop.yaml")
		contains(t, c.ends(c.begin("shop").ID, wire.FatalError).Details, "connection from", cause)
	}
	u.define("shop", "${SLUICE_DATABASE_URL}", "sqlite:out.db", "")
	contains(t, u.sluice(exitInvalid, "apply", "shop.yaml").stderr.String(), "shop.yaml:5", "Sluice's own variables")

	u.write("shop.yaml", `{name: shop, type: integration, connections: {db: {url: "sqlite:own.db"}}, maps: [{name: m,
  query: {from: db.n, as: r}, blocks: [{execute: {connection: db, sql: "ATTACH 'state/temporal/temporal.db' AS t"}}]}]}`)
	testenv.Connect(t, "sqlite:"+filepath.Join(u.home, "own.db")).Numbers("n", 1)
	u.sluice(exitCompleted, "apply", "shop.yaml")
	contains(t, c.ends(c.begin("shop").ID, wire.FatalError).Details, "ATTACH is not allowed")
}

func TestNoSecretReachesTheStoreTemporalLogsMailOrTheAPI(t *testing.T) {
	t.Parallel()
	const secret = "CANARY"
	u, db := newUser(t), testenv.Postgres(t)
	db.Numbers("n", 10)
	good, err := url.Parse(db.URL)
	must(t, err)
	good.User = url.UserPassword(good.User.Username(), secret+"/a+b")
	hook := "http://127.0.0.1:" + freePort() + "/" + secret // nothing listens there
	u = u.with("GOOD="+good.String(), "MALFORMED=postgres://app:"+secret+"/a+b@127.0.0.1/shop", "REFUSED="+good.String()+"_absent",
		"SLUICE_WEBHOOK_URL="+hook, "SLUICE_WEBHOOK_SECRET="+secret, "SLUICE_LOG_LEVEL=debug")
	c, w := u.serve(), u.worker()

	u.define("shop", good.String(), "sqlite:out.db", "")
	texts := map[string]string{
		"apply":   u.sluice(exitInvalid, "apply", "shop.yaml").stderr.String(),
		"the PUT": c.refused(http.StatusUnprocessableEntity, "PUT /solutions/shop", read(t, filepath.Join(u.dir, "shop.yaml"))),
	}
	contains(t, texts["apply"], "has a password")
	for variable, result := range map[string]wire.Result{"GOOD": wire.CompletedSuccessfully, "MALFORMED": wire.FatalError, "REFUSED": wire.FatalError} {
		u.define("shop", "${"+variable+"}", "sqlite:out.db", "agent: plant")
		u.sluice(exitCompleted, "apply", "shop.yaml")
		c.ends(c.begin("shop").ID, result)
	}
	testenv.Await(t, "the mail, and the webhook's failure", func() bool {
		return len(u.outbox()) > 0 && strings.Contains(c.send("GET /mail", "").body, "refused")
	})
	for _, path := range []string{"/runs", "/solutions", "/solutions/shop/revisions/1", "/mail", "/tokens", "/agents"} {
		texts[path] = c.expect(http.StatusOK, "GET "+path, "").body
	}
	texts["the metrics"] = c.outside().expect(http.StatusOK, "GET /metrics", "").body
	w.terminate()
	c.terminate()
	texts["the Cloud's log"], texts["the worker's log"] = c.stderr.String(), w.stderr.String()
	must(t, filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); err == nil && !entry.IsDir() {
			texts[path] = string(content)
		}
		return nil
	}))
	contains(t, texts[filepath.Join(u.home, "sluice.db")]+texts[filepath.Join(u.home, "sluice.db-wal")], "${GOOD}")
	for where, text := range texts {
		if strings.Contains(text, secret) || strings.Contains(text, c.token) {
			t.Errorf("%s has a secret", where)
		}
	}
}
