package format

import "github.com/sluice/sluice/internal/record"

// TotalsProbe decides whether a table is searched for totals, which takes another pass over every cell.
type TotalsProbe struct {
	// columns tallies the first rows, and hasCandidate says that one of them has a label or sums up those above it.
	columns      []columnTally
	hasCandidate bool
}

// NewTotalsProbe returns a TotalsProbe for a table with columnCount columns.
func NewTotalsProbe(columnCount int) TotalsProbe {
	return TotalsProbe{columns: make([]columnTally, columnCount)}
}

// AddFirstRow takes the next of the table's first SampleRows rows.
func (p *TotalsProbe) AddFirstRow(cells []record.Value) {
	p.hasCandidate = p.hasCandidate || hasTotalsLabel(cells) || compareRow(p.columns, cells).isIrregularSum()
	tallyRow(p.columns, cells)
}

// MayBeSubtotal reports whether a row has a label and a number, and begins with the label or is unlike the first rows.
func (p *TotalsProbe) MayBeSubtotal(cells []record.Value) bool {
	return hasTotalsLabel(cells) && (beginsWithLabel(cells) || compareRow(p.columns, cells).odd)
}

// MayHaveTotals reports whether one of the first rows may be totals, or lastRow has a number and is unlike them.
func (p *TotalsProbe) MayHaveTotals(lastRow []record.Value) bool {
	comparison := compareRow(p.columns, lastRow)
	return p.hasCandidate || (comparison.odd && comparison.numbers > 0)
}
