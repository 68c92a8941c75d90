package cli

import (
	"context"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
)

func (a *app) applyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apply FILE...",
		Short: "Store definitions for Agents to run, and bring their schedules and pools into line",
		Long: "Store definitions for Agents to run, all or none, and bring their schedules and pools into line.\n" +
			"A file that has changed becomes a new revision. A run under way keeps the one that it began with.",
		Args:              arguments(1, math.MaxInt),
		ValidArgsFunction: completeDefinitions,
		RunE:              func(command *cobra.Command, paths []string) error { return a.apply(command.Context(), paths) },
	}
}

func (a *app) apply(ctx context.Context, paths []string) (err error) {
	files := make([]*definition.File, len(paths))
	for i, path := range paths {
		if files[i], err = definition.Load(path); err != nil {
			return err
		}
	}
	if err := a.open(ctx); err != nil {
		return err
	}
	applied, err := a.control.Apply(ctx, a.typist(ctx), files...)
	if err != nil {
		return err
	}
	if err := history.CheckCloudSeen(ctx, a.store); err != nil {
		a.warn(err)
	}
	return printRows(a, applied, []string{"SOLUTION", "CHANGE", "REVISION", "AGENT", "NEXT RUN"}, func(s control.Applied) []string {
		return []string{s.Name, string(s.Change), strconv.FormatInt(s.Revision, 10), s.Agent, nextRun(s.Solution)}
	})
}

func (a *app) removeCommand() *cobra.Command {
	return a.solutionCommand("remove NAME", "Remove a package, or a Solution and its schedule, and keep its history", func(ctx context.Context, name string) error {
		removed, err := a.control.Remove(ctx, name)
		if err != nil {
			return err
		}
		if removed.Failed > 0 || removed.Waiting > 0 {
			return a.result(removed, "Removed %s. Its history is kept, and so are its records: %s failed and %s in a Wait.", name, count(removed.Failed), count(int64(removed.Waiting)))
		}
		return a.result(removed, "Removed %s. Its history is kept.", name)
	})
}

func (a *app) pauseCommand() *cobra.Command {
	return a.solutionCommand("pause NAME", "Keep a schedule from starting runs, or a package's services from answering", func(ctx context.Context, name string) error {
		solution, err := a.control.SetPaused(ctx, name, true)
		if err != nil {
			return err
		}
		if solution.Type == definition.TypePackage {
			return a.result(solution, "Paused the services of %s. Requests under way finish, and runs through its pool go on.", name)
		}
		return a.result(solution, "Paused the schedule of %s. It is %s.", name, solution.Status)
	})
}

func (a *app) unpauseCommand() *cobra.Command {
	return a.solutionCommand("unpause NAME", "Let a paused schedule go on from its next tick, or a package answer again", func(ctx context.Context, name string) error {
		solution, err := a.control.SetPaused(ctx, name, false)
		if err != nil {
			return err
		}
		if solution.Type == definition.TypePackage {
			return a.result(solution, "Unpaused the services of %s.", name)
		}
		return a.result(solution, "Unpaused the schedule of %s. Next run: %s.", name, nextRun(solution))
	})
}

func (a *app) revisionsCommand() *cobra.Command {
	var number int64
	command := a.solutionCommand("revisions NAME", "List a Solution's revisions, or print one", func(ctx context.Context, name string) error {
		if number != 0 {
			return a.printRevision(ctx, name, number)
		}
		revisions, err := control.All(func(p control.Page) (control.List[control.Revision], error) { return a.control.Revisions(ctx, name, p) })
		if err != nil {
			return err
		}
		return printRows(a, revisions, []string{"REVISION", "APPLIED", "BY"}, func(r control.Revision) []string {
			return []string{strconv.FormatInt(r.Number, 10), localTime(r.AppliedAt), r.AppliedBy}
		})
	})
	command.Flags().Int64Var(&number, "show", 0, "print this revision's file, which can be applied again")
	return command
}

func (a *app) printRevision(ctx context.Context, name string, number int64) error {
	revision, err := a.control.Revision(ctx, name, number)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(revision)
	}
	_, err = io.WriteString(a.stdout, revision.Source) // YAML admits no character that could steer a terminal
	return err
}
