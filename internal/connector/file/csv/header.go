package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// getSample returns the reading's rows in the form that the rules for headers take.
func (r *reading) getSample() []format.Row {
	sample := make([]format.Row, len(r.rows))
	for i, row := range r.rows {
		sample[i] = format.Row{Line: row.line, LastLine: r.after[i].Line - 1, Cells: row.fields}
	}
	return sample
}

// validateHeader applies the rules that only separated text needs, and then those of every table.
func (r *reading) validateHeader(settings format.Settings) (format.Header, error) {
	sample := r.getSample()
	for i := 0; i < len(sample) && settings.Spreadsheet; i++ {
		sample[i].Cells = slices.Clone(sample[i].Cells)
		unshield(sample[i].Cells, r.separator)
	}
	header, below := sample[r.header], r.rows[r.header+1:]
	if settings.HeaderRow > 0 {
		return format.ValidateHeader(sample, r.header, settings)
	}
	if r.header > 0 && r.width() == 2 && len(r.rows[0].fields) == 1 && r.after[r.header-1].Line == header.Line {
		// The separator may be an unquoted character in the values of a single column.
		if !strings.HasPrefix(r.rows[0].text, "#") && !format.HasNameAboveTypedColumn(header, sample[r.header+1:]) {
			return format.Header{}, fmt.Errorf("line %d has one value and line %d has 2: if the first is a title, "+
				"set header_row to %[2]d on the connection; if it is the header, set header_row to %[1]d, "+
				"or with one column put the values in quotes", r.rows[0].line, header.Line)
		}
	}
	hasOtherWidth := func(other row) bool { return len(other.fields) != len(below[0].fields) }
	if len(below) > 1 && r.agreeing == 1 && !slices.ContainsFunc(below, hasOtherWidth) {
		return format.Header{}, fmt.Errorf("line %d names %d columns, but the rows below it have %d fields: "+
			"set header_row on the connection to the header's line", header.Line, r.width(), len(below[0].fields))
	}
	return format.ValidateHeader(sample, r.header, settings)
}

func (r *reading) buildLayout(settings format.Settings) (layout, error) {
	header, dataRows := r.rows[r.header], r.rows[r.header+1:]
	if header.fault != "" || header.used() == 0 {
		return layout{}, fmt.Errorf("line %d: %s", header.line, cmp.Or(header.fault, "the header names no column"))
	}
	names, notes := format.NameColumns(header.fields[:r.width()])
	// Blank rows are not in the sample, and they are data in an exact file.
	hasRows := r.after[r.header].Offset < r.end.Offset
	isExact := hasRows && saysExact(header, slices.Concat(dataRows, []row{{}})[0], names, r.separator)
	settings.HasHeader = settings.HasHeader || isExact
	validated, err := r.validateHeader(settings)
	if err != nil {
		return layout{}, err
	}
	if validated.UnitsLine > 0 {
		dataRows = dataRows[1:]
	}
	l := r.newLayout(names, dataRows, settings)
	l.header, l.start, l.exact = strings.Clone(header.text), r.after[r.header], isExact
	l.notes, l.unitsLine = slices.Concat(validated.Notes, notes), validated.UnitsLine
	l.headerRow = format.Row{Line: header.line, LastLine: l.start.Line - 1}
	for _, field := range header.fields { // copies, so as not to retain the sample
		l.headerRow.Cells = append(l.headerRow.Cells, record.NewText(strings.Clone(field.Raw())))
	}
	return l, nil
}

func (r *reading) buildHeaderlessLayout(settings format.Settings) (layout, error) {
	first := r.rows[r.header]
	if first.fault != "" {
		return layout{}, fmt.Errorf("line %d: %s", first.line, first.fault)
	}
	names, _ := format.NameColumns(make([]record.Value, len(first.fields)))
	l := r.newLayout(names, r.rows, settings)
	l.start = r.start
	return l, nil
}

// newLayout returns the parts of a layout that do not depend on whether the first row is a header.
func (r *reading) newLayout(names []string, dataRows []row, settings format.Settings) layout {
	first := r.rows[r.header]
	l := layout{syntax: r.syntax, quotesAll: first.bare == 0}
	l.padded = r.width() > 1 && strings.Count(first.text, string(r.separator)+" ") >= r.width()-1 && !r.splitsInQuotes()
	for _, name := range names {
		l.columns = append(l.columns, format.Untyped(name))
	}
	l.spellings = weighNotation(dataRows, l.columns, settings.Notation)
	l.totalsProbe = format.NewTotalsProbe(len(names))
	for _, row := range dataRows {
		l.totalsProbe.AddFirstRow(row.fields)
	}
	return l
}

func (r *reading) splitsInQuotes() bool {
	return slices.ContainsFunc(r.rows[r.header].fields, func(v record.Value) bool { return strings.IndexByte(v.Raw(), r.separator) >= 0 })
}
