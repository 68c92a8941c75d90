// Package csv reads and writes tables as separated text.
package csv

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector/file/format"
)

// table is what is known of one file.
type table struct {
	layout
	body     format.Body
	settings format.Settings
}

// Inspect finds where a file's table begins and ends, and how it is spelt.
func Inspect(ctx context.Context, f format.File, settings format.Settings) (*format.Table, error) {
	text, err := f.Text(0)
	if err != nil {
		return nil, err
	}
	sample, err := io.ReadAll(io.LimitReader(text, sampleSize))
	if err != nil {
		return nil, err
	}
	t := &table{settings: settings}
	if len(sample) < sampleSize && len(bytes.TrimSpace(sample)) == 0 {
		return &format.Table{}, nil
	}
	if t.layout, err = detect(string(sample), settings); err != nil {
		return nil, err
	}
	if err := t.confirmQuoting(ctx, f); err != nil {
		return nil, err
	}
	if err := t.checkPoints(ctx, f); err != nil {
		return nil, err
	}
	for i := 0; i < len(t.columns) && settings.Spreadsheet; i++ {
		t.columns[i].Name = unshielded(t.columns[i].Name, t.separator)
	}
	lines, err := t.summarizeLines(ctx, f)
	if err != nil {
		return nil, err
	}
	if err := t.findBody(ctx, f, lines); err != nil {
		return nil, err
	}
	rowCount, err := t.estimateRows(ctx, f, lines.count)
	return &format.Table{Columns: t.columns, Rows: rowCount, Notes: append(t.notes, t.body.Notes...), Scan: t.scan}, err
}

// eachRow visits the rows that are not skipped, until visit returns false.
func (t *table) eachRow(ctx context.Context, f format.File, visit func(row) bool) error {
	rows, err := t.rows(f, t.start)
	for err == nil && ctx.Err() == nil {
		var r row
		if r, err = rows.next(); errors.Is(err, io.EOF) || (err == nil && !t.skips(r) && !visit(r)) {
			return nil
		}
	}
	return errors.Join(err, ctx.Err())
}

// confirmQuoting takes a header in quotes as a hint. One bare field anywhere shows that the file can tell NULL from "".
func (t *table) confirmQuoting(ctx context.Context, f format.File) error {
	if !t.quotesAll {
		return nil
	}
	return t.eachRow(ctx, f, func(r row) bool {
		t.quotesAll = r.bare == 0
		return t.quotesAll
	})
}

// mayEndInTotals spares most files the reading that it takes to be sure.
func (t *table) mayEndInTotals(tail string) bool {
	seen := 0
	for _, line := range slices.Backward(strings.Split(tail, string(t.lineEnd))) {
		fields := t.splitLine(line)
		if format.MayBeTotals(fields) || t.totalsProbe.MayHaveTotals(fields) {
			return true
		}
		if filled := format.Filled(fields); filled > 0 {
			if seen++; filled > 1 || seen == format.TailRows {
				break
			}
		}
	}
	return false
}

func (t *table) findBody(ctx context.Context, f format.File, lines lineSummary) (err error) {
	if t.exact && t.settings.FooterRows == 0 {
		return nil
	}
	scan := format.BodyScan{
		Header: t.headerRow, ColumnCount: len(t.columns),
		MayHaveTotals: lines.hasTotalsLabel || t.mayEndInTotals(lines.tail), HasBlankRows: lines.hasInnerBlankLine,
		VisitRows: func(visit func(format.Row)) error {
			return t.eachRow(ctx, f, func(r row) bool {
				visit(format.Row{Line: r.line, LastLine: r.line + r.lineCount - 1, Cells: r.fields})
				return true
			})
		},
	}
	t.body, err = scan.FindBody(t.settings)
	t.body.AddFailure(t.unitsLine, format.UnitsReason)
	return err
}

func (t *table) rows(f format.File, from format.Place) (*tokenizer, error) {
	text, err := f.Text(from.Offset)
	rows := &tokenizer{syntax: t.syntax, source: text, at: from}
	if !t.settings.HasQuotes && !t.exact {
		rows.columnCount = len(t.columns)
	}
	return rows, err
}
