package replication_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/testenv"
)

// scripted runs a case that does its own interrupting.
func scripted(t *testing.T, pairs []pair, test func(w *world)) {
	t.Parallel()
	eachWay(t, pairs, []way{straight}, test)
}

type outcome struct {
	report step.Report
	err    error
}

// background runs an attempt, and touches nothing that the test does meanwhile.
func (r *run) background(s *supervisor) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		report, err := r.job.Step(s.work, step.Task{Attempt: s.attempt})
		done <- outcome{report, err}
	}()
	return done
}

const sluiceSessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'sluice%'"

func TestAResumeSkipsWhatIsDoneAndANewRunDoesNot(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("a", 2)
		w.src.Numbers("b", 12)
		r := w.start("")
		r.step("a", false)
		r.stopAfter("b", 1)
		w.src.Exec("UPDATE a SET note = 'changed'")
		r.resume().completes(14, 0)
		w.dst.ExpectExact("b", 12)
		w.dst.Expect("SELECT note FROM a ORDER BY id", "row 1", "row 2")
		w.sync("entities: [a]").completes(2, 0)
		w.expectSame("SELECT * FROM a ORDER BY id")
	})
}

func TestAResumeIsRefusedIfTheFileChanged(t *testing.T) {
	each(t, files, func(w *world) {
		lines := []string{"id,note", `1,"one`, `line"`, `2,"two`, `lines"`, "3,x"}
		w.csv("t", lines...)
		r := w.start("").stopAfter("t", 1)
		w.csv("t", append(lines, "4,y")...)
		if r.resume(); !errors.Is(r.err, step.ErrChanged) {
			w.Errorf("the resume gave %v", r.err)
		}
		if r.finish(); !errors.Is(r.err, step.ErrChanged) {
			w.Errorf("an unchecked resume gave %v", r.err)
		}
		w.csv("t", lines...)
		r.resume().completes(3, 0)
		w.dst.Expect("SELECT * FROM t ORDER BY id", "1|one\nline", "2|two\nlines", "3|x")
	})
}

func TestAResumeIsRefusedIfTheColumnsChanged(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 12)
		r := w.start("").stopAfter("n", 1)
		w.src.Exec("ALTER TABLE n ADD COLUMN more TEXT")
		if r.resume(); !errors.Is(r.err, step.ErrChanged) {
			w.Errorf("the resume gave %v", r.err)
		}
	})
}

func TestRecordsPerActivityCapsATurnsOperations(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 100)
		r := w.start("records_per_activity: 1")
		if report, err := r.copy(r.supervise("n"), false); err != nil || report.Done || report.Processed != 1 {
			w.Errorf("the first turn gave %+v, %v", report, err)
		}
		w.src.Exec("CREATE TABLE bare AS SELECT * FROM n")
		r.finish().completes(200, 0)
		w.dst.ExpectExact("n", 100)
		w.dst.ExpectExact("bare", 100)
	})
}

func TestAStopBeforeTheFirstOperationWritesNothing(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 1)
		r := w.start("")
		s := r.supervise("n")
		s.halt()
		if report, err := r.copy(s, false); report.Done || (err != nil && !errors.Is(err, context.Canceled)) {
			w.Errorf("the attempt gave %+v, %v", report, err)
		}
		w.expectTables()
	})
}

func TestForceEndsASlowQueryOnTheServer(t *testing.T) {
	scripted(t, []pair{pgToSQLite}, func(w *world) {
		const sleeping = sluiceSessions + " AND wait_event = 'PgSleep'"
		w.src.Exec("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600)")
		r := w.start("entities: [slow]")
		s := r.supervise("slow")
		done := r.background(s)
		w.src.Await(sleeping, "1")
		s.halt()
		testenv.Await(w, "the status to name the query", func() bool { return s.doing.Load() == "the query of slow" })
		w.src.Expect(sleeping, "1")
		s.abandon()
		if got := <-done; !errors.Is(got.err, context.Canceled) {
			w.Errorf("the attempt gave %+v, %v", got.report, got.err)
		}
		w.src.Await(sluiceSessions, "0")
	})
}

func TestForceGivesUpALockedTargetAndTheResumeIsExact(t *testing.T) {
	scripted(t, alike, func(w *world) {
		w.src.Numbers("n", 100)
		w.dst.Exec("CREATE TABLE n (id INTEGER, note TEXT)")
		lock := "BEGIN IMMEDIATE"
		if w.dst.IsPostgres() {
			lock = "BEGIN; LOCK n"
		} else if w.dst.IsMySQL() {
			lock = "BEGIN; SELECT * FROM n FOR UPDATE"
		}
		r := w.start("")
		s, locked := r.supervise("n"), make(chan error, 1)
		s.advanced = func(p step.Progress) {
			if p.Read == 1 {
				_, err := w.dst.Try(lock)
				s.Doing("")
				locked <- err
			}
		}
		done := r.background(s)
		if err := <-locked; err != nil {
			w.Fatal(err)
		}
		testenv.Await(w, "the status to name the write", func() bool { return s.doing.Load() == "the write to n" })
		if w.dst.IsPostgres() {
			w.src.Await(sluiceSessions+" AND wait_event_type = 'Lock'", "1")
		}
		s.abandon()
		if got := <-done; !errors.Is(got.err, context.Canceled) || got.report.Unsure || got.report.Processed != 1 {
			w.Errorf("the attempt gave %+v, %v", got.report, got.err)
		}
		w.dst.Exec("ROLLBACK")
		r.resume().completes(99, 0)
		w.dst.ExpectExact("n", 100)
	})
}

func TestAFrozenAttemptNeitherBlocksItsSuccessorNorCommits(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("n", 100)
		w.dst.Exec("CREATE TABLE n (id INTEGER, note TEXT)")
		r := w.start("")
		s, frozen, thawed := r.supervise("n"), make(chan struct{}), make(chan struct{})
		s.committing = func() error {
			if s.commits == 3 {
				close(frozen)
				<-thawed
			}
			return nil
		}
		done := r.background(s)
		<-frozen
		if sealed := r.seal("n"); sealed.Processed != 1 {
			w.Errorf("the seal counted %+v", sealed)
		}
		r.finish().completes(100, 0)
		close(thawed)
		if got := <-done; !connector.IsPassing(got.err) {
			w.Errorf("the thawed attempt gave %+v, %v", got.report, got.err)
		}
		w.dst.ExpectExact("n", 100)
	})
}

func TestASealedAttemptWritesNoMore(t *testing.T) {
	scripted(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Numbers("n", 100)
		r := w.start("")
		s := r.supervise("n")
		s.advanced = func(p step.Progress) {
			if p.Read == 1 {
				r.seal("n")
			}
		}
		if _, err := r.copy(s, false); !errors.Is(err, connector.ErrFenced) {
			w.Errorf("the sealed attempt gave %v", err)
		}
		w.dst.ExpectExact("n", 1)
	})
}

// limitedRole makes Sluice connect as a role that may read the source and use the target's schema, and returns its name.
func limitedRole(w *world) string {
	role, password := "role_"+strings.ToLower(rand.Text()), rand.Text()
	w.src.Exec("CREATE ROLE " + role + " LOGIN CONNECTION LIMIT 5 PASSWORD '" + password + "'; GRANT SELECT ON n TO " + role)
	w.Cleanup(func() { w.src.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role) })
	for _, db := range []*testenv.DB{w.src, w.dst} {
		db.Exec("GRANT ALL ON SCHEMA " + db.Query("SELECT current_schema()") + " TO " + role)
		u, _ := url.Parse(db.URL)
		u.User = url.UserPassword(role, password)
		db.URL = u.String()
	}
	return role
}

func TestFiftyStopsLeaveNoSession(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("n", 20000)
		limitedRole(w)
		for range 50 {
			w.start("").stopAfter("n", 1)
			w.src.Await(sluiceSessions, "0")
		}
		w.dst.ExpectExact("n", 1)
	})
}

func TestASourceThatCannotBeReadLeavesEveryRow(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("n", 12)
		role := limitedRole(w)
		w.sync("").completes(12, 0)
		w.src.Exec("REVOKE SELECT ON n FROM " + role)
		w.sync("").fails("permission denied")
		w.dst.ExpectExact("n", 12)
	})
}

// This is not parallel, since it measures the whole process.
func TestLargeRowsKeepMemoryFlat(t *testing.T) {
	eachWay(t, []pair{pgToSQLite, sqliteToPG}, []way{straight}, func(w *world) {
		const mostHeap = 100 << 20
		w.src.Numbers("n", 50)
		large := "printf('%.5000000c', 'x')"
		if w.src.IsPostgres() {
			large = "repeat('x', 5000000)"
		}
		w.src.Exec("CREATE VIEW large AS SELECT id, CAST(" + large + " AS TEXT) AS note FROM n")
		r := w.start("entities: [large]")
		s, peak := r.supervise("large"), uint64(0)
		s.advanced = func(step.Progress) {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapAlloc)
		}
		if report, err := r.copy(s, false); err != nil || peak > mostHeap {
			w.Errorf("the attempt gave %+v, %v, and held %d MB", report, err, peak>>20)
		}
		r.finish().completes(50, 0)
		w.dst.Expect("SELECT count(*), sum(octet_length(note)) FROM large", "50|250000000")
	})
}
