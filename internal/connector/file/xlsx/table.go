// Package xlsx reads and writes workbooks.
package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// table is the one in a sheet.
type table struct {
	store  *store
	header header
	body   format.Body
	// columns are the sheet's, and places says which of them are the table's.
	columns []column
	places  []int
	// The remaining fields are set by survey. headerRepeats holds the lines that equal the header.
	hasBlankRows, hasTotalsLabel bool
	headerRepeats                []int
	totalsProbe                  format.TotalsProbe
}

// Inspect implements format.Format's Inspect. It reads the whole sheet, since its types and merged cells take that.
func Inspect(ctx context.Context, f format.File, settings format.Settings) (*format.Table, error) {
	if f.Bytes().Size() == 0 {
		return &format.Table{}, nil
	}
	parts, err := openArchive(f.Bytes())
	if err != nil {
		return nil, err
	}
	b, err := readBook(parts)
	if err != nil {
		return nil, err
	}
	shared := new(texts)
	defer shared.close()
	if err := b.readTexts(ctx, shared); err != nil {
		return nil, err
	}
	if b.untouched && !settings.NoHeader {
		settings.HeaderRow, settings.FooterRows = cmp.Or(settings.HeaderRow, 1), cmp.Or(settings.FooterRows, connector.NoFooter)
		settings.HasHeader = true
	}
	chosen, notes, err := b.choose(ctx, shared, settings.Sheet)
	if chosen == nil {
		return &format.Table{}, err
	}
	t := &table{store: &store{packed: f.Bytes().Size()}}
	found, err := t.read(ctx, b, *chosen, shared, settings)
	if err != nil {
		t.store.close()
		return nil, fmt.Errorf("sheet %q: %w", chosen.name, err)
	}
	found.Notes = append(notes, found.Notes...)
	return found, nil
}

// choose returns the named sheet, or else the only one with values, which may be none. A hidden one gives way, with a note.
func (b *book) choose(ctx context.Context, shared *texts, name string) (*sheet, []string, error) {
	if name != "" {
		at := slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name)) })
		if exact := slices.IndexFunc(b.sheets, func(s sheet) bool { return s.name == name }); exact >= 0 {
			at = exact
		}
		if at < 0 {
			return nil, nil, fmt.Errorf("it has no sheet %q: set sheet on the connection to one of %s", name, list(b.sheets))
		}
		return &b.sheets[at], nil, nil
	}
	switch shown, hidden, err := b.partitionFilledSheets(ctx, shared); {
	case err != nil:
		return nil, nil, err
	case len(shown)+len(hidden) == 0:
		return nil, nil, nil
	case len(shown) != 1:
		return nil, nil, fmt.Errorf("it has values in %s: set sheet on the connection to the one to read", list(append(shown, hidden...)))
	default:
		return &shown[0], describeHiddenSheets(hidden), nil
	}
}

func list(sheets []sheet) string {
	names := make([]string, len(sheets))
	for i, s := range sheets {
		if names[i] = strconv.Quote(s.name); s.hidden {
			names[i] += " (hidden)"
		}
	}
	return strings.Join(names, ", ")
}

func (t *table) read(ctx context.Context, b *book, s sheet, shared *texts, settings format.Settings) (*format.Table, error) {
	merges, err := b.readSheet(ctx, s, shared, t.store.add)
	if err != nil || t.store.count == 0 {
		return &format.Table{}, err
	}
	t.store.setMerges(merges)
	if t.header, err = t.store.findHeader(settings); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(t.header.values, isUnusable); at >= 0 {
		return nil, fmt.Errorf("line %d: the header's cell %s %s",
			t.header.line, cellName(t.header.columns[at], t.header.line), t.header.values[at].Raw())
	}
	count, err := t.surveyBody(ctx, b, settings)
	if err != nil {
		return nil, err
	}
	mergeNotes, err := t.resolveMergedNumbers(settings.MergedNumbers)
	if err != nil {
		return nil, err
	}
	names, nameNotes := format.NameColumns(t.pick(t.header.row, nil))
	notes := slices.Concat(t.header.Notes, nameNotes, mergeNotes, t.body.Notes)
	found := &format.Table{Rows: count, Notes: notes, Scan: t.scan}
	for i, name := range names {
		found.Columns = append(found.Columns, t.columns[t.places[i]].settle(name, settings.Notation))
	}
	return found, nil
}

// each passes on the table's rows after a line.
func (t *table) each(ctx context.Context, after int, do func(r *row)) error {
	rows := t.store.rowsAfter(after)
	for rows.learns = true; ctx.Err() == nil && rows.next() && !t.body.IsPastEnd(rows.line); {
		if !t.body.Skipped[rows.line] {
			do(&rows.row)
		}
	}
	return cmp.Or(rows.err, ctx.Err())
}

// surveyBody finds the rows that are data, and the columns and their types from those rows. It returns their number.
func (t *table) surveyBody(ctx context.Context, b *book, settings format.Settings) (count int64, err error) {
	if count, err = t.survey(ctx, b); err != nil {
		return 0, err
	}
	if t.body, err = t.findBody(ctx, settings); err != nil {
		return 0, err
	}
	if t.body.EndLine > 0 || len(t.body.Skipped)+len(t.body.Failures) > 0 {
		return t.survey(ctx, b)
	}
	return count, nil
}

// survey looks at every cell and counts the rows. The table has each column that has a name or a value.
func (t *table) survey(ctx context.Context, b *book) (count int64, err error) {
	header, previousLine := t.header, t.header.line
	t.columns, t.places = make([]column, t.store.width), nil
	t.totalsProbe = format.NewTotalsProbe(t.store.width)
	for i, name := range header.values {
		c := &t.columns[header.columns[i]]
		if hint, ok := b.hints[name.Raw()]; ok {
			if c.hint = &hint; hint.Kind.IsClock() {
				hint.Scale = 9
			}
		}
		c.filled = !isBlank(name)
	}
	err = t.each(ctx, header.line, func(r *row) {
		t.hasBlankRows, previousLine = t.hasBlankRows || r.line > previousLine+1, r.line
		if len(r.values) > 1 && !b.untouched && slices.Equal(r.values, header.values) {
			t.headerRepeats = append(t.headerRepeats, r.line)
		}
		if !t.hasTotalsLabel && slices.ContainsFunc(r.values, hasLabelWord) {
			t.hasTotalsLabel = t.totalsProbe.MayBeSubtotal(r.toDense().Cells)
		}
		if count < format.SampleRows && r.line != header.UnitsLine {
			t.totalsProbe.AddFirstRow(r.toDense().Cells)
		}
		if count++; t.body.Failures[r.line] != "" {
			return // it fails, and its label must not make text of a column of numbers
		}
		for i, at := range r.columns {
			t.columns[at].add(r.values[i])
		}
	})
	for i, c := range t.columns {
		if c.filled {
			t.places = append(t.places, i)
		}
	}
	return count, err
}

func hasLabelWord(cell record.Value) bool { return format.FindLabelWord(cell.Raw()) >= 0 }

// pick returns a row's cells in the table's columns.
func (t *table) pick(r row, into []record.Value) []record.Value {
	into, i := into[:0], 0
	for _, place := range t.places {
		for i < len(r.columns) && r.columns[i] < place {
			i++
		}
		if into = append(into, record.Value{}); i < len(r.columns) && r.columns[i] == place {
			into[len(into)-1] = r.values[i]
		}
	}
	return into
}

func (t *table) findBody(ctx context.Context, settings format.Settings) (format.Body, error) {
	var cells []record.Value
	scan := format.BodyScan{
		Header:      format.Row{Line: t.header.line, LastLine: t.header.line, Cells: t.pick(t.header.row, nil)},
		ColumnCount: len(t.places), MayHaveTotals: t.hasTotalsLabel, HasBlankRows: t.hasBlankRows,
		VisitRows: func(visit func(format.Row)) error {
			return t.each(ctx, t.header.line, func(r *row) {
				cells = t.pick(*r, cells)
				visit(format.Row{Line: r.line, LastLine: r.line, Cells: cells})
			})
		},
	}
	err := t.each(ctx, max(t.header.line, slices.Min(t.store.lastLines[:])-1), func(r *row) {
		cells = t.pick(*r, cells)
		scan.MayHaveTotals = scan.MayHaveTotals || format.MayBeTotals(cells) ||
			t.totalsProbe.MayHaveTotals(r.toDense().Cells)
	})
	if err != nil {
		return format.Body{}, err
	}
	body, err := scan.FindBody(settings)
	body.AddFailure(t.header.UnitsLine, format.UnitsReason)
	for _, line := range t.headerRepeats {
		body.AddFailure(line, format.RepeatedHeaderReason)
	}
	return body, err
}
