package formula

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

var examples = map[record.Kind]string{
	record.Date: "2027-01-31", record.Time: "09:30:00", record.Timestamp: "2027-01-31 09:30:00", record.Instant: "2027-01-31 09:30:00Z",
}

// readTemporal reads ISO 8601 text as the kind, or as a timestamp where that would drop a part.
func readTemporal(v Value, kind record.Kind) (Value, error) {
	if read, err := convert(v, kind); err == nil {
		return read, nil
	}
	_, errWall := convert(v, record.Timestamp)
	_, errInstant := convert(v, record.Instant)
	switch {
	case errWall == nil && kind == record.Instant:
		return Value{}, fmt.Errorf("%s has no time zone; write it like %q, or use fromZone(timestamp(x), zone)", v.quoted(), examples[kind])
	case errInstant == nil:
		return Value{}, fmt.Errorf("%s has a time zone; use toZone(timestamptz(x), zone)", v.quoted())
	case errWall == nil && strings.Contains(v.raw(), ":"):
		return convert(v, record.Timestamp)
	default:
		return Value{}, fmt.Errorf("%s is not a valid %s like %s", v.quoted(), kind, examples[kind])
	}
}

// maker returns the function that reads text as the kind, or takes that much of a value of the other kinds.
func maker(kind record.Kind, from class) *function {
	check := func(args []term) error {
		if len(args) == 1 {
			return nil
		}
		if pattern, ok := args[1].literalText(); ok {
			f, _ := formats.get(pattern) // it has passed already
			if err := f.checkReads(from); err != nil {
				return err
			}
		}
		return args[0].require(texts)
	}
	return &function{
		takes: takes(parameter{class: from | texts}, aFormat), optional: 1, check: check, gives: fixed(Scalar(kind)),
		run: func(args []Value) (v Value, err error) {
			switch v = args[0]; {
			case len(args) > 1:
				v, err = parseFormatted(v, args[1].raw(), from)
			case texts.has(v.class()):
				v, err = readTemporal(v, kind)
			}
			if err != nil || v.scalar.Kind() == kind {
				return v, err
			}
			t, err := moment(v)
			if errors.Is(err, errInfinite) {
				return convert(v, kind)
			}
			return fromMoment(t, kind)
		},
	}
}
