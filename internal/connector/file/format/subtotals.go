package format

import (
	"slices"

	"github.com/sluice/sluice/internal/record"
)

// subtotalFinder looks for rows that hold the sums of the group of rows above or below them, or of all rows above.
type subtotalFinder struct {
	// group tallies the data since the last candidate, and total the data before that.
	group, total []columnTally
	candidates   []subtotalCandidate
	// pending holds the cells of the last candidate, which may yet match the group below it.
	pending []record.Value
}

// subtotalCandidate is a row that has a number and may be totals.
type subtotalCandidate struct {
	line int
	// termCount is the number of values that one of its numbers is the sum of, or 0.
	termCount int
	// hasLabel says that a cell is a label for totals, hasLeadingLabel that it is the row's first value,
	// and hasBareLabel that this cell has no other word.
	hasLabel, hasLeadingLabel, hasBareLabel bool
	// isIrregular says that it lacks a value that all data rows have, or has text in a column of numbers.
	isIrregular bool
	// isSignificant says that a sum is too precise to be chance.
	isSignificant bool
	// endsGroup says that a sum is that of several rows directly above it.
	endsGroup bool
}

func (c *subtotalCandidate) matchSums(columns []columnTally, cells []record.Value) {
	comparison := compareRow(columns, cells)
	c.termCount, c.isSignificant = max(c.termCount, comparison.terms), c.isSignificant || comparison.telling
}

func newSubtotalFinder(columnCount int) *subtotalFinder {
	return &subtotalFinder{group: make([]columnTally, columnCount), total: make([]columnTally, columnCount)}
}

func hasNumber(cells []record.Value) bool { return slices.ContainsFunc(cells, isNumber) }

// isCandidate reports whether a row has the form of totals, or under any label is irregular and sums up its group.
func (f *subtotalFinder) isCandidate(cells []record.Value) bool {
	if MayBeTotals(cells) {
		return hasNumber(cells)
	}
	for i, column := range f.group {
		if column.isAlwaysFilled() && (i >= len(cells) || isEmpty(cells[i])) {
			return compareRow(f.group, cells).isIrregularSum()
		}
	}
	return false
}

func (f *subtotalFinder) addRow(row Row) {
	if !f.isCandidate(row.Cells) {
		tallyRow(f.group, row.Cells)
		return
	}
	candidate := subtotalCandidate{line: row.Line, hasLabel: slices.ContainsFunc(row.Cells, isLabel)}
	candidate.matchSums(f.group, row.Cells)
	candidate.endsGroup = candidate.termCount > 1
	f.closeGroup()
	candidate.matchSums(f.total, row.Cells)
	f.candidates, f.pending = append(f.candidates, candidate), append(f.pending[:0], row.Cells...)
}

// closeGroup adds the group to the total, and completes the candidate above the group.
func (f *subtotalFinder) closeGroup() {
	for i, column := range f.group {
		total := &f.total[i]
		total.empty, total.words = total.empty+column.empty, total.words+column.words
		total.numbers, total.terms = total.numbers+column.numbers, total.terms+column.terms
		for notation, sum := range column.sums {
			total.sums[notation] += sum
		}
	}
	if len(f.candidates) > 0 {
		last, comparison := &f.candidates[len(f.candidates)-1], compareRow(f.total, f.pending)
		last.isIrregular, last.hasLeadingLabel = comparison.odd, comparison.leads
		last.hasBareLabel = comparison.bare && comparison.leads
		last.matchSums(f.group, f.pending)
	}
	clear(f.group)
}

// discardChanceSums drops the candidates that differ from data only by their label, if most of them are no sums.
// Where many rows name a product such as "Omega Total", some equal the sum of their neighbours by chance.
func (f *subtotalFinder) discardChanceSums() {
	isRegular := func(c subtotalCandidate) bool { return c.hasLabel && !c.isIrregular }
	regularCount, sumCount := 0, 0
	for _, c := range f.candidates {
		if isRegular(c) {
			regularCount, sumCount = regularCount+1, sumCount+min(c.termCount, 1)
		}
	}
	if 2*sumCount < regularCount {
		f.candidates = slices.DeleteFunc(f.candidates, isRegular)
	}
}

// classifyCandidates returns the lines that are certainly totals and those that may be.
// It returns none unless a row before lastRowLine is one, since a Tally judges the last row.
func (f *subtotalFinder) classifyCandidates(lastRowLine int) (certain, possible []int) {
	f.closeGroup()
	f.discardChanceSums()
	sumCount, isConfirmed, isProbable := 0, false, false
	for _, c := range f.candidates {
		if (c.hasLabel && c.termCount > 1) || (c.endsGroup && c.isIrregular) {
			sumCount++
			isConfirmed = isConfirmed || (c.hasLabel && c.isIrregular)
		}
		isProbable = isProbable || (c.isSignificant && (c.hasLabel || c.isIrregular))
	}
	isProbable = isProbable || isConfirmed || sumCount > 1
	for _, c := range f.candidates {
		switch isSum := c.termCount > 0; {
		case isConfirmed && isSum && c.hasLabel && c.isIrregular:
			certain = append(certain, c.line)
		case isProbable && (c.hasLabel || isSum) && (isSum || c.isIrregular || c.hasBareLabel),
			c.hasLeadingLabel && c.isIrregular:
			possible = append(possible, c.line)
		}
	}
	if !slices.ContainsFunc(slices.Concat(certain, possible), func(line int) bool { return line < lastRowLine }) {
		return nil, nil
	}
	return certain, possible
}
