package mysql

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// reader turns a field that is not NULL into a value. What is not of its column's kind, such as a zero date
// or a TIME of 100 hours, becomes text: MySQL takes that back, and any other target fails its record.
type reader func(s *stream, field driver.Value) record.Value

func readerOf(c connector.Column) reader {
	switch kind := c.Type.Kind; {
	case strings.HasPrefix(c.Base, "bit"):
		return func(s *stream, field driver.Value) record.Value { return as(&c.Type, s.bits(field)) }
	case isZoned(c):
		return (*stream).epoch
	case kind == record.Date || kind == record.Timestamp || kind == record.Instant:
		return func(s *stream, field driver.Value) record.Value { return s.date(kind, field) }
	case kind == record.Text || kind == record.Any:
		return (*stream).plain
	case kind == record.Bytes:
		return func(s *stream, field driver.Value) record.Value {
			if b, ok := field.([]byte); ok {
				return record.NewBytes(b)
			}
			return as(&c.Type, s.plain(field))
		}
	case kind == record.Decimal && !strings.Contains(c.Base, "zerofill"):
		return func(s *stream, field driver.Value) record.Value { return record.NewDecimal(s.plain(field).String()) }
	default:
		return func(s *stream, field driver.Value) record.Value { return as(&c.Type, s.plain(field)) }
	}
}

// dropZeroDates has a result give NULL for them, if the connection asks for that. In a key, NULL would be no position to go on from.
func (s *Session) dropZeroDates(result *stream, key []int) {
	for i, read := range result.readers {
		if s.nullZeroDates && !slices.Contains(key, i) {
			result.readers[i] = zeroAsNull(result.columns[i], read)
		}
	}
}

// zeroAsNull has the reader of a column of dates give NULL for one whose month or day is 0.
func zeroAsNull(c connector.Column, read reader) reader {
	if kind := c.Type.Kind; kind != record.Date && kind != record.Timestamp && kind != record.Instant {
		return read
	}
	return func(s *stream, field driver.Value) record.Value {
		v := read(s, field)
		if text := v.Raw(); v.Kind() == record.Text && len(text) >= len(dateText) && (text[5:7] == "00" || text[8:10] == "00") {
			return record.Value{}
		}
		return v
	}
}

// as returns a value in the type if it can be, and otherwise as it is.
func as(t *record.Type, v record.Value) record.Value {
	if v.Kind() == t.Kind && t.Kind != record.Decimal {
		return v
	}
	if t.Kind == record.Bool && v.Kind() == record.Int && v.Int()>>1 == 0 {
		return record.NewBool(v.Bool())
	}
	if converted, err := record.Convert(v, t, record.Notation{}); err == nil {
		return converted
	}
	return v
}

func (s *stream) plain(field driver.Value) record.Value {
	switch field := field.(type) {
	case []byte:
		return record.NewText(s.pages.Keep(field))
	case int64:
		return record.NewInt(field)
	case float32:
		return record.NewFloat32(field)
	case float64:
		return record.NewFloat(field)
	default:
		return record.Value{}
	}
}

func (s *stream) bits(field driver.Value) record.Value {
	b, ok := field.([]byte)
	if !ok {
		return s.plain(field)
	}
	var n uint64
	for _, octet := range b {
		n = n<<8 | uint64(octet)
	}
	return record.NewDecimal(strconv.FormatUint(n, 10))
}

func digits(b []byte) (n int) {
	for _, c := range b {
		n = n*10 + int(c-'0')
	}
	return n
}

// nanos reads the digits after a second's point.
func nanos(fraction []byte) int32 {
	n := digits(fraction)
	for range 9 - len(fraction) {
		n *= 10
	}
	return int32(n)
}

const (
	dateText     = "0000-00-00"
	dateTimeText = "0000-00-00 00:00:00"
)

// date reads the server's fixed spelling, which is several times quicker than record.Convert.
func (s *stream) date(kind record.Kind, field driver.Value) record.Value {
	b, _ := field.([]byte)
	if len(b) != len(dateText) && len(b) < len(dateTimeText) {
		return s.plain(field)
	}
	year, month, day := digits(b[:4]), digits(b[5:7]), digits(b[8:10])
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	const shortestMonth, secondsPerDay = 28, 24 * 60 * 60
	switch {
	case year == 0 || month == 0 || day == 0 || (day > shortestMonth && midnight.Day() != day):
		return s.plain(field)
	case kind == record.Date:
		return record.NewDate(midnight.Unix() / secondsPerDay)
	case len(b) == len(dateText):
		return record.NewClock(kind, midnight.Unix(), 0)
	}
	seconds := digits(b[11:13])*3600 + digits(b[14:16])*60 + digits(b[17:19])
	return record.NewClock(kind, midnight.Unix()+int64(seconds), nanos(b[min(len(dateTimeText)+1, len(b)):]))
}

// epoch reads a TIMESTAMP that was selected as seconds since 1970, of which 0 is the zero date.
func (s *stream) epoch(field driver.Value) record.Value {
	whole, fraction, _ := strings.Cut(s.plain(field).String(), ".")
	v := record.NewClock(record.Instant, int64(digits([]byte(whole))), nanos([]byte(fraction)))
	if v.Int() == 0 && v.Nanos() == 0 {
		return s.date(record.Instant, []byte(dateTimeText))
	}
	return v
}
