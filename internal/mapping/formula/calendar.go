package formula

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/record"
)

const (
	day           = 24 * time.Hour
	secondsPerDay = int64(day / time.Second)
	lastYear      = 9999
)

var (
	errInfinite = errors.New("infinity is not on the calendar")
	errYears    = fmt.Errorf("the result would lie outside the years 1 to %d", lastYear)
	errMonths   = errors.New(`the months of a timestamptz depend on the zone; use toZone(x, "UTC") or another zone`)
)

// moment returns a date or time as Go's, in UTC whether or not it has a zone.
func moment(v Value) (time.Time, error) {
	n := v.scalar.Int()
	switch {
	case n == record.Infinity || n == record.NegativeInfinity:
		return time.Time{}, errInfinite
	case v.class() == days:
		n *= secondsPerDay
	}
	return time.Unix(n, int64(v.scalar.Nanos())).UTC(), nil
}

// fromMoment is the reverse of moment. It drops what the kind does not hold.
func fromMoment(t time.Time, kind record.Kind) (Value, error) {
	midnight := t.Truncate(day).Unix()
	switch {
	case kind == record.Time:
		return Of(record.NewClock(kind, t.Unix()-midnight, int32(t.Nanosecond()))), nil
	case t.Year() < 1 || t.Year() > lastYear:
		return Value{}, errYears
	case kind == record.Date:
		return Of(record.NewDate(midnight / secondsPerDay)), nil
	default:
		return Of(record.NewClock(kind, t.Unix(), int32(t.Nanosecond()))), nil
	}
}

// now is in microseconds, which is what databases hold.
func now([]Value) (Value, error) {
	return fromMoment(time.Now().Truncate(time.Microsecond), record.Instant)
}

// unit is a number of months, or else a fixed length.
type unit struct {
	months int64
	length time.Duration
}

var units = choices[unit]{"unit", map[string]unit{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1}, "week": {length: 7 * day}, "day": {length: day},
	"hour": {length: time.Hour}, "minute": {length: time.Minute}, "second": {length: time.Second}, "millisecond": {length: time.Millisecond},
}}

// measure returns a value's moment, and a unit that suits it.
func measure(v, name Value) (time.Time, unit, error) {
	t, errMoment := moment(v)
	u, err := units.get(name.raw())
	if u.months > 0 && v.class() == instants {
		err = errMonths
	}
	return t, u, cmp.Or(errMoment, err)
}

// addMonths stops at the end of a shorter month.
func addMonths(t time.Time, months int64) time.Time {
	moved := t.AddDate(0, int(months), 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func dateAdd(args []Value) (Value, error) {
	t, u, err := measure(args[0], args[2])
	count := args[1].scalar.Int()
	most := lastYear * 366 * day.Milliseconds() / cmp.Or(u.length.Milliseconds(), day.Milliseconds())
	switch {
	case err != nil:
		return Value{}, err
	case count < -most || count > most:
		return Value{}, errYears
	case u.months > 0:
		t = addMonths(t, count*u.months)
	case u.length < day && args[0].class() == days:
		return Value{}, errors.New("a date has no time of day; use timestamp(x)")
	default: // a Duration spans only 292 years
		millis := count * u.length.Milliseconds()
		t = time.Unix(t.Unix()+millis/1000, int64(t.Nanosecond())+millis%1000*1e6).UTC()
	}
	return fromMoment(t, args[0].scalar.Kind())
}

// dateDiff counts the whole units from the first value to the second.
func dateDiff(args []Value) (Value, error) {
	from, u, errFrom := measure(args[0], args[2])
	to, errTo := moment(args[1])
	if err := cmp.Or(errFrom, errTo, checkFamilies(args[0].class(), args[1].class())); err != nil {
		return Value{}, err
	}
	sign := int64(1)
	if to.Before(from) {
		from, to, sign = to, from, -1
	}
	if u.months > 0 {
		months := int64(12*(to.Year()-from.Year()) + int(to.Month()-from.Month()))
		if addMonths(from, months).After(to) {
			months--
		}
		return Of(record.NewInt(sign * months / u.months)), nil
	}
	millis := to.UnixMilli() - from.UnixMilli()
	if to.Nanosecond()%1e6 < from.Nanosecond()%1e6 {
		millis--
	}
	return Of(record.NewInt(sign * millis / u.length.Milliseconds())), nil
}

func dateTrunc(args []Value) (Value, error) {
	t, u, err := measure(args[0], args[1])
	if err != nil {
		return Value{}, err
	}
	if u.months > 0 {
		t = time.Date(t.Year(), t.Month()-(t.Month()-1)%time.Month(u.months), 1, 0, 0, 0, 0, time.UTC)
	}
	return fromMoment(t.Truncate(u.length), args[0].scalar.Kind()) // Go's time starts on a Monday, as weeks do
}

// part is a number within a date or a time.
type part struct {
	of   class
	read func(time.Time) int
}

var parts = choices[part]{"part", map[string]part{
	"year":      {aWallTime.class, time.Time.Year},
	"quarter":   {aWallTime.class, func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	"month":     {aWallTime.class, func(t time.Time) int { return int(t.Month()) }},
	"week":      {aWallTime.class, func(t time.Time) int { _, week := t.ISOWeek(); return week }},
	"weekYear":  {aWallTime.class, func(t time.Time) int { year, _ := t.ISOWeek(); return year }},
	"day":       {aWallTime.class, time.Time.Day},
	"weekday":   {aWallTime.class, func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }},
	"dayOfYear": {aWallTime.class, time.Time.YearDay},
	"hour":      {aClock.class, time.Time.Hour},
	"minute":    {aClock.class, time.Time.Minute},
	"second":    {aClock.class, time.Time.Second},
}}

func datePart(args []Value) (Value, error) {
	t, errMoment := moment(args[0])
	p, err := parts.get(args[1].raw())
	if err := cmp.Or(errMoment, err); err != nil {
		return Value{}, err
	}
	if !p.of.has(args[0].class()) {
		return Value{}, fmt.Errorf("%s has no %s", args[0].class(), args[1])
	}
	return integer(p.read(t)), nil
}

func partOf(name string) *function {
	return &function{takes: takes(parameter{class: parts.named[name].of}), gives: anIntResult, run: func(args []Value) (Value, error) {
		return datePart([]Value{args[0], text(name)})
	}}
}

// ticks are the units of Unix time, by how many make a second.
var ticks = choices[int64]{"unit", map[string]int64{"second": 1, "millisecond": 1e3, "microsecond": 1e6}}

func toUnix(args []Value) (Value, error) {
	t, errMoment := moment(args[0])
	perSecond, err := ticks.get(textOr(args, 1, "second"))
	if err := cmp.Or(errMoment, err); err != nil {
		return Value{}, err
	}
	whole, err := multiplication.apply(Of(record.NewInt(t.Unix())), Of(record.NewInt(perSecond)))
	if err != nil {
		return Value{}, err
	}
	return addition.apply(whole, integer(t.Nanosecond()/int(1e9/perSecond)))
}

func fromUnix(args []Value) (Value, error) {
	perSecond, err := ticks.get(textOr(args, 1, "second"))
	if err != nil {
		return Value{}, err
	}
	n := args[0].scalar.Int()
	seconds := max(-1<<40, min(n/perSecond, 1<<40)) // still beyond the years, but short of overflow
	return fromMoment(time.Unix(seconds, n%perSecond*(1e9/perSecond)).UTC(), record.Instant)
}
