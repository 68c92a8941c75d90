package format

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
)

// SubtotalReason is why a row that may be a subtotal fails.
const SubtotalReason = "the row looks like a subtotal: remove it, " +
	"or if it is data set footer_rows to 0 on the connection"

// Body says which of the rows below a header are not data. The zero Body says that all are.
type Body struct {
	// EndLine is the first line after the data, or 0.
	EndLine int
	// SkippedCount counts the rows that are skipped, before and after EndLine.
	SkippedCount int
	// Skipped holds the lines before EndLine that are skipped, and Failures the reasons of those that fail.
	Skipped  map[int]bool
	Failures map[int]string
	Notes    []string
}

// IsPastEnd reports whether a line is below the data.
func (b *Body) IsPastEnd(line int) bool { return b.EndLine > 0 && line >= b.EndLine }

// AddFailure makes the row at line fail. Line 0 is no row.
func (b *Body) AddFailure(line int, reason string) {
	if line == 0 {
		return
	}
	if b.Failures == nil {
		b.Failures = map[int]string{}
	}
	b.Failures[line] = reason
}

// BodyScan is one table's rows, and what is known of them before they are read.
type BodyScan struct {
	Header      Row
	ColumnCount int
	// MayHaveTotals says that MayBeTotals or a TotalsProbe suspects one of the rows.
	// HasBlankRows says that a blank row lies between others.
	MayHaveTotals, HasBlankRows bool
	// VisitRows passes on each row below the header that is not blank. The row is valid only during the call.
	VisitRows func(visit func(Row)) error
}

// FindBody finds a table's subtotals and its end. It reads the rows only if the scan or the settings give a reason to.
func (s BodyScan) FindBody(settings Settings) (body Body, err error) {
	if settings.FooterRows == connector.NoFooter {
		return body, nil
	}
	if settings.FooterRows > 0 {
		err = s.skipDeclaredFooter(&body, settings.FooterRows)
	}
	if err == nil && s.HasBlankRows && !settings.NoHeader {
		err = s.skipNextTable(&body, settings)
	}
	if err == nil && (s.MayHaveTotals || len(body.Notes) > 0 || settings.FooterRows > 0) {
		err = s.findTotals(&body, settings)
	}
	return body, err
}

// visitData is VisitRows for the rows before body.EndLine.
func (s BodyScan) visitData(body *Body, visit func(Row)) error {
	return s.VisitRows(func(row Row) {
		if !body.IsPastEnd(row.Line) {
			visit(row)
		}
	})
}

func (s BodyScan) skipDeclaredFooter(body *Body, rowCount int) error {
	tally := NewTally(s.ColumnCount, rowCount)
	err := s.VisitRows(func(row Row) { tally.Add(row.Line, row.Cells) })
	footer := tally.Footer()
	body.EndLine, body.SkippedCount = footer.Line, footer.Rows
	return err
}

// skipNextTable refuses a file with a second table, unless header_row says which to read.
func (s BodyScan) skipNextTable(body *Body, settings Settings) error {
	finder := nextTableFinder{header: s.Header, previous: s.Header}
	err := s.visitData(body, finder.addRow)
	finder.evaluateBlock()
	if err != nil || finder.firstLine == 0 {
		return err
	}
	if settings.HeaderRow == 0 {
		return fmt.Errorf("line %d looks like the header of another table: on the connection, "+
			"set header_row to %d or %[1]d to read one of them, or footer_rows to 0 if it is data",
			finder.headerLine, s.Header.Line)
	}
	err = s.visitData(body, func(row Row) {
		if row.Line >= finder.firstLine {
			body.SkippedCount++
		}
	})
	body.EndLine = finder.firstLine
	body.Notes = append(body.Notes, fmt.Sprintf("the lines from %d on were skipped as another table "+
		"(on the connection, set header_row to %d to read it, or footer_rows to 0 if it is data)",
		finder.firstLine, finder.headerLine))
	return err
}

func (s BodyScan) findTotals(body *Body, settings Settings) error {
	tally, finder, lastRowLine := NewTally(s.ColumnCount, 0), newSubtotalFinder(s.ColumnCount), 0
	err := s.visitData(body, func(row Row) {
		tally.Add(row.Line, row.Cells)
		finder.addRow(row)
		if Filled(row.Cells) > 1 {
			lastRowLine = row.Line
		}
	})
	if settings.FooterRows > 0 { // the last row is not judged as a footer, but it may be a subtotal
		lastRowLine++
	}
	certain, possible := finder.classifyCandidates(lastRowLine)
	for _, line := range possible {
		body.AddFailure(line, SubtotalReason)
	}
	body.skipSubtotals(certain)
	if settings.FooterRows > 0 || slices.Contains(certain, lastRowLine) || slices.Contains(possible, lastRowLine) {
		return err
	}
	footer := tally.Footer()
	body.AddFailure(footer.Doubtful, Doubt)
	if footer.Line > 0 {
		body.EndLine, body.SkippedCount = footer.Line, body.SkippedCount+footer.Rows
		body.Notes = append(body.Notes, footer.Note)
	}
	return err
}

func (b *Body) skipSubtotals(lines []int) {
	if len(lines) == 0 {
		return
	}
	b.Skipped, b.SkippedCount = map[int]bool{}, b.SkippedCount+len(lines)
	items := make([]string, len(lines))
	for i, line := range lines {
		b.Skipped[line], items[i] = true, "line "+strconv.Itoa(line)
	}
	b.Notes = append(b.Notes, "subtotals were skipped at "+joinFirstItems(items)+
		" (if that is wrong, set footer_rows to 0 on the connection)")
}
