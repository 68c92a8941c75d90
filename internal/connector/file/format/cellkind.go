package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// Row is a row that is not blank, with a cell for each column up to its last value or beyond.
type Row struct {
	// Line is its first line, and LastLine differs if a cell contains a line break.
	Line, LastLine int
	Cells          []record.Value
	// kinds caches classifyCell for each of Cells, or is nil.
	kinds []cellKind
}

// classifyRows returns the rows with their kinds cached, since the rules for headers examine each cell many times.
func classifyRows(rows []Row) []Row {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].kinds = make([]cellKind, len(rows[i].Cells))
		for column, cell := range rows[i].Cells {
			rows[i].kinds[column] = classifyCell(cell)
		}
	}
	return rows
}

func (r Row) getKind(column int) cellKind {
	if column < len(r.kinds) {
		return r.kinds[column]
	}
	return classifyCell(r.getCell(column))
}

func (r Row) getCell(column int) record.Value {
	if column < len(r.Cells) {
		return r.Cells[column]
	}
	return record.Value{}
}

// countUsedColumns returns the row's width without its trailing empty cells.
func (r Row) countUsedColumns() int {
	width := len(r.Cells)
	for width > 0 && isEmpty(r.Cells[width-1]) {
		width--
	}
	return width
}

// findFirstColumn returns the index of the first cell that is not empty, or 0.
func (r Row) findFirstColumn() int {
	return max(slices.IndexFunc(r.Cells, func(cell record.Value) bool { return !isEmpty(cell) }), 0)
}

func (r Row) getFirstText() string { return strings.TrimSpace(r.getCell(r.findFirstColumn()).Raw()) }

// isAdjacentTo reports whether no blank line separates the row from previous.
func (r Row) isAdjacentTo(previous Row) bool { return r.Line == previous.LastLine+1 }

func (r Row) hasOnlyText() bool {
	return !slices.ContainsFunc(r.Cells, func(cell record.Value) bool { return classifyCell(cell).isTyped() })
}

// HasSameCells reports whether the rows are equal, apart from surrounding spaces and trailing empty cells.
func (r Row) HasSameCells(other Row) bool {
	trimCell := func(cell record.Value) string { return strings.Trim(cell.String(), " \ufeff") }
	for column := range max(len(r.Cells), len(other.Cells)) {
		if trimCell(r.getCell(column)) != trimCell(other.getCell(column)) {
			return false
		}
	}
	return true
}

// cellKind is the evidence that a cell gives on whether its row holds column names or data.
type cellKind uint8

const (
	// missingCell is empty, or a placeholder such as NA.
	missingCell cellKind = iota
	textCell
	numberCell
	// literalCell is any other value that is unlikely to be a name: a date, a boolean, an email address and so on.
	literalCell
)

func (k cellKind) isTyped() bool { return k == numberCell || k == literalCell }

var (
	missingPattern = regexp.MustCompile(`(?i)^(#?n/?a|nan|null|none|\\N|[-.?]*)$`)
	literalPattern = regexp.MustCompile(`(?i)^(\PL*\d\PL*(T\d\PL*)?(Z|UTC|[AP]M)?|true|false|` +
		`\S+@\S+\.\S+|https?://\S+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$`)
	digitsPattern = regexp.MustCompile(`\d+`)
)

// maxTypedLength bounds the text that is matched against the patterns.
const maxTypedLength = 2048

func classifyCell(cell record.Value) cellKind {
	switch cell.Kind() {
	case record.Null, record.Bytes: // Bytes is a workbook's error cell
		return missingCell
	case record.Int, record.Decimal, record.Float:
		return numberCell
	case record.Text:
		return classifyText(strings.TrimSpace(cell.Raw()))
	default:
		return literalCell
	}
}

func classifyText(text string) cellKind {
	if len(text) > maxTypedLength {
		return textCell
	}
	hasDigit := strings.ContainsAny(text, "0123456789")
	switch {
	case !hasDigit && missingPattern.MatchString(text):
		return missingCell
	case hasDigit && isNumber(record.NewText(text)):
		return numberCell
	case literalPattern.MatchString(text):
		return literalCell
	default:
		return textCell
	}
}

func isNumber(cell record.Value) bool {
	_, ok := numbersIn(cell)
	return ok
}

// isName reports whether a cell is text without digits. A code such as A1 may be data in a column of numbers.
func isName(cell record.Value) bool {
	return classifyCell(cell) == textCell && !digitsPattern.MatchString(cell.Raw())
}

// kindCounts counts a column's cells by cellKind.
type kindCounts [literalCell + 1]int

func (c kindCounts) countTyped() int { return c[numberCell] + c[literalCell] }

// isTyped tolerates one text cell in ten, such as the label of a totals row.
func (c kindCounts) isTyped() bool { return c.countTyped() > 0 && c.countTyped() >= 10*c[textCell] }

// countKinds returns the kindCounts of the first columnCount columns.
func countKinds(rows []Row, columnCount int) []kindCounts {
	counts := make([]kindCounts, columnCount)
	for _, row := range rows {
		for column := range counts {
			counts[column][row.getKind(column)]++
		}
	}
	return counts
}

// HasTypedColumn reports whether a column has a number or a literal in each of the rows, of which there is at least one.
func HasTypedColumn(rows []Row) bool {
	isFullyTyped := func(counts kindCounts) bool { return counts.countTyped() == len(rows) }
	return slices.ContainsFunc(countKinds(rows, len(rows[0].Cells)), isFullyTyped)
}
