package schedule

import (
	"iter"
	"time"

	"github.com/robfig/cron/v3"
)

// A change of a zone's UTC offset skips or repeats wall-clock times. A cron expression that matches every hour
// follows elapsed time across it. Any other ticks once for each wall-clock time: at the first of two repeated
// times, and at the transition for those that are skipped.

// PlanYears is how many years of offset transitions, after the current year, a Plan covers.
const PlanYears = 10

// Plan gives a cron or one-time Spec in the terms of a scheduler that has only calendars and instants.
type Plan struct {
	// Timezone is the zone of Calendars and Excluded. Empty means UTC.
	Timezone  string
	Calendars []Calendar
	// Excluded matches the wall-clock times around offset transitions, at which Calendars must not tick.
	Excluded []Calendar
	// Instants are the ticks in those hours. Each is a second later than Next gives,
	// so that Excluded does not match it.
	Instants []time.Time
}

// Plan returns the Plan from now until the end of PlanYears.
func (s Spec) Plan(now time.Time) Plan {
	plan := Plan{Timezone: s.Timezone, Calendars: s.Calendars()}
	parsed, err := s.parse()
	if err != nil {
		return plan
	}
	end := time.Date(now.Year()+PlanYears+1, time.January, 1, 0, 0, 0, 0, time.UTC)
	if isZoneIndependent(parsed, now, end) {
		plan.Timezone = ""
		return plan
	}
	for period := range iteratePeriods(parsed.Location, now.AddDate(0, 0, -1), end) {
		if period.shift != 0 {
			plan.replaceCalendarTicks(parsed, period)
		}
	}
	return plan
}

// replaceCalendarTicks excludes the whole hours around the start of period, and lists their ticks as instants.
// Temporal's calendars are wrong in the adjacent hours too: in Europe/Berlin, 01:30 also ticks at 02:30.
func (p *Plan) replaceCalendarTicks(parsed *cron.SpecSchedule, period offsetPeriod) {
	truncateToHour := func(t time.Time) time.Time {
		return t.Add(-time.Duration(t.In(parsed.Location).Minute()) * time.Minute)
	}
	margin := period.shift.Abs() + 2*time.Hour
	from, until := truncateToHour(period.start.Add(-margin)), truncateToHour(period.start.Add(margin))
	previousCount := len(p.Instants)
	tick := nextTick(parsed, from.Add(-time.Second))
	for ; !tick.IsZero() && tick.Before(until); tick = nextTick(parsed, tick) {
		p.Instants = append(p.Instants, tick.Add(time.Second))
	}
	if len(p.Instants) == previousCount {
		return
	}
	for hour := from; hour.Before(until); hour = hour.Add(time.Hour) {
		excluded := newCalendarAt(hour.In(parsed.Location))
		excluded.Minutes = values(^uint64(0), 0, 59)
		p.Excluded = append(p.Excluded, excluded)
	}
}

// nextTick returns the first tick after a time, in UTC, or the zero time if there is none.
func nextTick(parsed *cron.SpecSchedule, after time.Time) time.Time {
	const searchYears = 9 // February 29 can be eight years away
	for period := range iteratePeriods(parsed.Location, after, after.AddDate(searchYears, 0, 0)) {
		beforeStart := period.start.Add(-time.Second)
		earliest := beforeStart
		switch {
		case matchesEveryHour(parsed):
		case period.shift < 0:
			earliest = beforeStart.Add(-period.shift)
		case period.shift > 0 && after.Before(period.start):
			skipped := nextAtOffset(parsed, period.offset-period.shift, beforeStart)
			if !skipped.IsZero() && skipped.Before(period.start.Add(period.shift)) {
				return period.start.UTC()
			}
		}
		if earliest.Before(after) {
			earliest = after
		}
		tick := nextAtOffset(parsed, period.offset, earliest)
		if tick.IsZero() || period.end.IsZero() || tick.Before(period.end) {
			return tick
		}
	}
	return time.Time{}
}

func nextAtOffset(parsed *cron.SpecSchedule, offset time.Duration, after time.Time) time.Time {
	fixed := *parsed
	fixed.Location = time.FixedZone("", int(offset.Seconds()))
	return fixed.Next(after).UTC()
}

func matchesEveryHour(parsed *cron.SpecSchedule) bool { return len(values(parsed.Hour, 0, 23)) == 24 }

// isZoneIndependent reports whether parsed has the same ticks in UTC between from and until.
func isZoneIndependent(parsed *cron.SpecSchedule, from, until time.Time) bool {
	if !matchesEveryHour(parsed) || parsed.Dom&parsed.Dow&parsed.Month&anyValue == 0 {
		return false
	}
	for period := range iteratePeriods(parsed.Location, from, until) {
		if period.offset%time.Hour != 0 {
			return false
		}
	}
	return true
}

// offsetPeriod is a time range in which a zone has one UTC offset. A zero start or end is unbounded.
type offsetPeriod struct {
	start, end time.Time
	offset     time.Duration
	// shift is offset minus the offset before start.
	shift time.Duration
}

// iteratePeriods yields the periods of zone that overlap the range from from to until.
func iteratePeriods(zone *time.Location, from, until time.Time) iter.Seq[offsetPeriod] {
	getOffset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	return func(yield func(offsetPeriod) bool) {
		for at := from; !at.IsZero() && at.Before(until); {
			period := offsetPeriod{offset: getOffset(at)}
			period.start, period.end = at.In(zone).ZoneBounds()
			if !period.start.IsZero() {
				period.shift = period.offset - getOffset(period.start.Add(-time.Second))
			}
			// Past the zone's table of transitions, ZoneBounds ends a leap year one day early.
			if !period.end.IsZero() && !period.end.After(at) {
				period.end = period.end.Add(24 * time.Hour)
			}
			if !yield(period) {
				return
			}
			at = period.end
		}
	}
}
