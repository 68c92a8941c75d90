package format

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Footer is what stands below a table's data. The zero Footer is nothing.
type Footer struct {
	// Line is the first that is no data, and Rows counts the rows from there on. Note tells of them.
	Line, Rows int
	Note       string
	// Doubtful is the line of a row that may or may not be data. It is to fail, with Doubt as its reason.
	Doubtful int
}

// Doubt is why a Footer's Doubtful row fails.
const Doubt = "the row looks like totals and not data: set footer_rows on the connection to the number of rows to skip at the end, or to 0 if it is data"

// TailRows is how many of a table's last rows may be totals and the remarks below them.
const TailRows = 4

// MayBeTotals reports whether it takes a Tally to tell that a row among a table's last is data.
func MayBeTotals(row []record.Value) bool {
	isWord := func(cell record.Value) bool {
		_, isNumber := numbersIn(cell)
		return !isEmpty(cell) && !isNumber
	}
	return slices.ContainsFunc(row, isLabel) || (Filled(row) > 0 && isEmpty(row[0]) && !slices.ContainsFunc(row, isWord))
}

// Tally finds a table's Footer from its rows.
type Tally struct {
	declared int
	// tail holds the last rows, which columns have yet to count.
	tail    []numbered
	columns []columnTally
}

type numbered struct {
	line  int
	cells []record.Value
}

type columnTally struct {
	// terms counts the numbers that are not 0.
	empty, words, numbers, terms int
	// sums are those of its numbers under each of the notations.
	sums [len(notations)]float64
}

func (c columnTally) isAlwaysFilled() bool { return c.empty == 0 && c.words+c.numbers > 0 }

var notations = [...]record.Notation{{Point: '.', Amounts: true}, {Point: ',', Amounts: true}}

// NewTally returns a Tally for a table of that many columns, and Settings.FooterRows.
func NewTally(columns, footerRows int) *Tally {
	return &Tally{declared: footerRows, columns: make([]columnTally, columns)}
}

// Add takes the next row that is not blank.
func (t *Tally) Add(line int, row []record.Value) {
	var cells []record.Value
	if len(t.tail) == max(t.declared, TailRows) {
		cells, t.tail = t.tail[0].cells, t.tail[1:]
		t.count(cells)
	}
	t.tail = append(t.tail, numbered{line, append(cells[:0], row...)})
}

func (t *Tally) count(row []record.Value) {
	if t.declared == 0 {
		tallyRow(t.columns, row)
	}
}

func tallyRow(columns []columnTally, row []record.Value) {
	for i := range columns {
		const mostWords = 100 // past these, it is no column of numbers
		switch c := &columns[i]; {
		case i >= len(row) || isEmpty(row[i]):
			c.empty++
		case c.words < mostWords || c.words < c.numbers:
			if readings, ok := numbersIn(row[i]); ok {
				c.numbers, c.sums[0], c.sums[1] = c.numbers+1, c.sums[0]+readings[0], c.sums[1]+readings[1]
				if readings[0] != 0 && readings[1] != 0 {
					c.terms++
				}
			} else {
				c.words++
			}
		}
	}
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// numbersIn reads a cell under each of the notations. One that cannot read it gives NaN.
func numbersIn(cell record.Value) (readings [len(notations)]float64, ok bool) {
	if text := cell.Raw(); cell.Kind() == record.Text && text != "" {
		whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(text, "-"), ".")
		switch { // the commonest cells, for which record.Reads is slow
		case isASCIILetter(text[0]):
			return readings, false
		case isDigits(whole) && !hasPoint:
			readings[0], _ = strconv.ParseFloat(text, 64)
			return [...]float64{readings[0], readings[0]}, true
		case isDigits(whole) && isDigits(fraction) && len(fraction) != 3: // the point cannot group thousands
			readings[0], _ = strconv.ParseFloat(text, 64)
			return [...]float64{readings[0], math.NaN()}, true
		}
	}
	for i, notation := range notations {
		readings[i] = math.NaN()
		if number, isNumber := record.Reads(cell, &record.Type{Kind: record.Decimal}, notation); isNumber {
			readings[i], _ = strconv.ParseFloat(number.Raw(), 64) // one out of range is no sum
			ok = true
		}
	}
	return readings, ok
}

// Footer judges the table, once its last row has been added. Only a row that is labelled as totals, and adds up as no data would by chance, is left out unasked.
func (t *Tally) Footer() Footer {
	switch {
	case t.declared == connector.NoFooter || len(t.tail) == 0:
		return Footer{}
	case t.declared > 0:
		footer := t.tail[max(len(t.tail)-t.declared, 0):]
		return Footer{Line: footer[0].line, Rows: len(footer)}
	}
	at := len(t.tail) - 1
	for at > 0 && Filled(t.tail[at].cells) == 1 && !MayBeTotals(t.tail[at].cells) {
		at-- // a remark, if totals stand above it
	}
	for _, row := range t.tail[:at] {
		t.count(row.cells)
	}
	row := t.tail[at]
	switch l := compareRow(t.columns, row.cells); {
	case !MayBeTotals(row.cells) && l.isIrregularSum() && l.telling && l.terms > 2: // the label is not a known one
		return Footer{Doubtful: row.line}
	case !MayBeTotals(row.cells):
		return Footer{}
	case l.labelled && (l.telling || (l.leads && l.bare && l.odd && l.terms > 1)):
		note := fmt.Sprintf("%s as totals (if that is wrong, set footer_rows to 0 on the connection)", skipped(row.line, t.tail[len(t.tail)-1].line))
		return Footer{Line: row.line, Rows: len(t.tail) - at, Note: note}
	case l.labelled && (l.near || (l.leads && ((l.bare && l.sums > 0) || (l.odd && l.numbers > 0)))),
		l.odd && l.terms > 1 && l.terms+l.sums > 3 && l.sums == Filled(row.cells):
		return Footer{Doubtful: row.line}
	default:
		return Footer{}
	}
}

// likeness is how a row stands to those above it.
type likeness struct {
	// labelled says that its first word is one for totals, bare that this is all of its cell, and leads that no number stands before it.
	labelled, bare, leads bool
	// odd says that it lacks a value that all the others have, or has a word where they have none.
	odd bool
	// Of its numbers, sums are those of their columns. terms is the most that one of the sums has.
	numbers, sums, terms int
	// telling says that a sum is too exact for chance, as 1 + 2 = 3 is not. near says that a number is such a sum, within rounding.
	telling, near bool
}

// isIrregularSum reports whether the row is unlike those above it, and each of its numbers is the sum of a column.
func (l likeness) isIrregularSum() bool { return l.odd && l.terms > 1 && l.sums == l.numbers }

func compareRow(columns []columnTally, row []record.Value) (l likeness) {
	words := 0
	for i, c := range columns {
		if i >= len(row) || isEmpty(row[i]) {
			l.odd = l.odd || c.isAlwaysFilled()
			continue
		}
		readings, isNumber := numbersIn(row[i])
		if !isNumber {
			if words++; words == 1 && isLabel(row[i]) {
				l.labelled, l.bare, l.leads = true, isBareLabel(row[i]), l.numbers == 0
			}
			l.odd = l.odd || (c.words == 0 && c.numbers > 0)
			continue
		}
		l.numbers++
		within := func(share float64) bool {
			matches := func(n int) bool {
				return readings[n] != 0 && math.Abs(readings[n]-c.sums[n]) <= share*math.Abs(readings[n])
			}
			return matches(0) || matches(1)
		}
		unlikely := c.terms > 1 && slices.ContainsFunc(readings[:], func(n float64) bool { return math.Abs(n) >= 100 || math.Abs(n-math.Trunc(n)) > 0 })
		if within(1e-9) {
			l.sums, l.terms, l.telling = l.sums+1, max(l.terms, c.terms), l.telling || unlikely
		}
		l.near = l.near || (unlikely && within(0.002))
	}
	return l
}
