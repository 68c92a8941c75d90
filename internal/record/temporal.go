package record

import (
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// appendTemporal writes ISO 8601 with a space, and PostgreSQL's spellings for what that lacks.
func appendTemporal(b []byte, v Value) []byte {
	switch {
	case v.n == Infinity:
		return append(b, "infinity"...)
	case v.n == NegativeInfinity:
		return append(b, "-infinity"...)
	case v.kind == Time:
		return appendClock(b, int(v.n), v.nanos)
	}
	seconds := v.n
	if v.kind == Date {
		seconds *= secondsPerDay
	}
	year, month, day := time.Unix(seconds, 0).UTC().Date()
	era := ""
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	b = appendPadded(b, year, 4)
	b = appendPadded(append(b, '-'), int(month), 2)
	b = appendPadded(append(b, '-'), day, 2)
	if v.kind != Date {
		b = appendClock(append(b, ' '), int((seconds%secondsPerDay+secondsPerDay)%secondsPerDay), v.nanos)
	}
	if v.kind == Instant {
		b = append(b, "+00:00"...)
	}
	return append(b, era...)
}

func appendClock(b []byte, seconds int, nanos int32) []byte {
	b = appendPadded(b, seconds/3600, 2)
	b = appendPadded(append(b, ':'), seconds/60%60, 2)
	b = appendPadded(append(b, ':'), seconds%60, 2)
	if nanos == 0 {
		return b
	}
	digits := 9
	for ; nanos%10 == 0; nanos /= 10 {
		digits--
	}
	return appendPadded(append(b, '.'), int(nanos), digits)
}

func appendPadded(b []byte, n, width int) []byte {
	if width == 2 && uint(n) < 100 {
		return append(b, '0'+byte(n/10), '0'+byte(n%10))
	}
	for ; width > 1 && n < powersOfTen[width-1]; width-- {
		b = append(b, '0')
	}
	return strconv.AppendInt(b, int64(n), 10)
}

var powersOfTen = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// parseTemporal reads a date, with a time and an offset if they are there, and returns the kind that the text spells.
// time.Parse knows neither eras, long years nor infinity, and cuts digits past the ninth.
func parseTemporal(s string) (Value, bool) {
	s, bc := strings.CutSuffix(s, " BC")
	in := scanner{rest: s}
	year := in.number(4, 7)
	month := in.after('-').number(2, 2)
	day := in.after('-').number(2, 2)
	if in.failed = in.failed || year == 0; bc { // 0000 stands for no date, and must not become 1 BC
		year = 1 - year
	}
	days, valid := civilDays(year, month, day)
	if in.failed || !valid {
		return Value{}, false
	}
	if in.rest == "" {
		return NewDate(days), true
	}
	if !in.skip(' ') {
		in.after('T')
	}
	seconds, nanos := in.clock()
	v := NewClock(Timestamp, days*secondsPerDay+seconds, nanos)
	if in.rest != "" {
		v.kind = Instant
		v.n -= in.offset()
	}
	return v, !in.failed && in.rest == ""
}

func parseTime(s string) (Value, bool) {
	in := scanner{rest: s}
	seconds, nanos := in.clock()
	return NewClock(Time, seconds, nanos), !in.failed && in.rest == ""
}

func civilDays(year, month, day int) (int64, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	valid := month >= 1 && month <= 12 && day >= 1 && (day <= 28 || t.Day() == day)
	return t.Unix() / secondsPerDay, valid
}

// scanner reads the parts of a date and remembers whether any was malformed.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) skip(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) after(c byte) *scanner {
	s.failed = !s.skip(c) || s.failed
	return s
}

func (s *scanner) number(fewest, most int) int {
	n, i := 0, 0
	for ; i < most && i < len(s.rest) && isDigit(s.rest[i]); i++ {
		n = n*10 + int(s.rest[i]-'0')
	}
	s.rest, s.failed = s.rest[i:], s.failed || i < fewest
	return n
}

func (s *scanner) fraction() int32 {
	before := len(s.rest)
	n := s.number(1, 9)
	return int32(n * powersOfTen[9-(before-len(s.rest))])
}

func (s *scanner) clock() (seconds int64, nanos int32) {
	hour, minute, second := s.number(1, 2), s.after(':').number(2, 2), 0
	if s.skip(':') {
		second = s.number(2, 2)
		if s.skip('.') {
			nanos = s.fraction()
		}
	}
	seconds = int64(hour*3600 + minute*60 + second)
	pastMidnight := seconds > secondsPerDay || (seconds == secondsPerDay && nanos > 0)
	s.failed = s.failed || minute > 59 || second > 59 || pastMidnight
	return seconds, nanos
}

func (s *scanner) offset() int64 {
	s.skip(' ')
	if s.rest == "Z" || s.rest == "UTC" {
		s.rest = ""
		return 0
	}
	sign := int64(-1)
	if !s.skip('-') {
		sign = 1
		s.after('+')
	}
	hours, minutes, seconds := s.number(2, 2), 0, 0
	if s.skip(':') || s.rest != "" {
		minutes = s.number(2, 2)
	}
	if s.skip(':') { // PostgreSQL writes local mean time so
		seconds = s.number(2, 2)
	}
	s.failed = s.failed || hours > 23 || minutes > 59 || seconds > 59
	return sign * int64(hours*3600+minutes*60+seconds)
}

func isDigit(c byte) bool { return c-'0' <= 9 }
