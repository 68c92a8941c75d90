package control

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// History lists the runs that pass a filter, newest first.
func (c *Control) History(ctx context.Context, filter store.RunFilter, page Page) (List[wire.Run], error) {
	if filter.Solution != "" {
		if _, err := c.Stored(ctx, filter.Solution); err != nil {
			return List[wire.Run]{}, err
		}
	}
	key := func(run store.Run) store.RunKey { return store.RunKey{Number: run.Number, ID: run.ID} }
	stored, err := paged(page, key, func(after store.RunKey, most int) ([]store.Run, error) {
		filter.Before = after
		return c.Store.Runs(ctx, filter, most)
	})
	if err != nil {
		return List[wire.Run]{}, err
	}
	runs, err := c.show(ctx, stored.Items...)
	return List[wire.Run]{Items: runs, Next: stored.Next}, err
}

func (c *Control) storedRun(ctx context.Context, id string) (store.Run, error) {
	stored, err := c.Store.Run(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = Refuse(NotFound, "there is no run %.60q in the history", id)
	}
	return stored, err
}

// Run returns one run.
func (c *Control) Run(ctx context.Context, id string) (wire.Run, error) {
	stored, err := c.storedRun(ctx, id)
	if err != nil {
		return wire.Run{}, err
	}
	runs, err := c.show(ctx, stored)
	if err != nil {
		return wire.Run{}, err
	}
	return runs[0], nil
}

// show returns runs as people see them. It asks Temporal only about one whose workflow could have gone with nobody to notice.
func (c *Control) show(ctx context.Context, stored ...store.Run) ([]wire.Run, error) {
	presence, err := history.Look(ctx, c.Store)
	if err != nil {
		return nil, err
	}
	runs, reachable := make([]wire.Run, len(stored)), true
	for i, run := range stored {
		if reachable && !presence.HasCloud() && presence.Absent(ctx, run) != "" {
			if _, err := c.Reconcile(ctx, run.Solution); err != nil {
				reachable = false
				c.Warn(fmt.Errorf("the run of %s may have ended: %w", run.Solution, err))
			} else if run, err = c.Store.Run(ctx, run.ID); err != nil {
				return nil, err
			}
		}
		if access.CallerOf(ctx).Role == access.Viewer {
			run = history.WithoutCauses(run)
		}
		runs[i] = presence.Show(ctx, run)
	}
	return runs, nil
}

// Reconcile ends a Solution's run in the history if its workflow has gone, and returns the ID of one that has not.
func (c *Control) Reconcile(ctx context.Context, solution string) (string, error) {
	client, err := c.Starter(ctx)
	if err != nil {
		return "", err
	}
	last, err := c.Store.LastRun(ctx, solution) // first, so that a run that starts meanwhile is not taken for a lost one
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	id, err := client.Running(ctx, solution)
	if err != nil && !errors.Is(err, starter.ErrNotRunning) {
		return "", err
	}
	if last.Result == wire.InProgress && last.ID != id {
		return id, history.Abandon(ctx, c.Store, last.ID)
	}
	return id, nil
}

// ReconcileAll is Reconcile for every run in progress.
func (c *Control) ReconcileAll(ctx context.Context) error {
	open, err := c.Store.Runs(ctx, store.RunFilter{Result: wire.InProgress}, math.MaxInt32)
	for i := 0; i < len(open) && err == nil; i++ {
		_, err = c.Reconcile(ctx, open[i].Solution)
	}
	return err
}
