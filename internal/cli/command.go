package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/spelling"
)

// arguments checks their number, and names them if it is wrong.
func arguments(fewest, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}

// storeCommand returns a command that takes so many arguments, and has the store open.
func (a *app) storeCommand(use, short string, args int, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arguments(args, args), RunE: func(command *cobra.Command, args []string) error {
		if err := a.open(command.Context()); err != nil {
			return err
		}
		return run(command.Context(), args)
	}}
}

// solutionCommand is a storeCommand whose argument is a Solution's name.
func (a *app) solutionCommand(use, short string, run func(ctx context.Context, name string) error) *cobra.Command {
	command := a.storeCommand(use, short, 1, func(ctx context.Context, args []string) error { return run(ctx, args[0]) })
	command.ValidArgsFunction = func(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 && a.open(command.Context()) == nil {
			names, _ = a.control.Names(command.Context())
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return command
}

// group returns a command that only holds others. Left to itself, cobra would answer a mistyped one with help and success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name())
	}
	group := &cobra.Command{
		Use: name + " COMMAND", Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("sluice %s needs one of: %s", name, strings.Join(names, ", "))
			}
			return fmt.Errorf("unknown command %q%s", args[0], spelling.Suggest(args[0], names))
		},
		Run: func(*cobra.Command, []string) {},
	}
	group.AddCommand(commands...)
	return group
}
