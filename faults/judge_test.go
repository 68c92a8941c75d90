package main

import (
	"io"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// A run starts at second 0, its stop is heard at 10 and it ends at 20. A record's ID is the second of its writes.
func TestEachBrokenPromiseFailsItsOwnCheck(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(1000+second), 0) }
	written := func(ids []int) map[int][]write {
		var writes []write
		for _, id := range ids {
			writes = append(writes, write{id: id, at: at(id)})
		}
		return byRecord(writes)
	}
	const unsealed = "The work in flight on m is unconfirmed."
	for name, c := range map[string]struct {
		before, after []int
		processed     int64
		forced        bool
		details       string
		want          []check
	}{
		"a clean stop":               {before: []int{1, 2, 11}, after: []int{1, 2, 11}, processed: 3},
		"a repeat":                   {before: []int{1, 2, 2}, after: []int{1, 2}, processed: 2, want: []check{exactlyOnce}},
		"a count too high":           {before: []int{1}, after: []int{1}, processed: 2, forced: true, details: unsealed, want: []check{countsAddUp}},
		"a count too low":            {before: []int{1, 2}, after: []int{1, 2}, processed: 1, want: []check{countsAddUp}},
		"too low, and said to be":    {before: []int{1, 2}, after: []int{1, 2}, processed: 1, forced: true, details: unsealed},
		"a half-done record":         {before: []int{1, 2}, after: []int{1}, processed: 1, want: []check{noHalfDone}},
		"a record that force kept":   {before: []int{1, 2}, after: []int{1}, processed: 1, forced: true},
		"records begun after a stop": {before: []int{11, 12, 13}, after: []int{11, 12, 13}, processed: 3, want: []check{stopsAtTheGate}},
		"a write after the end":      {before: []int{21}, after: []int{21}, processed: 1, forced: true, details: unsealed, want: []check{noLateWrite, noLateWrite}},
	} {
		p := &pass{
			round: &round{score: newScore(), timeline: log.New(io.Discard, "", 0)},
			steps: []step{{name: "m", records: 30, gated: true, parts: []part{{name: "before"}, {name: "after"}}}},
			runs: []wire.Run{{
				Result: wire.Stopped, Forced: c.forced, Details: c.details, Steps: []wire.Step{{Name: "m", Processed: c.processed}},
				StartedAt: wire.Time{Time: at(0)}, StopRequestedAt: wire.Time{Time: at(10)}, EndedAt: wire.Time{Time: at(20)},
			}},
		}
		p.judge(view{"before": written(c.before), "after": written(c.after)}, at(10))
		if !slices.EqualFunc(p.violations, c.want, func(v violation, want check) bool { return v.check == want }) {
			t.Errorf("%s gave %v, want %v", name, p.violations, c.want)
		}
	}
}
