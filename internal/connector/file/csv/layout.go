package csv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
)

const sampleSize = 1 << 20

// separatorLine is Excel's way to name the separator. Saving the file again may quote it, or pad it with empty fields.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t!#-~])"?[,;\t|]*\r*$`)

// layout is where a file's table is, and how it is spelt.
type layout struct {
	syntax
	columns   []connector.Column
	spellings []spelling
	// header is that row's text, and notes tell what was taken for granted in finding it.
	header string
	notes  []string
	// headerRow has the header's cells. unitsLine is that of a row of units below it, or 0.
	headerRow format.Row
	unitsLine int
	// totalsProbe has been given the first rows.
	totalsProbe format.TotalsProbe
	// start is the place of the first row after the header.
	start format.Place
	// quotesAll is true if every field is in quotes, so that "" is the only way to write no value.
	quotesAll bool
	// exact is true if every row is data, however it looks.
	exact bool
}

// reading is the first rows of a file, as one separator splits them.
type reading struct {
	syntax
	rows []row
	// after holds the place that follows each row.
	after []format.Place
	// start and end are the positions between which the sample was split.
	start, end format.Place
	// header is the index of the first row with two or more values, or else 0.
	header int
	// agreeing counts the rows, from the header on, that have its width.
	agreeing int
	// filled is the width that the values need, where the last columns of a named header row have no names.
	filled int
	err    error
}

// detect finds the layout from the first part of a file.
func detect(sample string, settings format.Settings) (layout, error) {
	if strings.Contains(sample[:min(len(sample), 8)], "\x00") {
		return layout{}, errors.New("line 1: this is not UTF-8 text: if it is UTF-16, set encoding to utf-16le or utf-16be on the connection")
	}
	if err := refuseOtherFormats(sample); err != nil {
		return layout{}, err
	}
	lineEnd := findLineEnd(sample, settings.NoQuotes)
	if len(sample) == sampleSize { // its last line is cut short
		if sample = sample[:strings.LastIndexByte(sample, lineEnd)+1]; sample == "" {
			return layout{}, fmt.Errorf("line 1: the header is longer than the limit of %d MB", sampleSize>>20)
		}
	}
	separators, firstLine := ",;\t|", settings.HeaderRow
	line, _, _ := strings.Cut(sample, string(lineEnd))
	if match := separatorLine.FindStringSubmatch(line); match != nil {
		separators, firstLine = match[1], max(firstLine, 2)
	}
	if settings.Separator != 0 {
		separators = string(settings.Separator)
	}

	var readings []reading
	for _, separator := range []byte(separators) {
		candidate := syntax{separator: separator, lineEnd: lineEnd, noQuotes: settings.NoQuotes}
		readings = append(readings, read(sample, candidate, firstLine, settings))
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return b.compare(a) })
	best := readings[0]
	for _, other := range readings[1:] {
		if err := other.brokenHeader(); err != nil && best.width() < 2 {
			return layout{}, err // it would pass for the name of a single column
		}
		if other.explains(best) {
			best, readings = other, nil
		}
	}
	switch {
	case len(best.rows) == 0:
		return layout{}, cmp.Or(best.err, fmt.Errorf("there is no header row from line %d on", max(firstLine, 1)))
	case len(readings) > 1 && best.width() > 1 && best.compare(readings[1]) == 0:
		return layout{}, fmt.Errorf("the separator could be %q or %q: set separator on the connection", best.separator, readings[1].separator)
	case settings.NoHeader:
		return best.buildHeaderlessLayout(settings)
	default:
		return best.buildLayout(settings)
	}
}

// findLineEnd goes by the first line break outside quotes, since one within a cell need not be of the file's kind.
func findLineEnd(sample string, noQuotes bool) byte {
	at, quoted := strings.IndexAny(sample, "\r\n"), false
	for i := range len(sample) {
		if c := sample[i]; c == '"' && !noQuotes {
			quoted = !quoted
		} else if !quoted && (c == '\r' || c == '\n') {
			at = i
			break
		}
	}
	if at >= 0 && !strings.HasPrefix(strings.TrimLeft(sample[at:], "\r"), "\n") {
		return '\r'
	}
	return '\n'
}

func read(sample string, s syntax, firstLine int, settings format.Settings) reading {
	r := reading{syntax: s}
	t := tokenizer{syntax: s, rest: sample, ended: true, at: format.Place{Line: 1}}
	for t.at.Line < firstLine && t.rest != "" { // what stands above a named header row need not be CSV
		_, next := t.lineAt(0)
		t.rest, t.at = t.rest[next:], format.Place{Offset: t.at.Offset + int64(next), Line: t.at.Line + 1}
	}
	r.start = t.at
	t.padded = true // until the header shows whether it is
	for len(r.rows) < format.SampleRows {
		next, err := t.next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.err = err
			}
			break
		}
		if t.fields = nil; !next.blank() {
			r.rows, r.after = append(r.rows, next), append(r.after, t.at)
		}
	}
	r.end = t.at
	if len(r.rows) == 0 {
		return r
	}
	switch {
	case settings.HeaderRow > 0:
		r.admitUnnamed()
	case settings.NoHeader: // the header is then only the row that gives the width
		r.header = max(slices.IndexFunc(r.rows, func(r row) bool { return len(r.fields) > 1 }), 0)
		r.filled = len(r.rows[r.header].fields)
	default:
		r.header = format.FindHeaderIndex(r.getSample())
	}
	r.countAgreeing()
	if !r.mostAgree() && r.header > 0 && !r.areMostRowsSplit() {
		r.header, r.filled = 0, 0 // one column, with a stray separator in some value
		r.countAgreeing()
	}
	return r
}

// used is the row's width without the empty fields at its end.
func (r row) used() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1].Raw() == "" {
		n--
	}
	return n
}

// fits reports whether the row has a field for each column, and nothing but empty ones beyond.
func (r row) fits(columns int) bool {
	return r.fault == "" && (len(r.fields) == columns || (len(r.fields) > columns && r.used() <= columns))
}

func (r *reading) width() int {
	if len(r.rows) == 0 || r.rows[r.header].fault != "" {
		return 0
	}
	return max(r.rows[r.header].used(), r.filled)
}

func (r *reading) admitUnnamed() {
	for _, row := range r.rows {
		if row.fits(len(r.rows[0].fields)) {
			r.filled = max(r.filled, row.used())
		}
	}
}

func (r *reading) mostAgree() bool { return r.agreeing > (len(r.rows)-r.header)/2 }

// areMostRowsSplit reports whether the separator gives most rows one number of fields, other than 1.
func (r *reading) areMostRowsSplit() bool {
	rowCounts := map[int]int{}
	for _, row := range r.rows {
		rowCounts[len(row.fields)]++
		if len(row.fields) > 1 && 2*rowCounts[len(row.fields)] > len(r.rows) {
			return true
		}
	}
	return false
}

func (r *reading) brokenHeader() error {
	if len(r.rows) == 0 {
		return r.err
	}
	if header := r.rows[r.header]; header.fault != "" && len(header.fields) > 1 {
		return fmt.Errorf("line %d: %s", header.line, header.fault)
	}
	return nil
}

// explains reports whether r has a header where other sees a title, and a sound row where other sees the header.
// So decimal commas do not outvote semicolons when some rows are faulty.
func (r *reading) explains(other reading) bool {
	return other.header > 0 && r.width() > 1 && r.mostAgree() && slices.ContainsFunc(r.rows[r.header+1:], func(row row) bool {
		return row.line == other.rows[other.header].line && row.fits(r.width())
	})
}

func (r *reading) countAgreeing() {
	r.agreeing = 0
	for _, row := range r.rows[r.header:] {
		if row.fits(r.width()) {
			r.agreeing++
		}
	}
}

// compare prefers a separator that splits the header, then one that more rows agree with, then more columns.
func (r *reading) compare(other reading) int {
	return cmp.Or(cmp.Compare(min(r.width(), 2), min(other.width(), 2)), cmp.Compare(r.agreeing, other.agreeing), cmp.Compare(r.width(), other.width()))
}

// skips reports whether a row is only space between the others.
func (l *layout) skips(r row) bool {
	isBlank := r.blank() || (l.quotesAll && r.bare == 0 && r.fault == "" && format.Filled(r.fields) == 0)
	return isBlank && (!l.exact || !r.fits(len(l.columns)))
}
