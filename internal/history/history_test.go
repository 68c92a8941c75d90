package history

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

const dana, owner, resumeCommand = "dana@example.com", "ops@example.com", "sluice run shop.yaml --resume"

var morning = wire.Time{Time: time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)}

// shop is a store that has the Solution of that name.
type shop struct {
	t        *testing.T
	store    *store.Store
	solution definition.Solution
}

func newShop(t *testing.T) *shop {
	s := &shop{t: t, solution: definition.Solution{Name: "shop", Type: "replication", Owner: owner, Source: "db", Target: "lake"}}
	var err error
	s.store, err = store.Open(t.Context(), t.TempDir())
	s.must(err)
	t.Cleanup(func() { _ = s.store.Close() })
	s.save()
	return s
}

func (s *shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) save() {
	s.must(s.store.SaveSolution(s.t.Context(), store.Solution{Name: "shop", Definition: s.solution.Encode(), Queue: "agent", ResumeCommand: resumeCommand}))
}

func (s *shop) begin(id string, resume bool) error {
	_, err := Begin(s.t.Context(), s.store, wire.Begin{Run: id, Solution: "shop", Resume: resume, At: morning})
	return err
}

// started returns a shop whose run r1 is in progress.
func started(t *testing.T) *shop {
	s := newShop(t)
	s.must(s.begin("r1", false))
	return s
}

func (s *shop) stop(stop wire.Stop, named bool) {
	s.must(s.store.NoteStop(s.t.Context(), "r1", store.Stop{Stop: stop, Named: named, At: morning.Add(7 * time.Second)}))
}

func (s *shop) report(fault string, step wire.Step) {
	s.must(s.store.Report(s.t.Context(), "r1", store.Report{Fault: fault, Step: store.Step{Step: step}}))
}

func (s *shop) run(id string) store.Run {
	run, err := s.store.Run(s.t.Context(), id)
	s.must(err)
	return run
}

// end returns the run as the store then has it.
func (s *shop) end(id string, result wire.Result, steps ...wire.Step) store.Run {
	run, err := End(s.t.Context(), s.store, wire.Run{ID: id, Result: result, Steps: steps})
	s.must(err)
	stored := s.run(id)
	if run.Result != stored.Result || run.Counts != stored.Counts {
		s.t.Errorf("End returned %+v, and stored %+v", run, stored)
	}
	return stored
}

func step(name string, result wire.Result, processed, failed int64) wire.Step {
	return wire.Step{Name: name, Result: result, Processed: processed, Failed: failed}
}

func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func expectNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestBeginEntersARunOnce(t *testing.T) {
	s := started(t)
	again, err := Begin(t.Context(), s.store, wire.Begin{Run: "r1", Solution: "shop", At: morning})
	if run := s.run("r1"); err != nil || again.ID != "r1" ||
		run.Result != wire.InProgress || run.Origin != "r1" || run.StartedAt != morning || run.Definition != s.solution.Encode() {
		t.Errorf("got %+v and %+v, %v", again, run, err)
	}
}

func TestWhatTheStoreLacksCanNeitherBeginNorEnd(t *testing.T) {
	s := newShop(t)
	if _, err := Begin(t.Context(), s.store, wire.Begin{Run: "r1", Solution: "crm"}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Begin: %v", err)
	}
	if err := Abandon(t.Context(), s.store, "r1"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("Abandon: %v", err)
	}
}

func TestANewRunEndsOneThatWasLostAndMayResumeIt(t *testing.T) {
	s := started(t)
	s.report("", step("orders", wire.InProgress, 40, 0))
	s.must(s.begin("r2", true))
	lost := s.run("r1")
	if lost.Result != wire.FatalError || lost.EndedAt.IsZero() || lost.Steps[0] != step("orders", wire.FatalError, 40, 0) || s.run("r2").Origin != "r1" {
		t.Errorf("got %+v, then %+v", lost, s.run("r2"))
	}
	expectIn(t, lost.Details, "terminated or lost")
}

func TestBeginningAnOldRunAgainLeavesTheNewOneRunning(t *testing.T) {
	s := started(t)
	s.must(s.begin("r2", false))
	s.must(s.begin("r1", false))
	if run := s.run("r2"); run.Result != wire.InProgress {
		t.Errorf("got %+v", run)
	}
}

func TestResumesLeadBackToTheFirstRunAndAPlainRunStartsAgain(t *testing.T) {
	s := newShop(t)
	for _, c := range []struct{ id, origin string }{{"r1", "r1"}, {"r2", "r1"}, {"r3", "r1"}, {"r4", "r4"}, {"r5", "r4"}} {
		s.must(s.begin(c.id, c.id != c.origin))
		s.must(s.begin(c.id, c.id != c.origin))
		if run := s.end(c.id, wire.Stopped); run.Origin != c.origin {
			t.Errorf("%s has the origin %s, want %s", c.id, run.Origin, c.origin)
		}
	}
}

func TestOnlyARunThatLeftOffIsResumable(t *testing.T) {
	for last, want := range map[wire.Result]error{
		"": ErrNothingToResume, wire.InProgress: ErrNothingToResume,
		wire.CompletedSuccessfully: ErrNothingToResume, wire.CompletedWithErrors: ErrNothingToResume,
		wire.Stopped: nil, wire.FatalError: nil,
	} {
		s := newShop(t)
		if last != "" {
			if s.must(s.begin("r1", false)); last != wire.InProgress {
				s.end("r1", last)
			}
		}
		if _, err := Resumable(t.Context(), s.store, s.solution); !errors.Is(err, want) {
			t.Errorf("after %q: got %v, want %v", last, err, want)
		}
	}
}

func TestAChangedDefinitionRefusesAResumeButANewOwnerDoesNot(t *testing.T) {
	s := started(t)
	s.end("r1", wire.Stopped)
	s.solution.Owner, s.solution.Target = dana, "pond"
	s.save()
	if err := s.begin("r2", true); !errors.Is(err, ErrDefinitionChanged) {
		t.Errorf("got %v", err)
	}
	s.solution.Target = "lake"
	s.save()
	if s.must(s.begin("r3", true)); s.run("r3").Origin != "r1" {
		t.Errorf("got %+v", s.run("r3"))
	}
}

func TestAFinalResultIsNeverOverwritten(t *testing.T) {
	s := started(t)
	s.stop(wire.Stop{By: dana}, true)
	want := s.end("r1", wire.Stopped, step("orders", wire.Stopped, 40, 0))
	s.must(Abandon(t.Context(), s.store, "r1"))
	if got := s.end("r1", wire.CompletedSuccessfully, step("orders", wire.CompletedSuccessfully, 99, 0)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	expectIn(t, want.Details, "Stopped at "+want.EndedAt.Text()+", at the request of "+dana+".")
}

func TestTheEndJoinsTheWorkflowsResultsWithTheAgentsWords(t *testing.T) {
	s := started(t)
	broken := step("customers", wire.FatalError, 3, 0)
	broken.Details = "no such column"
	s.report("", broken)
	s.report("", step("orders", wire.InProgress, 10, 0))
	s.report("connection refused", step("items", wire.InProgress, 30, 0))
	_, err := End(t.Context(), s.store, wire.Run{ID: "r1", Result: wire.FatalError, Details: "Gave up.", Steps: []wire.Step{
		step("customers", wire.FatalError, 3, 0), step("orders", wire.CompletedWithErrors, 20, 2),
		step("items", wire.FatalError, 25, 0), step("notes", wire.InProgress, 0, 0),
	}})
	s.must(err)
	run := s.run("r1")
	want := []wire.Step{broken, step("orders", wire.CompletedWithErrors, 20, 2), step("items", wire.FatalError, 30, 0), step("notes", wire.FatalError, 0, 0)}
	if !slices.Equal(run.Steps, want) || run.Counts != (wire.Counts{Processed: 53, Failed: 2}) {
		t.Errorf("got %+v", run)
	}
	expectIn(t, run.Details, "connection refused. customers: no such column. 'sluice failed shop' lists the failed records. Gave up.")
}

func TestARunInProgressShowsWhatItIsWaitingFor(t *testing.T) {
	open, stopping := wire.Run{Result: wire.InProgress}, wire.Run{Result: wire.InProgress, StopRequestedAt: morning}
	for _, c := range []struct {
		run    store.Run
		absent string
		want   string
	}{
		{store.Run{Run: open}, "", "Queued: Waiting for an Agent."},
		{store.Run{Run: open, Doing: "a write", Fault: "refused"}, "an Agent", "Queued: Waiting for an Agent."},
		{store.Run{Run: open, Doing: "a write"}, "", "Running: Waiting for a write."},
		{store.Run{Run: open, Doing: "the next attempt", Fault: "refused"}, "", "Running: Waiting to try again: refused."},
		{store.Run{Run: stopping, Doing: "a write"}, "", "Stopping: Waiting for a write."},
		{store.Run{Run: stopping, Doing: "a write"}, "an Agent", "Stopping: Waiting for an Agent."},
		{store.Run{Result: wire.Stopped, Details: "Over.", StopRequestedAt: morning}, "an Agent", "Stopped: Over."},
	} {
		shown := Shown(c.run, c.absent)
		if got := shown.Phase() + ": " + shown.Details; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
