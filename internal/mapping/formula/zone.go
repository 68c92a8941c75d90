package formula

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	"github.com/sluice/sluice/internal/record"
)

// zones refuses Go's names for the machine's own zone and its default, which would differ between Agents or hide a gap.
var zones = memo[*time.Location]{prepare: func(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf(`unknown time zone %q; write it like "Europe/Berlin", "UTC" or "+02:00"`, shorten(name))
	}
	return zone, nil
}}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func toZone(args []Value) (Value, error) {
	t, errMoment := moment(args[0])
	zone, err := zones.get(args[1].raw())
	if err := cmp.Or(errMoment, err); err != nil {
		return Value{}, err
	}
	return fromMoment(t.Add(offsetAt(t, zone)), record.Timestamp)
}

// fromZone tries the offsets on either side of the wall time, since time.Date picks one silently when the clocks change.
func fromZone(args []Value) (Value, error) {
	wall, errMoment := moment(args[0])
	zone, err := zones.get(args[1].raw())
	if err := cmp.Or(errMoment, err); err != nil {
		return Value{}, err
	}
	var found []time.Time
	for _, near := range []time.Duration{-day, 0, day} {
		offset := offsetAt(wall.Add(near), zone)
		if t := wall.Add(-offset); offsetAt(t, zone) == offset && (len(found) == 0 || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return Value{}, errors.New("the zone's clocks skip that time")
	case 1:
		return fromMoment(found[0], record.Instant)
	default:
		return Value{}, errors.New("the zone's clocks show that time twice")
	}
}

func today(args []Value) (Value, error) {
	zone, err := zones.get(args[0].raw())
	if err != nil {
		return Value{}, err
	}
	t := time.Now().UTC()
	return fromMoment(t.Add(offsetAt(t, zone)), record.Date)
}
