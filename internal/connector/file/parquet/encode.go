package parquet

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
	"uuid"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/record"
)

const (
	// commonPrecision is the widest decimal that every reader takes.
	commonPrecision = 38
	// widestPrecision is the widest that Arrow takes.
	widestPrecision = 76
)

// encoder returns a value as it is stored, or why it cannot be. The result may refer to what it appends to scratch.
type encoder func(v record.Value, scratch *[]byte) (pq.Value, error)

// Adopt implements format.Format's Adopt.
func Adopt(t record.Type) record.Type {
	adopted := record.Type{Kind: t.Kind, Size: t.Size, Scale: t.Scale, System: "parquet"}
	switch {
	case t.Opaque, t.Kind == record.Any, t.Kind == record.Null, t.Kind == record.Text:
		adopted.Kind, adopted.Size, adopted.Scale = record.Text, 0, 0
	case t.Kind == record.Decimal && (t.Size > widestPrecision || t.Scale < 0 || t.Scale > t.Size):
		adopted.Size, adopted.Scale = 0, 0
	case t.Kind.IsClock():
		adopted.Scale = max(t.Scale, record.Microseconds)
	}
	return adopted
}

// storage returns the Parquet type for values of t. A decimal of no size has none, and is stored as text.
func storage(t record.Type) (pq.Node, encoder) {
	switch {
	case t.Kind == record.Bool:
		return pq.Leaf(pq.BooleanType), func(v record.Value, _ *[]byte) (pq.Value, error) { return pq.BooleanValue(v.Bool()), nil }
	case t.Kind == record.Int && t.Size > 0 && t.Size <= 32:
		bits := 32
		if t.Size <= 16 {
			bits = 16
		}
		return pq.Int(bits), func(v record.Value, _ *[]byte) (pq.Value, error) { return pq.Int32Value(int32(v.Int())), nil }
	case t.Kind == record.Int:
		return pq.Int(64), func(v record.Value, _ *[]byte) (pq.Value, error) { return pq.Int64Value(v.Int()), nil }
	case t.Kind == record.Float && t.Size == 32:
		return pq.Leaf(pq.FloatType), func(v record.Value, _ *[]byte) (pq.Value, error) { return pq.FloatValue(float32(v.Float())), nil }
	case t.Kind == record.Float:
		return pq.Leaf(pq.DoubleType), func(v record.Value, _ *[]byte) (pq.Value, error) { return pq.DoubleValue(v.Float()), nil }
	case t.Kind == record.Decimal && t.Size > 0:
		return decimalStorage(t)
	case t.Kind == record.Date:
		return pq.Date(), func(v record.Value, _ *[]byte) (pq.Value, error) {
			days, err := encodeDate(v)
			return pq.Int32Value(int32(days)), err
		}
	case t.Kind.IsClock():
		return clockStorage(t)
	case t.Kind == record.UUID:
		return pq.UUID(), func(v record.Value, scratch *[]byte) (pq.Value, error) {
			id, err := uuid.Parse(v.Raw())
			return pq.FixedLenByteArrayValue(keep(scratch, id[:])), err
		}
	case t.Kind == record.Bytes:
		return pq.Leaf(pq.ByteArrayType), func(v record.Value, scratch *[]byte) (pq.Value, error) {
			return pq.ByteArrayValue(keep(scratch, v.Raw())), nil
		}
	case t.Kind == record.JSON:
		return pq.JSON(), encodeText
	default:
		return pq.Encoded(pq.String(), &pq.RLEDictionary), encodeText
	}
}

func keep[T string | []byte](scratch *[]byte, content T) []byte {
	*scratch = append(*scratch, content...)
	return (*scratch)[len(*scratch)-len(content):]
}

func encodeText(v record.Value, scratch *[]byte) (pq.Value, error) {
	text := v.String()
	if !utf8.ValidString(text) {
		return pq.Value{}, errNotUTF8
	}
	return pq.ByteArrayValue(keep(scratch, text)), nil
}

func clockStorage(t record.Type) (pq.Node, encoder) {
	unit, perSecond := pq.Microsecond, int64(1e6)
	if t.Scale > record.Microseconds {
		unit, perSecond = pq.Nanosecond, 1e9
	}
	node := pq.TimestampAdjusted(unit, t.Kind == record.Instant)
	if t.Kind == record.Time {
		node = pq.TimeAdjusted(unit, false)
	}
	return node, func(v record.Value, _ *[]byte) (pq.Value, error) {
		ticks, err := encodeClock(v, perSecond)
		return pq.Int64Value(ticks), err
	}
}

func decimalStorage(t record.Type) (pq.Node, encoder) {
	width := int(math.Ceil((float64(t.Size)*math.Log2(10) + 1) / 8))
	physical := pq.FixedLenByteArrayType(width)
	switch {
	case t.Size <= 9:
		physical = pq.Int32Type
	case t.Size <= 18:
		physical = pq.Int64Type
	}
	return pq.Decimal(t.Scale, t.Size, physical), func(v record.Value, scratch *[]byte) (pq.Value, error) {
		whole, fraction, finite := split(v)
		if !finite || len(fraction) > t.Scale {
			return pq.Value{}, errRange
		}
		digits := append(append(make([]byte, 0, widestPrecision+2), whole...), fraction...)
		for range t.Scale - len(fraction) {
			digits = append(digits, '0')
		}
		n, err := strconv.ParseInt(string(digits), 10, 64)
		switch {
		case t.Size <= 9:
			return pq.Int32Value(int32(n)), err
		case t.Size <= 18:
			return pq.Int64Value(n), err
		}
		stored := make([]byte, widestPrecision)[:width]
		if err == nil {
			for i := width - 1; i >= 0; i-- {
				stored[i], n = byte(n), n>>8
			}
		} else {
			wide, _ := new(big.Int).SetString(string(digits), 10)
			wide.Mod(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*width))).FillBytes(stored)
		}
		return pq.FixedLenByteArrayValue(keep(scratch, stored)), nil
	}
}

// split returns a Decimal's signed digits before its point, and those after it.
func split(decimal record.Value) (whole, fraction string, finite bool) {
	text := decimal.Raw()
	whole, fraction, _ = strings.Cut(text, ".")
	return whole, fraction, text != "NaN" && !strings.HasSuffix(text, "Infinity")
}
