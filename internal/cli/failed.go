package cli

import (
	"bufio"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/control"
)

func (a *app) failedCommand() *cobra.Command {
	var all bool
	command := a.solutionCommand("failed NAME", "List a Solution's failed records, with their reasons", func(ctx context.Context, name string) error {
		records := control.Each(func(page control.Page) (control.List[control.FailedRecord], error) {
			page.Limit = 100 // a record may be megabytes
			return a.control.Failed(ctx, name, all, page)
		})
		if a.json {
			return a.printFailedJSON(ctx, records)
		}
		return a.printFailed(ctx, name, records)
	})
	command.Flags().BoolVar(&all, "all", false, "include those that a later run has dealt with")
	return command
}

// printFailedJSON writes one record at a time, since there may be millions.
func (a *app) printFailedJSON(ctx context.Context, records iter.Seq2[control.FailedRecord, error]) error {
	out, separator := bufio.NewWriter(a.stdout), "["
	for r, err := range records {
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n  ", separator)
		if err := a.control.WriteFailedJSON(ctx, out, r); err != nil {
			return err
		}
		separator = ","
	}
	if separator == "[" {
		fmt.Fprintln(out, "[]")
	} else {
		fmt.Fprintln(out, "\n]")
	}
	return out.Flush()
}

func (a *app) printFailed(ctx context.Context, solution string, records iter.Seq2[control.FailedRecord, error]) error {
	const rowsAlignedTogether = 1000
	t, rows := a.table("STEP", "RECORD", "REASON"), 0
	for r, err := range records {
		if err != nil {
			return err
		}
		name := strings.TrimSpace(r.File + " " + which(r.Key, r.Line))
		if name == "" {
			name = fmt.Sprintf("%.60s", fmt.Sprint(r.Values))
		}
		if r.Block != "" {
			r.Reason = "Block " + r.Block + ": " + r.Reason
		}
		if r.Outdated {
			r.Reason = "(outdated) " + r.Reason
		}
		t.row(r.Step, name, r.Reason)
		if rows++; rows%rowsAlignedTogether == 0 {
			if err := t.flush(); err != nil {
				return err
			}
		}
	}
	if rows == 0 {
		outdated, err := a.store.CountOutdated(ctx, solution)
		if outdated > 0 {
			sayTo(a.stdout, "%s has no failed records but %s that later records or runs have taken the place of, which --all lists.", solution, count(outdated))
		} else if err == nil {
			sayTo(a.stdout, "%s has no failed records.", solution)
		}
		return err
	}
	return t.flush()
}

// which names a record by what its source gives it.
func which(key string, line int) string {
	if line == 0 {
		return key
	}
	return strings.TrimSuffix(fmt.Sprintf("line %d, %s", line, key), ", ")
}
