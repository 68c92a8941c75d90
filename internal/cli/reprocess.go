package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

func (a *app) reprocessCommand() *cobra.Command {
	command := a.solutionCommand("reprocess NAME", "Take a Solution's failed records again, under its definition as it now is", func(ctx context.Context, name string) error {
		stored, err := a.control.Stored(ctx, name)
		if err != nil {
			return err
		}
		if stored.Package && !stored.Removed {
			return a.reprocessMessages(ctx, stored)
		}
		if stored.IsApplied() || stored.Removed {
			return a.start(ctx, wire.Start{Solution: name, Reprocess: true}, true)
		}
		file, err := current(stored)
		if err != nil {
			return err
		}
		return a.foreground(ctx, request{file: file, path: stored.File, dir: stored.Dir, reprocess: true, resumeCommand: stored.ResumeCommand})
	})
	command.Long = "Take a Map's failed records through it again, each from its last Wait, or copy again the entities that have failed records.\n" +
		"An applied Solution runs on its Agent, as with start --wait. Any other runs here, from its file as that now is.\n" +
		"A package's failed messages go to its Agent again.\n\n" + stopHelp
	return command
}

// current returns a Solution's definition as its file now has it, or as it is stored if it has no file.
func current(stored store.Solution) (*definition.File, error) {
	if stored.File == "" {
		solution, err := definition.Decode(stored.Definition)
		for name, connection := range solution.Connections {
			if definition.IsAPI(connection.URL) && connection.HasMaskedValue() {
				return nil, invalid("connection %s has a key that is not stored: run the copy command again", name)
			}
		}
		return &definition.File{Solution: solution}, err
	}
	file, err := definition.Load(stored.File)
	if err == nil && file.Name != stored.Name {
		err = file.Errorf("name", "the file now defines %s, and not %s", file.Name, stored.Name)
	}
	return file, err
}

func (a *app) dismissCommand() *cobra.Command {
	filter := store.FailedFilter{UpTo: store.Unbounded}
	command := a.solutionCommand("dismiss NAME", "Drop a Solution's failed records", func(ctx context.Context, name string) error {
		dismissed, err := a.control.Dismiss(ctx, name, filter)
		if err != nil {
			return err
		}
		return a.result(dismissed, "Failed records dismissed: %s.", count(dismissed.Count))
	})
	command.Flags().StringVar(&filter.Step, "step", "", "only those of this Map or entity")
	command.Flags().BoolVar(&filter.Outdated, "outdated", false, "the outdated records instead of the others")
	command.Flags().Func("up-to", "only those whose `sequence` in failed --json is at most this", func(text string) (err error) {
		filter.UpTo, err = strconv.ParseInt(text, 10, 64)
		return err
	})
	return command
}
