package history

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/workflows/wire"
)

// Temporal reports nothing about a tick that it drops. So each tick that does arrive advances a cursor, and the
// ticks of the schedule that the cursor passes over are entered as skipped.

// RecordTick enters the outcome of a tick, and the missed ticks before it. A repeated call has no effect.
func RecordTick(ctx context.Context, s *store.Store, tick wire.TickOutcome) error {
	return updateCursor(ctx, s, tick.Solution, func(tx *store.Store, cursor *store.ScheduleCursor) error {
		scheduledAt := tick.ScheduledAt.Time
		if cursor.Spec.Cron != "" { // see schedule.Plan.Instants
			scheduledAt = scheduledAt.Truncate(time.Minute)
		}
		if !scheduledAt.After(cursor.AccountedUntil) {
			return nil
		}
		if err := skipTicksBefore(ctx, tx, cursor, scheduledAt, wire.SkipMissed); err != nil {
			return err
		}
		if tick.SkipReason != "" {
			at := wire.Time{Time: scheduledAt}
			skipped := wire.SkippedTicks{FirstAt: at, LastAt: at, Count: 1, Reason: tick.SkipReason}
			if err := tx.AddSkippedTicks(ctx, *cursor, skipped); err != nil {
				return err
			}
		}
		cursor.AccountedUntil = scheduledAt
		return nil
	})
}

// SkipTicks enters every tick before a time that is not in the history yet as skipped.
func SkipTicks(ctx context.Context, s *store.Store, solution string, before time.Time, reason wire.SkipReason) error {
	return updateCursor(ctx, s, solution, func(tx *store.Store, cursor *store.ScheduleCursor) error {
		return skipTicksBefore(ctx, tx, cursor, before, reason)
	})
}

// TrackSchedule makes spec the schedule whose ticks from now on are expected, unless it already is.
func TrackSchedule(ctx context.Context, s *store.Store, solution string, spec schedule.Spec, now time.Time) error {
	return updateCursor(ctx, s, solution, func(_ *store.Store, cursor *store.ScheduleCursor) error {
		if cursor.Spec.String() != spec.String() {
			cursor.Spec, cursor.AccountedUntil = spec, now
		}
		return nil
	})
}

func updateCursor(
	ctx context.Context, s *store.Store, solution string, update func(*store.Store, *store.ScheduleCursor) error,
) error {
	return s.Atomically(ctx, solution+".ticks", func(tx *store.Store) error {
		cursor, err := tx.GetScheduleCursor(ctx, solution)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		cursor.Solution = solution
		previous := cursor
		if err := update(tx, &cursor); err != nil || cursor == previous {
			return err
		}
		return tx.SaveScheduleCursor(ctx, cursor)
	})
}

func skipTicksBefore(
	ctx context.Context, tx *store.Store, cursor *store.ScheduleCursor, before time.Time, reason wire.SkipReason,
) error {
	first := cursor.Spec.Next(cursor.AccountedUntil)
	skipped := wire.SkippedTicks{FirstAt: wire.Time{Time: first}, Reason: reason}
	for tick := first; !tick.IsZero() && tick.Before(before); tick = cursor.Spec.Next(tick) {
		skipped.LastAt.Time = tick
		skipped.Count++
	}
	if skipped.Count == 0 {
		return nil
	}
	if err := tx.AddSkippedTicks(ctx, *cursor, skipped); err != nil {
		return err
	}
	cursor.AccountedUntil = skipped.LastAt.Time
	return nil
}
