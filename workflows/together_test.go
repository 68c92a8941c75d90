package workflows

import (
	"slices"
	"testing"

	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

func plansTogether(n int) []turn {
	return []turn{answers(wire.Report{Planned: true, Steps: []string{"a", "b", "c"}, Together: n}, nil)}
}

// beside adds other entities' reports to a turn's.
func beside(first turn, others ...wire.StepReport) turn {
	return func(ctx workflow.Context, h *harness) (wire.Report, error) {
		report, err := first(ctx, h)
		report.More = others
		return report, err
	}
}

func finished(name string) wire.StepReport {
	return wire.StepReport{Step: name, Counted: true, Processed: 10, Done: true}
}

func left(name, fault string, report wire.Report) wire.StepReport {
	return wire.StepReport{Step: name, Fault: fault, Report: report}
}

func TestOneActivityTakesUpManyEntities(t *testing.T) {
	deferred := wire.Report{Counted: true, Deferred: true}
	first := func(turns ...turn) script { return script{"prepare": plansTogether(3), "a": turns} }
	play(t, map[string]scenario{
		"all at once":      {first(beside(done(0), finished("b"), finished("c"))), "prepare, a", allDone, ""},
		"the first lags":   {first(beside(more(3), finished("b")), beside(done(0), finished("c"))), "prepare, a, a", allDone, ""},
		"another lags":     {first(beside(done(0), left("b", "", counted(3)), finished("c"))), "prepare, a, b", allDone, ""},
		"a passing fault":  {first(beside(done(0), left("b", wire.PassingFault, counted(3)))), "prepare, a, b, c", allDone, ""},
		"one fails":        {first(beside(done(0), left("b", wire.StepFailed, counted(3)))), "prepare, a, c", "Fatal 23, a OK 10, b Fatal 3, c OK 10", ""},
		"one ends the run": {first(beside(more(1), left("b", wire.RunFailed, counted(3)))), "prepare, a", "Fatal 4, a Fatal 1, b Fatal 3", ""},
		"deletes go last":  {first(beside(defers, left("b", "", deferred))), "prepare, a, c, final b, final a", allDone, ""},
		"a stop":           {first(stopped(nil, beside(more(1), left("b", "", counted(3))))), "prepare, a", "Stopped 4, a Stopped 1, b Stopped 3", ""},
	})
}

func TestEveryEntityOfASilentActivityIsSealed(t *testing.T) {
	untouched := left("c", "", wire.Report{Counted: true, Untouched: true})
	play(t, map[string]scenario{
		"after a stop": {
			script{"prepare": plansTogether(3), "a": {stopped(nil, silent)}, "seal b": {refused, beside(more(2), untouched)}},
			"prepare, a, seal a, seal b, seal b", "Stopped 9, a Stopped 7, b Stopped 2", "",
		},
		"or taken on": {
			script{"prepare": plansTogether(3), "a": {silent, beside(done(0), finished("b"))}}, "prepare, a, a, c", allDone, "",
		},
		"or else said to be unconfirmed": {
			script{"prepare": plansTogether(3), "a": {silent, fails(wire.RunFailed, counted(1))}, "seal b": {refused}},
			"prepare, a, a, seal b", "Fatal 1, a Fatal 1", "on b and up to 1 more is unconfirmed",
		},
	})
}

func TestDoubtsOutlastContinuingAsNew(t *testing.T) {
	h, start := newHarness(t, script{
		"prepare": plansTogether(2), "a": {silent, after(historyFull, more(3)), stopped(nil, neverStarted)},
	}).continued()
	h.expect(h.finish(start), "prepare, a, a, NEW, a, seal b", "Stopped 10, a Stopped 3, b Stopped 7")
}

func TestATaskNamesTheEntitiesThatAreLeftAndCountsTheRest(t *testing.T) {
	h := newHarness(t, script{"prepare": plansTogether(2), "a": {beside(more(3), finished("b"))}})
	h.finish("shop")
	if a, b := h.tasks[1], h.tasks[2]; !slices.Equal(a.More, []string{"b"}) || !slices.Equal(b.More, []string{"c"}) || b.Others.Processed != 10 {
		t.Errorf("the tasks are %+v", h.tasks)
	}
}
