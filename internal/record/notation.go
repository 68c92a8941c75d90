package record

import (
	"fmt"
	"strings"
)

// Notation is how a source spells numbers and dates in text. The zero Notation is SQL's.
type Notation struct {
	// Point is the decimal mark. Declaring it also admits digit grouping, which is ambiguous otherwise.
	Point byte
	// DateFormat is a pattern such as DD.MM.YYYY, which a time may follow. ISO dates are always read.
	DateFormat string
	// JSON says that text came from JSON's strings, so that in a JSON column it is a string and not a document.
	JSON bool
	// Amounts lets text such as $12.50, (3.00) or 4.00- be converted to a number. It never makes a column numeric.
	Amounts bool
}

// CheckDateFormat says why a pattern cannot be a Notation's DateFormat.
func CheckDateFormat(pattern string) error {
	rest := pattern
	for _, part := range []string{"YYYY", "MM", "DD"} {
		before, after, found := strings.Cut(rest, part)
		if rest = before + " " + after; !found {
			return fmt.Errorf("%q lacks %s: write it like DD.MM.YYYY or MM/DD/YYYY", pattern, part)
		}
	}
	if strings.Trim(rest, "./- ") != "" {
		return fmt.Errorf("%q may hold only YYYY, MM, DD and the marks . / -; a time after the date is read without a pattern", pattern)
	}
	return nil
}

// number rewrites s in SQL's notation. It returns "" for marks out of place, rather than misread them.
func (n Notation) number(s string) string {
	if n.Point == 0 {
		return s
	}
	whole, fraction, hasPoint := strings.Cut(s, string(n.Point))
	const marks = ".,' \u00a0\u202f’"
	if at := strings.IndexAny(whole, marks); at >= 0 {
		groups := strings.Split(whole, string([]rune(whole[at:])[0]))
		lead := strings.TrimLeft(groups[0], "+-")
		if lead == "" || len(lead) > 3 || lead[0] == '0' || !isDigits(lead) {
			return ""
		}
		for _, group := range groups[1:] {
			if len(group) != 3 || !isDigits(group) {
				return ""
			}
		}
		whole = strings.Join(groups, "")
	}
	if hasPoint {
		return whole + "." + fraction
	}
	return whole
}

func isDigits(s string) bool { return strings.Trim(s, "0123456789") == "" }

// date rewrites a date in the declared format as ISO, and leaves any other text alone.
func (n Notation) date(s string) string {
	if n.DateFormat == "" {
		return s
	}
	fewest := 1
	if len(n.DateFormat) < len("YYYY-MM-DD") {
		fewest = 2 // with no marks between them, only the widths tell the parts apart
	}
	var year, month, day int
	in := scanner{rest: s}
	for pattern := n.DateFormat; pattern != ""; {
		switch pattern[0] {
		case 'Y':
			year, pattern = in.number(4, 4), pattern[4:]
		case 'M':
			month, pattern = in.number(fewest, 2), pattern[2:]
		case 'D':
			day, pattern = in.number(fewest, 2), pattern[2:]
		default:
			in.after(pattern[0])
			pattern = pattern[1:]
		}
	}
	if in.failed {
		return s
	}
	return fmt.Sprintf("%04d-%02d-%02d%s", year, month, day, in.rest)
}
