package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

func apply(t *testing.T, s *Store, solution, agent string) int64 {
	t.Helper()
	number, err := s.AddRevision(t.Context(), solution, Revision{Agent: agent, At: morning, Definition: "{" + agent + "}", Source: "# " + agent})
	must(t, err)
	return number
}

// finished enters a run that began and ended some days after morning.
func finished(t *testing.T, s *Store, id string, day int, change func(*Run)) {
	t.Helper()
	run := shopRun(id, morning.AddDate(0, 0, day))
	run.Result = wire.CompletedSuccessfully
	change(&run)
	must(t, s.AddRun(t.Context(), run))
	must(t, s.Report(t.Context(), id, report("orders", wire.InProgress, 1)))
	if run.Result != wire.InProgress {
		_, err := s.AmendRun(t.Context(), id, func(r *Run) []Mail {
			r.Result, r.EndedAt = run.Result, run.StartedAt
			return nil
		})
		must(t, err)
	}
}

func plain(*Run) {}

func expectRuns(t *testing.T, runs []Run, err error, want string) {
	t.Helper()
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	if got := strings.Join(ids, " "); err != nil || got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	home := t.TempDir()
	dump, err := os.ReadFile("testdata/format1.sql")
	must(t, err)
	old := testenv.Connect(t, "sqlite:"+filepath.Join(home, "sluice.db"))
	old.Exec(string(dump))
	tables := map[string]string{}
	for table := range strings.FieldsSeq("identity solutions runs steps handovers failed_records waiting_records outbox") {
		query := "SELECT " + old.Query("SELECT group_concat(name) FROM pragma_table_info('"+table+"')") + " FROM " + table
		if tables[query] = old.Query(query); tables[query] == "" {
			t.Errorf("the old store has no %s", table)
		}
	}
	s := open(t, home)
	for query, want := range tables {
		old.Expect(query, want)
	}
	last, err := s.LastRun(t.Context(), "waits")
	must(t, err)
	solution, err := s.Solution(t.Context(), "waits")
	if err != nil || solution.IsApplied() || solution.Current() != last.Definition || last.Result != wire.Stopped || !last.Forced || last.Agent != "" {
		t.Errorf("got %+v and %+v, %v", solution, last, err)
	}
}

func TestRevisionsOutliveTheForegroundAndRemoval(t *testing.T) {
	s := empty(t)
	apply(t, s, "shop", "default")
	apply(t, s, "shop", "plant")
	must(t, s.SaveSolution(t.Context(), Solution{Name: "shop", Definition: "{mine}"}))
	if got, err := s.Solution(t.Context(), "shop"); err != nil || got.Current() != "{plant}" || got.Applied.Number != 2 || got.Definition != "{mine}" {
		t.Errorf("got %+v, %v", got, err)
	}
	must(t, s.RemoveSolution(t.Context(), "shop"))
	if all, err := s.Solutions(t.Context(), "", 10); err != nil || len(all) != 0 {
		t.Errorf("after its removal: %+v, %v", all, err)
	}
	if number := apply(t, s, "shop", "plant"); number != 3 {
		t.Errorf("it came back as revision %d", number)
	}
	if first, err := s.Revision(t.Context(), "shop", 1); err != nil || first.Source != "# default" || !first.At.Equal(morning) {
		t.Errorf("got %+v, %v", first, err)
	}
	if all, err := s.Revisions(t.Context(), "shop", 3, 1); err != nil || len(all) != 1 || all[0].Number != 2 {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestRunsAreFiltered(t *testing.T) {
	s := empty(t)
	apply(t, s, "shop", "default")
	apply(t, s, "crm", "default")
	finished(t, s, "a", 0, plain)
	finished(t, s, "b", 1, func(r *Run) { r.Result = wire.Stopped })
	finished(t, s, "c", 1, func(r *Run) { r.Solution = "crm" })
	finished(t, s, "d", 2, plain)
	day := morning.AddDate(0, 0, 1)
	for want, filter := range map[string]RunFilter{
		"d c b a": {}, "d b a": {Solution: "shop"}, "b": {Result: wire.Stopped}, "d a": {Solution: "shop", Result: wire.CompletedSuccessfully},
		"c b": {From: day, Until: day.AddDate(0, 0, 1)}, "b a": {Before: RunKey{Number: day.UnixMilli(), ID: "c"}},
	} {
		runs, err := s.Runs(t.Context(), filter, 10)
		expectRuns(t, runs, err, want)
	}
	runs, err := s.LastRuns(t.Context(), []string{"shop", "absent"})
	if expectRuns(t, runs, err, "d"); runs[0].Processed != 1 {
		t.Errorf("got %+v", runs)
	}
}

func TestPruningSparesWhatIsStillNeeded(t *testing.T) {
	s := empty(t)
	apply(t, s, "gone", "default")
	must(t, s.RemoveSolution(t.Context(), "gone"))
	finished(t, s, "old", 0, plain)
	finished(t, s, "pass", 1, plain)
	finished(t, s, "again", 2, func(r *Run) { r.Reprocess = true })
	finished(t, s, "last", 3, func(r *Run) { r.Reprocess = true })
	finished(t, s, "removed", 4, func(r *Run) { r.Solution = "gone" })
	finished(t, s, "open", 5, func(r *Run) { r.Solution, r.Result = "crm", wire.InProgress })
	finished(t, s, "recent", 50, func(r *Run) { r.Solution = "crm" })
	finished(t, s, "newest", 51, func(r *Run) { r.Solution = "crm" })
	hand(t, s.Shelf("shop", "orders", "old"), "1", failing("a", "b"))
	hand(t, s.Shelf("shop", "orders", "pass"), "2", step.Handover{Handled: []int64{'a'}})
	execute(t, s, "UPDATE failed_records SET failed_at = $1", morning.UnixMilli())
	for _, id := range []string{"sent", "unsent"} {
		must(t, s.Enqueue(t.Context(), Mail{ID: id}))
	}
	execute(t, s, "UPDATE outbox SET queued_at = 1, sent_at = CASE id WHEN 'sent' THEN 1 ELSE 0 END")

	if pruned, err := s.PruneHistory(t.Context(), morning.AddDate(0, 0, 45)); pruned != 3 || err != nil {
		t.Errorf("pruned %d, %v", pruned, err)
	}
	runs, err := s.Runs(t.Context(), RunFilter{}, 10)
	expectRuns(t, runs, err, "newest recent open last pass")
	expectFailed(t, s, true, "orders 1 b")
	if left, err := collect(t.Context(), s.reads, itself[string], "SELECT id FROM outbox"); !slices.Equal(left, []string{"unsent"}) {
		t.Errorf("the outbox has %q, %v", left, err)
	}
}

func TestAnEndedRunOnAnAgentIsReportedOnce(t *testing.T) {
	s := empty(t)
	finished(t, s, "foreground", 0, plain)
	finished(t, s, "r1", 1, func(r *Run) { r.Agent = "plant" })
	finished(t, s, "open", 2, func(r *Run) { r.Agent, r.Result = "plant", wire.InProgress })
	runs, err := s.TakeUnreported(t.Context())
	expectRuns(t, runs, err, "r1")
	end(t, s, nil) // as for a stop that came late
	if some, err := s.HasUnreported(t.Context()); some || err != nil {
		t.Errorf("got %t, %v", some, err)
	}
}

func TestTextThatNoDatabaseCouldKeepIsMended(t *testing.T) {
	s := running(t)
	must(t, s.Report(t.Context(), "r1", Report{Fault: "a\x00b\xff"}))
	hand(t, s.Shelf("shop", "orders", "r1"), "1", step.Handover{Failures: []step.Failure{{Reason: "a\x00b\xff"}}})
	failed, err := one(s.Failed(t.Context(), "shop", false, FailedKey{}, 1))
	if want := "a\uFFFDb\uFFFD"; err != nil || failed.Reason != want || read(t, s).Fault != want {
		t.Errorf("got %q and %q, %v", failed.Reason, read(t, s).Fault, err)
	}
}

func TestALockIsSharedByAllWhoHaveTheStoreOpen(t *testing.T) {
	place := newPlace(t)
	first, second := open(t, place), open(t, place)
	unlock, err := first.TryLock(t.Context(), "shop")
	must(t, err)
	for _, s := range []*Store{first, second} {
		_, err := s.TryLock(t.Context(), "shop")
		held, _ := s.IsLocked(t.Context(), "shop")
		if other, _ := s.IsLocked(t.Context(), "crm"); !errors.Is(err, ErrLocked) || !held || other {
			t.Errorf("got %v, %t and %t", err, held, other)
		}
	}
	unlock()
	unlock, err = second.Lock(t.Context(), "shop")
	must(t, err)
	unlock()
}

func TestALockOutlivesItsSession(t *testing.T) {
	db := testenv.Postgres(t)
	unlock, err := open(t, db.URL).TryLock(t.Context(), "shop")
	must(t, err)
	defer unlock()
	const holders = " FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()"
	lost := db.Query("SELECT pid" + holders)
	db.Exec("SELECT pg_terminate_backend(" + lost + ")")
	db.Await("SELECT count(*)"+holders+" AND pid <> "+lost, "1")
}

func TestSilentProcessesAreForgottenButForAnAgentsLast(t *testing.T) {
	s := empty(t)
	apply(t, s, "shop", "plant")
	for i, id := range []string{"plant-older", "plant-last", "unused-last"} {
		agent, _, _ := strings.Cut(id, "-")
		must(t, s.Announce(t.Context(), Process{ID: id, Agent: agent}))
		execute(t, s, "UPDATE processes SET seen_at = seen_at - $2 WHERE id = $1", id, (time.Duration(9-i) * time.Hour).Milliseconds())
	}
	must(t, s.Announce(t.Context(), Process{ID: "cloud"}))
	must(t, s.PruneProcesses(t.Context(), time.Hour))
	processes, err := s.Processes(t.Context())
	var got []string
	for _, p := range processes {
		got = append(got, fmt.Sprint(p.ID, " ", p.Silence.Round(time.Hour)))
	}
	if !slices.Equal(got, []string{"cloud 0s", "plant-last 8h0m0s"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABadDatabaseURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"postgres://app:CANARY/a+b@[db", "host=db password=CANARY", "sqlite:CANARY"} {
		if _, err := OpenPostgres(t.Context(), url); !errors.Is(err, errPostgresURL) {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
