package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// pooled is the package crm, on a database that counts how many visit it at once.
// A visit waits at the gate of its number, if the test has shut that.
type pooled struct {
	*user
	db *testenv.DB
}

// inside lists the gates at which visits wait.
const inside = `SELECT coalesce(string_agg(objid::text, ' ' ORDER BY objid), '') FROM pg_locks
	WHERE locktype = 'advisory' AND NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

func newPooled(t *testing.T) *pooled {
	t.Helper()
	p := &pooled{user: newUser(t), db: testenv.Postgres(t)}
	p.db.Numbers("one", 1)
	p.db.Exec(`
		CREATE TABLE visits (turn serial, gate int, together int, session int);
		CREATE FUNCTION visit(gate int) RETURNS void LANGUAGE sql AS $$
			SELECT pg_advisory_xact_lock_shared(1000);
			INSERT INTO visits (gate, together, session) SELECT gate, count(*), pg_backend_pid() FROM pg_locks
				WHERE locktype = 'advisory' AND objid = 1000 AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
			SELECT pg_advisory_xact_lock_shared(gate), pg_sleep(0.01) $$`)
	return p
}

// writePackage writes crm.yaml. more holds the pool, and any further keys.
func (p *pooled) writePackage(more string) {
	p.t.Helper()
	p.write("crm.yaml", fmt.Sprintf(`name: crm
type: package
public: true
connections: {db: {url: %q}}
services:
  - name: visit
    request: {path: "/visit/{gate}", fields: {gate: int}}
    timeout: 5s
    blocks:
      - execute: {connection: db, sql: "SELECT visit($1::int)::text", args: [request.gate]}
      - reply: {status: 200}
%s
`, p.db.URL, more))
}

func (p *pooled) applyPackage(more string) {
	p.t.Helper()
	p.writePackage(more)
	p.sluice(exitCompleted, "apply", "crm.yaml")
}

func runName(gate int) string { return fmt.Sprint("run-", gate) }

// writeRun writes a Solution that visits one gate and then does any further Blocks, and returns its file.
func (p *pooled) writeRun(gate int, more string) string {
	p.t.Helper()
	p.write(runName(gate)+".yaml", fmt.Sprintf(`name: %s
type: integration
service_package: crm
connections: {db: {url: %q}}
maps:
  - name: visit
    query: {from: db.one, as: row, key: [id]}
    blocks:
      - execute: {connection: db, sql: "SELECT visit(%d)::text"}
%s
`, runName(gate), p.db.URL, gate, more))
	return runName(gate) + ".yaml"
}

func (p *pooled) shut(gates ...int) {
	for _, gate := range gates {
		p.db.Exec(fmt.Sprintf("SELECT pg_advisory_lock(%d)", gate))
	}
}

func (p *pooled) let(gates ...int) {
	for _, gate := range gates {
		p.db.Exec(fmt.Sprintf("SELECT pg_advisory_unlock(%d)", gate))
	}
}

// expectAtOnce checks the most visits that the database has seen at once, since it was last asked.
func (p *pooled) expectAtOnce(most int) {
	p.t.Helper()
	p.db.Expect("WITH seen AS (DELETE FROM visits RETURNING together) SELECT max(together) FROM seen", fmt.Sprint(most))
}

func (p *pooled) show() control.Pool {
	p.t.Helper()
	return decode[control.Pool](p.sluice(exitCompleted, "pool", "show", "crm", "--json"))
}

func (c cloud) awaitPool(what string, wanted func(control.Pool) bool) {
	c.test.Helper()
	var pool control.Pool
	defer func() {
		if !wanted(pool) {
			c.test.Logf("the pool is %+v", pool)
		}
	}()
	testenv.Await(c.test, what, func() bool {
		pool = get[control.Pool](c.api, "/pools/crm")
		return wanted(pool)
	})
}

// awaitPlaces waits for the runs to stand as in "1 2|3": the gates of the holders, and then of the queue.
func (c cloud) awaitPlaces(want string) {
	c.test.Helper()
	c.awaitPool("the runs to stand as "+want, func(pool control.Pool) bool {
		return strings.ReplaceAll(strings.Join(pool.Running, " ")+"|"+strings.Join(pool.Queued, " "), "run-", "") == want
	})
}

func (c cloud) awaitQueued(run wire.Run) {
	c.test.Helper()
	c.await(run.ID, "queued for a requestor", func(run wire.Run) bool {
		return run.Status == wire.Queued && run.Details == "Waiting for a requestor of the package crm."
	})
}

// visitors returns a client of the package's services in one process.
func (p *pooled) visitors(address string) api { return api{test: p.t, url: address + "/services/crm"} }

// A crowd is callers who ask again as soon as they are answered.
type crowd struct {
	t        *testing.T
	mu       sync.Mutex
	statuses map[int]int
	leave    func()
}

func (p *pooled) crowd(address string, callers int) *crowd {
	c, over := &crowd{t: p.t, statuses: map[int]int{}}, make(chan struct{})
	var calling sync.WaitGroup
	c.leave = sync.OnceFunc(func() {
		close(over)
		calling.Wait()
	})
	p.t.Cleanup(c.leave)
	for range callers {
		calling.Go(func() {
			for {
				select {
				case <-over:
					return
				default:
				}
				status := p.call(address, 0)
				c.mu.Lock()
				c.statuses[status]++
				c.mu.Unlock()
			}
		})
	}
	return c
}

// call visits a gate, and returns the status, or 0 for no answer. Any goroutine may use it.
func (p *pooled) call(address string, gate int) int {
	request, _ := http.NewRequestWithContext(p.t.Context(), http.MethodGet, fmt.Sprint(address, "/services/crm/visit/", gate), nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (c *crowd) count(status int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.statuses[status]
}

// served waits until each crowd has had that many more answers of 200.
func served(n int, crowds ...*crowd) {
	for _, c := range crowds {
		c.t.Helper()
		goal := c.count(http.StatusOK) + n
		testenv.Await(c.t, "requests to be served", func() bool { return c.count(http.StatusOK) >= goal })
	}
}

// expectOnly ends the crowd, whose every answer must have had one of these statuses.
func (c *crowd) expectOnly(statuses ...int) {
	c.t.Helper()
	c.leave()
	for status, n := range c.statuses {
		if !slices.Contains(statuses, status) {
			c.t.Errorf("%d requests got the status %d", n, status)
		}
	}
}
