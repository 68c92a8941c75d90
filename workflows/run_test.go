package workflows

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

const allDone = "OK 30, a OK 10, b OK 10, c OK 10"

func TestStepsRunInOrderAndDeferredOnesLastInReverse(t *testing.T) {
	play(t, map[string]scenario{
		"plain":          {nil, "prepare, a, b, c", allDone, ""},
		"many turns":     {script{"b": {more(3), more(6)}}, "prepare, a, b, b, b, c", allDone, ""},
		"interrupted":    {script{"prepare": {answers(wire.Report{}, nil)}, "a": {answers(wire.Report{}, nil)}}, "prepare, prepare, a, a, b, c", allDone, ""},
		"failed records": {script{"b": {done(1)}}, "prepare, a, b, c", "Errors 30, a OK 10, b Errors 10, c OK 10", ""},
		"deferred":       {script{"a": {defers}, "b": {defers}, "final b": {more(6)}}, "prepare, a, b, c, final b, final b, final a", allDone, ""},
	})
}

func TestATaskCarriesTheOtherStepsCounts(t *testing.T) {
	h := newHarness(t, script{"a": {defers}, "b": {more(3), done(2)}})
	h.finish("shop")
	var got []wire.Counts
	for _, task := range h.tasks[1:] {
		got = append(got, task.Others)
	}
	if want := []wire.Counts{{}, {Processed: 4}, {Processed: 4}, {Processed: 14, Failed: 2}, {Processed: 20, Failed: 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	often := func(n int, next turn) []turn { return slices.Repeat([]turn{next}, n) }
	outages := slices.Concat(often(16, refused), often(1, fails(wire.PassingFault, counted(3))), often(16, refused))
	play(t, map[string]scenario{
		"passing":           {script{"prepare": {refused, silent}, "a": {refused, silent}}, "prepare, prepare, prepare, a, a, a, b, c", allDone, ""},
		"a bad definition":  {script{"prepare": {fails(wire.RunFailed, wire.Report{})}}, "prepare", "Fatal 0", ""},
		"one failed entity": {script{"a": {fails(wire.StepFailed, counted(3))}}, "prepare, a, b, c", "Fatal 23, a Fatal 3, b OK 10, c OK 10", ""},
		"a failed run":      {script{"a": {defers}, "b": {fails(wire.RunFailed, counted(3))}}, "prepare, a, b", "Fatal 7, a Fatal 4, b Fatal 3", ""},
		"never connects":    {script{"prepare": often(99, refused)}, "prepare" + strings.Repeat(", prepare", 6), "Fatal 0", "Gave up after 7 attempts."},
		"gone for good":     {script{"a": often(99, refused)}, "prepare" + strings.Repeat(", a", 17), "Fatal 0, a Fatal 0", "Gave up after 17 attempts."},
		"progress between":  {script{"a": outages}, "prepare" + strings.Repeat(", a", 34) + ", b, c", allDone, ""},
	})
}

func TestTheBackOffDoublesUpToALimit(t *testing.T) {
	h := newHarness(t, script{"a": slices.Repeat([]turn{refused}, 9)})
	h.finish("shop")
	for i, millis := range []int64{250, 500, 1000, 2000, 4000, 8000, 16000, 30000, 30000} {
		if got := h.times[i+2].Sub(h.times[i+1]); got.Milliseconds() != millis {
			t.Errorf("pause %d is %s on the workflow's clock", i+1, got)
		}
	}
}

var unsure = wire.Report{Counted: true, Processed: 3, Unsure: true}

func TestAFailedStepWhoseCommitIsInDoubtIsSealedOnce(t *testing.T) {
	play(t, map[string]scenario{
		"sealed": {script{"a": {fails(wire.StepFailed, unsure)}}, "prepare, a, seal a, b, c", "Fatal 27, a Fatal 7, b OK 10, c OK 10", ""},
		"not":    {script{"a": {fails(wire.RunFailed, unsure)}, "seal a": {refused}}, "prepare, a, seal a", "Fatal 3, a Fatal 3", "on a is unconfirmed"},
	})
}

func TestTheInputMayBeANameAnObjectOrNothing(t *testing.T) {
	for _, input := range []any{"shop", nil, wire.Start{Solution: "shop", Resume: true}} {
		h := newHarness(t, nil)
		at := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
		h.env.SetStartTime(at)
		run := h.finish(input)
		_, resume := input.(wire.Start)
		if got := h.begins[0]; got.Run != run.ID || got.Solution != "shop" || got.Resume != resume || !got.At.Equal(at) || !run.StartedAt.Equal(at) {
			t.Errorf("%v: began %+v, and ended as %+v", input, got, run)
		}
	}
}

func TestAWrongWorkflowIDIsRefusedBeforeAnythingIsDone(t *testing.T) {
	for _, id := range []string{"shop", "solution-crm", "solution-shop-2027-01-05"} {
		h := newHarness(t, nil)
		h.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: id})
		if err := h.execute("shop"); err == nil || !strings.Contains(err.Error(), `must be "solution-shop"`) || len(h.begins)+len(h.calls) > 0 {
			t.Errorf("%s: got %v, after %v and %v", id, err, h.begins, h.calls)
		}
	}
}

func TestARunThatTheHistoryRefusesNeverReachesTheAgent(t *testing.T) {
	h := newHarness(t, nil)
	h.inCloud = func(string) error {
		return temporal.NewNonRetryableApplicationError("nothing to resume", wire.RunFailed, nil)
	}
	if err := h.execute("shop"); err == nil || !strings.Contains(err.Error(), "nothing to resume") || len(h.calls) > 0 {
		t.Errorf("got %v, after %v", err, h.calls)
	}
}

func TestAFaultOfTheStoreOnlyDelaysTheRun(t *testing.T) {
	h, tried := newHarness(t, script{"a": {stopped(nil, more(3))}}), map[string]bool{}
	h.inCloud = func(activity string) error {
		if tried[activity] {
			return nil
		}
		tried[activity] = true
		return errors.New("the store is locked")
	}
	run := h.finish("shop")
	if h.expect(run, "prepare, a", "Stopped 3, a Stopped 3"); run.StoppedBy != identity {
		t.Errorf("got %+v", run)
	}
}

func historyFull(h *harness) { h.env.SetContinueAsNewSuggested(true) }

// continued runs the workflow until it continues as new, and returns its successor and that one's input.
func (h *harness) continued() (next *harness, start wire.Start) {
	h.t.Helper()
	err := h.execute("shop")
	again, ok := errors.AsType[*workflow.ContinueAsNewError](err)
	if !ok || again.WorkflowType.Name != wire.RunSolution || len(h.ends) > 0 {
		h.t.Fatalf("got %v, and the history got %+v", err, h.ends)
	}
	if err := converter.GetDefaultDataConverter().FromPayloads(again.Input, &start); err != nil {
		h.t.Fatal(err)
	}
	next = newHarness(h.t, h.script)
	next.calls, next.tasks = slices.Concat(h.calls, []string{"NEW"}), h.tasks
	return next, start
}

func TestContinuingAsNewCarriesTheRunOn(t *testing.T) {
	for name, s := range map[string]scenario{
		"within a step": {script{"a": {defers}, "b": {after(historyFull, more(3))}}, "prepare, a, b, NEW, b, c, final a", allDone, ""},
		"between steps": {
			script{"a": {fails(wire.StepFailed, counted(3))}, "b": {after(historyFull, done(1))}},
			"prepare, a, b, NEW, c", "Fatal 23, a Fatal 3, b Errors 10, c OK 10", "",
		},
		"with its notes": {
			script{"a": {fails(wire.StepFailed, unsure)}, "seal a": {refused}, "b": {after(historyFull, done(0))}},
			"prepare, a, seal a, b, NEW, c", "Fatal 23, a Fatal 3, b OK 10, c OK 10", "on a is unconfirmed",
		},
		"only once sealed": {script{"a": {after(historyFull, silent), more(3)}}, "prepare, a, a, NEW, a, b, c", allDone, ""},
		"then stopped":     {script{"b": {after(historyFull, more(3)), stopped(nil, neverStarted)}}, "prepare, a, b, NEW, b", "Stopped 13, a OK 10, b Stopped 3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			h, start := newHarness(t, s.script).continued()
			run := h.finish(start)
			if h.expect(run, s.calls, s.want); len(h.begins) > 0 || !strings.Contains(run.Details, s.note) {
				t.Errorf("began %+v, and ended with %q", h.begins, run.Details)
			}
		})
	}
}

func TestAStopIsNotLostToContinuingAsNew(t *testing.T) {
	for name, event := range map[string]func(*harness){
		"signal": func(h *harness) { h.env.SignalWorkflowSkippingWorkflowTask(wire.StopSignal, nil) }, // it arrives with the answer
		"Cancel": func(h *harness) { h.env.CancelWorkflow() },
	} {
		play(t, map[string]scenario{name: {
			script{"a": {after(historyFull, after(event, takes(time.Millisecond, more(3))))}}, "prepare, a", "Stopped 3, a Stopped 3", "",
		}})
	}
}
