package xlsx

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/record"
)

// A workbook counts time in days. These are days in its usual system, which takes 1900 for a leap year.
const (
	serialMarch1900 = 61
	serial1970      = 25569
	serial10000     = 2958466

	secondsPerDay = 24 * 60 * 60
)

// temporal returns the date or time that a number shows as. A part of it that the format hides is kept.
func (b *book) temporal(serial float64, f *numberFormat) record.Value {
	if math.Abs(serial) >= serial10000 {
		return unusable(fmt.Sprintf("is formatted as a date or time, and holds %v, which is none", serial))
	}
	// What lies below a millisecond is noise, unless Sluice put it there and no spreadsheet has since cut it to 15 digits.
	days, seconds, nanos := splitSerial(math.Abs(serial), 1e3)
	if f.fine && (b.untouched || (len(b.hints) > 0 && rounded(joinSerial(days*secondsPerDay+seconds, nanos)) != strconv.FormatFloat(serial, 'g', -1, 64))) {
		days, seconds, nanos = splitSerial(math.Abs(serial), 1e6)
	}
	kind := f.kind
	switch {
	case kind == record.Time && days == 0 && serial >= 0 && !f.elapsed:
		return record.NewClock(kind, seconds, nanos)
	case kind == record.Time && (f.elapsed || serial < serialMarch1900):
		return duration(serial < 0, days*secondsPerDay+seconds, nanos)
	case kind == record.Time, kind == record.Date && (seconds != 0 || nanos != 0):
		kind = record.Timestamp
	}
	day, err := excelize.ExcelDateToTime(float64(days), b.date1904) // it would round the time to a second
	if err != nil || serial < 0 || (!b.date1904 && (days == 0 || days == serialMarch1900-1)) {
		return unusable(fmt.Sprintf("is formatted as a date, and holds %v, which is none", serial))
	}
	if kind == record.Date {
		return record.NewDate(day.Unix() / secondsPerDay)
	}
	return record.NewClock(kind, day.Unix()+seconds, nanos)
}

func splitSerial(serial float64, perSecond int64) (days, seconds int64, nanos int32) {
	whole, fraction := math.Modf(serial)
	ticks := int64(math.Round(fraction * float64(secondsPerDay*perSecond)))
	seconds = ticks / perSecond
	return int64(whole) + seconds/secondsPerDay, seconds % secondsPerDay, int32(ticks % perSecond * (1e9 / perSecond))
}

func joinSerial(seconds int64, nanos int32) float64 {
	return float64(seconds/secondsPerDay) + (float64(seconds%secondsPerDay)+float64(nanos)/1e9)/secondsPerDay
}

// duration returns text such as 36:30:00, which databases read as an interval.
func duration(negative bool, seconds int64, nanos int32) record.Value {
	sign := ""
	if negative {
		sign = "-"
	}
	rest := strings.TrimPrefix(record.NewClock(record.Time, seconds%3600, nanos).String(), "00")
	return record.NewText(fmt.Sprintf("%s%02d%s", sign, seconds/3600, rest))
}

// serialOf returns the number for a date or a time, if there is one that reads back as exactly that.
func serialOf(v record.Value) (float64, bool) {
	seconds := v.Int()
	switch v.Kind() {
	case record.Date:
		return float64(seconds + serial1970), seconds >= serialMarch1900-serial1970 && seconds < serial10000-serial1970
	case record.Time:
		if seconds >= secondsPerDay {
			return 0, false
		}
	default:
		if seconds < (serialMarch1900-serial1970)*secondsPerDay || seconds >= (serial10000-serial1970)*secondsPerDay {
			return 0, false
		}
		seconds += serial1970 * secondsPerDay
	}
	serial := joinSerial(seconds, v.Nanos())
	if v.Nanos() == 0 {
		return serial, true
	}
	days, rest, nanos := splitSerial(serial, 1e6)
	return serial, days*secondsPerDay+rest == seconds && nanos == v.Nanos()
}
