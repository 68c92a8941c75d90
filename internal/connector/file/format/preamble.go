package format

import (
	"slices"
	"strings"
)

// maxPreambleRows bounds the search for the real header below a row that was taken for it.
const maxPreambleRows = 30

func isComment(row Row) bool {
	text := row.getFirstText()
	return len(text) > 1 && text[0] == '#'
}

// hasAmbiguousTitle reports whether the rows of title could instead be the header or the data of a narrower table.
func hasAmbiguousTitle(title []Row, header Row, body []Row) bool {
	if !slices.ContainsFunc(title, func(row Row) bool { return !isComment(row) }) {
		return false
	}
	last, narrowCount := title[len(title)-1], 0
	for _, row := range body {
		if Filled(row.Cells) == 1 {
			narrowCount++
		}
	}
	// One value may name the only column, or the column beside a data frame's index.
	mayBeName := !header.hasOnlyText() || 2*narrowCount > len(body) || last.findFirstColumn() > header.findFirstColumn()
	return len(title) >= MaxTitleRows || (header.isAdjacentTo(last) && Filled(header.Cells) == 2 && mayBeName)
}

// findHeaderCandidate returns the index in body of a row of text that has a name where a typed column begins, or -1.
func findHeaderCandidate(header Row, body []Row) int {
	previous := header
	for index, row := range body[:min(len(body), maxPreambleRows)] {
		isSeparated := !row.isAdjacentTo(previous)
		previous = row
		if (index > 0 && Filled(row.Cells) < 2) || !row.hasOnlyText() || row.HasSameCells(header) {
			continue
		}
		above := countKinds(body[:index], len(row.Cells))
		typedCount := 0
		rest := slices.DeleteFunc(slices.Clone(body[index+1:]), header.HasSameCells)
		for column, below := range countKinds(rest, len(row.Cells)) {
			if isName(row.Cells[column]) && below.isTyped() && above[column].countTyped() == 0 {
				typedCount += below.countTyped()
			}
		}
		// A mixed column may end in numbers by chance, so they must outnumber the rows up to here.
		// A row of units also differs from data in leaving the first column empty.
		isIndented := index == 0 && len(rest) > 0 && row.findFirstColumn() > rest[0].findFirstColumn()
		if typedCount > index+1 || (typedCount > 0 && (isSeparated || isIndented)) {
			return index
		}
	}
	return -1
}

// isUnitsRow reports whether body[0], a header candidate, leaves unnamed some columns that the next row fills.
func isUnitsRow(header Row, body []Row) bool {
	return body[0].isAdjacentTo(header) && Filled(body[0].Cells) < Filled(body[1].Cells) &&
		body[1].countUsedColumns() <= header.countUsedColumns()
}

// findRowAfterPreamble returns the index in body of the probable header if header has the form of a preamble, or -1.
// It goes by layout alone, so it also applies where every column is text.
func findRowAfterPreamble(header Row, body []Row) int {
	if len(body) == 0 {
		return -1
	}
	width := header.countUsedColumns()
	isWider := func(row Row) bool { return row.countUsedColumns() > width }
	if index := slices.IndexFunc(body, isWider); index >= 0 {
		rest := body[index:]
		widerCount := len(rest) - len(slices.DeleteFunc(slices.Clone(rest), isWider))
		previous := slices.Concat([]Row{header}, body)[index]
		beginsTable := index == 0 || rest[0].hasOnlyText() || !rest[0].isAdjacentTo(previous)
		if beginsTable && widerCount > 1 && 2*widerCount > len(rest) {
			return index
		}
	}
	isLabelled := strings.HasSuffix(header.getFirstText(), ":") && !strings.HasSuffix(header.getCell(width-1).Raw(), ":")
	isSingleColumnTitle := Filled(header.Cells) == 1 && !body[0].isAdjacentTo(header) &&
		(len(body) == 1 || body[1].isAdjacentTo(body[0]))
	if (isLabelled || isComment(header) || isSingleColumnTitle) && body[0].hasOnlyText() {
		return 0
	}
	return -1
}
