package xlsx

import (
	"testing"
	"time"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/format/formattest"
	"github.com/sluice/sluice/internal/definition"
)

func TestSheetWithoutHeaderNeedsHeaderFalse(t *testing.T) {
	day := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	file := saved(t, workbook(t, "B2", lines{{day, -9, "Fee"}, {day, 4, "Tip"}}))
	formattest.ExpectRefusal(t, kind, file, format.Settings{}, "set header: false")
	formattest.Expect(t, kind, file, format.Settings{NoHeader: true}, "column_1 date|column_2 bigint|column_3 text",
		"date 2027-03-01|bigint -9|text Fee", "date 2027-03-01|bigint 4|text Tip")
}

func TestHeaderRowSelectsOneOfTwoBlocks(t *testing.T) {
	file := saved(t, workbook(t, "A1", lines{{"shop", "via"}, {"north", "bank"}, {}, {"no", "order"}, {1, "A"}}))
	formattest.ExpectRefusal(t, kind, file, format.Settings{}, "line 1 or line 4: set header_row")
	formattest.Expect(t, kind, file, format.Settings{HeaderRow: 4}, "no bigint|order text", "bigint 1|text A")
	table := formattest.Expect(t, kind, file, format.Settings{HeaderRow: 1}, "shop text|via text", "text north|text bank")
	expectNote(t, table, "the lines from 4 on were skipped as another table")
}

func TestGroupedHeaderGivesSuffixedNames(t *testing.T) {
	book := workbook(t, "A1", lines{{"land", "H1", nil, "H2"}, {nil, "n", "sum", "n", "sum"}, {"Peru", 1, 2, 3, 4}})
	must(t, book.MergeCell("Sheet1", "A1", "A2"), book.MergeCell("Sheet1", "B1", "C1"), book.MergeCell("Sheet1", "D1", "E1"))
	table := formattest.Expect(t, kind, saved(t, book), format.Settings{},
		"land text|n bigint|sum bigint|n_2 bigint|sum_2 bigint", "text Peru|bigint 1|bigint 2|bigint 3|bigint 4")
	expectNote(t, table, "column 4 is named n_2")

	book = workbook(t, "A1", lines{{"name"}, {"Ann", "Li", "Oslo"}, {"Bo", "Ek", "Rome"}})
	must(t, book.SetCellValue("Sheet1", "C1", "city"), book.MergeCell("Sheet1", "A1", "B1"))
	formattest.ExpectRefusal(t, kind, saved(t, book), format.Settings{}, "A1 is merged over several columns")
}

func TestRowsThatAreNotDataAreSkippedOrFail(t *testing.T) {
	header := []any{"region", "city", "n"}
	table := formattest.Expect(t, kind, saved(t, workbook(t, "A1", lines{
		header, {nil, nil, "kg"}, {"N", "a", 10}, {"N", "b", 21}, header, {"S", "c", 7},
	})), format.Settings{}, "region text|city text|n bigint", "line 2: "+format.UnitsReason,
		"text N|text a|bigint 10", "text N|text b|bigint 21", "line 5: "+format.RepeatedHeaderReason, "text S|text c|bigint 7")
	expectNote(t, table, "")

	table = formattest.Expect(t, kind, saved(t, workbook(t, "A1", lines{
		header, {"N", "a", 10}, {"N", "b", 21}, {"N Total", nil, 31}, {"S", "c", 7}, {"S Total", nil, 7}, {"Total", nil, 38},
	})), format.Settings{}, "region text|city text|n bigint",
		"text N|text a|bigint 10", "text N|text b|bigint 21", "text S|text c|bigint 7")
	expectNote(t, table, "subtotals were skipped at line 4, line 6, line 7")
}

func TestNumberMergedOverRowsNeedsMergedNumbers(t *testing.T) {
	book := workbook(t, "A1", lines{{"id", "item", "amount"}, {7, "a", 30}, {nil, "b"}})
	must(t, book.MergeCell("Sheet1", "A2", "A3"), book.MergeCell("Sheet1", "C2", "C3"))
	file := saved(t, book)
	const columns, firstRow = "id bigint|item text|amount bigint", "bigint 7|text a|bigint 30"
	formattest.ExpectRefusal(t, kind, file, format.Settings{}, "C2 is merged over 2 rows: set merged_numbers")
	formattest.Expect(t, kind, file, format.Settings{MergedNumbers: definition.MergedRepeat},
		columns, firstRow, "bigint 7|text b|bigint 30")
	table := formattest.Expect(t, kind, file, format.Settings{MergedNumbers: definition.MergedFirst},
		columns, firstRow, "bigint 7|text b|null")
	expectNote(t, table, "such as A2, are repeated")
}
