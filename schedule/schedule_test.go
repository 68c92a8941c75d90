package schedule

import (
	"strings"
	"testing"
	"time"
)

var monday = time.Date(2027, 1, 4, 10, 7, 30, 0, time.UTC)

func TestTheNextTicks(t *testing.T) {
	for _, c := range []struct {
		spec Spec
		want string
	}{
		{Spec{Every: 15 * time.Minute}, "Mon 01-04 10:15, Mon 01-04 10:30, Mon 01-04 10:45"},
		{Spec{Cron: "0 2 * * *"}, "Tue 01-05 02:00, Wed 01-06 02:00, Thu 01-07 02:00"},
		{Spec{Cron: "0 2 1 1,7 *", Timezone: "Europe/Berlin"}, "Thu 07-01 00:00, Sat 01-01 01:00, Sat 07-01 00:00"},
		{Spec{Cron: " 0  9 * * 7 "}, "Sun 01-10 09:00, Sun 01-17 09:00, Sun 01-24 09:00"},
		{Spec{Cron: "0 9 * * 6-7"}, "Sat 01-09 09:00, Sun 01-10 09:00, Sat 01-16 09:00"},
		{Spec{Cron: "0 9 13 * fri"}, "Fri 01-08 09:00, Wed 01-13 09:00, Fri 01-15 09:00"},
		{Spec{Cron: "@daily"}, "Tue 01-05 00:00, Wed 01-06 00:00, Thu 01-07 00:00"},
		{Spec{At: monday.Add(time.Hour)}, "Mon 01-04 11:07"},
		{Spec{At: monday}, ""},
	} {
		var got []string
		for at := c.spec.Next(monday); !at.IsZero() && len(got) < 3; at = c.spec.Next(at) {
			got = append(got, at.Format("Mon 01-02 15:04"))
		}
		if err := c.spec.Check(); err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, %v", c.spec, got, err)
		}
	}
}

func TestABadSpecIsRefusedWithItsCause(t *testing.T) {
	for want, spec := range map[string]Spec{
		"exactly one":            {},
		"exactly one of":         {Cron: "@daily", Every: time.Hour},
		"five fields":            {Cron: "0 0 2 * * *"},
		"must have five fields":  {Cron: "@every 5s"},
		"have five":              {Cron: " "},
		"above maximum":          {Cron: "0 24 * * *"},
		"never comes":            {Cron: "0 0 30 2 *"},
		"as timezone":            {Cron: "TZ=UTC"},
		"is not a time zone":     {Cron: "@daily", Timezone: "Berlin"},
		`"Local" is not`:         {Cron: "@daily", Timezone: "Local"},
		"goes with cron":         {Every: time.Hour, Timezone: "UTC"},
		"whole number of second": {Every: 1500 * time.Millisecond},
		"2000 to 2099":           {At: monday.AddDate(100, 0, 0)},
	} {
		if err := spec.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", spec, err, want)
		}
	}
}

func TestASpecReadsAsItWasWritten(t *testing.T) {
	for want, spec := range map[string]Spec{
		"": {}, "every 10s": {Every: 10 * time.Second}, "every 10m": {Every: 10 * time.Minute}, "every 1h": {Every: time.Hour},
		"every 1h30m": {Every: 90 * time.Minute}, "cron @daily Asia/Tokyo": {Cron: "@daily", Timezone: "Asia/Tokyo"}, "at 2027-01-04T10:07:30Z": {At: monday},
	} {
		if got := spec.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
