package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) rewindCommand() *cobra.Command {
	var step, to string
	command := a.solutionCommand("rewind NAME", "Move net change back, so that the next run handles rows again", func(ctx context.Context, name string) error {
		rewound, err := a.control.Rewind(ctx, name, step, to)
		if err != nil {
			return err
		}
		return a.result(rewound, "The next run of %s from its start takes %s back to %s.", name, strings.Join(rewound.Steps, ", "), cmp.Or(to, "the beginning"))
	})
	command.Flags().StringVar(&step, "step", "", "only this entity or Map")
	command.Flags().StringVar(&to, "to", "", "a time such as 2027-01-31 or 2027-01-31T09:00:00Z, or a counter's value (default: the start)")
	return command
}
