package pool

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

func environment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	return suite.NewTestWorkflowEnvironment()
}

func TestContinueAsNewTakesUnreadSignalsAlong(t *testing.T) {
	env := environment()
	env.RegisterDelayedCallback(func() {
		env.SignalWorkflowSkippingWorkflowTask(claimSignal, claim{Action: take, Holder: holder(1)})
		env.SignalWorkflowSkippingWorkflowTask(claimSignal, "not a claim")
		env.SignalWorkflowSkippingWorkflowTask(claimSignal, claim{Action: take, Holder: holder(2)})
		env.SignalWorkflowSkippingWorkflowTask(limitSignal, limit{MaxActive: 1})
	}, time.Second)
	env.RegisterDelayedCallback(func() { env.SetContinueAsNewSuggested(true) }, 2*time.Second)
	env.ExecuteWorkflow(keep, "crm", State{})

	next, _ := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	var name string
	var state State
	must(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &name, &state))
	equal(t, "the holder", state.Holders[0].Holder, holder(1))
	equal(t, "what it has been told", state.Holders[0].Told, "")
	equal(t, "the next", state.Queue[0].Holder, holder(2))
}

func TestASemaphoreWithNoHoldersSetsNoTimer(t *testing.T) {
	env, timers := environment(), 0
	env.SetOnTimerScheduledListener(func(string, time.Duration) { timers++ })
	env.RegisterDelayedCallback(func() {
		env.UpdateWorkflowNoRejection(reportUpdate, "1", t, report{Holder: "killed", Serial: 1, Wants: 2, Term: 20 * time.Second})
	}, time.Second)
	for at, want := range map[time.Duration]int{21 * time.Second: 2, 23 * time.Second: 0} {
		env.RegisterDelayedCallback(func() {
			answer, err := env.QueryWorkflow(StateQuery)
			must(t, err)
			var state State
			must(t, answer.Get(&state))
			equal(t, "leased at "+at.String(), state.Leased(), want)
			timers = 0
		}, at)
	}
	env.RegisterDelayedCallback(env.CancelWorkflow, 30*24*time.Hour)
	env.ExecuteWorkflow(keep, "crm", State{MaxActive: 2})
	equal(t, "timers in a month", timers, 0)
}
