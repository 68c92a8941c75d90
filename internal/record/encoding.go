package record

import (
	"encoding/binary"
	"errors"
	"strings"
)

// ErrCorrupt is the error of Decode for bytes that Encode did not write.
var ErrCorrupt = errors.New("stored values are corrupt")

func (k Kind) holdsString() bool {
	return k == Text || k == Bytes || k == Decimal || k == JSON || k == UUID
}

// Encode appends the stored form of values to b. It loses nothing, and equal values give equal bytes.
// Each value is its kind, then either a length and bytes, or a varint and for a clock its nanoseconds.
func Encode(b []byte, values ...Value) []byte {
	for _, v := range values {
		b = append(b, byte(v.kind))
		switch {
		case v.IsAbsent():
			b[len(b)-1] = byte(absentMark)
		case v.kind == Null:
		case v.kind.holdsString():
			b = append(binary.AppendVarint(b, int64(len(v.s))), v.s...)
		case v.kind.IsClock():
			b = binary.AppendVarint(binary.AppendVarint(b, v.n), int64(v.nanos))
		default:
			b = binary.AppendVarint(b, v.n)
		}
	}
	return b
}

// Decode reads what Encode wrote.
func Decode(b []byte) ([]Value, error) {
	var values []Value
	for s := string(b); s != ""; {
		v, rest, err := Cut(s)
		if err != nil || !v.isSound() {
			return nil, ErrCorrupt
		}
		values, s = append(values, v), rest
	}
	return values, nil
}

// isSound reports whether a value that was stored keeps to what the rest of the package takes for granted.
func (v Value) isSound() bool {
	if digits := strings.TrimPrefix(v.s, "-"); v.kind == Decimal {
		return v.s == "NaN" || digits == "Infinity" || (isPlainDecimal(digits) && digits[0] != '-')
	}
	return v.nanos >= 0 && v.nanos < 1e9
}

// Cut reads the first value of what Encode wrote. It allocates nothing: the value's content is a part of s.
func Cut(s string) (v Value, rest string, err error) {
	switch {
	case s != "" && Kind(s[0]) == absentMark:
		return Absent(), s[1:], nil
	case s == "" || Kind(s[0]) > UUID:
		return Value{}, "", ErrCorrupt
	}
	intact := true
	if v.kind, s = Kind(s[0]), s[1:]; v.kind != Null {
		v.n, s, intact = cutVarint(s)
	}
	switch {
	case !intact:
	case v.kind.holdsString():
		if intact = v.n >= 0 && v.n <= int64(len(s)); intact {
			v.n, v.s, s = 0, s[:v.n], s[v.n:]
		}
	case v.kind.IsClock():
		var nanos int64
		nanos, s, intact = cutVarint(s)
		v.nanos = int32(nanos)
	}
	if !intact {
		return Value{}, "", ErrCorrupt
	}
	return v, s, nil
}

func cutVarint(s string) (n int64, rest string, ok bool) {
	n, size := binary.Varint([]byte(s[:min(len(s), binary.MaxVarintLen64)]))
	return n, s[max(size, 0):], size > 0
}
