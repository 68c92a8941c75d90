package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/worker"
	"github.com/sluice/sluice/workflows/wire"
)

// request is a Solution to run in this process.
type request struct {
	file *definition.File
	// path is the file's, if it has one, and dir is where its relative paths start. Both are absolute.
	path, dir         string
	resume, reprocess bool
	takeOver          bool
	resumeCommand     string
}

// placed points an error at the line of the definition that is its likely cause.
func placed(file *definition.File, err error) error {
	if e, ok := errors.AsType[*systems.ConnectionError](err); ok {
		return file.Errorf("connections/"+e.Name+"/url", "%v", err)
	}
	if e, ok := errors.AsType[*definition.PartError](err); ok {
		return file.Errorf(e.Path, "%v", err)
	}
	return err
}

// foreground runs a Solution with this process as its Cloud and its Agent.
func (a *app) foreground(ctx context.Context, r request) error {
	// From here on a signal is a stop, even one that comes before there is a run to send it to.
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	signal.Ignore(syscall.SIGPIPE) // a closed pipe must not end a run

	if err := a.loadSettings(); err != nil {
		return err
	}
	job, err := activities.NewJob(r.file.Solution, environment(r.dir), a.settings.LedgerURL())
	if err != nil {
		return placed(r.file, err)
	}
	post, err := a.post()
	if err != nil {
		return err
	}
	var opening errgroup.Group
	opening.Go(func() error { return a.dial(ctx) })
	if a.store == nil {
		opening.Go(func() error { return a.openStore(ctx) })
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	defer post.flushMeanwhile(ctx)()

	var misdefined atomic.Bool
	agent := &activities.Agent{Store: a.store, Environment: environment(r.dir), Ledger: a.settings.LedgerURL(), Connections: r.file.Connections, Explain: func(err error) error {
		misdefined.Store(errors.As(err, new(*definition.PartError)))
		return placed(r.file, err)
	}}
	run, err := a.conduct(ctx, r, job, agent, signals)
	if err != nil {
		return err
	}
	err = a.conclude(run.Run, r.resumeCommand)
	if r.path == "" {
		a.printOptionHelp(collectRunDetails(run.Run))
	}
	if post.deliver(ctx, run.ID, signals); misdefined.Load() {
		return exitError(exitInvalid)
	}
	return err
}

// collectRunDetails returns the causes and notes of a run. The details of a run that did not fail are only a summary.
func collectRunDetails(run wire.Run) (details []string) {
	if run.Result == wire.FatalError {
		details = append(details, run.Details)
	}
	for _, runStep := range run.Steps {
		details = append(details, runStep.Details)
	}
	return details
}

// conduct is the Solution's Agent from the start of a run to its end.
func (a *app) conduct(ctx context.Context, r request, job activities.Job, agent *activities.Agent, signals <-chan os.Signal) (store.Run, error) {
	name := r.file.Name
	unlock, err := a.becomeAgent(ctx, name)
	if err != nil {
		return store.Run{}, err
	}
	defer unlock()
	if err := a.connect(ctx); err != nil {
		return store.Run{}, err
	}
	id, err := a.admit(ctx, r, job)
	if err != nil {
		return store.Run{}, err
	}
	defer activities.CloseAgent(agent)
	stopWorkers, err := a.startWorkers(name, agent)
	if err != nil {
		return store.Run{}, err
	}
	defer stopWorkers()

	switch {
	case id != "":
		a.say("Picking up the open run of %s.", name)
	case r.reprocess:
		a.say("Reprocessing the failed records of %s.", name)
	case r.resume:
		a.say("Resuming %s.", name)
	default:
		a.say("Running %s.", name)
	}
	if id != "" {
		err = worker.TakeOver(ctx, a.temporal, a.namespace, name)
	} else {
		id, err = a.starter.Request(ctx, wire.Start{
			Solution: name, Resume: r.resume, Reprocess: r.reprocess, TakeOver: r.takeOver, Foreground: true,
		})
	}
	if err != nil {
		return store.Run{}, err
	}
	if a.unusualAddress != "" {
		a.say("Temporal is at %s.", a.unusualAddress)
	}
	if err = a.follow(ctx, name, id, signals); errors.Is(err, starter.ErrTerminated) {
		stopWorkers() // so that the history gets the Agent's last counts
		if abandoning := history.Abandon(ctx, a.store, id); !errors.Is(abandoning, store.ErrNotFound) {
			err = abandoning
		}
	} else if errors.Is(err, errLeftOpen) {
		err = fmt.Errorf("%w, and the same command then picks it up", err)
	}
	if err != nil {
		return store.Run{}, err
	}
	return a.store.Run(ctx, id)
}

// admit checks that the run may go ahead, and stores the definition. It returns the ID of an open run, if there is one.
func (a *app) admit(ctx context.Context, r request, job activities.Job) (string, error) {
	solution := r.file.Solution
	id, err := a.control.Reconcile(ctx, solution.Name)
	if err != nil {
		return "", err
	}
	switch {
	case id != "":
		err = a.mayPickUp(ctx, solution, job, id)
	case a.settings.PoolsOff:
		solution.ServicePackage, solution.MaxWait = "", nil
	default:
		err = control.CheckPackage(ctx, a.store, r.file)
	}
	if err != nil {
		return "", err
	}
	if id == "" && r.resume {
		last, err := history.Resumable(ctx, a.store, solution)
		if err == nil {
			// The run itself reports any other error, or waits it out.
			if err = job.CheckResume(ctx, a.store.ID(), last.Origin); !errors.Is(err, step.ErrChanged) {
				err = nil
			}
		}
		if err != nil {
			return "", fmt.Errorf("%w; without --resume it runs from its start", err)
		}
	}
	return id, a.store.SaveSolution(ctx, store.Solution{
		Name: solution.Name, Definition: solution.Encode(), Queue: wire.PrivateQueue(solution.Name),
		Dir: r.dir, File: r.path, TargetDigest: job.TargetDigest(), ResumeCommand: r.resumeCommand,
	})
}

// mayPickUp refuses an open run that is an Agent's, or that this process would take to another place.
func (a *app) mayPickUp(ctx context.Context, solution definition.Solution, job activities.Job, id string) error {
	stored, err := a.store.Solution(ctx, solution.Name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	open, err := a.store.RunAlone(ctx, id)
	switch notBegun := errors.Is(err, store.ErrNotFound); {
	case open.Agent != "", notBegun && stored.IsApplied():
		return alreadyRunning(solution.Name)
	case notBegun:
		return nil
	case err == nil && (history.SameDefinition(open, solution) != nil || stored.TargetDigest != job.TargetDigest()):
		return fmt.Errorf("%s: %w, left open under another definition or target; to end that run: sluice stop %[1]s --force", solution.Name, starter.ErrAlreadyRunning)
	default:
		return err
	}
}
