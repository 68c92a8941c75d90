package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

type settings = connector.TextFormat

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, content string) string {
	t.Helper()
	return saveAs(t, t.TempDir(), "table.csv", content)
}

// scanned is one row of a scan.
type scanned struct {
	values []record.Value
	line   int
	fault  connector.Fault
	after  connector.Position
}

// scan reads a file from a position to its end, in a new session.
func scan(ctx context.Context, path string, f settings, after connector.Position, limit connector.Limit) (*connector.Entity, []scanned, error) {
	s, err := Open(connector.Config{URL: "file:" + path, Text: f})
	if err != nil {
		return nil, nil, err
	}
	e, err := s.Describe(ctx, parseName(path).entity)
	if err != nil {
		return nil, nil, err
	}
	c, err := s.Scan(ctx, connector.Query{Entity: e, Columns: e.Columns, After: after})
	if err != nil {
		return nil, nil, err
	}
	defer c.Close()
	var rows []scanned
	for {
		page, err := c.Next(ctx, limit)
		if n := page.Rows.Len(); err == nil && (n > limit.Rows || (n == 0 && !page.Last)) {
			err = fmt.Errorf("a page has %d rows", n)
		}
		for i := range page.Rows.Len() {
			rows = append(rows, scanned{page.Rows.Row(i), page.Lines[i], page.Faults[i], page.After(i)})
		}
		if err != nil || page.Last {
			return e, rows, err
		}
	}
}

var roomy = connector.Limit{Rows: 1000, Bytes: 1 << 20}

// show reads content as "a|b / 1|∅ / 3: why line 3 is faulty", or else as its error.
func show(t *testing.T, content string, f settings) string {
	t.Helper()
	path := save(t, content)
	e, rows, err := scan(t.Context(), path, f, nil, roomy)
	if err != nil {
		return strings.Replace(err.Error(), path, "error", 1)
	}
	lines := []string{strings.Join(connector.Names(e.Columns), "|")}
	for _, row := range rows {
		var fields []string
		for _, v := range row.values {
			if fields = append(fields, v.Raw()); v.IsNull() {
				fields[len(fields)-1] = "∅"
			}
		}
		if row.fault.Reason != "" {
			fields = []string{fmt.Sprintf("%d: %s", row.line, row.fault.Reason)}
		}
		lines = append(lines, strings.Join(fields, "|"))
	}
	return strings.Join(lines, " / ")
}

// expect takes a want that ends in … as the start of the reading.
func expect(t *testing.T, f settings, readings map[string]string) {
	t.Helper()
	for content, want := range readings {
		start, open := strings.CutSuffix(want, "…")
		if got := show(t, content, f); got != want && (!open || !strings.HasPrefix(got, start)) {
			t.Errorf("%.200q\ngot  %.300q\nwant %.300q", content, got, want)
		}
	}
}

func session(t *testing.T, path string, f settings) *Session {
	t.Helper()
	s, err := Open(connector.Config{URL: "file:" + filepath.Base(path), Dir: filepath.Dir(path), Text: f})
	must(t, err)
	return s
}

func TestAFoldersDataFilesAreItsEntities(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b.2027.CSV", "a.tsv", "README.md", ".hidden.csv", "~$book.xls", "book.xls", "twin.csv", "twin.tsv"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("id\n1\n"), 0o600))
	}
	must(t, os.Mkdir(filepath.Join(dir, "old.csv"), 0o700))
	must(t, os.Symlink("old.csv", filepath.Join(dir, "link.csv")))
	for f, want := range map[settings]string{{}: "a b.2027 book link twin", {Format: "csv"}: "README a b.2027 book link twin"} {
		if names, err := session(t, dir, f).Entities(t.Context()); err != nil || strings.Join(names, " ") != want {
			t.Errorf("got %v, %v, want %s", names, err, want)
		}
	}
	for name, want := range map[string]string{
		"b.2027": "<nil>", "book": "save it as .xlsx", "twin": "rename one", "link": "not a regular file", "README": connector.ErrNoEntity.Error(),
	} {
		if _, err := session(t, dir, settings{}).Describe(t.Context(), name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", name, err, want)
		}
	}
}

func TestOnlyAFileOrAFolderCanBeOpened(t *testing.T) {
	for path, want := range map[string]string{filepath.Join(t.TempDir(), "absent"): "there is no file or folder", os.DevNull: "not a regular file"} {
		if _, err := Open(connector.Config{URL: "file:" + path}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestAFileCannotBeFiltered(t *testing.T) {
	s := session(t, save(t, "id\n"), settings{})
	if s.Validate(t.Context(), connector.Query{Where: "id > 1"}) == nil || s.Validate(t.Context(), connector.Query{}) != nil {
		t.Error("where, and only where, must be refused")
	}
}

func TestTheEstimateCountsALastLineWithOrWithoutItsEnd(t *testing.T) {
	for _, content := range []string{"id\n1\n2\n", "id\r1\r2", utf16("id\r\n1\r\n2\r\n")} {
		if e, err := session(t, save(t, content), settings{}).Describe(t.Context(), "table"); err != nil || e.Rows != 2 {
			t.Errorf("%q gave %+v, %v", content, e, err)
		}
	}
}

func TestACancelledScanEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := scan(ctx, save(t, "id\n1\n"), settings{}, nil, roomy); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// typeOf returns the first of a column's candidates that all of its values spell.
func typeOf(e *connector.Entity, rows []scanned, name string) string {
	at := connector.Index(e.Columns, name)
	for _, candidate := range e.Columns[at].Candidates {
		if !slices.ContainsFunc(rows, func(r scanned) bool {
			return !r.values[at].IsNull() && !record.Spells(r.values[at], &candidate, e.Notation)
		}) {
			return candidate.String()
		}
	}
	return ""
}

func TestTheCandidatesGiveAColumnTheNarrowestTypeThatChangesNoValue(t *testing.T) {
	for last, want := range map[string]string{"7": "bigint", "7.5": "decimal", "seven": "text", "00420": "text", "1e5": "text", "NA": "text"} {
		e, rows, err := scan(t.Context(), save(t, "n\n"+strings.Repeat("1\n", 3000)+last), settings{}, nil, roomy)
		if must(t, err); typeOf(e, rows, "n") != want || rows[3000].values[0] != record.NewText(last) {
			t.Errorf("a last row of %s reads as %s, in a column of %s", last, rows[3000].values, typeOf(e, rows, "n"))
		}
	}
}
