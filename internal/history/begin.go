package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// Begin enters a run for its workflow, and returns it. It may be called again for the same run.
func Begin(ctx context.Context, s *store.Store, begin wire.Begin) (store.Run, error) {
	// The workflow ID is now this run's, so any other that is open in the history is over.
	return enter(ctx, s, begin, func(tx *store.Store, open store.Run) error { return Abandon(ctx, tx, open.ID) })
}

// Expect is Begin for whoever has just started the workflow, so that the history has the run before a Cloud takes it up.
func Expect(ctx context.Context, s *store.Store, begin wire.Begin) (store.Run, error) {
	return enter(ctx, s, begin, func(_ *store.Store, open store.Run) error {
		return fmt.Errorf("the history still has the run %s open", open.ID)
	})
}

func enter(ctx context.Context, s *store.Store, begin wire.Begin, displace func(tx *store.Store, open store.Run) error) (run store.Run, err error) {
	if run, err = s.RunAlone(ctx, begin.Run); !errors.Is(err, store.ErrNotFound) {
		return run, err
	}
	err = s.Atomically(ctx, begin.Solution, func(tx *store.Store) error {
		if run, err = tx.RunAlone(ctx, begin.Run); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		switch last, err := tx.LastRun(ctx, begin.Solution); {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return err
		case last.Result == wire.InProgress:
			if err := displace(tx, last); err != nil {
				return err
			}
		}
		if run, err = draft(ctx, tx, begin); err != nil {
			return err
		}
		return tx.AddRun(ctx, run)
	})
	return run, err
}

// draft takes the applied definition, unless a foreground process has asked for its own or there is no other.
func draft(ctx context.Context, s *store.Store, begin wire.Begin) (store.Run, error) {
	stored, err := s.Solution(ctx, begin.Solution)
	if stored.Removed {
		err = store.ErrNotFound
	}
	if err != nil {
		return store.Run{}, err
	}
	run := store.Run{Definition: stored.Definition, Choice: begin.Choice,
		ID: begin.Run, Solution: begin.Solution, Result: wire.InProgress, StartedAt: begin.At, StartedBy: begin.By, Reprocess: begin.Reprocess, Steps: []wire.Step{}}
	if stored.IsApplied() && !begin.Foreground {
		run.Definition, run.Agent, run.Revision = stored.Applied.Definition, stored.Applied.Agent, stored.Applied.Number
	}
	solution, err := definition.Decode(run.Definition)
	if err != nil {
		return run, err
	}
	if solution.Type == definition.TypePackage {
		return run, fmt.Errorf("%s: %w", solution.Name, ErrIsPackage)
	}
	if begin.Reprocess { // a foreground run, or one that outlasted an apply, may have had another type
		err = s.OutdateOtherTypes(ctx, solution.Name, solution.Type)
		if err != nil {
			return run, err
		}
	}
	run.Origin, err = origin(ctx, s, solution, begin)
	return run, err
}

// origin returns the run whose checkpoints a new one goes on from, which may be itself.
func origin(ctx context.Context, s *store.Store, solution definition.Solution, begin wire.Begin) (_ string, err error) {
	if !begin.Resume && !begin.Reprocess {
		return begin.Run, nil
	}
	var last store.Run
	switch {
	case !begin.Reprocess:
		last, err = Resumable(ctx, s, solution)
	case solution.Type == definition.TypeIntegration: // it leaves a stopped run's positions as they are, for a resume
		if last, err = s.LastPass(ctx, solution.Name); errors.Is(err, store.ErrNotFound) {
			err = nil
		}
	}
	return cmp.Or(last.Origin, begin.Run), err
}
