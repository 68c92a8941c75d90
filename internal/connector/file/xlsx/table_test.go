package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
	"github.com/sluice/sluice/internal/record"
)

type lines = [][]any

// workbook returns one with the rows from a cell of its first sheet on.
func workbook(t *testing.T, from string, rows lines) *excelize.File {
	book := excelize.NewFile()
	column, line, err := excelize.CellNameToCoordinates(from)
	for i, row := range rows {
		must(t, err, book.SetSheetRow("Sheet1", cellName(column-1, line+i), &row))
	}
	return book
}

func saved(t *testing.T, book *excelize.File) formattest.File {
	file, err := book.WriteToBuffer()
	must(t, err, book.Close())
	return file.Bytes()
}

func expectNote(t *testing.T, table *format.Table, words string) {
	t.Helper()
	if notes := strings.Join(table.Notes, "\n"); !strings.Contains(notes, words) || (words == "") != (notes == "") {
		t.Errorf("the notes are %q, want %q", notes, words)
	}
}

func TestAnOrdinarySheetReadsAsACleanOne(t *testing.T) {
	header, a, b := []any{"id", "name", "amount"}, []any{1, "Ann", 1.5}, []any{2, "Bo", 4}
	for name, c := range map[string]struct {
		from, note string
		rows       lines
		settings   format.Settings
	}{
		"clean":           {from: "A1", rows: lines{header, a, b}},
		"at C5":           {from: "C5", rows: lines{header, a, b}},
		"gaps":            {from: "A1", rows: lines{{" id ", nil, "name", "amount", ""}, {}, {1, " ", "Ann", 1.5}, {"", ""}, {2, nil, "Bo", 4}, {nil, " "}}},
		"title":           {from: "B2", rows: lines{{"Orders"}, {"March"}, {}, header, a, b}, note: "lines 2 to 3 were skipped as a title"},
		"totals":          {from: "A1", rows: lines{header, a, b, {"Total", nil, 5.5}, {}, {"Printed today"}}, note: "lines 4 to 6 were skipped as totals"},
		"declared header": {from: "A1", rows: lines{{"Date", 7}, header, a, b}, settings: format.Settings{HeaderRow: 2}},
		"declared footer": {from: "A1", rows: lines{header, a, b, {"Mean", nil, 2.75}}, settings: format.Settings{FooterRows: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			expectNote(t, formattest.Expect(t, kind, saved(t, workbook(t, c.from, c.rows)), c.settings,
				"id bigint|name text|amount decimal", "bigint 1|text Ann|decimal 1.5", "bigint 2|text Bo|decimal 4"), c.note)
		})
	}
}

func TestAnAmbiguousHeaderNamesItsSetting(t *testing.T) {
	for want, rows := range map[string]lines{
		"the header could be line 1 or line 3: set header_row": {{"Customer", "Acme"}, {}, {"id", "name", "amount"}, {1, "Ann", 2}},
		"the header could be line 1 or line 2: set header_row": {{nil, "amount"}, {0, 1.5}, {1, 4}},
		"the header could be line 2 or line 4: set header_row": {{}, {"Names"}, {}, {"name"}, {"Ann"}},
		"line 1 looks like data":                               {{1, 2}, {3, 4}},
	} {
		formattest.ExpectRefusal(t, kind, saved(t, workbook(t, "A1", rows)), format.Settings{}, want)
	}
	formattest.ExpectRefusal(t, kind, saved(t, workbook(t, "A3", lines{{"a"}})), format.Settings{HeaderRow: 2}, "line 2 is empty")
}

func TestARowThatMayBeTotalsFailsAlone(t *testing.T) {
	f := saved(t, workbook(t, "A1", lines{{"id", "amount"}, {1, 2}, {2, 3}, {"Total", 9}}))
	formattest.Expect(t, kind, f, format.Settings{}, "id bigint|amount bigint", "bigint 1|bigint 2", "bigint 2|bigint 3", "line 4: "+format.Doubt)
	formattest.Expect(t, kind, f, format.Settings{FooterRows: connector.NoFooter}, "id untyped|amount bigint", "bigint 1|bigint 2", "bigint 2|bigint 3", "text Total|bigint 9")
}

func TestAColumnsTypeComesFromAllItsCells(t *testing.T) {
	day := time.Date(2025, 1, 31, 0, 0, 0, 0, time.UTC)
	formattest.Expect(t, kind, saved(t, workbook(t, "A1", lines{
		{"code", "n", "at", "mixed", "none", 2025},
		{"007", "", day, 1, nil, true},
		{"12", 3, day.Add(time.Hour), true, nil, false, "aside"},
	})), format.Settings{},
		"code text|n bigint|at timestamp|mixed untyped|none untyped|2025 boolean|column_7 text",
		"text 007|null|timestamp 2025-01-31 00:00:00|bigint 1|null|boolean true|null",
		"text 12|bigint 3|timestamp 2025-01-31 01:00:00|text true|null|boolean false|text aside")
}

func TestTextIsSurveyedOnlyUnderANotation(t *testing.T) {
	f := saved(t, workbook(t, "A1", lines{{"day", "amount"}, {"31.01.2025", 1.125}}))
	formattest.Expect(t, kind, f, format.Settings{}, "day text|amount decimal", "text 31.01.2025|decimal 1.125")
	formattest.Expect(t, kind, f, format.Settings{Notation: record.Notation{Point: ',', DateFormat: "DD.MM.YYYY"}}, "day untyped|amount decimal", "text 31.01.2025|decimal 1.125")
}

func TestMergedCellsGiveTheirValueToEachRow(t *testing.T) {
	book := workbook(t, "A1", lines{{"region", "sales"}, {nil, "q1", "q2"}, {"North", 1, 2}, {nil, 3, 4}, {nil, 5, 6}, {nil, 7, 8}})
	must(t, book.MergeCell("Sheet1", "A1", "A2"), book.MergeCell("Sheet1", "B1", "C1"), book.MergeCell("Sheet1", "A3", "A5"))
	f := saved(t, book)
	for _, settings := range []format.Settings{{}, {HeaderRow: 2}} {
		formattest.Expect(t, kind, f, settings, "region text|q1 bigint|q2 bigint",
			"text North|bigint 1|bigint 2", "text North|bigint 3|bigint 4", "text North|bigint 5|bigint 6", "null|bigint 7|bigint 8")
	}
}

func TestAnErrorFailsItsRecordOnlyIfItsColumnIsRead(t *testing.T) {
	book := workbook(t, "A1", lines{{"a", "b"}, {1}, {2, 3}})
	must(t, book.SetCellFormula("Sheet1", "B2", "A2"))
	f := saved(t, book)
	table, all, err := formattest.Read(t, kind, f, format.Settings{})
	must(t, err)
	first, err := formattest.Scan(t, table, f, nil, 9, 0)
	if must(t, err); all[0].Fault == "" || all[1].Fault != "" || first[0].Fault != "" {
		t.Errorf("all columns gave %v, and the first %v", all, first)
	}
}

func TestNoSheetIsPassedOverInSilence(t *testing.T) {
	sheets := func(hideOther bool) formattest.File {
		book := workbook(t, "A1", nil)
		for _, name := range []string{"Orders", "Lists"} {
			_, err := book.NewSheet(name)
			must(t, err, book.SetCellValue(name, "B2", name))
		}
		must(t, book.SetSheetVisible("Lists", !hideOther))
		return saved(t, book)
	}
	formattest.ExpectRefusal(t, kind, sheets(false), format.Settings{}, `it has values in "Orders", "Lists": set sheet`)
	formattest.ExpectRefusal(t, kind, sheets(true), format.Settings{Sheet: "Other"}, `one of "Sheet1", "Orders", "Lists" (hidden)`)
	expectNote(t, formattest.Expect(t, kind, sheets(true), format.Settings{}, "Orders untyped"), `"Lists" (hidden)`)
	expectNote(t, formattest.Expect(t, kind, sheets(true), format.Settings{Sheet: "lists"}, "Lists untyped"), "")
	formattest.Expect(t, kind, sheets(false), format.Settings{Sheet: "Sheet1"}, "")
}

func TestWhatIsNoSoundWorkbookIsRefused(t *testing.T) {
	one := cells("<c><v>1</v></c>")
	sound := parts{sheet: one}.file()
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: 2 << 30})
	must(t, err, w.Close())
	for want, f := range map[string]formattest.File{
		"set format to csv":       []byte("id,name\n1,Ann\n"),
		"HTML or XML":             []byte("<html><table>"),
		"password":                []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
		"OpenDocument":            pack(map[string]string{"content.xml": ""}),
		"no workbook in it":       pack(map[string]string{"a.csv": ""}),
		"cut short":               sound[:len(sound)-30],
		"checksum":                bytes.Replace(sound, []byte("<v>1"), []byte("<v>2"), 1),
		"more than the limit":     bomb.Bytes(),
		"does not end":            parts{sheet: one[:len(one)-len("</row></sheetData></worksheet>")]}.file(),
		"text that is not there":  parts{sheet: cells(`<c t="s"><v>0</v></c>`)}.file(),
		"style that is not there": parts{sheet: cells(`<c s="9"><v>0</v></c>`)}.file(),
		"out of order":            parts{sheet: cells(`<c r="B2"/><c r="A2"/>`)}.file(),
		"invalid UTF-8":           parts{sheet: cells("<c t=\"str\"><v>\xff</v></c>")}.file(),
		"character entity":        parts{sheet: cells(`<c t="str"><v>R&D</v></c>`)}.file(),
	} {
		formattest.ExpectRefusal(t, kind, f, format.Settings{}, want)
	}
}

func TestInspectingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Inspect(ctx, parts{sheet: cells()}.file(), format.Settings{}); !errors.Is(err, context.Canceled) {
		t.Errorf("it gave %v", err)
	}
}

func FuzzReadingGivesValuesOfTheirTypesOrAnError(f *testing.F) {
	f.Add(cells(`<c s="1"><v>45688.5</v></c><c t="s"><v>0</v></c>`, `<c t="b"><v>1</v></c><c><f>1</f><v>1E-3</v></c>`), `<si><r><t>a&amp;_x000D_</t></r></si>`, "yyyy hh")
	f.Add(`<sheetData><row r="2"><c r="B2" t="str"><v><![CDATA[a]]></v></c></row><row><c s="1"><v>7</v></c></row></sheetData><mergeCell ref="B2:B3"/>`, "", "00000")
	f.Fuzz(func(t *testing.T, sheet, texts, style string) {
		table, rows, _ := formattest.Read(t, kind, parts{sheet: sheet, texts: texts, style: style}.file(), format.Settings{})
		for _, row := range rows {
			for i, v := range row.Values {
				if c := table.Columns[i]; row.Fault == "" && c.Candidates == nil && !v.IsNull() && v.Kind() != c.Type.Kind {
					t.Errorf("the %s column holds the %s %q", c.Type, v.Kind(), v)
				}
			}
		}
	})
}
