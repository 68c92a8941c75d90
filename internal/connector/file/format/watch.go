package format

import (
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Watch follows the rows that are written, to tell whether a Tally could take one for totals.
// It adds nothing up, and so errs towards yes. What a later attempt needs of it is in the Extent.
type Watch struct {
	// last is the row that a Tally would judge if the file ended now, and number is its number, or 0.
	last   []record.Value
	number int64
	// odd says that it lacks a value that all the rows above it have.
	odd bool
	// sample holds the file's first rows, if this Watch saw them, and validatedCount how many Judge has checked.
	sample         []Row
	validatedCount int
	// hasTotalsLabel says that a row may be a subtotal, which can be ruled out only if sample has every row.
	hasTotalsLabel bool
}

// See takes the row that the Extent has just counted.
func (w *Watch) See(e *connector.Extent, row []record.Value) {
	if e.Rows < SampleRows && e.Rows == int64(len(w.sample))+1 {
		line := int(e.Rows) + 1
		w.sample = append(w.sample, cloneRow(Row{Line: line, LastLine: line, Cells: row}))
	}
	filled, odd := 0, false
	for i := range row {
		switch {
		case !isEmpty(row[i]):
			filled++
		case i >= len(e.Gaps) || e.Gaps[i] == 0:
			if !odd { // a checkpoint may have the old ones
				e.Gaps = append(slices.Clone(e.Gaps), make([]byte, len(row)-len(e.Gaps))...)
			}
			e.Gaps[i], odd = 1, true
		}
	}
	if odd || e.Rows <= SampleRows || beginsWithLabel(row) { // as a TotalsProbe does
		w.hasTotalsLabel = w.hasTotalsLabel || hasTotalsLabel(row)
	}
	const fewestTerms = 2
	if odd = odd && e.Rows > fewestTerms && MayBeTotals(row); odd || filled != 1 { // any other may be a remark
		w.last, w.number, w.odd = append(w.last[:0], row...), e.Rows, odd
	}
}

// Judge brings the Extent's Doubt up to date.
func (w *Watch) Judge(e *connector.Extent) {
	if len(w.sample) > w.validatedCount {
		e.Exact, w.validatedCount = e.Exact || isAmbiguousSample(e.Columns, w.sample), len(w.sample)
	}
	e.Exact = e.Exact || (w.hasTotalsLabel && e.Rows > int64(len(w.sample)))
	switch {
	case w.number == 0:
	case w.odd || slices.ContainsFunc(w.last, hasLabelText):
		e.Doubt = w.number + TailRows
	default:
		e.Doubt = 0
	}
}

// isAmbiguousSample reports whether a reader would refuse the header above these rows, or fail or skip one of them.
func isAmbiguousSample(columns []connector.Field, rows []Row) bool {
	header := Row{Line: 1, LastLine: 1}
	for _, column := range columns {
		header.Cells = append(header.Cells, record.NewText(column.Name))
	}
	validated, err := ValidateHeader(slices.Concat([]Row{header}, rows), 0, Settings{})
	if err != nil || validated.UnitsLine > 0 {
		return true
	}
	finder, tally := newSubtotalFinder(len(columns)), NewTally(len(columns), 0)
	for _, row := range rows {
		finder.addRow(row)
		tally.Add(row.Line, row.Cells)
	}
	certain, possible := finder.classifyCandidates(rows[len(rows)-1].Line)
	return len(certain)+len(possible) > 0 || tally.Footer().Doubtful > 0
}
