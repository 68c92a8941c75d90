package parquet

import (
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// hintsKey names the file's metadata that holds, as JSON, a hint for each column that is not stored in its own type.
const hintsKey = "sluice.types"

// hint is how to get a column's type back.
type hint struct {
	Type string `json:"type"`
	// Padded says that the column's one scale has added zeros to some values.
	Padded bool `json:"padded,omitempty"`
}

func (h hint) restore(f *field) {
	t, err := record.ParseType(h.Type)
	switch decode := f.decode; {
	case err != nil:
	case f.as.Kind == record.Text:
		if t.Kind.IsClock() {
			t.Scale = 9
		}
		f.as, f.decode = t, parsed(t)
	case f.as.Kind == record.Decimal && t == record.Type{Kind: record.Decimal}:
		if f.as = t; h.Padded {
			f.decode = func(n int64, s string) (record.Value, error) {
				v, err := decode(n, s)
				return record.Trimmed(v), err
			}
		}
	}
}

// unsettled reports whether a type's storage depends on the values: a decimal of no size, or a clock that may have nanoseconds.
func unsettled(t record.Type) bool {
	return (t.Kind == record.Decimal && t.Size == 0) || (t.Kind.IsClock() && t.Scale > record.Microseconds)
}

// extent is what the values of an unsettled column need.
type extent struct {
	seen, infinite, padded bool
	whole, scale           int
	notMicros, notNanos    bool
}

func (e *extent) add(v record.Value) {
	switch v.Kind() {
	case record.Null:
	case record.Decimal:
		whole, fraction, finite := split(v)
		e.infinite, e.padded = e.infinite || !finite, e.padded || (e.seen && len(fraction) != e.scale)
		e.seen, e.whole, e.scale = true, max(e.whole, len(strings.TrimLeft(whole, "-0"))), max(e.scale, len(fraction))
	default:
		_, micros := encodeClock(v, 1e6)
		_, nanos := encodeClock(v, 1e9)
		e.notMicros, e.notNanos = e.notMicros || micros != nil, e.notNanos || nanos != nil
	}
}

// settle returns the type that holds all the values, which is text if no other does, and a hint if it needs one.
func (e *extent) settle(t record.Type) (record.Type, *hint) {
	h := &hint{Type: t.Kind.String()}
	switch {
	case t.Kind == record.Decimal && !e.infinite && e.whole+e.scale <= commonPrecision:
		h.Padded = e.padded
		return record.Type{Kind: t.Kind, Size: commonPrecision, Scale: e.scale}, h
	case t.Kind == record.Decimal, e.notMicros && e.notNanos:
		return record.Type{Kind: record.Text}, h
	case !e.notMicros:
		t.Scale = record.Microseconds
	}
	return t, nil
}
