package csv

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

var (
	// eitherMark is a number whose one mark may be a decimal one, or may group thousands.
	eitherMark = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
	localDate  = regexp.MustCompile(`^(\d{4}|\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d?)([ T]\d\d?:\d\d.*)?$`)
	number     = record.Type{Kind: record.Decimal}
)

// spelling is what the first rows show of how a column writes numbers and dates. Each int is the first line of its kind, or 0.
type spelling struct {
	// word is a value that is no number, and other one that is no date of a local form.
	word, other int
	// point and comma are numbers that only that decimal mark explains. maybePoint and maybeComma are those that either does.
	point, comma, maybePoint, maybeComma int
	date                                 int
	// dateMark stands between a date's parts, and order is that of the parts, if some date shows it.
	dateMark, order string
}

func (s *spelling) observe(v record.Value, line int) {
	first := func(at *int) {
		if *at == 0 {
			*at = line
		}
	}
	point, comma := record.Spells(v, &number, record.Notation{Point: '.'}), record.Spells(v, &number, record.Notation{Point: ','})
	switch plain := record.Spells(v, &number, record.Notation{}); {
	case eitherMark.MatchString(v.Raw()) && plain:
		first(&s.maybePoint)
	case eitherMark.MatchString(v.Raw()):
		first(&s.maybeComma)
	case point && comma:
	case point:
		if first(&s.point); !plain {
			first(&s.maybeComma)
		}
	case comma:
		first(&s.comma)
	default:
		first(&s.word)
	}
	parts := localDate.FindStringSubmatch(v.Raw())
	if parts == nil || (len(parts[1]) == 4) == (len(parts[4]) == 4) || (len(parts[1]) == 4 && parts[2] == "-") {
		first(&s.other)
		return
	}
	first(&s.date)
	lead, _ := strconv.Atoi(parts[1]) // the pattern admits only digits
	middle, _ := strconv.Atoi(parts[3])
	switch s.dateMark = strings.Clone(parts[2]); {
	case len(parts[1]) == 4:
		s.order = "YYYY%[1]sMM%[1]sDD"
	case lead > 12:
		s.order = dayFirst
	case middle > 12:
		s.order = monthFirst
	}
}

const dayFirst, monthFirst = "DD%[1]sMM%[1]sYYYY", "MM%[1]sDD%[1]sYYYY"

// doubt says which setting would give the column a better type than text. It quotes no value, since notes are mailed.
func (s *spelling) doubt(declared record.Notation) string {
	switch {
	case s.date > 0 && s.other == 0 && declared.DateFormat == "" && s.order != "":
		return fmt.Sprintf("line %d has a date that is not ISO: to read it as one, set date_format to %s on the connection", s.date, fmt.Sprintf(s.order, s.dateMark))
	case s.date > 0 && s.other == 0 && declared.DateFormat == "":
		return fmt.Sprintf("line %d has a date whose day or month could be first: set date_format to %s or %s on the connection",
			s.date, fmt.Sprintf(dayFirst, s.dateMark), fmt.Sprintf(monthFirst, s.dateMark))
	case s.word > 0 || declared.Point != 0:
		return ""
	case s.comma > 0:
		return fmt.Sprintf(`line %d has a number with a decimal comma or with spaces: to read it as one, set decimal to "," on the connection`, s.comma)
	case s.maybeComma > 0:
		return fmt.Sprintf(`line %d has a number with a comma: set decimal on the connection, to "." if that groups thousands, and else to ","`, s.maybeComma)
	default:
		return ""
	}
}

// weighNotation gives the columns their doubts, and returns how the first rows spell each.
func weighNotation(rows []row, columns []connector.Column, declared record.Notation) []spelling {
	spellings := make([]spelling, len(columns))
	for i := range columns {
		for _, row := range rows {
			if row.fits(len(columns)) && row.fields[i].Raw() != "" {
				spellings[i].observe(row.fields[i], row.line)
			}
		}
		columns[i].Doubt = spellings[i].doubt(declared)
	}
	return spellings
}

// checkPoints refuses a file in which 1.234 would be read as a fraction, though nothing in it shows that a point
// is its decimal mark, and something shows that a comma may be. The first number of a thousand or more may be on any line.
func (t *table) checkPoints(ctx context.Context, f format.File) error {
	spellings := t.spellings
	find := func(has func(spelling) bool) int {
		return slices.IndexFunc(spellings, func(s spelling) bool { return s.word == 0 && has(s) })
	}
	if t.settings.Notation.Point != 0 || (t.separator != ';' && find(func(s spelling) bool { return s.comma > 0 }) < 0) {
		return nil
	}
	open := find(func(s spelling) bool { return s.point > 0 }) < 0
	err := t.eachRow(ctx, f, func(r row) bool {
		if !r.fits(len(spellings)) {
			return open
		}
		for i := range spellings {
			if s, text := &spellings[i], r.fields[i].Raw(); s.word == 0 && strings.Contains(text, ".") && !strings.Contains(text, ",") {
				s.observe(r.fields[i], r.line)
				open = open && s.point == 0
			}
		}
		return open
	})
	if at := find(func(s spelling) bool { return s.maybePoint > 0 }); err == nil && open && at >= 0 {
		return fmt.Errorf(`line %d: the point in the column %s could mark decimals or group thousands: set decimal on the connection, to "." for the first and "," for the second`,
			spellings[at].maybePoint, t.columns[at].Name)
	}
	return err
}
