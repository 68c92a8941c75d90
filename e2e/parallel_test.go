package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

const largeRows, depotRows = 30_000, 30_000 + 100 + 20

// depot is the Solution shop with three lanes at work: one on the table small, and two on ranges of large.
// Its writes are held by a check, since a trigger would have the entities go one by one.
type depot struct{ *shop }

func newDepot(t *testing.T) depot {
	t.Helper()
	d := depot{&shop{user: newUser(t), source: testenv.SQLite(t), target: testenv.Postgres(t)}}
	d.source.Numbers("small", 100)
	d.source.Numbers("large", largeRows)
	d.source.Numbers("child", 20)
	d.target.Exec(`
		CREATE FUNCTION pass(id bigint) RETURNS boolean LANGUAGE plpgsql AS
		$$ BEGIN IF id = 50 OR id % 1000 = 100 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN id <> 20550; END $$;
		CREATE TABLE small (id bigint PRIMARY KEY CHECK (pass(id)), note text);
		CREATE TABLE large (id bigint CHECK (pass(id)), note text);
		CREATE TABLE child (id bigint REFERENCES small, note text);
		SELECT pg_advisory_lock(1)`)
	d.limit("3")
	return d
}

func (d depot) limit(parallel string) {
	d.define("shop", d.source.URL, d.target.URL, "entities: [child, large, small]\nparallel: "+parallel)
}

func (d depot) startHeld() *process {
	d.t.Helper()
	p := d.start("run", "shop.yaml", "--json")
	d.target.Await(waiting, "3")
	return p
}

func (d depot) expectComplete(runs ...wire.Run) {
	d.t.Helper()
	var sum wire.Counts
	for _, run := range runs {
		sum.Processed, sum.Failed = sum.Processed+run.Processed, sum.Failed+run.Failed
	}
	equal(d.t, "the counts", sum, wire.Counts{Processed: depotRows, Failed: 1})
	equal(d.t, "the failed records", len(decode[[]struct{}](d.sluice(exitCompleted, "failed", "shop", "--json"))), 1)
	d.target.Expect("SELECT count(*), count(DISTINCT id) FROM large", "29999|29999")
	d.target.ExpectExact("small", 100)
	d.target.ExpectExact("child", 20)
}

func TestAStopOfParallelWorkHasTrueCountsAndResumesUnderAnotherLimit(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(depot, *process){
		"stop": func(d depot, p *process) {
			p.signal(os.Interrupt)
			p.says("Stopping. Waiting for the write to small and the write to large.")
			d.release()
			p.exits(exitStopped)
		},
		"force": func(d depot, p *process) {
			d.sluice(exitCompleted, "stop", "shop", "--force")
			p.exits(exitStopped)
		},
		"SIGKILL and a seal": func(d depot, p *process) {
			p.kill()
			d.sluice(exitCompleted, "stop", "shop", "--wait")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDepot(t)
			stop(d, d.startHeld())
			run := d.history()[0]
			if run.Result != wire.Stopped || len(run.Steps) != 2 || run.Failed != 0 {
				t.Fatalf("the run is %+v", run)
			}
			d.target.Await(sessions, "0")
			d.target.Expect("SELECT count(*) FROM child", "0")
			for _, step := range run.Steps {
				d.target.Expect("SELECT count(*) FROM "+step.Name, itoa(int(step.Processed)))
			}
			d.release()
			d.limit("1")
			d.expectComplete(run, d.sluice(exitFailedRecords, "run", "shop.yaml", "--resume", "--json").run())
		})
	}
}

func TestParallelWorkIsPickedUpAfterSIGKILL(t *testing.T) {
	t.Parallel()
	d := newDepot(t)
	d.startHeld().kill()
	orphans := d.target.Query("SELECT max(backend_start) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	d.limit("2")
	p := d.start("run", "shop.yaml", "--json")
	d.target.Await(sessions+" AND backend_start <= '"+orphans+"'", "0")
	d.release()
	d.expectComplete(p.exits(exitFailedRecords).run())
}

func TestFrozenParallelWorkWritesNothingOnceItsRunIsStopped(t *testing.T) {
	t.Parallel()
	const rows = "SELECT (SELECT count(*) FROM small), (SELECT count(*) FROM large)"
	d := newDepot(t)
	p := d.startHeld()
	d.freeze(p)
	before := d.target.Query(rows)
	d.sluice(exitCompleted, "stop", "shop", "--force", "--wait")
	d.release()
	p.signal(syscall.SIGCONT)
	p.exits(exitStopped)
	d.target.Await(sessions, "0")
	d.target.Expect(rows, before)
	d.sluice(exitFailedRecords, "run", "shop.yaml", "--resume")
	d.target.Expect("SELECT count(*), count(DISTINCT id) FROM large", "29999|29999")
}

func TestARewindHasAGlobsEntitiesCopiedAgain(t *testing.T) {
	t.Parallel()
	u, source, target := newUser(t), testenv.SQLite(t), testenv.SQLite(t)
	defer u.keepServer()()
	source.Numbers("a", 10)
	source.Numbers("b", 10)
	u.define("shop", source.URL, target.URL, `entities: [{name: "*", net_change: id, lookback: 0s}]`)
	copies := func(want int64) {
		t.Helper()
		equal(t, "the records", u.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Processed, want)
	}
	copies(20)
	copies(2)
	u.sluice(exitCompleted, "rewind", "shop", "--step", "b", "--to", "6")
	copies(6)
	u.sluice(exitCompleted, "rewind", "shop")
	copies(20)
}
