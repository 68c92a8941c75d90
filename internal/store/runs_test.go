package store

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

func report(step string, result wire.Result, processed int64) Report {
	return Report{Step: Step{Step: wire.Step{Name: step, Result: result, Counts: wire.Counts{Processed: processed}}}}
}

func read(t *testing.T, s *Store) Run {
	t.Helper()
	run, err := s.Run(t.Context(), "r1")
	must(t, err)
	return run
}

func end(t *testing.T, s *Store, mail *Mail) Run {
	t.Helper()
	run, err := s.AmendRun(t.Context(), "r1", func(run *Run) []Mail {
		run.Result, run.Details, run.EndedAt, run.StopAnswered = wire.Stopped, "Over.", wire.Time{Time: morning.Add(time.Minute)}, true
		if mail == nil {
			return nil
		}
		return []Mail{*mail}
	})
	must(t, err)
	return run
}

func TestARunIsEnteredOnce(t *testing.T) {
	s := running(t)
	must(t, s.AddRun(t.Context(), shopRun("r1", morning.Add(time.Hour))))
	want := shopRun("r1", morning)
	want.Result, want.Number, want.Steps, want.Definition = wire.InProgress, morning.UnixMilli(), []wire.Step{}, ""
	if all, err := s.Runs(t.Context(), RunFilter{Solution: "shop"}, 10); !reflect.DeepEqual(all, []Run{want}) {
		t.Errorf("got %+v, %v\nwant %+v", all, err, want)
	}
}

func TestRunNumbersRiseWhateverTheClockDoes(t *testing.T) {
	s := running(t)
	last := read(t, s)
	for _, shift := range []time.Duration{0, -time.Hour, time.Hour, time.Second} {
		at := morning.Add(shift)
		must(t, s.AddRun(t.Context(), shopRun(shift.String(), at)))
		run, err := s.LastRun(t.Context(), "shop")
		if run.ID != shift.String() || run.Number <= last.Number || run.Number < at.UnixMilli() {
			t.Errorf("at %s, %s has number %d after %d (%v)", shift, run.ID, run.Number, last.Number, err)
		}
		last = run
	}
	if all, err := s.Runs(t.Context(), RunFilter{Solution: "shop"}, 2); len(all) != 2 || all[0].ID != "1s" || all[1].ID != "1h0m0s" {
		t.Errorf("the latest two are %+v, %v", all, err)
	}
}

func TestTheFirstStopIsCreditedAndLaterOnesOnlyAddForce(t *testing.T) {
	s := running(t)
	for i, c := range []struct {
		stop   wire.Stop
		forced bool
	}{
		{wire.Stop{By: "dana@example.com", Reason: "month end"}, false},
		{wire.Stop{By: "eli@example.com", Reason: "hurry", Force: true}, true},
		{wire.Stop{By: "fay@example.com"}, true},
	} {
		must(t, s.NoteStop(t.Context(), "r1", Stop{Stop: c.stop, At: morning.Add(time.Duration(i) * time.Second), Named: i == 0}))
		run := read(t, s)
		if run.StoppedBy != "dana@example.com" || run.Reason != "month end" || !run.StopperNamed || !run.StopRequestedAt.Equal(morning) || run.Forced != c.forced {
			t.Errorf("after %+v: %+v", c.stop, run)
		}
	}
}

func TestARunThatHasEndedIsNotForced(t *testing.T) {
	s := running(t)
	end(t, s, nil)
	must(t, s.NoteStop(t.Context(), "r1", Stop{By: "dana@example.com", Force: true, At: morning}))
	if run := read(t, s); run.Forced || run.StoppedBy != "dana@example.com" {
		t.Errorf("got %+v", run)
	}
}

func TestReportsGiveStepsInOrderWithTheirSum(t *testing.T) {
	s := running(t)
	first, last := report("orders", wire.CompletedWithErrors, 10), report("customers", wire.InProgress, 5)
	first.Step.Failed, last.Step.Progress, last.Doing, last.Fault = 2, Progress{Read: 5, Total: 50}, "a write", "refused"
	for _, r := range []Report{{Doing: "the connections"}, report("orders", wire.InProgress, 3), report("customers", wire.InProgress, 0), first, last} {
		must(t, s.Report(t.Context(), "r1", r))
	}
	run := read(t, s)
	if !slices.Equal(run.Steps, []wire.Step{first.Step.Step, last.Step.Step}) || !slices.Equal(run.Progress, []Progress{{}, {5, 50}}) ||
		run.Counts != (wire.Counts{Processed: 15, Failed: 2}) || run.Doing != "a write" || run.Fault != "refused" {
		t.Errorf("got %+v", run)
	}
}

func TestALateReportLowersNoCount(t *testing.T) {
	s := running(t)
	must(t, s.Report(t.Context(), "r1", report("orders", wire.InProgress, 10)))
	must(t, s.Report(t.Context(), "r1", report("orders", wire.FatalError, 4)))
	if step := read(t, s).Steps[0]; step.Processed != 10 || step.Result != wire.InProgress {
		t.Errorf("got %+v", step)
	}
}

func TestTheSealOfAFailedStepKeepsItsCause(t *testing.T) {
	s, failed := running(t), report("orders", wire.FatalError, 10)
	failed.Step.Details = "the disk is full"
	must(t, s.Report(t.Context(), "r1", failed))
	must(t, s.Report(t.Context(), "r1", report("orders", wire.InProgress, 12)))
	if step := read(t, s).Steps[0]; step.Processed != 12 || step.Result != wire.FatalError || step.Details != "the disk is full" {
		t.Errorf("got %+v", step)
	}
}

func TestReportsAfterTheEndAreIgnored(t *testing.T) {
	s := running(t)
	must(t, s.Report(t.Context(), "r1", report("orders", wire.InProgress, 10)))
	want, late := end(t, s, nil), report("orders", wire.CompletedSuccessfully, 20)
	late.Doing = "a write"
	must(t, s.Report(t.Context(), "r1", late))
	must(t, s.Report(t.Context(), "r1", report("customers", wire.InProgress, 1)))
	if got := read(t, s); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestARunDoesNotEndWithoutItsMail(t *testing.T) {
	s := running(t)
	_, err := s.db.exec(t.Context(), "DROP TABLE outbox")
	must(t, err)
	_, err = s.AmendRun(t.Context(), "r1", func(run *Run) []Mail {
		run.Result = wire.Stopped
		return []Mail{{ID: "r1"}}
	})
	if run := read(t, s); err == nil || run.Result != wire.InProgress {
		t.Errorf("got %s, %v", run.Result, err)
	}
}
