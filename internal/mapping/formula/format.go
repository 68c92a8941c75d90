package formula

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/record"
)

// symbol is one element of a date format.
type symbol struct {
	layout  string // Go's name for it
	pattern string // what it matches
	needs   class  // days, times or instants
}

var symbols = choices[symbol]{"date format symbol", map[string]symbol{
	"YYYY": {"2006", `\d{4}`, days}, "YY": {"06", `\d\d`, days},
	"MMMM": {"January", `[A-Za-z]+`, days}, "MMM": {"Jan", `[A-Za-z]{3}`, days}, "MM": {"01", `\d\d`, days}, "M": {"1", `\d\d?`, days},
	"DD": {"02", `\d\d`, days}, "D": {"2", `\d\d?`, days},
	"dddd": {"Monday", `[A-Za-z]+`, days}, "ddd": {"Mon", `[A-Za-z]{3}`, days},
	"HH": {"15", `\d\d`, times}, "H": {"15", `\d\d?`, times}, "hh": {"03", `\d\d`, times}, "h": {"3", `\d\d?`, times},
	"mm": {"04", `\d\d`, times}, "ss": {"05", `\d\d`, times}, "A": {"PM", `[AaPp][Mm]`, times},
	"SSS": {".000", `\d{3}`, times}, "SSSSSS": {".000000", `\d{6}`, times}, "SSSSSSSSS": {".000000000", `\d{9}`, times},
	"Z": {"Z07:00", `Z|[+-]\d\d:\d\d`, instants}, "ZZ": {"Z0700", `Z|[+-]\d{4}`, instants},
}}

// format is a date format such as DD.MM.YYYY. Go's layouts cannot quote text, so they get only the symbols.
type format struct {
	names    []string // of the symbols
	literals []string // before each symbol, and after the last
	needs    class
	matcher  *regexp.Regexp
}

var formats = memo[*format]{prepare: newFormat}

func newFormat(pattern string) (*format, error) {
	f := &format{literals: []string{""}}
	for rest := pattern; rest != ""; {
		c, literal := rest[0], &f.literals[len(f.literals)-1]
		switch {
		case c == '[':
			quoted, after, closed := strings.Cut(rest[1:], "]")
			if !closed {
				return nil, errors.New("the date format lacks a ]")
			}
			*literal, rest = *literal+quoted, after
		case c|0x20 < 'a' || c|0x20 > 'z' || c == 'T':
			*literal, rest = *literal+rest[:1], rest[1:]
		default:
			after := strings.TrimLeft(rest, rest[:1])
			name := strings.TrimSuffix(rest, after)
			s, err := symbols.get(name)
			if err != nil {
				return nil, fmt.Errorf("%w, and put other letters in [brackets]", err)
			}
			f.names, f.literals, f.needs, rest = append(f.names, name), append(f.literals, ""), f.needs|s.needs, after
		}
	}
	if len(f.names) == 0 {
		return nil, fmt.Errorf(`%q is not a date format like "DD.MM.YYYY HH:mm:ss"`, shorten(pattern))
	}
	var expression strings.Builder
	for i, name := range f.names {
		fmt.Fprintf(&expression, "(%s)%s", symbols.named[name].pattern, regexp.QuoteMeta(f.literals[i+1]))
	}
	var err error
	f.matcher, err = patterns.prepare("^" + regexp.QuoteMeta(f.literals[0]) + expression.String() + "$")
	return f, err
}

func (f *format) has(letter byte) bool {
	return slices.ContainsFunc(f.names, func(name string) bool { return name[0] == letter })
}

// reads returns the kind of value that the format spells.
func (f *format) reads() record.Kind {
	switch f.needs {
	case days:
		return record.Date
	case times:
		return record.Time
	case days | times:
		return record.Timestamp
	default:
		return record.Instant
	}
}

// checkReads says why the format cannot read a value of the class without guessing.
func (f *format) checkReads(want class) error {
	got := class(1) << f.reads()
	switch {
	case !want.has(got):
		return fmt.Errorf("the format reads %s, not %s%s", got, want, got.advice(want))
	case got != times && (!f.has('Y') || !f.has('M')):
		return errors.New("the format needs a year and a month (mm is the minute, MM the month)")
	case f.has('h') && !f.has('A'):
		return errors.New("the format has a 12-hour clock but no A; HH has 24 hours")
	case f.has('m') && !f.has('h') && !f.has('H'):
		return errors.New("the format has minutes but no hour (mm is the minute, MM the month)")
	default:
		return nil
	}
}

func parseFormatted(v Value, pattern string, want class) (Value, error) {
	f, err := formats.get(pattern)
	if err == nil {
		err = f.checkReads(want)
	}
	if err != nil {
		return Value{}, err
	}
	found := f.matcher.FindStringSubmatch(strings.TrimSpace(v.String()))
	if found == nil {
		return Value{}, errors.New("the text does not have that format")
	}
	var layout, value strings.Builder
	for i, name := range f.names {
		layout.WriteString("|" + symbols.named[name].layout)
		value.WriteString("|")
		switch name[0] {
		case 'S':
			value.WriteString(".")
		case 'A':
			found[i+1] = strings.ToUpper(found[i+1])
		}
		value.WriteString(found[i+1])
	}
	t, err := time.Parse(layout.String(), value.String())
	if err != nil {
		return Value{}, errors.New("there is no such date or time")
	}
	return fromMoment(t.UTC(), f.reads())
}

func formatDate(args []Value) (Value, error) {
	t, errMoment := moment(args[0])
	f, errFormat := formats.get(args[1].raw())
	zone, errZone := zones.get(textOr(args, 2, "UTC"))
	if err := cmp.Or(errMoment, errFormat, errZone); err != nil {
		return Value{}, err
	}
	switch class := args[0].class(); {
	case class == instants && len(args) < 3 && !f.needs.has(instants):
		return Value{}, errors.New("a timestamptz needs a zone as the third argument, or Z in the format")
	case class != instants && (len(args) > 2 || f.needs.has(instants)):
		return Value{}, fmt.Errorf("%s has no zone%s", class, class.advice(instants))
	case class == times && f.needs != times:
		return Value{}, errors.New("a time has no date (mm is the minute, MM the month)")
	case class == days && f.needs != days:
		return Value{}, errors.New("a date has no time of day (mm is the minute, MM the month); use timestamp(x)")
	}
	out := []byte(f.literals[0])
	for i, name := range f.names {
		s := strings.TrimPrefix(t.In(zone).Format(symbols.named[name].layout), ".")
		if name == "H" {
			s = strings.TrimPrefix(s, "0")
		}
		out = append(append(out, s...), f.literals[i+1]...)
	}
	return text(string(out)), nil
}
