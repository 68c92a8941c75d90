package workflows

import (
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

// TickSchedule starts a run and leaves it to itself. The run's workflow ID is what keeps it from overlapping any other.
func TickSchedule(ctx workflow.Context, tick wire.Tick) (wire.TickResult, error) {
	result, err := startScheduledRun(ctx, tick)
	if err != nil || workflow.GetVersion(ctx, "record-tick", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return result, err
	}
	outcome := wire.TickOutcome{Solution: tick.Solution, ScheduledAt: wire.Time{Time: getScheduledTime(ctx)}}
	switch result {
	case wire.TickOverlap:
		outcome.SkipReason = wire.SkipOverlap
	case wire.TickLate:
		outcome.SkipReason = wire.SkipMissed
	case wire.TickStarted:
	}
	_, err = keep[struct{}](ctx, wire.RecordTick, "Record the tick", outcome)
	return result, err
}

// getScheduledTime returns the nominal time of the tick, or the start time of a workflow that no schedule started.
func getScheduledTime(ctx workflow.Context) time.Time {
	key := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")
	if scheduledAt, ok := workflow.GetTypedSearchAttributes(ctx).GetTime(key); ok {
		return scheduledAt
	}
	return workflow.GetInfo(ctx).WorkflowStartTime
}

func startScheduledRun(ctx workflow.Context, tick wire.Tick) (wire.TickResult, error) {
	if tick.CatchUp > 0 && workflow.Now(ctx).Sub(workflow.GetInfo(ctx).WorkflowStartTime) > tick.CatchUp {
		return wire.TickLate, nil
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          wire.WorkflowID(tick.Solution),
		TaskQueue:           wire.TaskQueue,
		StaticSummary:       wire.Summary(tick.Solution),
		WorkflowTaskTimeout: wire.TaskTimeout,
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	run := workflow.ExecuteChildWorkflow(ctx, wire.RunSolution, wire.Start{Solution: tick.Solution, By: wire.BySchedule})
	err := run.GetChildWorkflowExecution().Get(ctx, nil)
	if errors.As(err, new(*temporal.ChildWorkflowExecutionAlreadyStartedError)) {
		return wire.TickOverlap, nil
	}
	return wire.TickStarted, err
}
