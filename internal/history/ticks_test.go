package history

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/workflows/wire"
)

func TestEveryTickStartsRunOrIsRecordedOnce(t *testing.T) {
	ctx := t.Context()
	fixture := newShop(t)
	s := fixture.store
	atHour := func(hour int) time.Time { return time.Date(2027, time.May, 1, hour, 0, 0, 0, time.UTC) }
	recordTick := func(at time.Time, reason wire.SkipReason) {
		outcome := wire.TickOutcome{Solution: "shop", ScheduledAt: wire.Time{Time: at}, SkipReason: reason}
		fixture.must(RecordTick(ctx, s, outcome))
	}
	hourly := schedule.Spec{Cron: "0 * * * *"}

	fixture.must(TrackSchedule(ctx, s, "shop", hourly, atHour(0).Add(time.Minute)))
	recordTick(atHour(1).Add(time.Second), "")
	recordTick(atHour(2), wire.SkipOverlap)
	recordTick(atHour(3), wire.SkipOverlap)
	recordTick(atHour(3), wire.SkipOverlap) // a retried activity
	recordTick(atHour(4), "")
	recordTick(atHour(5), wire.SkipOverlap)
	fixture.must(TrackSchedule(ctx, s, "shop", hourly, atHour(8)))
	recordTick(atHour(9), "")
	fixture.must(SkipTicks(ctx, s, "shop", atHour(11).Add(time.Minute), wire.SkipPaused))
	fixture.must(SkipTicks(ctx, s, "shop", atHour(12).Add(time.Minute), wire.SkipPaused))

	series, err := s.ListSkippedTicks(ctx, "shop", math.MaxInt64, 10)
	fixture.must(err)
	var actual []string
	for _, ticks := range series {
		actual = append(actual,
			fmt.Sprintf("%d-%d: %d %s", ticks.FirstAt.Hour(), ticks.LastAt.Hour(), ticks.Count, ticks.Reason))
	}
	expected := []string{"10-12: 3 paused", "6-8: 3 missed", "5-5: 1 overlap", "2-3: 2 overlap"}
	if !slices.Equal(actual, expected) {
		t.Errorf("skipped ticks are %q, expected %q", actual, expected)
	}
}
