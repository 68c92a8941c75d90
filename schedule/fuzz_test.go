package schedule

import (
	"slices"
	"testing"
	"time"
)

// Sluice shows the time that Next gives, and Temporal starts the run by the Calendars.
func FuzzCron(f *testing.F) {
	for _, seed := range []string{"*/15 * * * *", "0 9 1,15 jan-jun MON-FRI", "30 2 * * 5-7", "0 0 29 2 *", "@weekly", "@every 1h"} {
		f.Add(seed, uint32(1_800_000_000))
	}
	f.Fuzz(func(t *testing.T, cron string, seconds uint32) {
		s, after := Spec{Cron: cron}, time.Unix(int64(seconds%(1<<31)), 0)
		if s.Check() != nil {
			return
		}
		next := s.Next(after)
		matches := func(c Calendar) bool {
			return slices.Contains(c.Seconds, next.Second()) && slices.Contains(c.Minutes, next.Minute()) && slices.Contains(c.Hours, next.Hour()) &&
				slices.Contains(c.Days, next.Day()) && slices.Contains(c.Months, int(next.Month())) && slices.Contains(c.Weekdays, int(next.Weekday()))
		}
		if !next.After(after) || !slices.ContainsFunc(s.Calendars(), matches) {
			t.Fatalf("after %s, %q is next at %s, and its calendars are %v", after, cron, next, s.Calendars())
		}
	})
}
