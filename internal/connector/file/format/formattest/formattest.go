// Package formattest tests the formats that are read as bytes and assembled whole.
package formattest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// File is a format.File in memory.
type File []byte

// Bytes implements format.File.
func (f File) Bytes() *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(f), 0, int64(len(f)))
}

// Text implements format.File.
func (f File) Text(int64) (io.Reader, error) { return nil, errors.ErrUnsupported }

// Row is one that was read.
type Row struct {
	Values []record.Value
	Line   int
	Fault  string
	After  connector.Position
}

// String shows a row as "bigint 1|text a|null", or as its fault.
func (r Row) String() string {
	if r.Fault != "" {
		return fmt.Sprintf("line %d: %s", r.Line, r.Fault)
	}
	cells := make([]string, len(r.Values))
	for i, v := range r.Values {
		if cells[i] = v.Kind().String(); !v.IsNull() {
			cells[i] += " " + v.String()
		}
	}
	return strings.Join(cells, "|")
}

// Columns shows a table's as "id bigint|name text". One whose values decide its type is "untyped".
func Columns(table *format.Table) string {
	shown := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		if shown[i] = column.Name + " " + column.Type.String(); column.Candidates != nil {
			shown[i] = column.Name + " untyped"
		}
	}
	return strings.Join(shown, "|")
}

// Scan reads at most so many rows after a position: the columns at those places, or else all.
func Scan(t testing.TB, table *format.Table, f File, after connector.Position, most int, columns ...int) (rows []Row, err error) {
	if len(table.Columns) == 0 {
		return nil, nil
	}
	if columns == nil {
		for i := range table.Columns {
			columns = append(columns, i)
		}
	}
	cursor, err := table.Scan(t.Context(), f, columns, after)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	for page := (connector.Page{}); !page.Last && len(rows) < most; {
		if page, err = cursor.Next(t.Context(), connector.Limit{Rows: min(most-len(rows), 97), Bytes: 1 << 20}); err != nil {
			return rows, err
		}
		for i := range page.Rows.Len() {
			rows = append(rows, Row{page.Rows.Row(i), page.Lines[i], page.Faults[i].Reason, page.After(i)})
		}
	}
	return rows, nil
}

// Read returns a file's table and rows. It fails the test if going on after a row gives other rows than followed it.
func Read(t testing.TB, kind format.Format, f File, settings format.Settings) (*format.Table, []Row, error) {
	t.Helper()
	table, err := kind.Inspect(t.Context(), f, settings)
	if err != nil {
		return nil, nil, err
	}
	rows, err := Scan(t, table, f, nil, 1<<17)
	for i := 0; i < len(rows) && len(rows) < 1<<17 && err == nil; i += 1 + len(rows)/23 {
		want := rows[i+1 : min(i+4, len(rows))]
		got, err := Scan(t, table, f, rows[i].After, 3)
		if err != nil || !slices.EqualFunc(got, want, func(a, b Row) bool { return a.Line == b.Line && a.String() == b.String() }) {
			t.Fatalf("after line %d came %v and the error %v, want %v", rows[i].Line, got, err, want)
		}
	}
	return table, rows, err
}

// Expect checks a file's columns, and then its rows, as Columns and Row.String show them.
func Expect(t testing.TB, kind format.Format, f File, settings format.Settings, want ...string) *format.Table {
	t.Helper()
	table, rows, err := Read(t, kind, f, settings)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{Columns(table)}
	for _, row := range rows {
		got = append(got, row.String())
	}
	if !slices.Equal(got, want) {
		t.Errorf("read\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return table
}

// ExpectRefusal checks that reading a file gives an error with those words in it.
func ExpectRefusal(t testing.TB, kind format.Format, f File, settings format.Settings, words string) {
	t.Helper()
	if _, rows, err := Read(t, kind, f, settings); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("read %d rows and the error %v, want one with %q", len(rows), err, words)
	}
}

// Output returns a file of columns c1, c2 and so on, which are to hold values of those types.
func Output(kind format.Format, types ...record.Type) format.Output {
	out := format.Output{Name: "table"}
	for i, t := range types {
		out.Columns = append(out.Columns, connector.Column{Name: fmt.Sprint("c", i+1), Type: kind.Adopt(t)})
	}
	return out
}

// Batches gives each row as a Batch.
func Batches(rows ...[]record.Value) iter.Seq2[record.Batch, error] {
	return func(yield func(record.Batch, error) bool) {
		for _, row := range rows {
			if !yield(record.NewBatch(len(row), row), nil) {
				return
			}
		}
	}
}

// Write assembles a file of rows that must all pass their check.
func Write(t testing.TB, kind format.Format, out format.Output, rows ...[]record.Value) File {
	t.Helper()
	assembler, err := kind.NewAssembler(out)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = assembler.Check(rows[i])
	}
	var file bytes.Buffer
	if err == nil {
		err = assembler.Assemble(t.Context(), &file, Batches(rows...))
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// Value returns the one of a type that text spells.
func Value(t testing.TB, as record.Type, text string) record.Value {
	t.Helper()
	v, err := record.Convert(record.NewText(text), &as, record.Notation{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}
