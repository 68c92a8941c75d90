package xlsx

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
	"github.com/sluice/sluice/internal/record"
)

var kind = format.Format{Inspect: Inspect, NewAssembler: NewAssembler, Adopt: Adopt}

func TestWhatIsWrittenComesBackEqual(t *testing.T) { formattest.RoundTrip(t, kind) }

func TestAssemblingCanBeInterrupted(t *testing.T) { formattest.Interruption(t, kind) }

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func open(t *testing.T, f formattest.File) *excelize.File {
	t.Helper()
	book, err := excelize.OpenReader(bytes.NewReader(f))
	must(t, err)
	t.Cleanup(func() { book.Close() })
	return book
}

func TestASpreadsheetShowsEachValueAndNoFormula(t *testing.T) {
	cases := []struct {
		as, text, shown string
		isText          bool
	}{
		{"text", "=1+1", "=1+1", true},
		{"text", "007", "007", true},
		{"text", "_x000D_", "_x000D_", true},
		{"text", "\x1b\x7f(1\x7f)_x0041_x0042_", "\x1b\x7f(1\x7f)_x0041_x0042_", true},
		{"int", "123456789012345", "123456789012345", false},
		{"int", "9007199254740993", "9007199254740993", true},
		{"decimal(12,2)", "1.5", "1.50", false},
		{"decimal", "0.1234567890123456", "0.1234567890123456", true},
		{"float", "0.30000000000000004", "0.3", false},
		{"float", "NaN", "NaN", true},
		{"bool", "true", "TRUE", false},
		{"date", "2025-01-31", "2025-01-31", false},
		{"date", "1899-12-31", "1899-12-31", true},
		{"time", "08:30:00", "08:30:00", false},
		{"timestamp", "2025-01-31 08:30:00", "2025-01-31 08:30:00", false},
		{"timestamptz", "2025-01-31 08:30:00+01", "2025-01-31 07:30:00 UTC", false},
		{"bytes", `\x00ff`, `\x00ff`, true},
	}
	var types []record.Type
	var row []record.Value
	for _, c := range cases {
		as, err := record.ParseType(c.as)
		must(t, err)
		types, row = append(types, as), append(row, formattest.Value(t, as, c.text))
	}
	book := open(t, formattest.Write(t, kind, formattest.Output(kind, types...), row))
	for i, c := range cases {
		shown, _ := book.GetCellValue("table", cellName(i, 2))
		class, _ := book.GetCellType("table", cellName(i, 2))
		formula, _ := book.GetCellFormula("table", cellName(i, 2))
		if shown != c.shown || (class == excelize.CellTypeInlineString) != c.isText || formula != "" {
			t.Errorf("the %s %s shows as %q, of type %d and with the formula %q", c.as, c.text, shown, class, formula)
		}
	}
	panes, _ := book.GetPanes("table")
	id, _ := book.GetCellStyle("table", "A1")
	header, _ := book.GetStyle(id)
	if width, _ := book.GetColWidth("table", "P"); !panes.Freeze || !header.Font.Bold || width < 23 {
		t.Errorf("the header is frozen: %t, and bold: %t; an instant's column is %v wide", panes.Freeze, header.Font.Bold, width)
	}
}

func TestTextThatACellCannotHoldFailsItsRecord(t *testing.T) {
	a, err := NewAssembler(formattest.Output(kind, record.Type{Kind: record.Any}))
	must(t, err, a.Check([]record.Value{record.NewText(strings.Repeat("é", 32767))}))
	for _, v := range []record.Value{
		record.NewText(strings.Repeat("a", 32768)), record.NewText(strings.Repeat("😀", 16384)), record.NewBytes(make([]byte, 16383)), record.NewText("\xff"),
		record.NewText(strings.Repeat("\x01", 5000)),
	} {
		if err := a.Check([]record.Value{v}); err == nil || !strings.HasPrefix(err.Error(), "c1: ") {
			t.Errorf("%.9q gave %v", v, err)
		}
	}
}

func TestALargeSheetLeavesNoTemporaryFile(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	expectNone := func() {
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
	a, err := NewAssembler(formattest.Output(kind, record.Type{Kind: record.Text}))
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rows := record.NewBatch(1, slices.Repeat([]record.Value{record.NewText(strings.Repeat("<", 5000))}, measuredRows))
	err = a.Assemble(ctx, io.Discard, func(yield func(record.Batch, error) bool) {
		if yield(rows, nil) {
			expectNone()
			stop()
		}
	})
	if expectNone(); !errors.Is(err, context.Canceled) {
		t.Errorf("a stop before the sheet was packed gave %v", err)
	}
}

func TestASheetTakesTheNearestNameAllowed(t *testing.T) {
	out := formattest.Output(kind, record.Type{Kind: record.Int})
	for name, want := range map[string]string{"a/b [c]": "a_b _c_", strings.Repeat("😀", 20): strings.Repeat("😀", 15), "'": "Sheet1", "history": "history_", "R&D": "R&D"} {
		out.Name = name
		if got := open(t, formattest.Write(t, kind, out)).GetSheetList(); len(got) != 1 || got[0] != want {
			t.Errorf("%q gave the sheets %q", name, got)
		}
	}
	out.Text.Sheet = "a/b"
	if _, err := NewAssembler(out); err == nil {
		t.Error("a declared name was changed in silence")
	}
}

func TestAWrittenRowIsNeverTakenForTotals(t *testing.T) {
	row := func(name string, n int64) []record.Value {
		return []record.Value{record.NewText(name), record.NewInt(n)}
	}
	f := formattest.Write(t, kind, formattest.Output(kind, record.Type{Kind: record.Text}, record.Type{Kind: record.Int}), row("a", 1), row("b", 2), row("Total", 3))
	formattest.Expect(t, kind, f, format.Settings{}, "c1 text|c2 bigint", "text a|bigint 1", "text b|bigint 2", "text Total|bigint 3")
}

func TestAColumnOfNoTypeKeepsEveryDigit(t *testing.T) {
	untyped := record.Type{Kind: record.Any}
	f := formattest.Write(t, kind, formattest.Output(kind, untyped, untyped), []record.Value{record.NewFloat(0.30000000000000004), record.NewClock(record.Time, 0, 1000)})
	formattest.Expect(t, kind, f, format.Settings{}, "c1 decimal|c2 time", "decimal 0.30000000000000004|time 00:00:00.000001")
}

func TestEditedCellsOutrankTheTypeThatWasWritten(t *testing.T) {
	whole := record.Type{Kind: record.Int}
	book := open(t, formattest.Write(t, kind, formattest.Output(kind, whole, whole, record.Type{Kind: record.JSON}),
		[]record.Value{record.NewInt(1), record.NewInt(2), record.NewJSON("{}")}))
	must(t, book.SetCellValue("table", "A2", "007"), book.SetCellValue("table", "B2", 2.5))
	edited, err := book.WriteToBuffer()
	must(t, err)
	formattest.Expect(t, kind, edited.Bytes(), format.Settings{}, "c1 text|c2 decimal|c3 json", "text 007|decimal 2.5|json {}")
}

func TestSavingWithFewerDigitsAddsNoMicroseconds(t *testing.T) {
	as := record.Type{Kind: record.Timestamp, Scale: record.Microseconds}
	book := open(t, formattest.Write(t, kind, formattest.Output(kind, as, as),
		[]record.Value{formattest.Value(t, as, "2025-01-31 23:59:59.123"), formattest.Value(t, as, "2025-01-31 23:59:59.123001")}))
	must(t, book.SetAppProps(&excelize.AppProperties{Application: "LibreOffice"}), book.SetCellDefault("table", "A2", "45688.9999898495"))
	formattest.Expect(t, kind, saved(t, book), format.Settings{},
		"c1 timestamp|c2 timestamp", "timestamp 2025-01-31 23:59:59.123|timestamp 2025-01-31 23:59:59.123001")
}
