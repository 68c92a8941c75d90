package definition

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/schedule"
)

// Schedule says when an applied Solution runs by itself.
type Schedule struct {
	Cron     string    `json:"cron,omitempty"`
	Every    *Duration `json:"every,omitempty"`
	At       string    `json:"at,omitempty"`
	Timezone string    `json:"timezone,omitempty"`
}

// Spec returns the Schedule's times, which for nil are none.
func (s *Schedule) Spec() (spec schedule.Spec, err error) {
	if s == nil {
		return spec, nil
	}
	spec.Cron, spec.Timezone = s.Cron, s.Timezone
	if s.Every != nil {
		if spec.Every = time.Duration(*s.Every); spec.Every == 0 {
			spec.Every = -1 // given, and too short
		}
	}
	if s.At != "" {
		if spec.At, err = s.at(); err != nil {
			return spec, err
		}
		spec.Timezone = ""
	}
	return spec, spec.Check()
}

// at takes the zone from the time itself or else from Timezone, and never assumes one.
func (s *Schedule) at() (time.Time, error) {
	zone, err := schedule.Zone(s.Timezone)
	if err != nil {
		return time.Time{}, err
	}
	text := strings.Replace(s.At, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout+"Z07:00", text); err == nil {
			return at, nil
		}
		if at, err := time.ParseInLocation(layout, text, zone); err == nil && s.Timezone != "" {
			if at.Format(layout) != text {
				return at, fmt.Errorf("%s skips %s, when its clocks go forward", s.Timezone, s.At)
			}
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("at must be a time with a zone, such as 2027-03-01T02:00:00Z, or one with a timezone beside it, not %.80q", s.At)
}
