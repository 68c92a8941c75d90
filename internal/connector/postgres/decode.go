package postgres

import (
	"encoding/binary"
	"math"
	"unsafe"
	"uuid"

	"github.com/sluice/sluice/internal/record"
)

// PostgreSQL counts from 2000-01-01.
const (
	epochDays    = 10957
	epochSeconds = epochDays * 24 * 60 * 60
	micros       = 1_000_000
)

// packedRows is rows in the wire format: each field a 32-bit length, or -1 for NULL, and then its bytes.
type packedRows struct {
	types  []record.Type
	data   []byte
	starts []int
	// lent holds the texts of the decimals that were last lent.
	lent []byte
}

func (p *packedRows) row(i int) []byte {
	if i+1 < len(p.starts) {
		return p.data[p.starts[i]:p.starts[i+1]]
	}
	return p.data[p.starts[i]:]
}

// Bytes implements record.Wire.
func (p *packedRows) Bytes(row int) []byte { return p.row(row) }

// cutField returns nil for NULL.
func cutField(row []byte) (field, rest []byte) {
	size := int32(binary.BigEndian.Uint32(row))
	if size < 0 {
		return nil, row[4:]
	}
	return row[4 : 4+size], row[4+size:]
}

func (p *packedRows) Unpack(row int, into []record.Value) {
	var field []byte
	rest := p.row(row)
	for i := range into {
		field, rest = cutField(rest)
		into[i] = decode(field, &p.types[i])
	}
}

func (p *packedRows) Lend(row int, into []record.Value) {
	var field []byte
	rest := p.row(row)
	for i := range into {
		switch field, rest = cutField(rest); {
		case field == nil:
			into[i] = record.Value{}
		case p.types[i].Kind == record.Text:
			into[i] = record.NewText(view(field))
		case p.types[i].Kind == record.Decimal && p.types[i].Native != moneyName:
			const room, chunk = 64, 16 << 10
			if cap(p.lent)-len(p.lent) < room {
				p.lent = make([]byte, 0, chunk)
			}
			start := len(p.lent)
			p.lent = appendDecimal(p.lent, field)
			into[i] = record.NewDecimal(view(p.lent[start:]))
		default:
			into[i] = decode(field, &p.types[i])
		}
	}
}

// view is for bytes that nothing will change, as is so of a page that has been read.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// minSharedBytes is the size from which a field is most of its page, so that a copy would only double the memory.
const minSharedBytes = 4 << 20

// toString copies a field of a page, so that the value does not keep the page alive, unless the field is large.
func toString(field []byte) string {
	if len(field) >= minSharedBytes {
		return view(field)
	}
	return string(field)
}

func (p *packedRows) Cell(row, column int) record.Value {
	var field []byte
	rest := p.row(row)
	for range column + 1 {
		field, rest = cutField(rest)
	}
	return decode(field, &p.types[column])
}

func decode(b []byte, t *record.Type) record.Value {
	if b == nil {
		return record.Value{}
	}
	switch t.Kind {
	case record.Bool:
		return record.NewBool(b[0] != 0)
	case record.Int:
		return record.NewInt(decodeInt(b))
	case record.Float:
		if len(b) == 4 {
			return record.NewFloat32(math.Float32frombits(binary.BigEndian.Uint32(b)))
		}
		return record.NewFloat(math.Float64frombits(binary.BigEndian.Uint64(b)))
	case record.Decimal:
		if t.Native == moneyName {
			return decodeMoney(decodeInt(b), t.Scale)
		}
		return record.NewDecimal(string(appendDecimal(make([]byte, 0, 48), b)))
	case record.Bytes:
		return record.TextAsBytes(record.NewText(toString(b)))
	case record.Date:
		return decodeDate(decodeInt(b))
	case record.Time, record.Timestamp, record.Instant:
		return decodeClock(t.Kind, decodeInt(b))
	case record.JSON:
		if *t == jsonbType {
			b = b[1:] // the format's version
		}
		return record.NewJSON(toString(b))
	case record.UUID:
		return record.NewUUID(uuid.UUID(b).String())
	default:
		return record.NewText(toString(b))
	}
}

func decodeInt(b []byte) int64 {
	switch len(b) {
	case 2:
		return int64(int16(binary.BigEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(b)))
	default:
		return int64(binary.BigEndian.Uint64(b))
	}
}

func decodeDate(days int64) record.Value {
	switch days {
	case math.MaxInt32:
		return record.NewDate(record.Infinity)
	case math.MinInt32:
		return record.NewDate(record.NegativeInfinity)
	default:
		return record.NewDate(days + epochDays)
	}
}

func decodeClock(kind record.Kind, count int64) record.Value {
	if count == record.Infinity || count == record.NegativeInfinity {
		return record.NewClock(kind, count, 0)
	}
	seconds, rest := count/micros, count%micros
	if rest < 0 {
		seconds, rest = seconds-1, rest+micros
	}
	if kind != record.Time {
		seconds += epochSeconds
	}
	return record.NewClock(kind, seconds, int32(rest*1000))
}
