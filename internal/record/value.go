// Package record holds the values that Sluice moves, their types, and the exact conversions between them.
package record

import (
	"encoding/hex"
	"math"
	"strconv"
)

// Kind is the family of a value. The numbers are part of the stored encoding: add, never renumber.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Int
	Float
	Decimal
	Text
	Bytes
	Date
	Time      // a time of day
	Timestamp // a wall time, with no zone
	Instant   // a point in time: SQL's timestamptz
	JSON
	UUID

	// absentMark stands for Absent in the stored encoding. No value has it.
	absentMark Kind = Any - 1
	// Any is the kind of a column that takes values as they come. No value has it.
	Any Kind = math.MaxUint8
)

// The ends of time, as the count of a Date, Timestamp or Instant.
const (
	Infinity         = math.MaxInt64
	NegativeInfinity = math.MinInt64
)

// Value is one field of a record. The zero Value is NULL, and two Values are == only if they are identical.
type Value struct {
	kind  Kind
	nanos int32
	n     int64
	s     string
}

// Absent returns the NULL of a field that a JSON object lacks. In a Map it leaves a column alone.
func Absent() Value { return Value{n: 1} }

// IsAbsent reports whether the value is that NULL.
func (v Value) IsAbsent() bool { return v.kind == Null && v.n != 0 }

// NewBool returns a Bool.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// NewInt returns an Int.
func NewInt(n int64) Value { return Value{kind: Int, n: n} }

// NewFloat returns a Float.
func NewFloat(f float64) Value { return Value{kind: Float, n: int64(math.Float64bits(f))} }

// NewFloat32 returns the Float that prints as f does, so that 0.1 stays 0.1.
func NewFloat32(f float32) Value { return NewFloat(widen(f)) }

// NewDecimal returns a Decimal from its canonical text: -?digits[.digits], NaN, Infinity or -Infinity.
func NewDecimal(canonical string) Value { return Value{kind: Decimal, s: canonical} }

// NewText returns a Text.
func NewText(s string) Value { return Value{kind: Text, s: s} }

// NewBytes returns a Bytes that holds a copy of b.
func NewBytes(b []byte) Value { return Value{kind: Bytes, s: string(b)} }

// NewJSON returns a JSON document, which stays text so that its numbers keep every digit.
func NewJSON(document string) Value { return Value{kind: JSON, s: document} }

// NewUUID returns a UUID from its canonical lower-case text.
func NewUUID(canonical string) Value { return Value{kind: UUID, s: canonical} }

// NewDate returns the Date that lies the given days after 1970-01-01.
func NewDate(days int64) Value { return Value{kind: Date, n: days} }

// NewClock returns a Time, Timestamp or Instant. Seconds count from midnight for a Time, else from 1970.
func NewClock(kind Kind, seconds int64, nanos int32) Value {
	return Value{kind: kind, n: seconds, nanos: nanos}
}

// Kind returns the value's kind.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether the value is NULL.
func (v Value) IsNull() bool { return v.kind == Null }

// Bool returns the truth of a Bool.
func (v Value) Bool() bool { return v.n != 0 }

// Int returns an Int, a Date's days, or the seconds of a Time, Timestamp or Instant.
func (v Value) Int() int64 { return v.n }

// Nanos returns the part of a second of a Time, Timestamp or Instant.
func (v Value) Nanos() int32 { return v.nanos }

// Float returns a Float.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.n)) }

// Raw returns the content of a Text, Bytes, Decimal, JSON or UUID.
func (v Value) Raw() string { return v.s }

// String returns the canonical text of the value, which Convert reads back exactly. NULL gives "NULL".
func (v Value) String() string {
	switch v.kind {
	case Text, Decimal, JSON, UUID:
		return v.s
	default:
		return string(v.AppendText(make([]byte, 0, 32)))
	}
}

// AppendText appends what String returns.
func (v Value) AppendText(b []byte) []byte {
	switch v.kind {
	case Null:
		return append(b, "NULL"...)
	case Bool:
		return strconv.AppendBool(b, v.Bool())
	case Int:
		return strconv.AppendInt(b, v.n, 10)
	case Float:
		return appendFloat(b, v.Float())
	case Bytes:
		return hex.AppendEncode(append(b, `\x`...), []byte(v.s))
	case Date, Time, Timestamp, Instant:
		return appendTemporal(b, v)
	default:
		return append(b, v.s...)
	}
}

func appendFloat(b []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(b, "Infinity"...)
	case math.IsInf(f, -1):
		return append(b, "-Infinity"...)
	case size == 0 || (size >= 1e-5 && size < 1e15):
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	default:
		return strconv.AppendFloat(b, f, 'g', -1, 64)
	}
}

func widen(f float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return wide
}
