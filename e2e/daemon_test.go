package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/remote"
	"github.com/sluice/sluice/workflows/wire"
)

const admin = "admin@example.com"

// daemon is a process of sluice serve or sluice worker that is ready.
type daemon struct {
	*process
	Cloud, Listen, Temporal, TemporalUI, FirstLink string
}

func (u *user) startDaemon(args ...string) *daemon {
	u.t.Helper()
	d := &daemon{process: u.with("SLUICE_TEMPORAL_UI_PORT=" + freePort()).start(append(args, "--json")...)}
	testenv.Await(u.t, "the addresses of "+args[0], func() bool {
		if d.HasExited() {
			u.t.Fatalf("%s has exited", args[0])
		}
		return json.Unmarshal([]byte(d.stdout.String()), d) == nil
	})
	return d
}

// worker starts a process of the Agent plant.
func (u *user) worker(args ...string) *daemon {
	u.t.Helper()
	return u.startDaemon(append([]string{"worker", "--agent", "plant"}, args...)...)
}

// terminate returns once the process has handed its work over.
func (d *daemon) terminate() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.exits(exitCompleted)
}

// cloud is sluice serve, and a client of its API with an admin's token.
type cloud struct {
	*daemon
	api
}

func (u *user) serve(args ...string) cloud {
	u.t.Helper()
	d := u.startDaemon(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	return cloud{daemon: d, test: u.t, url: d.Cloud + "/api/v1", token: u.token(admin, "admin")}
}

// token adds a user, and returns a token of theirs.
func (u *user) token(email, role string) string {
	u.t.Helper()
	u.sluice(exitCompleted, "user", "add", email, "--role", role)
	return strings.TrimSpace(u.sluice(exitCompleted, "token", "create", email).stdout.String())
}

// usePostgresStore returns the store's database.
func (u *user) usePostgresStore() *testenv.DB {
	u.t.Helper()
	store := testenv.Postgres(u.t)
	u.env = append(u.env, "SLUICE_DATABASE_URL="+store.URL)
	return store
}

// newAppliedShop is newShop, applied, with its source in the working folder, which is every Agent's --dir.
func newAppliedShop(t *testing.T, more string, prepare ...func(*user)) *shop {
	t.Helper()
	s := newShop(t, "")
	s.dir = filepath.Dir(strings.TrimPrefix(s.source.URL, "sqlite:"))
	for _, do := range prepare {
		do(s.user)
	}
	s.apply(more)
	return s
}

func (s *shop) apply(more string) control.Applied {
	s.t.Helper()
	s.define("shop", s.source.URL, s.target.URL, "entities: [first, middle, last]\n"+more)
	return decode[[]control.Applied](s.sluice(exitCompleted, "apply", "shop.yaml", "--json"))[0]
}

// startHeldOn starts the Solution through a Cloud, and returns the run once that is waiting in its write.
func (s *shop) startHeldOn(c cloud) wire.Run {
	s.t.Helper()
	id := c.begin("shop").ID
	s.target.Await(waiting, "1")
	return c.await(id, "in its write", func(run wire.Run) bool { return run.Details == "Waiting for the write to middle." })
}

// api is a client of HTTP, whose paths start from url.
type api struct {
	test       *testing.T
	url, token string
}

func (a api) as(token string) api {
	a.token = token
	return a
}

// outside returns the client for the paths that are not the API's.
func (a api) outside() api {
	a.url = strings.TrimSuffix(a.url, "/api/v1")
	return a
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /agents". The headers are names and values in turn.
func (a api) send(line, body string, headers ...string) answer {
	a.test.Helper()
	got, err := remote.Client{URL: a.url, Token: a.token}.Send(a.test.Context(), line, body, headers...)
	must(a.test, err)
	return answer{status: got.Status, header: got.Header, body: got.Body}
}

// expect is send for an answer that must have that status.
func (a api) expect(status int, line, body string, headers ...string) answer {
	a.test.Helper()
	got := a.send(line, body, headers...)
	if got.status != status {
		a.test.Fatalf("%s gave %d, want %d: %.1000s", line, got.status, status, got.body)
	}
	return got
}

func parse[T any](t *testing.T, text string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		t.Fatalf("%v: %.1000s", err, text)
	}
	return result
}

func get[T any](a api, path string) T {
	a.test.Helper()
	return parse[T](a.test, a.expect(http.StatusOK, "GET "+path, "").body)
}

func (a api) begin(solution string) wire.Run {
	a.test.Helper()
	return parse[wire.Run](a.test, a.expect(http.StatusAccepted, "POST /solutions/"+solution+"/start", "").body)
}

func (a api) stop(solution, body string) wire.Run {
	a.test.Helper()
	return parse[wire.Run](a.test, a.expect(http.StatusAccepted, "POST /solutions/"+solution+"/stop", body).body)
}

// runs returns a Solution's, newest first.
func (a api) runs(solution string) []wire.Run {
	a.test.Helper()
	return get[[]wire.Run](a, "/solutions/"+solution+"/history")
}

func (a api) await(id, what string, wanted func(wire.Run) bool) (run wire.Run) {
	a.test.Helper()
	defer func() {
		if !wanted(run) {
			a.test.Logf("the run is %+v", run)
		}
	}()
	testenv.Await(a.test, "the run to be "+what, func() bool {
		run = get[wire.Run](a, "/runs/"+id)
		return wanted(run)
	})
	return run
}

// ends returns a run once it has ended, which must be with that result.
func (a api) ends(id string, result wire.Result) wire.Run {
	a.test.Helper()
	run := a.await(id, "over", func(run wire.Run) bool { return run.Result != wire.InProgress })
	if run.Result != result {
		a.test.Fatalf("the run is not %s: %+v", result, run)
	}
	return run
}
