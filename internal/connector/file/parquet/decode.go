package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"unicode/utf8"
	"uuid"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/record"
)

// decoder gives a stored value its meaning. A number comes as its bits in n, and anything else in s.
type decoder func(n int64, s string) (record.Value, error)

const maxPrecision = 1000

var (
	errNotUTF8 = errors.New("it is not UTF-8 text")
	errRange   = errors.New("it is out of range")
)

// meaning returns no decoder for an annotation that does not go with the physical type.
func meaning(e *meta.SchemaElement, annotation meta.LogicalTypeValue) (record.Type, decoder) {
	stored := e.Type.V
	whole, array := stored == meta.Int32 || stored == meta.Int64, stored == meta.ByteArray || stored == meta.FixedLenByteArray
	width := int32(0)
	if stored == meta.FixedLenByteArray {
		width = e.TypeLength.V
	}
	when := func(fits bool, t record.Type, d decoder) (record.Type, decoder) {
		if !fits {
			return t, nil
		}
		return t, d
	}
	switch l := annotation.(type) {
	case *meta.StringType, *meta.EnumType:
		return when(array, record.Type{Kind: record.Text}, decodeText)
	case *meta.NullType:
		return record.Type{}, func(int64, string) (record.Value, error) { return record.Value{}, nil }
	case *meta.JsonType:
		return when(array, record.Type{Kind: record.JSON}, parsed(record.Type{Kind: record.JSON}))
	case *meta.UUIDType:
		return when(width == 16, record.Type{Kind: record.UUID}, decodeUUID)
	case *meta.Float16Type:
		return when(width == 2, record.Type{Kind: record.Float, Size: 32}, decodeHalf)
	case *meta.DateType:
		return when(stored == meta.Int32, record.Type{Kind: record.Date}, decodeDate)
	case *meta.TimeType:
		t := record.Type{Kind: record.Time, Scale: scaleOf(l.Unit)}
		return when(whole && t.Scale > 0, t, clockDecoder(t))
	case *meta.TimestampType:
		t := record.Type{Kind: record.Timestamp, Scale: scaleOf(l.Unit)}
		if l.IsAdjustedToUTC {
			t.Kind = record.Instant
		}
		return when(stored == meta.Int64 && t.Scale > 0, t, clockDecoder(t))
	case *meta.DecimalType:
		t := record.Type{Kind: record.Decimal, Size: int(l.Precision), Scale: int(l.Scale)}
		return when((whole || array) && t.Size > 0 && t.Size <= maxPrecision && t.Scale >= 0 && t.Scale <= t.Size, t, decimalDecoder(t))
	case *meta.IntType:
		t, d := integer(stored, l)
		return when(whole, t, d)
	}
	if e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval {
		return when(width == 12, record.Type{Kind: record.Text}, decodeInterval)
	}
	return unannotated(stored)
}

func unannotated(stored meta.Type) (record.Type, decoder) {
	switch stored {
	case meta.Boolean:
		return record.Type{Kind: record.Bool}, func(n int64, _ string) (record.Value, error) { return record.NewBool(n != 0), nil }
	case meta.Int32, meta.Int64:
		return integer(stored, &meta.IntType{BitWidth: 32, IsSigned: true})
	case meta.Int96:
		return record.Type{Kind: record.Timestamp, Scale: 9}, decodeInt96
	case meta.Float:
		return record.Type{Kind: record.Float, Size: 32}, func(n int64, _ string) (record.Value, error) {
			return record.NewFloat32(math.Float32frombits(uint32(n))), nil
		}
	case meta.Double:
		return record.Type{Kind: record.Float}, func(n int64, _ string) (record.Value, error) {
			return record.NewFloat(math.Float64frombits(uint64(n))), nil
		}
	case meta.ByteArray, meta.FixedLenByteArray:
		return record.Type{Kind: record.Bytes}, func(_ int64, s string) (record.Value, error) { return record.TextAsBytes(record.NewText(s)), nil }
	default:
		return record.Type{}, nil
	}
}

func integer(stored meta.Type, l *meta.IntType) (record.Type, decoder) {
	t := record.Type{Kind: record.Int}
	switch {
	case stored == meta.Int64 && !l.IsSigned:
		return record.Type{Kind: record.Decimal, Size: 20}, func(n int64, _ string) (record.Value, error) {
			return record.NewDecimal(strconv.FormatUint(uint64(n), 10)), nil
		}
	case stored == meta.Int64:
	case l.BitWidth == 8, l.BitWidth == 16 && l.IsSigned:
		t.Size = 16
	case l.BitWidth == 16, l.IsSigned:
		t.Size = 32
	default:
		return t, func(n int64, _ string) (record.Value, error) { return record.NewInt(int64(uint32(n))), nil }
	}
	return t, func(n int64, _ string) (record.Value, error) { return record.NewInt(n), nil }
}

func decodeText(_ int64, s string) (record.Value, error) {
	if !utf8.ValidString(s) {
		return record.Value{}, errNotUTF8
	}
	return record.NewText(s), nil
}

// parsed reads values that are stored as their text.
func parsed(t record.Type) decoder {
	return func(n int64, s string) (record.Value, error) {
		text, err := decodeText(n, s)
		if err != nil {
			return text, err
		}
		return record.Convert(text, &t, record.Notation{})
	}
}

func decodeUUID(_ int64, s string) (record.Value, error) {
	return record.NewUUID(uuid.UUID([]byte(s)).String()), nil
}

func decodeHalf(_ int64, s string) (record.Value, error) {
	bits := binary.LittleEndian.Uint16([]byte(s))
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		return record.NewFloat(math.NaN()), nil
	}
	return record.NewFloat32(float32(math.Copysign(f, float64(int16(bits))))), nil
}

func decodeInterval(_ int64, s string) (record.Value, error) {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32([]byte(s[4*i:])) }
	return record.NewText(fmt.Sprintf("P%dM%dDT%d.%03dS", part(0), part(1), part(2)/1000, part(2)%1000)), nil
}

func decimalDecoder(t record.Type) decoder {
	return func(n int64, s string) (record.Value, error) {
		if len(s) > maxPrecision {
			return record.Value{}, errRange
		}
		var buffer [48]byte
		digits := strconv.AppendInt(buffer[:0], n, 10)
		if s != "" {
			digits = appendSigned(digits[:0], s)
		}
		return record.NewDecimal(withPoint(digits, t.Scale)), nil
	}
}

// appendSigned appends the digits of a big-endian number in two's complement.
func appendSigned(b []byte, s string) []byte {
	n := int64(int8(s[0]))
	for i := 1; i < len(s); i++ {
		if n != n<<8>>8 {
			wide := new(big.Int).SetBytes([]byte(s))
			if n < 0 {
				wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(s))))
			}
			return wide.Append(b, 10)
		}
		n = n<<8 | int64(s[i])
	}
	return strconv.AppendInt(b, n, 10)
}

func withPoint(digits []byte, scale int) string {
	if scale == 0 {
		return string(digits)
	}
	out := make([]byte, 0, 64)
	if digits[0] == '-' {
		out, digits = append(out, '-'), digits[1:]
	}
	whole := max(len(digits)-scale, 0)
	if out = append(out, digits[:whole]...); whole == 0 {
		out = append(out, '0')
	}
	out = append(out, '.')
	for range scale - len(digits) {
		out = append(out, '0')
	}
	return string(append(out, digits[whole:]...))
}
