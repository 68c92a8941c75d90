package schedule

import "time"

// Calendar matches the times, in a Spec's Timezone, whose every field is among those listed. No Years means every year.
type Calendar struct {
	Seconds, Minutes, Hours, Days, Months, Weekdays, Years []int
}

// anyValue is the bit with which the parser marks a field that is *.
const anyValue = 1 << 63

// Calendars returns the times of Cron or At, as those that match any of them.
//
// Temporal takes cron expressions too, but would need the day of the month and of the week both to match.
func (s Spec) Calendars() []Calendar {
	allDays, allWeekdays := values(^uint64(0), 1, 31), values(^uint64(0), 0, 6)
	if at := s.At.UTC(); !at.IsZero() {
		return []Calendar{newCalendarAt(at)}
	}
	parsed, err := s.parse()
	if err != nil {
		return nil
	}
	both := Calendar{
		Seconds: []int{0}, Minutes: values(parsed.Minute, 0, 59), Hours: values(parsed.Hour, 0, 23),
		Days: values(parsed.Dom, 1, 31), Months: values(parsed.Month, 1, 12), Weekdays: values(parsed.Dow, 0, 6),
	}
	if (parsed.Dom|parsed.Dow)&anyValue != 0 {
		return []Calendar{both}
	}
	byDay, byWeekday := both, both
	byDay.Weekdays, byWeekday.Days = allWeekdays, allDays
	return []Calendar{byDay, byWeekday}
}

// newCalendarAt returns the Calendar that matches only the wall-clock time of at.
func newCalendarAt(at time.Time) Calendar {
	return Calendar{
		Seconds: []int{at.Second()}, Minutes: []int{at.Minute()}, Hours: []int{at.Hour()},
		Days: []int{at.Day()}, Months: []int{int(at.Month())}, Years: []int{at.Year()},
		Weekdays: values(^uint64(0), 0, 6),
	}
}

func values(bits uint64, least, most int) (set []int) {
	for value := least; value <= most; value++ {
		if bits&(1<<value) != 0 {
			set = append(set, value)
		}
	}
	return set
}
