package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice/sluice/workflows/wire"
)

// printable keeps users' text from steering the terminal or breaking a table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// say writes a line of progress.
func (a *app) say(format string, args ...any) { sayTo(a.stderr, format, args...) }

func sayTo(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, printable(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))+"\n")
}

func (a *app) printJSON(result any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// result prints what a command did, as JSON or as a sentence.
func (a *app) result(result any, format string, args ...any) error {
	if a.json {
		return a.printJSON(result)
	}
	sayTo(a.stdout, format, args...)
	return nil
}

// printRows prints a list, as JSON or as a table.
func printRows[T any](a *app, items []T, header []string, cells func(T) []string) error {
	if a.json {
		return a.printJSON(items)
	}
	t := a.table(header...)
	for _, item := range items {
		t.row(cells(item)...)
	}
	return t.flush()
}

// table aligns rows under a header.
type table struct{ w *tabwriter.Writer }

func (a *app) table(header ...string) table {
	t := table{tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)}
	if len(header) > 0 {
		t.row(header...)
	}
	return t
}

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	_, _ = io.WriteString(t.w, strings.TrimRight(strings.Join(cells, "\t"), " ")+"\n") // flush has any error
}

func (t table) flush() error { return t.w.Flush() }

func count(n int64) string { return humanize.Comma(n) }

func records(n int64) string { return count(n) + " " + english.PluralWord(int(n), "record", "") }

func localTime(t wire.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime + " MST")
}

func took(run wire.Run) string {
	if run.EndedAt.IsZero() {
		return "-"
	}
	return run.EndedAt.Sub(run.StartedAt.Time).Round(10 * time.Millisecond).String()
}

// printRun gives the cause of a failure once, on stderr, where a script's user will look for it.
func (a *app) printRun(run wire.Run) error {
	if run.Result == wire.FatalError {
		defer a.say("sluice: %s", strings.TrimSuffix(run.Details, "."))
	}
	if a.json {
		return a.printJSON(run)
	}
	if len(run.Steps) > 0 {
		t := a.table("STEP", "RESULT", "RECORDS", "FAILED", "")
		for _, step := range run.Steps {
			if step.Result == wire.FatalError {
				step.Details = ""
			}
			t.row(step.Name, string(step.Result), count(step.Processed), count(step.Failed), step.Details)
		}
		if err := t.flush(); err != nil {
			return err
		}
	}
	if run.Result == wire.FatalError {
		run.Details = ""
	}
	sayTo(a.stdout, "%s: %s, %s, %s failed, in %s. %s", run.Solution, run.Result, records(run.Processed), count(run.Failed), took(run), run.Details)
	return nil
}
