package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestNextAcrossOffsetTransitions(t *testing.T) {
	const newYork, berlin = "America/New_York", "Europe/Berlin"
	for _, c := range []struct{ name, cron, zone, after, expected string }{
		{"skipped time", "30 2 * * *", newYork, "2027-03-13 00:00", "03-13 07:30, 03-14 07:00, 03-15 06:30"},
		{"repeated time", "30 1 * * *", newYork, "2027-11-06 12:00", "11-07 05:30, 11-08 06:30, 11-09 06:30"},
		{"repeated time, east", "30 2 * * *", berlin, "2027-10-30 12:00", "10-31 00:30, 11-01 01:30, 11-02 01:30"},
		{"skipped times merge", "0,30 2,3 * * *", berlin, "2027-03-28 00:00", "03-28 01:00, 03-28 01:30, 03-29 00:00"},
		{"hourly, backward", "30 * * * *", berlin, "2027-10-31 00:00", "10-31 00:30, 10-31 01:30, 10-31 02:30"},
		{"hourly, forward", "30 * * * *", berlin, "2027-03-28 00:00", "03-28 00:30, 03-28 01:30, 03-28 02:30"},
		{"skipped midnight", "@daily", "America/Havana", "2027-03-13 00:00", "03-13 05:00, 03-14 05:00, 03-15 04:00"},
		{"end of a leap year", "0 12 * * *", berlin, "2040-12-30 00:00", "12-30 11:00, 12-31 11:00, 01-01 11:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tick, err := time.Parse("2006-01-02 15:04", c.after)
			if err != nil {
				t.Fatal(err)
			}
			var ticks []string
			for range 3 {
				tick = Spec{Cron: c.cron, Timezone: c.zone}.Next(tick)
				ticks = append(ticks, tick.Format("01-02 15:04"))
			}
			if actual := strings.Join(ticks, ", "); actual != c.expected {
				t.Errorf("ticks in UTC are %s, expected %s", actual, c.expected)
			}
		})
	}
}
