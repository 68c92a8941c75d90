package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

func (a *app) historyCommand() *cobra.Command {
	var (
		limit       uint
		skippedOnly bool
	)
	const summary = "List a Solution's runs and skipped ticks, newest first"
	command := a.solutionCommand("history NAME", summary, func(ctx context.Context, name string) error {
		return a.printHistory(ctx, name, limit, skippedOnly)
	})
	command.Flags().UintVar(&limit, "limit", 0, "how many runs to list (default: all)")
	command.Flags().BoolVar(&skippedOnly, "skipped", false, "list only the schedule's ticks that started no run")
	return command
}

func (a *app) printHistory(ctx context.Context, name string, limit uint, skippedOnly bool) error {
	skipped, err := listFirst(limit, func(page control.Page) (control.List[wire.SkippedTicks], error) {
		return a.control.ListSkippedTicks(ctx, name, page)
	})
	if err != nil {
		return err
	}
	if skippedOnly {
		return printRows(a, skipped, historyHeader, formatSkippedTicks)
	}
	runs, err := listFirst(limit, func(page control.Page) (control.List[wire.Run], error) {
		return a.control.History(ctx, store.RunFilter{Solution: name}, page)
	})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(runs)
	}
	table := a.table(historyHeader...)
	for _, run := range runs {
		for len(skipped) > 0 && skipped[0].FirstAt.After(run.StartedAt.Time) {
			table.row(formatSkippedTicks(skipped[0])...)
			skipped = skipped[1:]
		}
		table.row(formatRun(run)...)
	}
	if limit == 0 || uint(len(runs)) < limit {
		for _, ticks := range skipped {
			table.row(formatSkippedTicks(ticks)...)
		}
	}
	return table.flush()
}

// listFirst returns the first limit items of a list, or all of them if limit is 0.
func listFirst[T any](limit uint, list func(control.Page) (control.List[T], error)) ([]T, error) {
	listPage := func(page control.Page) (control.List[T], error) {
		page.Limit = int(min(limit, control.LargestPage))
		return list(page)
	}
	items := []T{}
	for item, err := range control.Each(listPage) {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if uint(len(items)) == limit {
			break
		}
	}
	return items, nil
}

var historyHeader = []string{"STARTED", "TOOK", "RESULT", "RECORDS", "FAILED", "STOP REQUESTED", "DETAILS"}

func formatRun(run wire.Run) []string {
	return []string{
		localTime(run.StartedAt), took(run), run.Phase(), count(run.Processed), count(run.Failed), stopRequest(run),
		run.Details,
	}
}

func formatSkippedTicks(ticks wire.SkippedTicks) []string {
	return []string{localTime(ticks.FirstAt), "", "Skipped", "", "", "", ticks.Describe()}
}

func stopRequest(run wire.Run) string {
	text := localTime(run.StopRequestedAt)
	if run.StoppedBy != "" {
		text += " by " + run.StoppedBy
	}
	if run.Reason != "" {
		text += ": " + run.Reason
	}
	if run.Forced {
		text += "; forced"
	}
	if !run.ForcedAt.IsZero() {
		text += " " + localTime(run.ForcedAt)
	}
	if run.ForcedBy != "" {
		text += " by " + run.ForcedBy
	}
	return text
}
