package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

const (
	// SampleRows is how many of a table's first rows determine its header.
	SampleRows = 100
	// MaxTitleRows is the most rows that are skipped as a title without header_row, unless they are comments.
	MaxTitleRows = 10
)

// Header is the result of ValidateHeader.
type Header struct {
	Notes []string
	// UnitsLine is the line of a row of units below the header, which fails with UnitsReason, or 0.
	UnitsLine int
}

const (
	// UnitsReason is why the row at a Header's UnitsLine fails.
	UnitsReason = "the row looks like units or a second header row: remove it, " +
		"or if it is data set header: true on the connection"
	// RepeatedHeaderReason is why a row that equals the header fails.
	RepeatedHeaderReason = "the row repeats the header, as it does where files have been joined"
)

// FindHeaderIndex returns the index of the first row with two or more values, or 0. Rows above it are a title.
func FindHeaderIndex(sample []Row) int {
	index := slices.IndexFunc(sample, func(row Row) bool { return Filled(row.Cells) > 1 })
	if index >= MaxTitleRows && index == len(sample)-1 {
		return 0 // a list with a remark beside one entry
	}
	return max(index, 0)
}

// ValidateHeader refuses sample[index] as the header if it could be data or a preamble, unless settings decide that.
func ValidateHeader(sample []Row, index int, settings Settings) (Header, error) {
	var result Header
	sample = classifyRows(sample)
	header, body := sample[index], sample[index+1:]
	if index > 0 {
		if hasAmbiguousTitle(sample[:index], header, body) {
			return result, newAmbiguousHeaderError(sample[index-1].Line, header.Line)
		}
		note := skipped(sample[0].Line, sample[index-1].LastLine) +
			" as a title (if that is wrong, set header_row on the connection)"
		result.Notes = append(result.Notes, note)
	}
	if settings.HasHeader {
		return result, nil
	}
	candidate := findHeaderCandidate(header, body)
	if candidate == 0 && (settings.HeaderRow > 0 || isUnitsRow(header, body)) {
		result.UnitsLine, body = body[0].Line, body[1:]
		candidate = -1
	}
	if settings.HeaderRow > 0 {
		return result, nil
	}
	candidate = max(candidate, findRowAfterPreamble(header, body))
	if candidate >= 0 {
		return result, fmt.Errorf("%w, or header: true if line %d is data",
			newAmbiguousHeaderError(header.Line, body[candidate].Line), body[candidate].Line)
	}
	switch {
	case isDataRow(header, body):
		return result, fmt.Errorf("line %d looks like data, not column names: on the connection, set header: false "+
			"if there is no header, header: true if this is the header, or header_row to the header's line", header.Line)
	case len(body) > 0 && !HasNameAboveTypedColumn(header, body):
		result.Notes = append(result.Notes, fmt.Sprintf(
			"line %d was read as the header (if it is data, set header: false on the connection)", header.Line))
	}
	return result, nil
}

func newAmbiguousHeaderError(firstLine, secondLine int) error {
	return fmt.Errorf("the header could be line %d or line %d: set header_row on the connection to the right one",
		firstLine, secondLine)
}

// NameColumns returns the column names that a header row gives, and a note on each repeated name that gets a suffix.
func NameColumns(header []record.Value) (names, notes []string) {
	names = make([]string, len(header))
	reserved := map[string]bool{}
	for i, cell := range header {
		if !cell.IsNull() {
			names[i] = strings.Clone(strings.TrimSpace(cell.String()))
		}
		names[i] = cmp.Or(names[i], fmt.Sprintf("column_%d", i+1))
		reserved[spelling.Loose(names[i])] = true
	}
	var renamed []string
	lastSuffix := map[string]int{}
	for i, name := range names {
		if lastSuffix[name] == 0 {
			lastSuffix[name] = 1
			continue
		}
		for reserved[spelling.Loose(names[i])] {
			lastSuffix[name]++
			names[i] = fmt.Sprintf("%s_%d", name, lastSuffix[name])
		}
		reserved[spelling.Loose(names[i])] = true
		renamed = append(renamed, fmt.Sprintf("column %d is named %s", i+1, names[i]))
	}
	if len(renamed) > 0 {
		notes = append(notes, "the header repeats names, so "+joinFirstItems(renamed))
	}
	return names, notes
}

// joinFirstItems keeps a note short, since notes are stored in checkpoints.
func joinFirstItems(items []string) string {
	const maxItems = 5
	if len(items) <= maxItems {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxItems], ", "), len(items)-maxItems)
}

func skipped(first, last int) string {
	if first == last {
		return fmt.Sprintf("line %d was skipped", first)
	}
	return fmt.Sprintf("lines %d to %d were skipped", first, last)
}

// Filled counts a row's cells that are not empty.
func Filled(row []record.Value) (n int) {
	for _, cell := range row {
		if !isEmpty(cell) {
			n++
		}
	}
	return n
}

func isEmpty(cell record.Value) bool {
	return cell.IsNull() || (cell.Kind() == record.Text && cell.Raw() == "")
}
