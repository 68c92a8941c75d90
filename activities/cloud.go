// Package activities adapts Temporal's activities to the engines and the store.
package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// Cloud is the activities that keep the history. Each may be repeated.
type Cloud struct {
	Store    *store.Store
	Temporal client.Client
	// PoolsOff lets the runs on Agents go ahead without a place.
	PoolsOff bool
}

// BeginRun implements wire.BeginRun.
func (c *Cloud) BeginRun(ctx context.Context, begin wire.Begin) (wire.Begun, error) {
	run, err := history.Begin(ctx, c.Store, begin)
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = refuse(fmt.Sprintf("there is no Solution %q in the store", begin.Solution))
	case errors.Is(err, history.ErrNothingToResume), errors.Is(err, history.ErrDefinitionChanged), errors.Is(err, history.ErrIsPackage):
		err = refuse(err.Error())
	}
	if err != nil {
		return wire.Begun{}, err
	}
	begun := wire.Begun{Queue: wire.PrivateQueue(run.Solution), Agent: run.Agent, Revision: run.Revision}
	begun.Place, err = c.place(ctx, run)
	if run.Agent != "" {
		begun.Queues = wire.Queues{Queue: wire.AgentQueue(run.Agent), SealQueue: wire.SealQueue(run.Agent)}
		if begun.Place.Pool != "" {
			begun.Queue = wire.PoolQueue(run.Agent, begun.Place.Pool)
		}
	}
	return begun, err
}

// place ends a run whose package has gone since it was asked for.
func (c *Cloud) place(ctx context.Context, run store.Run) (pool.Place, error) {
	solution, err := definition.Decode(run.Definition)
	if err != nil || c.PoolsOff && run.Agent != "" {
		return pool.Place{}, err
	}
	place, err := history.PlaceOf(ctx, c.Store, solution)
	if errors.Is(err, history.ErrNoPackage) {
		_, ending := history.End(ctx, c.Store, wire.Run{ID: run.ID, Result: wire.FatalError, Details: err.Error() + "."})
		err = cmp.Or(ending, refuse(err.Error()))
	}
	return place, err
}

// NoteQueue implements wire.NoteQueue.
func (c *Cloud) NoteQueue(ctx context.Context, note wire.QueueNote) error {
	return c.Store.Report(ctx, note.Run, store.Report{Doing: note.For})
}

func refuse(message string) error {
	return temporal.NewNonRetryableApplicationError(message, wire.RunFailed, nil)
}

// lasting keeps a run that the store does not have from being asked for again and again.
func lasting(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return refuse("the store has no such run")
	}
	return err
}

// NoteStop implements wire.NoteStop.
func (c *Cloud) NoteStop(ctx context.Context, note wire.StopNote) (wire.Stopper, error) {
	stop := store.Stop{Stop: note.Stop, Named: note.Stop.By != ""}
	identity, at, err := c.findFirstStop(ctx, note.Stop.Force)
	if err != nil {
		return wire.Stopper{}, err
	}
	if stop.At = at; !stop.Named {
		stop.By = identity
	}
	if err := c.Store.NoteStop(ctx, note.Run, stop); err != nil {
		return wire.Stopper{}, err
	}
	run, err := c.Store.RunAlone(ctx, note.Run)
	stopper := wire.Stopper{By: run.StoppedBy, At: run.StopRequestedAt, ForcedBy: run.ForcedBy, ForcedAt: run.ForcedAt}
	return stopper, lasting(err)
}

// findFirstStop returns the sender and time of the first stop or, if forced is set, of the first stop with force.
// It reads the workflow's history, because the workflow itself receives neither.
func (c *Cloud) findFirstStop(ctx context.Context, forced bool) (identity string, at time.Time, err error) {
	execution := activity.GetInfo(ctx).WorkflowExecution
	events := c.Temporal.GetWorkflowHistory(ctx, execution.ID, execution.RunID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		if err != nil {
			return "", at, fmt.Errorf("read the workflow's history: %w", err)
		}
		signal := event.GetWorkflowExecutionSignaledEventAttributes()
		payloads := signal.GetInput().GetPayloads()
		hasForce := len(payloads) > 0 && wire.DecodeStop(payloads[0].GetData()).Force
		if signal.GetSignalName() == wire.StopSignal && (hasForce || !forced) {
			return signal.GetIdentity(), event.GetEventTime().AsTime(), nil
		}
		if cancel := event.GetWorkflowExecutionCancelRequestedEventAttributes(); cancel != nil && !forced {
			return cancel.GetIdentity(), event.GetEventTime().AsTime(), nil
		}
	}
	return "", time.Now(), nil
}

// ReadProgress implements wire.ReadProgress.
func (c *Cloud) ReadProgress(ctx context.Context, task wire.Task) (wire.Progress, error) {
	run, err := c.Store.Run(ctx, task.Run)
	if err != nil {
		return wire.Progress{}, lasting(err)
	}
	presence, err := history.Look(ctx, c.Store)
	absent := presence.Absent(ctx, run)
	progress := wire.Progress{Doing: cmp.Or(absent, run.Doing), Queued: absent != ""}
	for _, step := range run.Steps {
		if step.Name == task.Step {
			progress.Counts = step.Counts
		}
		if len(task.More) > 0 && (step.Name == task.Step || slices.Contains(task.More, step.Name)) {
			if step.Details = ""; step.Result == wire.FatalError { // only the activity's answer can fail a step
				step.Result = wire.InProgress
			}
			progress.Steps = append(progress.Steps, step)
		}
	}
	return progress, err
}

// EndRun implements wire.EndRun.
func (c *Cloud) EndRun(ctx context.Context, outcome wire.Run) (wire.Result, error) {
	run, err := history.End(ctx, c.Store, outcome)
	return run.Result, lasting(err)
}
