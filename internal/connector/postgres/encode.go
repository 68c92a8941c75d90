package postgres

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"uuid"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var errDateRange = connector.Rejected(errors.New("the date is out of PostgreSQL's range"))

// appendField encodes a value, which must already be of type t, with its length.
func appendField(b []byte, v record.Value, t *record.Type) ([]byte, error) {
	be := binary.BigEndian
	if v.Kind() != t.Kind {
		if v.IsNull() {
			return be.AppendUint32(b, math.MaxUint32), nil
		}
		return b, fmt.Errorf("a %s value was given for %s", v.Kind(), t.Native)
	}
	switch t.Kind {
	case record.Bool:
		return append(b, 0, 0, 0, 1, byte(v.Int())), nil
	case record.Int:
		return appendInt(b, v.Int(), t.Size), nil
	case record.Float:
		if t.Size == 32 {
			return appendInt(b, int64(math.Float32bits(float32(v.Float()))), 32), nil
		}
		return appendInt(b, int64(math.Float64bits(v.Float())), 64), nil
	case record.Decimal:
		if t.Native == moneyName {
			units, err := encodeMoney(v, t)
			return appendInt(b, units, 64), err
		}
		start := len(b) + 4
		b, err := appendNumeric(append(b, 0, 0, 0, 0), v.Raw())
		if err != nil {
			return b, connector.Rejected(err)
		}
		be.PutUint32(b[start-4:], uint32(len(b)-start))
		return b, nil
	case record.Date:
		return appendDate(b, v.Int())
	case record.Time, record.Timestamp, record.Instant:
		return appendClock(b, v)
	case record.UUID:
		id, err := uuid.Parse(v.Raw())
		return append(be.AppendUint32(b, uint32(len(id))), id[:]...), err
	default:
		if t.Kind == record.JSON && *t == jsonbType {
			return append(append(be.AppendUint32(b, uint32(len(v.Raw())+1)), 1), v.Raw()...), nil
		}
		return append(be.AppendUint32(b, uint32(len(v.Raw()))), v.Raw()...), nil
	}
}

func appendInt(b []byte, n int64, bits int) []byte {
	switch be := binary.BigEndian; bits {
	case 16:
		return be.AppendUint16(be.AppendUint32(b, 2), uint16(n))
	case 32:
		return be.AppendUint32(be.AppendUint32(b, 4), uint32(n))
	default:
		return be.AppendUint64(be.AppendUint32(b, 8), uint64(n))
	}
}

func appendDate(b []byte, days int64) ([]byte, error) {
	switch {
	case days == record.Infinity:
		return appendInt(b, math.MaxInt32, 32), nil
	case days == record.NegativeInfinity:
		return appendInt(b, math.MinInt32, 32), nil
	case days-epochDays >= math.MaxInt32 || days-epochDays <= math.MinInt32:
		return b, errDateRange
	default:
		return appendInt(b, days-epochDays, 32), nil
	}
}

func appendClock(b []byte, v record.Value) ([]byte, error) {
	seconds := v.Int()
	if seconds == record.Infinity || seconds == record.NegativeInfinity {
		return appendInt(b, seconds, 64), nil
	}
	if v.Kind() != record.Time {
		seconds -= epochSeconds
	}
	if seconds >= math.MaxInt64/micros || seconds <= math.MinInt64/micros {
		return b, errDateRange
	}
	return appendInt(b, seconds*micros+int64(v.Nanos()/1000), 64), nil
}

var (
	copyEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	errNUL      = connector.Rejected(errors.New("PostgreSQL's text cannot hold a NUL character"))
)

// appendTextField encodes a value for COPY's text format.
func appendTextField(b []byte, v record.Value) ([]byte, error) {
	switch v.Kind() {
	case record.Null:
		return append(b, `\N`...), nil
	case record.Bytes:
		return v.AppendText(append(b, '\\')), nil
	case record.Text, record.JSON:
		if strings.Contains(v.Raw(), "\x00") {
			return b, errNUL
		}
		return append(b, copyEscapes.Replace(v.Raw())...), nil
	default:
		return v.AppendText(b), nil
	}
}
