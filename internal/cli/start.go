package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

func (a *app) startCommand() *cobra.Command {
	var resume, takeOver, wait bool
	command := a.solutionCommand("start NAME", "Start an applied Solution on its Agent", func(ctx context.Context, name string) error {
		return a.start(ctx, wire.Start{Solution: name, Resume: resume, TakeOver: takeOver}, wait)
	})
	addResumeFlag(command, &resume)
	addTakeOverFlag(command, &takeOver)
	command.Flags().BoolVar(&wait, "wait", false, "follow the run to its end, and exit by its result; Ctrl-C leaves it running")
	return command
}

func (a *app) start(ctx context.Context, start wire.Start, wait bool) error {
	start.By = a.typist(ctx)
	run, err := a.control.Start(ctx, start)
	if err != nil {
		return err
	}
	if !wait {
		return a.result(run, "Started %s. It is %s. %s", run.Solution, run.Phase(), run.Details)
	}
	a.say("Started %s on %s. To stop it: sluice stop %[1]s", run.Solution, wire.AgentInWords(run.Agent))
	if err = a.follow(ctx, run.Solution, run.ID, nil); errors.Is(err, starter.ErrTerminated) {
		err = history.Abandon(ctx, a.store, run.ID)
	}
	if err != nil {
		return err
	}
	if run, err = a.control.Run(ctx, run.ID); err != nil {
		return err
	}
	return a.conclude(run, history.ResumeOnAgent(run.Solution))
}

// conclude prints a run that has ended, and returns its exit code.
func (a *app) conclude(run wire.Run, resumeCommand string) error {
	if err := a.printRun(run); err != nil {
		return err
	}
	if run.Result == wire.Stopped && !run.Reprocess {
		// say would collapse the spaces within an argument.
		fmt.Fprintln(a.stderr, "To go on from there:", printable(resumeCommand))
	}
	return exitFor(run.Result)
}
