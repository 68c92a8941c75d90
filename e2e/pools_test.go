package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

func TestTwoAgentProcessesShareAPoolAndAKilledOnesPlacesComeBack(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	c := p.serve()
	p.applyPackage("agent: plant\npool: {max_active: 2, max_idle: 1, max_wait: 1s, idle_timeout: 5s}")
	a, b := p.worker("--listen", "127.0.0.1:0"), p.worker("--listen", "127.0.0.1:0")

	crowds := []*crowd{p.crowd(a.Listen, 12), p.crowd(b.Listen, 3)}
	served(100, crowds...)
	for _, crowd := range crowds {
		crowd.expectOnly(http.StatusOK, http.StatusServiceUnavailable)
	}
	p.expectAtOnce(2)
	pool := p.show()
	equal(t, "the processes", len(pool.Processes), 2)
	equal(t, "the most in use", pool.MostActive, 2)
	for _, process := range pool.Processes {
		equal(t, "the most that a process kept idle", process.MostIdle, 1)
	}
	c.awaitPool("the idle requestors to time out", func(pool control.Pool) bool { return pool.Idle == 0 && pool.Destroyed == pool.Created })
	p.db.Await(sessions, "0")

	p.shut(1)
	for range 2 {
		go p.call(a.Listen, 1)
	}
	p.db.Await(inside, "1 1")
	c.outside().expect(http.StatusOK, "GET /healthz", "")
	began := time.Now()
	refusal := p.visitors(b.Listen).expect(http.StatusServiceUnavailable, "GET /visit/0", "")
	equal(t, "that the caller waited for max_wait", time.Since(began) >= time.Second, true)
	equal(t, "Retry-After", refusal.header.Get("Retry-After"), "1")
	contains(t, refusal.body, "crm", "max_active: 2", "max_wait: 1s")

	a.kill()
	p.let(1)
	p.db.Await(sessions, "0")
	p.shut(2)
	heirs := p.t.Context()
	for range 2 {
		go func() {
			for heirs.Err() == nil && p.call(b.Listen, 2) != http.StatusOK {
				continue
			}
		}()
	}
	p.db.Await(inside, "2 2")
}

func TestNoRequestFailsWhileLimitsChangeAndThePoolIsCleared(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	p.usePostgresStore()
	c := p.serve()
	p.applyPackage("pool: {max_active: 1, max_wait: -1}")
	second := p.startDaemon("worker", "--agent", "default", "--listen", "127.0.0.1:0")
	crowds := []*crowd{p.crowd(c.Cloud, 4), p.crowd(second.Listen, 4)}
	served(20, crowds...)
	p.expectAtOnce(1)

	p.applyPackage("pool: {max_active: 4, max_wait: -1}")
	p.db.Await("SELECT max(together) FROM visits", "4")
	served(50, crowds...)
	p.expectAtOnce(4)

	p.db.Exec("CREATE TABLE earlier AS SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'sluice%'")
	contains(t, p.sluice(exitCompleted, "pool", "clear", "crm").stdout.String(), "Cleared the pool of crm.")
	p.db.Await("SELECT count(*) FROM earlier JOIN pg_stat_activity USING (pid)", "0")

	p.applyPackage("pool: {max_active: 2, max_wait: -1}")
	c.awaitPool("the surplus to drain", func(pool control.Pool) bool { return pool.Leased == 2 })
	served(10, crowds...)
	p.db.Exec("DELETE FROM visits")
	served(50, crowds...)
	p.expectAtOnce(2)

	p.sluice(exitCompleted, "apply", p.writeRun(1, ""))
	c.ends(c.begin(runName(1)).ID, wire.CompletedSuccessfully) // the busy processes do not starve it
	for _, crowd := range crowds {
		crowd.expectOnly(http.StatusOK)
	}
	contains(t, c.outside().expect(http.StatusOK, "GET /metrics", "").body,
		`sluice_pool_max_active{package="crm"} 2`, `sluice_pool_timeouts_total{package="crm"} 0`, `sluice_pool_queued_runs{package="crm"} 0`)
	viewer := c.as(p.token("viewer@example.com", "viewer"))
	equal(t, "the pools", len(get[[]control.Pool](viewer, "/pools")), 1)
	viewer.expect(http.StatusForbidden, "POST /pools/crm/clear", "")
	equal(t, "idle after a clear", parse[control.Pool](t, c.expect(http.StatusOK, "POST /pools/crm/clear", "").body).Idle, 0)
}

func TestAPackageIsPausedAndRemovedButNotStartedOrStopped(t *testing.T) {
	t.Parallel()
	p := newPooled(t)
	file := p.writeRun(1, "")
	contains(t, p.sluice(exitInvalid, "apply", file).stderr.String(), "run-1.yaml:3", "crm: no such Service package has been applied")
	contains(t, p.sluice(exitInvalid, "run", file).stderr.String(), "run-1.yaml:3", "apply its file first")
	p.writePackage("pool: {max_active: 2, max_idle: 3}")
	contains(t, p.sluice(exitInvalid, "apply", "crm.yaml").stderr.String(), "max_idle", "3", "max_active", "2")
	p.writePackage("")
	p.sluice(exitCompleted, "apply", file, "crm.yaml")
	equal(t, "what the figures lack with no Cloud", p.show().Details, "")

	c := p.serve()
	contains(t, p.sluice(exitWrongState, "stop", "crm").stderr.String(), "services are not stopped", "sluice pause crm")
	contains(t, c.expect(http.StatusConflict, "POST /solutions/crm/start", "").body, "Service package")
	contains(t, c.expect(http.StatusNotFound, "GET /pools/crn", "").body, "no Service package", "crm")
	p.sluice(exitCompleted, "pause", "crm")
	equal(t, "the answer while paused", p.call(c.Cloud, 0), http.StatusServiceUnavailable)
	c.ends(c.begin(runName(1)).ID, wire.CompletedSuccessfully)
	p.sluice(exitCompleted, "unpause", "crm")
	equal(t, "the answer afterwards", p.call(c.Cloud, 0), http.StatusOK)
	table := p.sluice(exitCompleted, "pool", "show", "crm").stdout.String()
	contains(t, table, "crm: max_idle 10, max_active 10, max_wait 10s, idle_timeout 10m.", "LONGEST WAIT")
	p.db.Expect("SELECT count(*), count(DISTINCT session) FROM visits", "2|1") // the run warmed the requestor that the request used

	contains(t, p.sluice(exitWrongState, "remove", "crm").stderr.String(), "service_package of run-1")
	p.write("other.yaml", strings.Replace(strings.Replace(read(t, p.dir+"/"+file), "run-1", "crm", 1), "service_package: crm\n", "", 1))
	contains(t, p.sluice(exitWrongState, "apply", "other.yaml").stderr.String(), "service_package of run-1")
	p.sluice(exitCompleted, "remove", runName(1))
	p.sluice(exitCompleted, "remove", "crm")
	equal(t, "the answer once removed", p.call(c.Cloud, 0), http.StatusUnauthorized) // as for any path that is not public
	p.db.Await(sessions, "0")
	p.applyPackage("")
	equal(t, "the answer once applied again", p.call(c.Cloud, 0), http.StatusOK)
}
