package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/workflows/wire"
)

// ScheduleCursor says which ticks of a Solution's schedule are in the history.
type ScheduleCursor struct {
	Solution string
	// Spec is zero for a Solution whose definition has no schedule.
	Spec schedule.Spec
	// AccountedUntil is the last tick in the history, or else when Spec took effect.
	AccountedUntil time.Time
}

// storedSpec is the JSON form of a schedule.Spec.
type storedSpec struct {
	Cron     string        `json:"cron,omitempty"`
	Timezone string        `json:"timezone,omitempty"`
	Every    time.Duration `json:"every,omitempty"`
	At       time.Time     `json:"at,omitzero"`
}

// GetScheduleCursor returns a Solution's cursor, or ErrNotFound.
func (s *Store) GetScheduleCursor(ctx context.Context, solution string) (ScheduleCursor, error) {
	fields := func(c *ScheduleCursor) []any {
		return []any{&c.Solution, asJSON[storedSpec]{(*storedSpec)(&c.Spec)}, instant{&c.AccountedUntil}}
	}
	return one(collect(ctx, s.reads, fields,
		"SELECT solution, spec, accounted_until FROM schedule_cursors WHERE solution = $1", solution))
}

// SaveScheduleCursor creates or replaces a Solution's cursor.
func (s *Store) SaveScheduleCursor(ctx context.Context, c ScheduleCursor) error {
	_, err := s.db.exec(ctx, `
		INSERT INTO schedule_cursors (solution, spec, accounted_until) VALUES ($1, $2, $3)
		ON CONFLICT (solution) DO UPDATE SET spec = $2, accounted_until = $3`,
		c.Solution, toJSON(storedSpec(c.Spec)), millis(c.AccountedUntil))
	return err
}

// AddSkippedTicks adds ticks that follow the cursor. They extend the series that ends at the cursor,
// if it has the same reason.
func (s *Store) AddSkippedTicks(ctx context.Context, c ScheduleCursor, ticks wire.SkippedTicks) error {
	extended, err := s.db.exec(ctx, `
		UPDATE skipped_ticks SET last_at = $4, tick_count = tick_count + $5
		WHERE solution = $1 AND last_at = $2 AND reason = $3
			AND first_at = (SELECT max(first_at) FROM skipped_ticks WHERE solution = $1)`,
		c.Solution, millis(c.AccountedUntil), ticks.Reason, millis(ticks.LastAt.Time), ticks.Count)
	if err != nil || extended > 0 {
		return err
	}
	_, err = s.db.exec(ctx, `
		INSERT INTO skipped_ticks (solution, first_at, last_at, tick_count, reason) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`,
		c.Solution, millis(ticks.FirstAt.Time), millis(ticks.LastAt.Time), ticks.Count, ticks.Reason)
	return err
}

// ListSkippedTicks returns up to limit series that begin before beforeMillis, newest first.
func (s *Store) ListSkippedTicks(
	ctx context.Context, solution string, beforeMillis int64, limit int,
) ([]wire.SkippedTicks, error) {
	fields := func(t *wire.SkippedTicks) []any {
		return []any{instant{&t.FirstAt.Time}, instant{&t.LastAt.Time}, &t.Count, &t.Reason}
	}
	return collect(ctx, s.reads, fields, `
		SELECT first_at, last_at, tick_count, reason FROM skipped_ticks
		WHERE solution = $1 AND first_at < $2 ORDER BY first_at DESC LIMIT $3`, solution, beforeMillis, limit)
}

// PruneSkippedTicks deletes the series that ended before a time.
func (s *Store) PruneSkippedTicks(ctx context.Context, before time.Time) error {
	_, err := s.db.exec(ctx, "DELETE FROM skipped_ticks WHERE last_at < $1", millis(before))
	return err
}
