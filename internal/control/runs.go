package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// Start starts an applied Solution on its Agent, and returns the run, which the history then has.
func (c *Control) Start(ctx context.Context, start wire.Start) (wire.Run, error) {
	stored, err := c.applied(ctx, start.Solution)
	if err != nil {
		return wire.Run{}, err
	}
	if isPackage(stored) {
		return wire.Run{}, Refuse(WrongState, "%s: %w. Its services answer for as long as it is applied and not paused", start.Solution, history.ErrIsPackage)
	}
	if err := c.idle(ctx, start.Solution); err != nil {
		return wire.Run{}, fmt.Errorf("start %s: %w", start.Solution, err)
	}
	if start.Resume {
		solution, err := definition.Decode(stored.Applied.Definition)
		if err == nil {
			_, err = history.Resumable(ctx, c.Store, solution)
		}
		if err != nil {
			return wire.Run{}, err
		}
	}
	client, err := c.Starter(ctx)
	if err != nil {
		return wire.Run{}, err
	}
	begin := wire.Begin{Solution: start.Solution, Resume: start.Resume, Reprocess: start.Reprocess, Choice: start.Choice, By: start.By, At: wire.Time{Time: time.Now()}}
	if begin.Run, err = c.request(ctx, client, start); err != nil {
		return wire.Run{}, err
	}
	if _, err := history.Expect(context.WithoutCancel(ctx), c.Store, begin); err != nil {
		return wire.Run{}, fmt.Errorf("enter the run of %s, which has started, in the history: %w", start.Solution, err)
	}
	return c.Run(ctx, begin.Run)
}

// StartAfter is Start on condition that the Solution's last run has the ID lastRunID, or for "" that it has no run.
func (c *Control) StartAfter(ctx context.Context, lastRunID string, start wire.Start) (wire.Run, error) {
	last, err := c.Store.LastRun(ctx, start.Solution)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return wire.Run{}, err
	}
	if last.ID != lastRunID {
		return wire.Run{}, Refuse(WrongState,
			"%s was not started: its last run is %q, and the request expected %.60q. Check that run, and try again",
			start.Solution, last.ID, lastRunID)
	}
	return c.Start(ctx, start)
}

// closing is how long a start waits for the workflow of a run that has ended in the history.
const closing = 5 * time.Second

// request lets whoever has seen a run end start the next, though the last one's workflow closes a moment later.
func (c *Control) request(ctx context.Context, client *starter.Client, start wire.Start) (string, error) {
	id, err := client.Request(ctx, start)
	if !errors.Is(err, starter.ErrAlreadyRunning) {
		return id, err
	}
	last, unread := c.Store.LastRun(ctx, start.Solution)
	if unread != nil || last.Result == wire.InProgress {
		return "", err
	}
	waiting, cancel := context.WithTimeout(ctx, closing)
	defer cancel()
	_, _ = client.Wait(waiting, start.Solution, last.ID) // the request says whether that was enough
	return client.Request(ctx, start)
}

// idle returns starter.ErrAlreadyRunning if the history has a run in progress whose workflow is there too.
func (c *Control) idle(ctx context.Context, solution string) error {
	last, err := c.Store.LastRun(ctx, solution)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || last.Result != wire.InProgress {
		return err
	}
	if id, err := c.Reconcile(ctx, solution); id == "" {
		return err
	}
	return starter.ErrAlreadyRunning
}

// SendStop asks a Solution's run to stop, and returns the run's ID.
// If runID is not empty, it stops only the run with that ID.
func (c *Control) SendStop(ctx context.Context, name, runID string, stop wire.Stop) (string, error) {
	stored, err := c.Stored(ctx, name)
	if err != nil {
		return "", err
	}
	if isPackage(stored) {
		return "", Refuse(WrongState, "%s is a Service package, and services are not stopped: each request runs to its end. To turn new callers away: sluice pause %[1]s", name)
	}
	client, err := c.Starter(ctx)
	if err != nil {
		return "", err
	}
	id, err := c.Reconcile(ctx, name)
	if err != nil {
		return "", err
	}
	switch {
	case id == "":
		return "", fmt.Errorf("stop %s: %w", name, starter.ErrNotRunning)
	case runID != "" && runID != id:
		return "", Refuse(WrongState, "%s was not stopped: its run in progress is %q, and the request was for %.60q",
			name, id, runID)
	}
	return id, client.StopRun(ctx, name, id, stop)
}

// hearing is how long Stop waits for the history to have the stop.
const hearing = 5 * time.Second

// Stop is SendStop for a Cloud, which is there to hear it. It returns the run once that reads Stopping or has ended.
func (c *Control) Stop(ctx context.Context, name, runID string, stop wire.Stop) (wire.Run, error) {
	id, err := c.SendStop(ctx, name, runID, stop)
	if err != nil {
		return wire.Run{}, err
	}
	for began := time.Now(); time.Since(began) < hearing; time.Sleep(5 * time.Millisecond) {
		run, err := c.Store.RunAlone(ctx, id)
		if !errors.Is(err, store.ErrNotFound) && (err != nil || run.Result != wire.InProgress || Heard(run, stop)) {
			break
		}
	}
	return c.Run(ctx, id)
}

// Heard reports whether the history has a stop.
func Heard(run store.Run, stop wire.Stop) bool {
	return !run.StopRequestedAt.IsZero() && (run.Forced || !stop.Force)
}
