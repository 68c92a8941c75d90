package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

// lastMessageBackOff is short, since the usual fault is a pool that was full.
const lastMessageBackOff = 10 * time.Second

// DeliverMessage takes a message from Wait to Wait until it ends. It never gives up: only the Agent can fail a message.
// The store has all of its state, so one that is cancelled or terminated is simply started again.
func DeliverMessage(ctx workflow.Context, m wire.Message) (wire.Leg, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           wire.MessageQueue(m.Package),
		Summary:             m.Service,
		StartToCloseTimeout: noLimit,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: firstBackOff, MaximumInterval: lastMessageBackOff},
	})
	for !workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
		var leg wire.Leg
		if err := workflow.ExecuteActivity(ctx, wire.DeliverLeg, m).Get(ctx, &leg); err != nil || !leg.Waits {
			return leg, err
		}
		if err := workflow.NewTimerWithOptions(ctx, leg.Pause, workflow.TimerOptions{Summary: "Wait"}).Get(ctx, nil); err != nil {
			return leg, err
		}
	}
	return wire.Leg{}, workflow.NewContinueAsNewError(ctx, wire.DeliverMessage, m)
}
