package format

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// contradictsColumn reports whether a cell is of another kind than most values of its column, as a column's name is.
func contradictsColumn(kind cellKind, column kindCounts) bool {
	if kind == literalCell { // such as a date above amounts
		return column[numberCell] > column[textCell] && column[literalCell] == 0
	}
	return kind == textCell && column.countTyped() > column[textCell]
}

// HasNameAboveTypedColumn reports whether the types of body confirm that header is not one of its rows.
func HasNameAboveTypedColumn(header Row, body []Row) bool {
	for column, counts := range countKinds(body, len(header.Cells)) {
		if contradictsColumn(classifyCell(header.Cells[column]), counts) {
			return true
		}
	}
	return hasYearsAsNames(header, body)
}

// isDataRow reports whether header parses as the columns of body do.
func isDataRow(header Row, body []Row) bool {
	if hasYearsAsNames(header, body) {
		return false
	}
	hasName, resemblesData := false, false
	for column, counts := range countKinds(body, len(header.Cells)) {
		cell := header.Cells[column]
		switch kind := classifyCell(cell); {
		case contradictsColumn(kind, counts):
			hasName = true
		case kind.isTyped() && counts.countTyped() > counts[textCell]:
			// Once a name has been seen, an integer may be one too, as in "id,2027".
			if !hasName || strings.Trim(cell.String(), "0123456789") != "" {
				return true
			}
		case kind.isTyped(), kind == textCell && resemblesColumn(header, body, column):
			resemblesData = true
		}
	}
	return resemblesData && !hasName
}

// resemblesColumn reports whether the header's text recurs in its column, apart from the values of its digits.
func resemblesColumn(header Row, body []Row, column int) bool {
	maskDigits := func(cell record.Value) string { return digitsPattern.ReplaceAllString(cell.Raw(), "0") }
	pattern := maskDigits(header.Cells[column])
	return slices.ContainsFunc(body, func(row Row) bool {
		return maskDigits(row.getCell(column)) == pattern && !row.HasSameCells(header)
	})
}

// hasYearsAsNames reports whether the header's typed cells are a series of years above values that are mostly not.
func hasYearsAsNames(header Row, body []Row) bool {
	var years []int
	yearsBelow := 0
	for column, cell := range header.Cells {
		if !classifyCell(cell).isTyped() {
			continue
		}
		year, isYear := parseYear(cell)
		if !isYear {
			return false
		}
		years = append(years, year)
		for _, row := range body {
			if _, isYear := parseYear(row.getCell(column)); isYear {
				yearsBelow++
			}
		}
	}
	return isYearSeries(years) && 2*yearsBelow < len(years)*len(body)
}

// isYearSeries reports whether years are two consecutive ones, or more that strictly ascend or descend.
func isYearSeries(years []int) bool {
	ascending := slices.Compact(slices.Sorted(slices.Values(years)))
	descending := slices.Clone(ascending)
	slices.Reverse(descending)
	isMonotonic := slices.Equal(years, ascending) || slices.Equal(years, descending)
	return isMonotonic && (len(years) > 2 || (len(years) == 2 && ascending[1] == ascending[0]+1))
}

func parseYear(cell record.Value) (year int, ok bool) {
	year, err := strconv.Atoi(strings.TrimSpace(cell.String()))
	return year, err == nil && year >= 1800 && year <= 2200
}
