package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/worker"
	"github.com/sluice/sluice/workflows/wire"
)

// startWorkers starts the Cloud's worker and, unless it is nil, the Solution's Agent. stop may be called again.
func (a *app) startWorkers(solution string, agent *activities.Agent) (stop func(), err error) {
	workers := worker.Group{worker.NewCloud(a.temporal, a.store, false)} // it may take up anyone's run, which this command's settings must not change
	if agent != nil {
		workers = append(workers, worker.NewForeground(a.temporal, solution, agent))
	}
	return workers.Start()
}

var errLeftOpen = errors.New("the run stays open at its last commit")

// follow shows a run's progress until it ends, and turns signals into stops.
func (a *app) follow(ctx context.Context, solution, id string, signals <-chan os.Signal) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := a.starter.Wait(ctx, solution, id)
		if errors.As(err, new(*serviceerror.NotFound)) { // Temporal has lost its state
			err = starter.ErrTerminated
		}
		ended <- err
	}()
	view := newProgress(a.stderr)
	defer view.close()
	refresh := time.NewTicker(100 * time.Millisecond)
	defer refresh.Stop()
	checkup := time.NewTicker(time.Second)
	defer checkup.Stop()
	update := func() {
		if run, err := a.store.Run(ctx, id); err == nil || errors.Is(err, store.ErrNotFound) {
			absent := ""
			if run.Agent != "" { // else this process is all that it needs
				absent = a.absent(ctx, run)
			}
			view.update(run, history.Shown(run, absent))
		}
	}
	for stops := 0; ; {
		update()
		select {
		case err := <-ended:
			if view.terminal == nil { // a log gets a line for every step, however quick
				update()
			}
			return err
		case <-refresh.C:
		case <-checkup.C:
			// Temporal would retry for ever, and nobody may be watching. Leaving is as safe as a crash.
			if err := a.store.Damage(); err != nil {
				return err
			}
			if err := a.settings.CheckHome(); err != nil {
				return fmt.Errorf("%w; %w", err, errLeftOpen)
			}
		case <-signals:
			view.interrupted()
			if stops++; stops > 2 {
				return errors.New("left before the run ended; the same command picks it up")
			}
			go a.sendStop(ctx, solution, id, stops > 1, view)
		}
	}
}

func (a *app) sendStop(ctx context.Context, solution, id string, force bool, view *progress) {
	if force {
		view.say("Forcing the stop.")
	} else {
		view.say("Stopping after the operation under way. Press Ctrl-C again to force.")
	}
	err := a.starter.StopRun(ctx, solution, id, wire.Stop{By: a.settings.User(ctx), Force: force})
	if err != nil && !errors.Is(err, starter.ErrNotRunning) && ctx.Err() == nil {
		view.say("sluice: %v", err)
	}
}

// absent names whom a run in progress is waiting for, if they are down.
func (a *app) absent(ctx context.Context, run store.Run) string {
	presence, err := history.Look(ctx, a.store)
	if err != nil {
		return ""
	}
	return presence.Absent(ctx, run)
}
