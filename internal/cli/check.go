package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/replication"
	"github.com/sluice/sluice/internal/secret"
)

type checkedFile struct {
	File     string                `json:"file"`
	Solution string                `json:"solution"`
	Entities []replication.Outline `json:"entities,omitempty"`
	Maps     []mapping.Outline     `json:"maps,omitempty"`
	Package  *checkedPackage       `json:"package,omitempty"`
	Problems []string              `json:"problems"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "check FILE...",
		Short:             "Check definitions against the live connections, and print the plan",
		Long:              "Check definitions against the live connections, and print the plan. It writes nothing.",
		Args:              arguments(1, math.MaxInt),
		ValidArgsFunction: completeDefinitions,
		RunE:              func(command *cobra.Command, paths []string) error { return a.check(command.Context(), paths) },
	}
}

func (a *app) check(ctx context.Context, paths []string) (result error) {
	if err := a.loadSettings(); err != nil {
		return err
	}
	checked := make([]checkedFile, len(paths))
	for i, path := range paths {
		c := &checked[i]
		c.File, c.Problems = path, []string{}
		for _, problem := range c.fill(ctx, a.settings.LedgerURL()) {
			c.Problems = append(c.Problems, secret.MaskText(problem.Error()))
		}
		if !a.json && (len(c.Entities)+len(c.Maps) > 0 || c.Package != nil) {
			a.printPlan(*c)
		}
		for _, problem := range c.Problems {
			a.say("sluice: %s", problem)
			result = exitError(exitInvalid)
		}
	}
	if a.json {
		return cmp.Or(a.printJSON(checked), result)
	}
	return result
}

func (c *checkedFile) fill(ctx context.Context, ledger string) (problems []error) {
	file, err := definition.Load(c.File)
	if err != nil {
		return []error{err}
	}
	c.Solution = file.Name
	if err := c.plan(ctx, file.Solution, ledger); err != nil {
		return []error{placed(file, err)}
	}
	for _, entity := range c.Entities {
		if entity.Problem != "" {
			problems = append(problems, file.Errorf(entity.Path, "%s: %s", entity.Name, entity.Problem))
		}
	}
	return problems
}

func (c *checkedFile) plan(ctx context.Context, solution definition.Solution, ledger string) (err error) {
	if solution.Type == definition.TypePackage {
		c.Package, err = checkPackage(ctx, solution, environment(filepath.Dir(c.File)))
		return err
	}
	job, err := activities.NewJob(solution, environment(filepath.Dir(c.File)), ledger)
	if err != nil {
		return err
	}
	switch job := job.(type) {
	case *mapping.Job:
		c.Maps, err = job.Check(ctx)
	case *replication.Job:
		c.Entities, err = job.Check(ctx)
	}
	return err
}

func (a *app) printPlan(c checkedFile) {
	line := func(format string, args ...any) { fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...))) }
	line("%s (%s)", c.Solution, c.File)
	if c.Package != nil {
		for _, text := range c.Package.lines() {
			line("  %s", text)
		}
	}
	for _, m := range c.Maps {
		way := "one record at a time"
		if m.Windows {
			way = "in windows"
		}
		if line("  %s <- %s, %s: %s", m.Name, m.From, way, m.Why); m.Waits != "" {
			line("    Waits: %s", m.Waits)
		}
		for _, note := range m.Notes {
			line("    note: %s", note)
		}
	}
	for _, e := range c.Entities {
		if e.Problem != "" {
			line("  %s: would fail", e.Name)
			continue
		}
		if len(e.Columns) == 0 && len(e.Notes) > 0 && e.Deletes == "" {
			line("  %s: %s", e.Name, strings.Join(e.Notes, "; "))
			continue
		}
		table, key, size := "existing table", "no key", ""
		if e.Creates {
			table = "new table"
		}
		if e.File != "" {
			table, e.Into = strings.Replace(table, "table", "file", 1), e.File
		}
		if len(e.Key) > 0 {
			key = "key (" + strings.Join(e.Key, ", ") + ")"
		}
		if e.Rows > 0 {
			size = ", about " + count(e.Rows) + " rows"
		}
		if e.NetChange != "" {
			key += ", net change by " + e.NetChange
		}
		line("  %s -> %s %s, %s, deletes: %s%s", e.Name, table, e.Into, key, e.Deletes, size)
		columns := make([]string, len(e.Columns))
		for i, column := range e.Columns {
			if columns[i] = strings.TrimSpace(column.Into + " " + column.Type); column.Name != column.Into {
				columns[i] = column.Name + " -> " + columns[i]
			}
		}
		line("    %s", strings.Join(columns, ", "))
		for _, note := range e.Notes {
			line("    note: %s", note)
		}
	}
}
