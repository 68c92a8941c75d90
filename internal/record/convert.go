package record

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
	"uuid"
)

// ErrRounded is why Convert refuses a value that has more digits than the type.
var ErrRounded = errors.New("it would be rounded")

var errDuration = errors.New("it is a duration outside 00:00:00 to 24:00:00, not a time of day " +
	"(to keep it, alter the target's column to text, or give the column the type text in a definition)")

var (
	errPointNumber = errors.New(`it is not a number like 1,000.5 (the connection's decimal is ".")`)
	errCommaNumber = errors.New(`it is not a number like 1.000,5 (the connection's decimal is ",")`)
)

var (
	errKind   = errors.New("it is another kind of value")
	errRange  = errors.New("it is out of range")
	errLong   = errors.New("it is too long")
	errNoZone = errors.New("it has no time zone")
	errZone   = errors.New("it would lose its time zone")
	errNumber = errors.New("it is not a number (for 1,5 or 1,000.5, set decimal on the connection)")
	errDate   = errors.New("it is not a valid date like 2027-01-31 (for another order, set date_format on the connection)")
	errZero   = errors.New(`it is a zero date (to read MySQL's as NULL, set zero_dates: "null" on the connection)`)
	errTime   = errors.New("it is not a time like 09:30:00")
	errBool   = errors.New("it is neither true nor false")
	errUTF8   = errors.New("it is not UTF-8 text")
	errJSON   = errors.New("it is not valid JSON")
	errUUID   = errors.New("it is not a UUID")
)

// Convert returns v as a value of the type, or says why that would change it. Text is read in the given notation, and Absent becomes NULL.
func Convert(v Value, to *Type, n Notation) (Value, error) {
	out, err := convert(v, to, n)
	if err != nil {
		return Value{}, fmt.Errorf("%.80q does not fit %s: %w", v.String(), to.String(), err)
	}
	return out, nil
}

// Reads is Convert for a caller that needs no reason.
func Reads(v Value, as *Type, n Notation) (Value, bool) {
	out, err := convert(v, as, n)
	return out, err == nil
}

// Spells reports whether v is of the type beyond doubt, which is stricter than Convert: 00420 and 1e5 convert
// to numbers, but a column of them is text.
func Spells(v Value, t *Type, n Notation) bool {
	if v.kind == Text && t.Kind.hasDate() && v.s != "infinity" && v.s != "-infinity" {
		var ok bool
		if v, ok = parseTemporal(n.date(v.s)); !ok || (t.Kind == Date && v.kind != Date) {
			return false
		}
	}
	if _, err := convert(v, t, n); err != nil {
		return false
	}
	switch {
	case v.kind != Text:
		return true
	case t.Kind == Bool:
		return strings.EqualFold(v.s, "true") || strings.EqualFold(v.s, "false")
	case t.Kind == Int:
		s := n.number(v.s)
		return isPlainDecimal(s) && !strings.Contains(s, ".")
	case t.Kind.isNumber():
		return isPlainDecimal(n.number(v.s)) || (t.Kind == Float && v.s == "NaN")
	default:
		return true
	}
}

func convert(v Value, to *Type, n Notation) (Value, error) {
	if v.kind == Null {
		return Value{}, nil
	}
	switch to.Kind {
	case Text:
		return toText(v, to)
	case Int:
		return toInt(v, to, n)
	case Decimal:
		if s, ok := shortDecimal(v, to); ok {
			return NewDecimal(s), nil
		}
		s, err := decimalText(v, n)
		if err == nil {
			s, err = fitDecimal(s, *to)
		}
		return NewDecimal(s), err
	case Float:
		return toFloat(v, to, n)
	case Bool:
		return toBool(v)
	case Date, Time, Timestamp, Instant:
		return toTemporal(v, to, n)
	case Bytes:
		return toBytes(v)
	case JSON:
		return toJSON(v, n)
	case UUID:
		return toUUID(v)
	default:
		return v, nil
	}
}

func toText(v Value, to *Type) (Value, error) {
	s := v.s
	if v.kind != Text && v.kind != Bytes {
		s = v.String()
	}
	switch {
	case v.kind == Bytes && !utf8.ValidString(s):
		return v, errUTF8
	case to.Size > 0 && len(s) > to.Size && utf8.RuneCountInString(s) > to.Size:
		return v, errLong
	}
	return NewText(s), nil
}

func decimalText(v Value, n Notation) (string, error) {
	s := v.s
	switch v.kind {
	case Decimal:
		return s, nil
	case Int, Bool:
		return strconv.FormatInt(v.n, 10), nil
	case Float:
		s = v.String()
	case Text:
		s = n.number(strings.TrimSpace(s))
	default:
		return "", errKind
	}
	s, ok := canonicalDecimal(s)
	if !ok && n.Amounts {
		return n.parseAmount(v.s)
	}
	if !ok {
		return "", n.explainInvalidNumber()
	}
	return s, nil
}

func toInt(v Value, to *Type, n Notation) (Value, error) {
	i, ok := v.n, v.kind == Int
	switch {
	case v.kind == Text:
		i, ok = shortDigits(v.s)
	case v.kind == Float && v.Float() == math.Trunc(v.Float()) && math.Abs(v.Float()) < 1<<63:
		i, ok = int64(v.Float()), true
	}
	if !ok {
		s, err := decimalText(v, n)
		if err != nil {
			return v, err
		}
		if s = trimScale(s); strings.Contains(s, ".") {
			return v, ErrRounded
		}
		if i, err = strconv.ParseInt(s, 10, 64); err != nil {
			return v, errRange
		}
	}
	if limit := maxInt(to.Size); i > limit || i < -limit-1 {
		return v, errRange
	}
	return NewInt(i), nil
}

// shortDigits reads the common case, digits that cannot overflow.
func shortDigits(s string) (n int64, ok bool) {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return 0, false
		}
		n = n*10 + int64(s[i]-'0')
	}
	return n, s != "" && len(s) <= 18
}

// toFloat takes a number only if the float, printed to as many digits, gives that number again.
func toFloat(v Value, to *Type, n Notation) (Value, error) {
	if v.kind == Float {
		f := v.Float()
		if narrow := float32(f); to.Size == 32 && !math.IsNaN(f) && float64(narrow) != f && widen(narrow) != f {
			return v, ErrRounded
		}
		return v, nil
	}
	s, err := decimalText(v, n)
	if err != nil {
		return v, err
	}
	bits := 64
	if to.Size == 32 {
		bits = 32
	}
	f, err := strconv.ParseFloat(s, bits)
	if err != nil {
		return v, errRange
	}
	switch s = trimScale(s); {
	case s == "0" && strings.HasPrefix(strings.TrimSpace(v.s), "-"):
		f = math.Copysign(0, -1) // a decimal has no such zero
	case isFinite(s) && s != strconv.FormatFloat(f, 'f', -1, bits):
		if _, fraction, _ := strings.Cut(s, "."); s != strconv.FormatFloat(f, 'f', len(fraction), bits) {
			return v, ErrRounded
		}
	case bits == 32:
		f = widen(float32(f))
	}
	return NewFloat(f), nil
}

func toBool(v Value) (Value, error) {
	if v.kind == Bool {
		return v, nil
	}
	switch strings.ToLower(strings.TrimSpace(v.String())) {
	case "t", "true", "1", "y", "yes":
		return NewBool(true), nil
	case "f", "false", "0", "n", "no":
		return NewBool(false), nil
	default:
		return v, errBool
	}
}

func toTemporal(v Value, to *Type, n Notation) (Value, error) {
	if v.kind == Text {
		var ok bool
		switch s := strings.TrimSpace(v.s); {
		case to.Kind == Time:
			if v, ok = parseTime(s); !ok {
				return v, explainInvalidTime(s)
			}
		case s == "infinity":
			v = Value{kind: to.Kind, n: Infinity}
		case s == "-infinity":
			v = Value{kind: to.Kind, n: NegativeInfinity}
		default:
			if v, ok = parseTemporal(n.date(s)); !ok {
				return v, whyNoDate(s, n)
			}
		}
	}
	switch {
	case v.kind == to.Kind:
	case !v.kind.hasDate() || !to.Kind.hasDate():
		return v, errKind
	case v.kind == Instant:
		return v, errZone
	case to.Kind == Instant:
		return v, errNoZone
	case v.n == Infinity || v.n == NegativeInfinity:
	case to.Kind == Timestamp:
		v.n *= secondsPerDay
	case v.n%secondsPerDay != 0 || v.nanos != 0:
		return v, ErrRounded
	default:
		v.n /= secondsPerDay
	}
	if int(v.nanos)%powersOfTen[9-to.Scale] != 0 {
		return v, ErrRounded
	}
	v.kind = to.Kind
	return v, nil
}

// durationPattern matches MySQL's TIME, which ranges from -838:59:59 to 838:59:59.
var durationPattern = regexp.MustCompile(`^-?\d{2,3}:[0-5]\d:[0-5]\d(\.\d+)?$`)

func explainInvalidTime(text string) error {
	if durationPattern.MatchString(text) {
		return errDuration
	}
	return errTime
}

// zeroDate is what MySQL may hold in place of a date, or of a part of one.
var zeroDate = regexp.MustCompile(`^(0000-\d\d-\d\d|\d{4}-00-\d\d|\d{4}-\d\d-00)\b`)

// explainInvalidNumber suggests setting decimal only if it is not set.
func (n Notation) explainInvalidNumber() error {
	switch n.Point {
	case '.':
		return errPointNumber
	case ',':
		return errCommaNumber
	default:
		return errNumber
	}
}

func whyNoDate(s string, n Notation) error {
	if zeroDate.MatchString(s) {
		return errZero
	}
	if n.DateFormat != "" {
		return fmt.Errorf("it is not a valid date in the connection's date_format, %s, or like 2027-01-31", n.DateFormat)
	}
	return errDate
}

func toBytes(v Value) (Value, error) {
	switch v.kind {
	case Bytes:
		return v, nil
	case Text:
		if digits, ok := strings.CutPrefix(v.s, `\x`); ok {
			if b, err := hex.DecodeString(digits); err == nil {
				return NewBytes(b), nil
			}
		}
		return TextAsBytes(v), nil
	default:
		return v, errKind
	}
}

// TextAsBytes returns the bytes of a Text, even of one that Convert would read as \x and digits, and any other value as it is.
func TextAsBytes(v Value) Value {
	if v.kind == Text {
		v.kind = Bytes
	}
	return v
}

func toUUID(v Value) (Value, error) {
	if v.kind == UUID {
		return v, nil
	}
	s := v.String()
	id, err := uuid.Parse(s)
	if err != nil {
		return v, errUUID
	}
	return NewUUID(id.String()), nil
}
