package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/worker"
	"github.com/sluice/sluice/workflows/wire"
)

func (a *app) stopCommand() *cobra.Command {
	var (
		stop  wire.Stop
		wait  bool
		runID string
	)
	command := a.solutionCommand("stop NAME", "Stop a running Solution after the operation under way", func(ctx context.Context, name string) error {
		return a.stop(ctx, name, runID, stop, wait)
	})
	command.Flags().StringVar(&stop.Reason, "reason", "", "why, for the history and the mail")
	command.Flags().BoolVar(&stop.Force, "force", false, "cancel the operation under way and roll it back")
	command.Flags().StringVar(&runID, "run", "", "stop only the run with this ID")
	command.Flags().BoolVar(&wait, "wait", false, "return once the run has ended")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("run") && runID == "" { // an unset shell variable must not stop an arbitrary run
			return invalid("--run needs a run ID")
		}
		return nil
	}
	return command
}

func (a *app) stop(ctx context.Context, name, runID string, stop wire.Stop, wait bool) error {
	stop.By = a.settings.User(ctx)
	id, err := a.control.SendStop(ctx, name, runID, stop)
	if control.KindOf(err) == control.NotFound {
		err = fmt.Errorf("stop %s: %w: %s", name, starter.ErrNotRunning, err.Error())
	}
	if err != nil {
		return err
	}
	stored, err := a.store.Solution(ctx, name)
	if err != nil {
		return err
	}
	return a.seeThrough(ctx, stored, id, stop, wait)
}

const (
	// stopPatience is how long stop stays for a run that needs more than it can give.
	stopPatience = 5 * time.Second
	// deafness is how long a run's own process gets to hear a stop before it is taken to be frozen.
	deafness = 2 * time.Second
)

// seeThrough waits for the stop to be in the history, or with wait for the run's end.
// If the run's process or the Cloud is down or frozen, this one stands in for it, since nothing else would hear the stop.
func (a *app) seeThrough(ctx context.Context, stored store.Solution, id string, stop wire.Stop, wait bool) (err error) {
	var (
		run     store.Run
		release func() // not nil while this process stands in
	)
	view, force := newProgress(a.stderr), stop.Force
	for began, reconciled := time.Now(), time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if run, err = a.store.Run(ctx, id); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		overdue, heard := time.Since(began) > stopPatience, control.Heard(run, stop)
		if err == nil && run.Result != wire.InProgress && (run.StopAnswered || overdue) {
			break
		}
		var presence history.Presence
		if presence, err = history.Look(ctx, a.store); err != nil {
			return err
		}
		switch onAgent := run.Agent != "" || (run.ID == "" && stored.IsApplied()); {
		case release != nil:
		case !onAgent && !a.hasAgent(ctx, stored.Name):
			release, err = a.standIn(ctx, stored)
		case onAgent && !presence.HasCloud(), (!heard && time.Since(began) > deafness) || (force && overdue):
			release, err = a.startWorkers(stored.Name, nil)
		}
		if err == nil && time.Since(reconciled) > time.Second {
			_, err = a.control.Reconcile(ctx, stored.Name)
			reconciled = time.Now()
		}
		if err != nil {
			return err
		}
		if !wait && heard && (release == nil || (overdue && !force)) {
			break
		}
		if heard {
			view.update(store.Run{}, presence.Show(ctx, run))
		}
	}
	if view.close(); release != nil {
		if run.Result != wire.InProgress {
			_, _ = a.starter.Wait(ctx, stored.Name, id) // for the workflow's last task, which is ours to finish
		}
		release()
		if err := a.standInForMail(ctx, run); err != nil {
			return err
		}
	}
	return a.printStop(ctx, stored, run)
}

// standInForMail sends a run's stop mail, unless it is the Cloud's and the Cloud is there to send it.
func (a *app) standInForMail(ctx context.Context, run store.Run) error {
	presence, err := history.Look(ctx, a.store)
	if err != nil || (run.Agent != "" && presence.HasCloud()) {
		return err
	}
	post, err := a.post()
	if err == nil {
		post.deliver(ctx, run.ID, nil)
	}
	return err
}

// hasAgent reports whether a Solution's foreground process lives.
func (a *app) hasAgent(ctx context.Context, solution string) bool {
	locked, _ := a.store.IsLocked(ctx, solution)
	return locked
}

// standIn serves the run of a process that has died. It is the Agent too, which lets the run be sealed,
// if this environment leads to the same target. It returns nil if another process got there first.
func (a *app) standIn(ctx context.Context, stored store.Solution) (release func(), err error) {
	unlock, err := a.store.TryLock(ctx, stored.Name)
	if errors.Is(err, store.ErrLocked) {
		return release, nil
	} else if err != nil {
		return nil, err
	}
	solution, err := definition.Decode(stored.Definition)
	if err != nil {
		return nil, err
	}
	var agent *activities.Agent
	if job, err := activities.NewJob(solution, environment(stored.Dir), a.settings.LedgerURL()); err == nil && job.TargetDigest() == stored.TargetDigest {
		agent = &activities.Agent{Store: a.store, Environment: environment(stored.Dir), Ledger: a.settings.LedgerURL()}
	}
	if err := worker.TakeOver(ctx, a.temporal, a.namespace, stored.Name); err != nil {
		return nil, err
	}
	stopWorkers, err := a.startWorkers(stored.Name, agent)
	return func() {
		stopWorkers()
		unlock()
	}, err
}

func (a *app) printStop(ctx context.Context, stored store.Solution, run store.Run) error {
	absent := a.absent(ctx, run)
	shown := history.Shown(run, absent)
	switch {
	case run.ID != "" && run.Result != wire.InProgress:
		return a.printRun(shown)
	case a.json:
		return a.printJSON(shown)
	case absent != "" && run.Agent == "":
		sayTo(a.stdout, "%s is stopping, and needs its Agent to finish what it began. Run it again to do that, or use --force.", stored.Name)
	default:
		sayTo(a.stdout, "%s is stopping. %s", stored.Name, shown.Details)
	}
	return nil
}
