package control

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// ListSkippedTicks lists the ticks of a Solution's schedule that started no run, newest first.
func (c *Control) ListSkippedTicks(ctx context.Context, name string, page Page) (List[wire.SkippedTicks], error) {
	if _, err := c.Stored(ctx, name); err != nil {
		return List[wire.SkippedTicks]{}, err
	}
	getKey := func(ticks wire.SkippedTicks) int64 { return ticks.FirstAt.UnixMilli() }
	return paged(page, getKey, func(after int64, limit int) ([]wire.SkippedTicks, error) {
		return c.Store.ListSkippedTicks(ctx, name, cmp.Or(after, math.MaxInt64), limit)
	})
}

// RecordDroppedTicks enters the ticks of every schedule that can no longer start a run,
// so that the history does not wait for the next tick that does.
func (c *Control) RecordDroppedTicks(ctx context.Context) error {
	solutions, err := c.Store.Solutions(ctx, "", math.MaxInt32)
	for _, stored := range solutions {
		err = errors.Join(err, c.recordDroppedTicks(ctx, stored))
	}
	return err
}

func (c *Control) recordDroppedTicks(ctx context.Context, stored store.Solution) error {
	spec, err := wantedSchedule(stored)
	switch {
	case err != nil || spec.String() == "":
		return err
	case stored.Paused:
		return history.SkipTicks(ctx, c.Store, stored.Name, time.Now(), wire.SkipPaused)
	case spec.CatchUp() == 0:
		return nil
	}
	// A tick may wait one catch-up window for Temporal, and another for a Cloud.
	maxDelay := 2*spec.CatchUp() + time.Minute
	return history.SkipTicks(ctx, c.Store, stored.Name, time.Now().Add(-maxDelay), wire.SkipMissed)
}
