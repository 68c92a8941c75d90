package replication_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// turn is one activity's attempt at several entities. committing, if set, is asked before each commit.
type turn struct {
	*run
	work, halted  context.Context
	abandon, halt context.CancelFunc
	committing    func() error

	mu      sync.Mutex
	reports map[string]outcome
}

func (r *run) turn() *turn {
	t := &turn{run: r, reports: map[string]outcome{}}
	t.work, t.abandon = context.WithCancel(r.w.Context())
	t.halted, t.halt = context.WithCancel(t.work)
	return t
}

func (t *turn) tasks(names []string) (tasks []step.Task) {
	t.w.fence.Attempt++
	for _, name := range names {
		t.w.fence.Attempt--
		s := t.supervise(name)
		s.abandon()
		s.halted, s.committing = t.halted, t.committing
		tasks = append(tasks, step.Task{Attempt: s.attempt, Shelf: s, Final: slices.Contains(t.deferred, name)})
	}
	return tasks
}

func (t *turn) ended(names []string) func(int, step.Report, error) {
	return func(i int, report step.Report, err error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if report.Deferred {
			t.deferred = append(t.deferred, names[i])
		}
		if t.reports[names[i]] = (outcome{report, err}); report.Counted {
			t.counts[[2]string{t.id, names[i]}] = report.Counts
		}
	}
}

// begin returns what waits for the turn's end.
func (t *turn) begin(names ...string) (wait func() *turn) {
	done, tasks := make(chan error, 1), t.tasks(names)
	go func() { done <- t.job.Steps(t.work, tasks, t.ended(names)) }()
	return func() *turn {
		defer t.abandon()
		if err := <-done; err != nil && !errors.Is(err, context.Canceled) {
			t.w.Fatal(err)
		}
		return t
	}
}

// together takes the entities to their ends in as many turns as that needs.
func (r *run) together(names ...string) *run {
	r.w.Helper()
	for len(names) > 0 {
		t := r.turn().begin(names...)()
		names = slices.DeleteFunc(names, func(name string) bool {
			r.err = errors.Join(r.err, t.reports[name].err)
			return t.reports[name].report.Done || t.reports[name].err != nil
		})
	}
	return r
}

// large makes a table n that is known to be worth dividing.
func (w *world) large(rows int) {
	w.src.Exec(fmt.Sprintf(`CREATE TABLE n (id INTEGER PRIMARY KEY, note TEXT);
		INSERT INTO n WITH RECURSIVE d(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 199)
		SELECT a.n * 200 + b.n + 1, 'row' FROM d a, d b WHERE a.n * 200 + b.n < %d`, rows))
	w.src.Exec(in(w.src, "ANALYZE n", "ANALYZE TABLE n", "ANALYZE n"))
}

func TestRangesLandOnceThroughStopsCrashesAndChangesOfTheLimit(t *testing.T) {
	seed := uint64(0)
	once(t, append(pairsWith(func(p pair) bool { return p.from == p.to && p.to != "sqlite" }), sqliteToPG), func(w *world) {
		const rows = 14_000
		seed++
		random := rand.New(rand.NewPCG(seed, 0))
		w.large(rows)
		w.src.Numbers("small", 30)
		w.dst.Exec("CREATE TABLE n (id INTEGER, note TEXT, CHECK (id % 5000 <> 550))")
		interrupted := func(settings string) *run {
			r := w.start(settings)
			for names := []string{"n", "small"}; len(names) > 0; {
				r.job = w.job(fmt.Sprint(settings, "\nparallel: ", 1+random.IntN(4)))
				t, last, crashes := r.turn(), int32(2+random.IntN(6)), random.IntN(2) == 0
				var commits atomic.Int32
				t.committing = func() error {
					if n := commits.Add(1); n >= last && !crashes {
						t.halt()
					} else if n > last {
						return errCrash
					}
					return nil
				}
				t.begin(names...)()
				if sealing := r.turn(); crashes {
					if err := r.job.Seals(w.Context(), sealing.tasks(names), sealing.ended(names)); err != nil {
						w.Fatal(err)
					}
				}
				names = slices.DeleteFunc(names, func(name string) bool {
					if err := t.reports[name].err; err != nil && !errors.Is(err, errCrash) && !errors.Is(err, context.Canceled) {
						w.Fatal(err)
					}
					return t.reports[name].report.Done
				})
				r.renew()
			}
			return r
		}
		interrupted("").completes(rows+30, 3)
		w.dst.Expect("SELECT count(*), count(DISTINCT id) FROM n", "13997|13997")
		if got := w.failures(); len(got) != 3 {
			w.Errorf("the failed records are %q", got)
		}

		w.dst.Exec("DROP TABLE n")
		w.start("").together("n").completes(rows, 0)
		w.src.Exec("DELETE FROM n WHERE id % 97 = 0; UPDATE n SET note = 'new' WHERE id % 89 = 0")
		interrupted("").completes(rows+30-rows/97, 0)
		w.expectSame("SELECT * FROM n ORDER BY id")

		const netChange = "entities: [small, {name: n, net_change: id, lookback: 0s}]"
		w.start(netChange).together("n").completes(rows-rows/97, 0)
		w.src.Exec("DELETE FROM n WHERE id % 83 = 0; INSERT INTO n VALUES (97, 'back'), (20000, 'new')")
		interrupted(netChange).completes(30+3, 0)
		w.expectSame("SELECT * FROM n ORDER BY id")
	})
}

func TestRangesOfAKeyInMixedCaseLeaveNoRowOut(t *testing.T) {
	once(t, []pair{pgToPG, {"mysql", "mysql"}, sqliteToPG}, func(w *world) {
		const settings, rows = "parallel: 3\nentities: [{name: t, net_change: id, lookback: 0s}]", 10_400
		w.large(rows)
		w.src.Exec("CREATE TABLE t (region " + mixedCase(w) + ` NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (region, id));
			INSERT INTO t SELECT substr('aBcAbC', 1 + id % 6, 1), id FROM n; ` + in(w.src, "ANALYZE t", "ANALYZE TABLE t", "ANALYZE t"))
		w.start(settings).together("t").completes(rows, 0)
		w.dst.ExpectExact("t", rows)
		w.src.Exec("DELETE FROM t WHERE id = 10400")
		w.dst.Exec("DELETE FROM t WHERE id % 100 = 1")
		w.start(settings).together("t").completes(rows/100, 0)
		w.dst.ExpectExact("t", rows-1)
	})
}

const lockedOut = sluiceSessions + " AND wait_event_type = 'Lock'"

// stall has a write of that row wait until the test rolls back. It needs no trigger, which would keep entities apart.
func (w *world) stall(table string, id int) {
	w.dst.Exec(fmt.Sprintf("INSERT INTO %s (id) VALUES (%d)", table, id))
}

func TestAStopLetsEachEntitysOperationCompleteAndStartsNoOther(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		for _, name := range []string{"a", "b", "c"} {
			w.src.Numbers(name, 100)
			w.dst.Exec("CREATE TABLE " + name + " (id INTEGER PRIMARY KEY, note TEXT)")
		}
		w.dst.Exec("BEGIN")
		w.stall("a", 1)
		w.stall("b", 1)
		r := w.start("")
		t := r.turn()
		wait := t.begin("a", "b", "c")
		w.src.Await(lockedOut, "2")
		w.src.Expect(sluiceSessions, "4")
		t.halt()
		w.dst.Exec("ROLLBACK")
		if wait(); len(t.reports) != 2 {
			w.Errorf("the turn gave %+v", t.reports)
		}
		w.dst.Expect("SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), (SELECT count(*) FROM c)", "1|1|0")
		r.resume().completes(300, 0)
	})
}

func TestRangesAreWrittenAtOnceAndForceRollsAllBack(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		w.large(12_000)
		w.dst.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, note TEXT)")
		w.dst.Exec("BEGIN")
		w.stall("n", 1)
		w.stall("n", 2001)
		w.stall("n", 4001)
		r := w.start("parallel: 3")
		t := r.turn()
		wait := t.begin("n")
		w.src.Await(lockedOut, "3")
		t.abandon()
		if got := wait().reports["n"]; !errors.Is(got.err, context.Canceled) || got.report.Unsure || got.report.Processed != 0 {
			w.Errorf("the turn gave %+v", got)
		}
		w.src.Await(sluiceSessions, "0")
		w.dst.Exec("ROLLBACK")
		r.job = w.job("parallel: 1")
		r.resume().completes(12_000, 0)
		w.dst.ExpectExact("n", 12_000)
	})
}

func TestAChildWaitsForItsParentWhileOthersGoAhead(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		for _, name := range []string{"parent", "child", "other"} {
			w.src.Numbers(name, 20)
		}
		w.dst.Exec("CREATE TABLE parent (id INTEGER PRIMARY KEY, note TEXT); CREATE TABLE child (id INTEGER REFERENCES parent, note TEXT)")
		w.dst.Exec("BEGIN")
		w.stall("parent", 1)
		r := w.start("parallel: 4")
		wait := r.turn().begin("parent", "child", "other")
		w.dst.Await("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'other'", "1")
		w.dst.Await("SELECT count(*) FROM other", "20")
		w.dst.Exec("ROLLBACK")
		wait().completes(60, 0)
	})
}

func TestLanesThatTheServerRefusesAreDoneWithout(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		w.large(12_000)
		limitedRole(w)
		w.start("parallel: 8").together("n").completes(12_000, 0)
		w.dst.ExpectExact("n", 12_000)
		w.src.Await(sluiceSessions, "0")
	})
}

func TestStopsOfParallelWorkLeaveALimitedRoleNoSession(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		w.large(40_000)
		limitedRole(w)
		for range 20 {
			t := w.start("parallel: 2").turn()
			var commits atomic.Int32
			t.committing = func() error {
				if commits.Add(1) == 4 {
					t.halt()
				}
				return nil
			}
			if got := t.begin("n")().reports["n"]; got.err != nil || got.report.Done {
				w.Fatalf("the turn gave %+v", got)
			}
			w.src.Await(sluiceSessions, "0")
		}
	})
}

func TestFrozenLanesNeitherBlockTheirSuccessorNorCommit(t *testing.T) {
	scripted(t, []pair{pgToPG, {"mysql", "mysql"}}, func(w *world) {
		w.large(12_000)
		r := w.start("parallel: 3")
		t, frozen, thawed := r.turn(), make(chan struct{}), make(chan struct{})
		var commits atomic.Int32
		t.committing = func() error {
			if commits.Add(1) == 5 {
				close(frozen)
				<-thawed
			}
			return nil
		}
		wait := t.begin("n")
		<-frozen
		r.together("n").completes(12_000, 0)
		close(thawed)
		if got := wait().reports["n"]; !connector.IsPassing(got.err) && !errors.Is(got.err, connector.ErrFenced) {
			w.Errorf("the thawed attempt gave %+v", got)
		}
		w.dst.ExpectExact("n", 12_000)
	})
}

func TestAFailedEntityLeavesTheOthersToGoOn(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		names := []string{"a", "b", "c", "d", "e"}
		for _, name := range names {
			w.src.Numbers(name, 3)
		}
		r := w.start("entities: ['*', {name: a, where: nonsense}, {name: b, where: nonsense}]")
		t := r.turn().begin(names...)()
		for i, name := range names {
			if got := t.reports[name]; (got.err != nil) != (i < 2) || got.report.Done == (i < 2) {
				w.Errorf("%s gave %+v", name, got)
			}
		}
	})
}

func TestMaxFailedCountsTheEntitiesTogether(t *testing.T) {
	once(t, []pair{pgToPG, sqliteToSQLite}, func(w *world) {
		for name, rows := range map[string]int{"a": 200, "b": 2} {
			w.src.Numbers(name, rows)
			w.dst.Exec("CREATE TABLE " + name + " (id INTEGER CHECK (id <> 2), note TEXT)")
		}
		if w.src.IsPostgres() {
			w.src.Exec("ANALYZE a, b")
		}
		w.start("max_failed: 1%").together("a", "b").completes(202, 2)
		if r := w.start("max_failed: 1").together("a", "b"); !errors.Is(r.err, step.ErrTooManyFailed) {
			w.Errorf("the run gave %v", r.err)
		}
	})
}
