package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/compare"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/replication"
	"github.com/sluice/sluice/internal/secret"
)

// mostListed bounds the memory that the listed rows of an entity take.
const mostListed = 10_000

type verification struct {
	Solution string `json:"solution"`
	// Matches is true only if every entity was compared, and none differs.
	Matches     bool                  `json:"matches"`
	Differences int64                 `json:"differences"`
	Entities    []replication.Verdict `json:"entities"`
}

func (a *app) verifyCommand() *cobra.Command {
	var (
		flags copyFlags
		dir   string
		limit int
	)
	command := &cobra.Command{
		Use:   "verify {FILE | SOURCE_URL TARGET_URL}",
		Short: "Compare a Replication's source and target, and list the rows that differ",
		Long: "Compare a Replication's source and target by content, and list the rows that differ. It writes nothing.\n\n" +
			"With two URLs, give the flags that sluice copy was given.\n\n" +
			"It exits with 0 if there is no difference, 6 if there is one, and 1 if an entity could not be compared.",
		Args:              arguments(1, 2),
		ValidArgsFunction: completeDefinitions,
		RunE: func(command *cobra.Command, args []string) error {
			if limit < 0 || limit > mostListed {
				return invalid("--limit must be from 0 to %d", mostListed)
			}
			if len(args) == 2 {
				file, err := flags.buildFile(args[0], args[1])
				if err != nil {
					return err
				}
				return a.verify(command.Context(), file, "/", limit)
			}
			if !reflect.ValueOf(flags).IsZero() {
				return invalid("the flags of sluice copy go with two URLs: a file has its own settings")
			}
			file, err := definition.Load(args[0])
			if err != nil {
				return invalid("%v", err)
			}
			return a.verify(command.Context(), file, cmp.Or(dir, filepath.Dir(args[0])), limit)
		},
	}
	command.Flags().IntVar(&limit, "limit", 20, "the most rows to list for each entity; all are counted")
	command.Flags().StringVar(&dir, "dir", "", "where relative paths start, as on an applied Solution's Agent (default: the file's folder)")
	flags.addTo(command)
	return command
}

func (a *app) verify(ctx context.Context, file *definition.File, dir string, limit int) error {
	if file.Type != definition.TypeReplication {
		return invalid("%s is of type %s, and only a replication has a source and a target to compare", file.Name, file.Type)
	}
	job, err := replication.NewJob(file.Solution, environment(dir), "") // it reads no checkpoint
	if err != nil {
		return invalid("%v", placed(file, err))
	}
	all := verification{Solution: file.Name}
	var same int64
	var differing, failed int
	var messages []string
	err = job.Verify(ctx, limit, func(v replication.Verdict) {
		v.Problem = secret.MaskText(v.Problem)
		messages = append(append(messages, v.Problem), v.Notes...)
		all.Differences, same = all.Differences+v.Differences(), same+v.Same
		switch {
		case v.Problem != "":
			failed++
			a.say("sluice: %s: %s", v.Name, v.Problem)
		case v.Differs():
			differing++
		}
		if all.Entities = append(all.Entities, v); !a.json && v.Problem == "" {
			a.printVerdict(v)
		}
	})
	if err != nil {
		return placed(file, err)
	}
	if file.Path == "" {
		defer a.printOptionHelp(messages)
	}
	all.Matches = differing+failed == 0
	entities := english.Plural(len(all.Entities), "entity", "")
	switch {
	case failed > 0:
		return cmp.Or[error](a.result(all, "%s: %d of %s could not be compared, and %d of the others differ.", file.Name, failed, entities, differing), exitError(exitFailed))
	case differing > 0:
		return cmp.Or[error](a.result(all, "%s: differences in %d of %s, %s in all.", file.Name, differing, entities, rowCount(all.Differences)), exitError(exitDifferent))
	default:
		return a.result(all, "%s: no difference in %s of %s.", file.Name, rowCount(same), entities)
	}
}

func rowCount(n int64) string { return count(n) + " " + english.PluralWord(int(n), "row", "") }

func (a *app) printVerdict(v replication.Verdict) {
	line := func(format string, args ...any) { fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...))) }
	summary := []string{count(v.Same) + " the same"}
	for _, part := range []struct {
		rows int64
		are  string
	}{{v.Different, "different"}, {v.Missing, "missing"}, {v.Extra, "extra"}, {v.Kept, "kept only in the target"}} {
		if part.rows > 0 {
			summary = append(summary, count(part.rows)+" "+part.are)
		}
	}
	name := v.Name
	if v.Into != name {
		name += " -> " + v.Into
	}
	line("%s: %s", name, strings.Join(summary, ", "))
	for _, what := range v.Lacks {
		line("  the target lacks %s", what)
	}
	unlisted := v.Differences()
	for _, row := range v.Rows {
		unlisted -= row.Times
		line("  %-9s  %s", row.Kind, describeRow(row))
		for _, change := range row.Columns {
			line("    %s: %s in the source, %s in the target", change.Column, literal(change.Source), literal(change.Target))
		}
	}
	if unlisted > 0 && len(v.Rows) > 0 {
		line("  and %s more, which --limit would list", count(unlisted))
	}
	for _, note := range v.Notes {
		line("  note: %s", note)
	}
}

func describeRow(row compare.Row) string {
	var parts []string
	if row.Line > 0 {
		parts = append(parts, fmt.Sprint("line ", row.Line))
	}
	for _, field := range row.Key {
		parts = append(parts, field.Column+"="+literal(field.Value))
	}
	text := strings.Join(parts, ", ")
	if row.Times > 1 {
		text += " (" + count(row.Times) + " times)"
	}
	if row.Reason != "" {
		text += ": " + row.Reason
	}
	return text
}

// literal quotes text, so that NULL, spaces and control characters can be told apart.
func literal(v record.Value) string {
	if v.Kind() == record.Text || v.Kind() == record.JSON {
		return strconv.Quote(v.Raw())
	}
	return v.String()
}
