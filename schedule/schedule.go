// Package schedule says when a Solution runs: by a cron expression, at an interval, or once.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/robfig/cron/v3"
)

// Spec has exactly one of Cron, Every and At.
type Spec struct {
	// Cron has five fields, or is a name such as @daily. If it limits both the day of the month and of the week, either will do.
	Cron string
	// Timezone is Cron's, such as Europe/Berlin. Empty means UTC.
	Timezone string
	// Every is a whole number of seconds, counted from 1970 in UTC: 15 minutes is on the hour and each quarter after it.
	Every time.Duration
	// At is a whole second.
	At time.Time
}

// Check says what is wrong with the Spec, if anything is.
func (s Spec) Check() error {
	given := 0
	for _, is := range []bool{s.Cron != "", s.Every != 0, !s.At.IsZero()} {
		if is {
			given++
		}
	}
	switch {
	case given != 1:
		return errors.New("a schedule needs exactly one of cron, every and at")
	case s.Cron != "":
		parsed, err := s.parse()
		if err == nil && parsed.Next(time.Now()).IsZero() {
			err = fmt.Errorf("cron %q names a day that never comes", s.Cron)
		}
		return err
	case s.Timezone != "":
		return errors.New("a timezone goes with cron: an interval is the same in every zone")
	case s.Every < 0 || s.Every%time.Second != 0:
		return errors.New("every must be a whole number of seconds, 1s or more")
	case !s.At.IsZero() && (s.At.Nanosecond() != 0 || s.At.Year() < 2000 || s.At.Year() > 2099):
		return errors.New("at must be a whole second in the years 2000 to 2099")
	}
	return nil
}

// Next returns the first time after the one given, or the zero time if there is none.
func (s Spec) Next(after time.Time) time.Time {
	switch {
	case s.Every >= time.Second:
		seconds := int64(s.Every / time.Second)
		return time.Unix((after.Unix()/seconds+1)*seconds, 0).UTC()
	case s.At.After(after):
		return s.At.UTC()
	}
	if parsed, err := s.parse(); err == nil {
		return nextTick(parsed, after)
	}
	return time.Time{}
}

// CatchUp is how late a tick may still start its run, after an outage. It is 0, for no limit, where there is only one tick.
func (s Spec) CatchUp() time.Duration {
	const least, most = 10 * time.Second, 10 * time.Minute // Temporal allows no less
	switch {
	case s.Cron != "":
		return most
	case s.Every != 0:
		return min(max(s.Every, least), most)
	default:
		return 0
	}
}

// String differs between Specs that differ.
func (s Spec) String() string {
	switch {
	case s.Cron != "":
		return strings.TrimSpace("cron " + s.Cron + " " + s.Timezone)
	case s.Every != 0:
		return "every " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s.Every.String())
	case !s.At.IsZero():
		return "at " + s.At.UTC().Format(time.RFC3339)
	default:
		return ""
	}
}

// Zone returns a time zone by name, and UTC for "".
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" { // which would differ between machines
		return nil, fmt.Errorf("%.80q is not a time zone, such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

func (s Spec) parse() (*cron.SpecSchedule, error) {
	zone, err := Zone(s.Timezone)
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(s.Cron)
	switch {
	case strings.Contains(s.Cron, "TZ="):
		return nil, errors.New("give cron's time zone as timezone")
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	case len(fields) != 1 || fields[0][0] != '@':
		return nil, fmt.Errorf("cron %.80q must have five fields: minute, hour, day, month and day of the week", s.Cron)
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("cron %.80q: %w", s.Cron, err)
	}
	spec := parsed.(*cron.SpecSchedule) // only @every gives another type, and that has two fields
	spec.Location = zone
	return spec, nil
}

// sundayAsZero lets Sunday be 7, as crontabs do.
func sundayAsZero(days string) string {
	parts := strings.Split(days, ",")
	for i, part := range parts {
		if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		} else if part == "7" {
			parts[i] = "0"
		}
	}
	return strings.Join(parts, ",")
}
