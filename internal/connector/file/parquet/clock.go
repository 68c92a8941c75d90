package parquet

import (
	"encoding/binary"
	"math"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/record"
)

// Parquet has no infinite times. As in DuckDB's files, the largest number and its negative stand for them.
const (
	infiniteDate = math.MaxInt32
	infiniteTime = math.MaxInt64
)

const (
	secondsPerDay = 24 * 60 * 60
	// julian1970 is the Julian day of 1970-01-01.
	julian1970 = 2440588
)

func scaleOf(unit meta.TimeUnit) int {
	switch unit.Value.(type) {
	case *meta.MilliSeconds:
		return 3
	case *meta.MicroSeconds:
		return 6
	case *meta.NanoSeconds:
		return 9
	default:
		return 0
	}
}

func decodeDate(n int64, _ string) (record.Value, error) {
	switch n {
	case infiniteDate:
		n = record.Infinity
	case -infiniteDate:
		n = record.NegativeInfinity
	}
	return record.NewDate(n), nil
}

func clockDecoder(t record.Type) decoder {
	perSecond := int64(math.Pow10(t.Scale))
	return func(n int64, _ string) (record.Value, error) {
		switch {
		case t.Kind == record.Time && (n < 0 || n > secondsPerDay*perSecond):
			return record.Value{}, errRange
		case n == infiniteTime:
			return record.NewClock(t.Kind, record.Infinity, 0), nil
		case n == -infiniteTime:
			return record.NewClock(t.Kind, record.NegativeInfinity, 0), nil
		}
		return clock(t.Kind, 0, n, perSecond), nil
	}
}

// decodeInt96 reads the timestamps of Spark, Hive and Impala. Nothing in the file says whether they are in UTC.
func decodeInt96(_ int64, s string) (record.Value, error) {
	nanos, day := binary.LittleEndian.Uint64([]byte(s)), int32(binary.LittleEndian.Uint32([]byte(s[8:])))
	return clock(record.Timestamp, (int64(day)-julian1970)*secondsPerDay, int64(nanos), 1e9), nil
}

func clock(kind record.Kind, seconds, ticks, perSecond int64) record.Value {
	if seconds, ticks = seconds+ticks/perSecond, ticks%perSecond; ticks < 0 {
		seconds, ticks = seconds-1, ticks+perSecond
	}
	return record.NewClock(kind, seconds, int32(ticks*(1e9/perSecond)))
}

func encodeDate(v record.Value) (int64, error) {
	switch days := v.Int(); {
	case days == record.Infinity:
		return infiniteDate, nil
	case days == record.NegativeInfinity:
		return -infiniteDate, nil
	case days >= infiniteDate || days <= -infiniteDate:
		return 0, errRange
	default:
		return days, nil
	}
}

func encodeClock(v record.Value, perSecond int64) (int64, error) {
	seconds, nanos, tick := v.Int(), int64(v.Nanos()), 1e9/perSecond
	switch most := infiniteTime / perSecond; {
	case seconds == record.Infinity:
		return infiniteTime, nil
	case seconds == record.NegativeInfinity:
		return -infiniteTime, nil
	case seconds >= most || seconds < -most, v.Kind() == record.Time && seconds >= secondsPerDay:
		return 0, errRange
	case nanos%tick != 0:
		return 0, record.ErrRounded
	default:
		return seconds*perSecond + nanos/tick, nil
	}
}
