package workflows

import (
	"cmp"
	"testing"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// The store may take an Agent for down that is only cut off from it, or was, and whose operation then goes on.
func TestARunKeepsItsPlaceUntilTheOperationOnItsAbsentAgentHasEnded(t *testing.T) {
	var left, ended time.Time
	h := newHarness(t, script{"a": {onceCancelled(takes(5*time.Second, func(ctx workflow.Context, _ *harness) (wire.Report, error) {
		ended = workflow.Now(ctx)
		return wire.Report{Counted: true, Done: true}, nil
	}))}})
	h.progress = wire.Progress{Doing: "the Agent", Queued: true}
	h.signalled = func(ctx workflow.Context) { left = cmp.Or(left, workflow.Now(ctx)) }
	h.finish(wire.Start{Carry: &wire.Carry{
		Run: wire.Run{ID: "run", Solution: "shop", Result: wire.InProgress}, Queue: agentQueue, Todo: []string{"a"},
		Place: pool.Place{Pool: "crm", Request: "1", Confirmed: h.env.Now().Add(time.Hour)},
	}})
	if ended.IsZero() || left.Before(ended) {
		t.Errorf("it left its place at %s, and the operation ended at %s", left, ended)
	}
}
