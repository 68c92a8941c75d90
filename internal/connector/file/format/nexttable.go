package format

import "slices"

// lookaheadRows is how many rows below a possible second header are examined.
const lookaheadRows = 5

// nextTableFinder looks for another table below the first: blank lines, perhaps a title, and a row of other names.
type nextTableFinder struct {
	header Row
	// sample holds the first rows of the first table, and columns counts their kinds once that is needed.
	sample  []Row
	columns []kindCounts
	// previous is the last row, without its cells. hasAdjacentRows is false while the file is double-spaced.
	previous        Row
	hasAdjacentRows bool
	// blockLine is the first line after the last blank one, or 0 once that block is known to be data.
	blockLine int
	// block holds the block's rows from its possible header on.
	block []Row

	// firstLine and headerLine are those of the table that was found, or 0.
	firstLine, headerLine int
}

func (f *nextTableFinder) addRow(row Row) {
	isAdjacent := row.isAdjacentTo(f.previous)
	if !isAdjacent || len(f.block) > lookaheadRows {
		f.evaluateBlock()
	}
	if !isAdjacent && f.hasAdjacentRows {
		f.blockLine = row.Line
	}
	f.previous, f.hasAdjacentRows = Row{LastLine: row.LastLine}, f.hasAdjacentRows || isAdjacent
	switch {
	case f.blockLine == 0:
		if len(f.sample) < SampleRows {
			f.sample, f.columns = append(f.sample, cloneRow(row)), nil
		}
	case len(f.block) > 0:
		f.block = append(f.block, cloneRow(row))
	case Filled(row.Cells) < 2 || isComment(row): // a title
	case row.hasOnlyText() && !row.HasSameCells(f.header) && !slices.ContainsFunc(row.Cells, isLabel):
		f.block = append(f.block, cloneRow(row))
	default:
		f.blockLine = 0
	}
}

func cloneRow(row Row) Row {
	row.Cells = slices.Clone(row.Cells)
	return row
}

// evaluateBlock decides whether the pending block begins with a header.
func (f *nextTableFinder) evaluateBlock() {
	if len(f.block) == 0 {
		return
	}
	if f.firstLine == 0 && f.isHeader(f.block[0], f.block[1:]) {
		f.firstLine, f.headerLine = f.blockLine, f.block[0].Line
	}
	f.block, f.blockLine = f.block[:0], 0
}

// isHeader reports whether row has a name where a column's type ends or begins, or beyond the first table's columns.
func (f *nextTableFinder) isHeader(row Row, body []Row) bool {
	if f.columns == nil {
		f.columns = countKinds(f.sample, f.header.countUsedColumns())
	}
	for column, below := range countKinds(body, len(row.Cells)) {
		switch {
		case !isName(row.Cells[column]):
		case column >= len(f.columns):
			return below[missingCell] < len(body)
		case f.columns[column].isTyped(), f.columns[column].countTyped() == 0 && below.isTyped():
			return true
		}
	}
	return false
}
