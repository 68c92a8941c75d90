package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// crmToken returns a token that opens the package crm alone.
func (u *user) crmToken() string {
	u.t.Helper()
	u.sluice(exitCompleted, "user", "add", "app@example.com", "--role", "viewer")
	return strings.TrimSpace(u.sluice(exitCompleted, "token", "create", "app@example.com", "--package", "crm").stdout.String())
}

// crmOn returns a client of the package crm in one process.
func crmOn(d *daemon, token string) api {
	return api{test: d.t, url: d.Cloud + d.Listen + "/services/crm", token: token}
}

// applyCRM applies the package crm, whose connection db is the database. more holds its further keys.
func (u *user) applyCRM(db *testenv.DB, more string) {
	u.t.Helper()
	u.write("crm.yaml", fmt.Sprintf("name: crm\ntype: package\nowner: %s\nconnections: {db: {url: %q}}\n%s", owner, db.URL, more))
	u.sluice(exitCompleted, "apply", "crm.yaml")
}

// callAll keeps three callers going for each client, until the function that it returns gives their count of each status.
func callAll(line string, clients ...api) (served *atomic.Int64, end func() map[int]int) {
	var callers sync.WaitGroup
	var mu sync.Mutex
	var over atomic.Bool
	served, statuses := new(atomic.Int64), map[int]int{}
	for i := range 3 * len(clients) {
		callers.Go(func() {
			for !over.Load() {
				status := clients[i%len(clients)].send(line, "").status
				mu.Lock()
				statuses[status]++
				mu.Unlock()
				served.Add(1)
			}
		})
	}
	return served, func() map[int]int {
		over.Store(true)
		callers.Wait()
		return statuses
	}
}

func TestTheExamplePackageIsServedToThoseWithARightToIt(t *testing.T) {
	t.Parallel()
	for _, system := range []string{"sqlite", "postgres"} {
		t.Run(system, func(t *testing.T) {
			u, url := newUser(t), "sqlite:shop.db"
			if system == "postgres" {
				url = testenv.Postgres(t).URL
			}
			u = u.with("SHOP_URL=" + url)
			must(t, os.CopyFS(u.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", "crm"))))
			contains(t, u.sluice(exitInvalid, "check", "crm.yaml").stderr.String(), "crm.yaml:11", "customers")
			c := u.serve()
			u.sluice(exitCompleted, "run", "setup.yaml")
			contains(t, u.sluice(exitCompleted, "check", "crm.yaml").stdout.String(), "max_active 2", "customer <- GET /services/crm/customers/{id}: request")
			contains(t, u.sluice(exitInvalid, "run", "crm.yaml").stderr.String(), "sluice apply crm.yaml")
			u.sluice(exitCompleted, "apply", "crm.yaml")

			crm := crmOn(c.daemon, u.crmToken())
			equal(t, "the move", crm.expect(http.StatusOK, "PATCH /customers/1", `{"city": "Köln"}`).body, `{"city":"Köln","postcode":"01067"}`+"\n")
			crm.expect(http.StatusAccepted, "POST /customers/1/follow-ups", `{"note": "Call back"}`)
			testenv.Await(t, "the note", func() bool {
				return crm.expect(http.StatusOK, "GET /customers/1", "").body == `{"company":"Example Bakery","city":"Köln","notes":["Call back"]}`+"\n"
			})
			crm.expect(http.StatusNotFound, "GET /customers/99", "")
			contains(t, crm.expect(http.StatusOK, "GET /openapi.json", "").body, `"/customers/{id}/follow-ups"`)
			contains(t, c.outside().expect(http.StatusOK, "GET /metrics", "").body, `sluice_service_requests_total{code="404",package="crm",service="customer"} 1`)

			crm.as(c.token).expect(http.StatusOK, "GET /customers/1", "")
			crm.as("").expect(http.StatusUnauthorized, "GET /customers/1", "")
			crm.as(u.token("viewer@example.com", "viewer")).expect(http.StatusForbidden, "GET /customers/1", "")
			other := parse[struct{ Token string }](t, c.expect(http.StatusCreated, "POST /tokens", `{"email": "`+admin+`", "package": "erp"}`).body)
			crm.as(other.Token).expect(http.StatusForbidden, "GET /customers/1", "")
			c.as(crm.token).expect(http.StatusForbidden, "GET /solutions", "")
			u.sluice(exitInvalid, "token", "create", admin, "--package", "")

			u.sluice(exitCompleted, "pause", "crm")
			contains(t, crm.expect(http.StatusServiceUnavailable, "GET /customers/1", "").body, "crm is paused")
			u.sluice(exitCompleted, "unpause", "crm")
			crm.expect(http.StatusOK, "GET /customers/1", "")
			c.expect(http.StatusNoContent, "DELETE /tokens/"+crm.token, "")
			crm.expect(http.StatusUnauthorized, "GET /customers/1", "")
			u.sluice(exitCompleted, "remove", "crm")
			crm.as(c.token).expect(http.StatusNotFound, "GET /customers/1", "")
			c.terminate()
		})
	}
}

// seated fails any request that finds two others in the database. held stays there while the test has advisory lock 9.
const seated = `agent: plant
services:
- name: seated
  request: {}
  timeout: 5s
  blocks:
  - execute: {connection: db, as: got, sql: "SELECT pg_try_advisory_xact_lock(1) OR pg_try_advisory_xact_lock(2) AS seat, pg_sleep(0.01)"}
  - {if: 'not got[0].seat', then: [fail: '"a third"']}
- {name: held, request: {}, timeout: 5s, blocks: [execute: {connection: db, sql: SELECT pg_advisory_xact_lock_shared(9)}]}
`

const (
	crmSessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'sluice%'"
	crmHeld     = crmSessions + " AND wait_event = 'advisory'"
)

// hold returns once n requests are held in the database. Their callers give their statuses, or 0 for none, when they end.
func hold(db *testenv.DB, crm api, n int) <-chan int {
	db.Exec("SELECT pg_advisory_lock(9)")
	statuses := make(chan int, n)
	for range n {
		go func() {
			request, _ := http.NewRequestWithContext(crm.test.Context(), http.MethodGet, crm.url+"/held", nil)
			request.Header.Set("Authorization", "Bearer "+crm.token)
			status := 0
			if response, err := http.DefaultClient.Do(request); err == nil {
				status = response.StatusCode
				_ = response.Body.Close()
			}
			statuses <- status
		}()
	}
	db.Await(crmHeld, fmt.Sprint(n))
	return statuses
}

func TestNoRequestFailsForANewRevisionOrSIGTERM(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), testenv.Postgres(t)
	c, token := u.serve(), u.crmToken()
	u.applyCRM(db, "pool: {max_active: 2, max_idle: 1, max_wait: 30s}\n"+seated)
	first, second := u.worker("--listen", "127.0.0.1:0"), u.worker("--listen", "127.0.0.1:0")
	one, two := crmOn(first, token), crmOn(second, token)
	contains(t, crmOn(c.daemon, token).expect(http.StatusMisdirectedRequest, "GET /seated", "").body, "the Agent plant")

	served, end := callAll("GET /seated", one, two)
	for _, change := range []func(){
		func() { u.applyCRM(db, "pool: {max_active: 1, max_wait: 30s}\n"+seated) },
		func() { u.sluice(exitCompleted, "pool", "clear", "crm") },
		func() {
			u.applyCRM(db, "pool: {max_active: 2, max_idle: 1, max_wait: 30s}\n"+strings.Replace(seated, "a third", "one too many", 1))
		},
		func() {},
	} {
		before := served.Load()
		testenv.Await(t, "more requests", func() bool { return served.Load() > before+50 })
		change()
	}
	if statuses := end(); len(statuses) != 1 || statuses[http.StatusNoContent] == 0 {
		t.Errorf("the statuses are %v", statuses)
	}
	db.Await("SELECT ("+crmSessions+") BETWEEN 1 AND 2", "t")

	u.applyCRM(db, "pool: {max_active: 2, max_wait: 30s}\n"+seated)
	statuses := hold(db, two, 2)
	second.signal(syscall.SIGTERM)
	second.says("handing over")
	db.Exec("SELECT pg_advisory_unlock(9)")
	equal(t, "the requests under way at SIGTERM", [2]int{<-statuses, <-statuses}, [2]int{http.StatusNoContent, http.StatusNoContent})
	second.exits(exitCompleted)
	c.terminate()
}

func TestWithPoolsOffNobodyWaitsAndNothingIsKept(t *testing.T) {
	t.Parallel()
	u, db := newUser(t).with("SLUICE_POOLS=off"), testenv.Postgres(t)
	u.applyCRM(db, "pool: {max_active: 1, max_wait: 0}\npublic: true\n"+strings.TrimPrefix(seated, "agent: plant\n"))
	c := u.serve()
	statuses := hold(db, crmOn(c.daemon, ""), 3)
	db.Exec("SELECT pg_advisory_unlock(9)")
	for range 3 {
		equal(t, "the status", <-statuses, http.StatusNoContent)
	}
	db.Await(crmSessions, "0")
	c.terminate()
}
