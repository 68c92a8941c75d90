package record

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Type is what a column can hold.
type Type struct {
	Kind Kind
	// Size is the bits of an Int or Float, the most characters of a Text, or the precision of a Decimal.
	// 0 means the widest there is.
	Size int
	// Scale is the digits after the point of a Decimal that has a Size, or of a clock's seconds.
	Scale int

	// System and Native spell the type for the system that it came from, so that a copy there keeps it.
	System, Native string
	// Opaque marks a type that Sluice carries as the system's own text for it.
	Opaque bool
	// Lossy marks an opaque type whose system would round or cut a foreign value without complaint.
	Lossy bool
}

var kindNames = map[Kind]string{
	Null: "null", Bool: "boolean", Int: "bigint", Float: "float", Decimal: "decimal", Text: "text", Bytes: "bytes",
	Date: "date", Time: "time", Timestamp: "timestamp", Instant: "timestamptz", JSON: "json", UUID: "uuid", Any: "any",
}

func (k Kind) String() string { return kindNames[k] }

// IsClock reports whether values of the kind have seconds.
func (k Kind) IsClock() bool { return k == Time || k == Timestamp || k == Instant }

func (k Kind) isNumber() bool { return k == Int || k == Float || k == Decimal }

func (k Kind) hasDate() bool { return k == Date || k == Timestamp || k == Instant }

func (t Type) String() string {
	switch {
	case t.Native != "":
		return t.Native
	case t.Kind == Decimal && t.Size > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Size, t.Scale)
	case t.Kind == Text && t.Size > 0:
		return fmt.Sprintf("varchar(%d)", t.Size)
	case t.Kind == Int && t.Size == 16:
		return "smallint"
	case t.Kind == Float && t.Size == 32:
		return "real"
	case t.Kind.IsClock() && t.Scale != Microseconds:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Scale)
	default:
		return t.Kind.String()
	}
}

// Microseconds is the Scale of a clock type that names none.
const Microseconds = 6

// maxPrecision is the largest Size of a Decimal that PostgreSQL takes.
const maxPrecision = 1000

var namedTypes = map[string]Type{
	"bool": {Kind: Bool}, "boolean": {Kind: Bool},
	"smallint": {Kind: Int, Size: 16}, "int": {Kind: Int}, "integer": {Kind: Int}, "bigint": {Kind: Int},
	"float": {Kind: Float}, "double": {Kind: Float}, "real": {Kind: Float, Size: 32},
	"decimal": {Kind: Decimal}, "numeric": {Kind: Decimal},
	"text": {Kind: Text}, "string": {Kind: Text}, "varchar": {Kind: Text},
	"bytes": {Kind: Bytes}, "json": {Kind: JSON}, "uuid": {Kind: UUID}, "date": {Kind: Date},
	"time":        {Kind: Time, Scale: Microseconds},
	"timestamp":   {Kind: Timestamp, Scale: Microseconds},
	"timestamptz": {Kind: Instant, Scale: Microseconds},
}

var typeSyntax = regexp.MustCompile(`^([a-z]+)\s*(?:\(\s*(\d{1,7})\s*(?:,\s*(\d{1,4})\s*)?\))?$`)

// ParseType reads a type as a definition declares it, such as "decimal(12,2)".
func ParseType(name string) (Type, error) {
	parts := typeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(name)))
	if parts != nil {
		t, known := namedTypes[parts[1]]
		size, _ := strconv.Atoi(parts[2])
		scale, _ := strconv.Atoi(parts[3])
		switch {
		case !known:
		case parts[2] == "":
			return t, nil
		case t.Kind == Decimal && size > 0 && size <= maxPrecision && scale <= size:
			return Type{Kind: Decimal, Size: size, Scale: scale}, nil
		case t.Kind == Text && size > 0 && parts[3] == "":
			return Type{Kind: Text, Size: size}, nil
		case t.Kind.IsClock() && size <= Microseconds && parts[3] == "":
			return Type{Kind: t.Kind, Scale: size}, nil
		}
	}
	return Type{}, fmt.Errorf("%q is not a type: use text, varchar(N), int, decimal, decimal(P,S), float, "+
		"boolean, date, time, timestamp, timestamptz, json, uuid or bytes", name)
}

// Covers reports whether t holds every value of other.
func (t Type) Covers(other Type) bool {
	switch {
	case t.Kind == Any:
		return true
	case t.Opaque:
		return t.Native == other.Native
	case t.Kind == Text && t.Size == 0:
		return other.Kind != Bytes
	case t.Kind == Decimal && other.Kind == Int:
		return t.Size == 0 || (t.Scale >= 0 && t.Size-t.Scale >= len(strconv.FormatInt(maxInt(other.Size), 10)))
	case t.Kind == Timestamp && other.Kind == Date:
		return true
	case t.Kind != other.Kind:
		return false
	case t.Kind.IsClock():
		return t.Scale >= other.Scale
	case t.Size == 0:
		return true
	default:
		return other.Size != 0 && t.Scale >= other.Scale && t.Size-t.Scale >= other.Size-other.Scale
	}
}

// MayHoldBytes reports whether a column of type t has bytes of its own, and so no need to spell them as text.
func (t Type) MayHoldBytes() bool { return t.Kind == Bytes || t.Kind == Any }

// Accepts reports whether any value of other could be converted to t.
func (t Type) Accepts(other Type) bool {
	from, to := other.Kind, t.Kind
	switch {
	case t.Lossy:
		return t.Native == other.Native
	case from == to, from == Any, to == Any, from == Text, to == Text:
		return true
	case from.isNumber() || from == Bool:
		return to.isNumber() || to == Bool || to == JSON
	default:
		return (from == Date && to == Timestamp) || (from == Timestamp && to == Date)
	}
}

func maxInt(bits int) int64 {
	if bits == 0 {
		bits = 64
	}
	return 1<<(bits-1) - 1
}

// Union returns the narrowest type that a column of type a can become so as to hold values of b too, which may be a itself.
// A Float never becomes a Decimal, since databases round on the way.
func Union(a, b Type) (Type, bool) {
	switch {
	case a.Covers(b):
		return a, true
	case b.Covers(a):
		return b, true
	case a.Kind == Decimal && b.Kind == Decimal:
		scale := max(a.Scale, b.Scale)
		if size := max(a.Size-a.Scale, b.Size-b.Scale) + scale; size <= maxPrecision {
			return Type{Kind: Decimal, Size: size, Scale: scale}, true
		}
		return Type{Kind: Decimal}, true
	case a.Kind == Int && b.Kind == Bool:
		return a, true
	case a.Kind == Bool && b.Kind == Int:
		return b, true
	case (a.Kind == Float && b.fitsFloat()) || (a.fitsFloat() && b.Kind == Float):
		return Type{Kind: Float}, true
	case (a.Kind == Int || a.Kind == Decimal) && b.Kind.isNumber():
		return Type{Kind: Decimal}, true
	case (a.isPlainText() && b.Kind != Bytes) || (b.isPlainText() && a.Kind != Bytes):
		return Type{Kind: Text}, true
	default:
		return Type{}, false
	}
}

// fitsFloat reports whether t is an Int that the widest Float holds exactly.
func (t Type) fitsFloat() bool { return t.Kind == Int && t.Size > 0 && t.Size <= 32 }

func (t Type) isPlainText() bool { return t.Kind == Text && !t.Opaque }
