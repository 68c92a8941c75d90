package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/step"
)

const isWaiting = " FROM waiting_records WHERE solution = $1 AND step = $2 "

func (b *batch) keepWaiting(h step.Handover) {
	b.each("DELETE"+isWaiting+"AND id = $3", len(h.Woken), func(i int) []any { return []any{h.Woken[i]} })
	b.each("INSERT INTO waiting_records (solution, step, id, due, map, kept) VALUES ($1, $2, $3, $4, $5, $6)", len(h.Waiting), func(i int) []any {
		w := h.Waiting[i]
		return []any{w.ID, max(w.Due.Add(time.Millisecond-1).UnixMilli(), 1), w.Map, toJSON(w.Kept)} // rounded up, so that no Wait is cut short
	})
}

// Waits sums up the waiting records.
func (s Shelf) Waits(ctx context.Context) (step.Waits, error) {
	fields := func(w *step.Waits) []any { return []any{&w.Count, instant{&w.Next}, instant{&w.Last}} }
	return one(collect(ctx, s.store.reads, fields, "SELECT count(*), min(due), max(due)"+isWaiting, s.solution, s.step))
}

func waiterFields(w *step.Waiter) []any {
	return []any{&w.ID, instant{&w.Due}, &w.Map, asJSON[step.Kept]{&w.Kept}}
}

// loadWaiters returns the first waiting records that condition selects, with their complete values.
func (s Shelf) loadWaiters(ctx context.Context, condition string, args ...any) ([]step.Waiter, error) {
	waiters, err := collect(ctx, s.store.reads, waiterFields, "SELECT id, due, map, kept"+isWaiting+condition,
		append([]any{s.solution, s.step}, args...)...)
	if err != nil {
		return nil, err
	}
	return loadOverflows(ctx, s.store, waiters, func(w *step.Waiter) *step.Kept { return &w.Kept })
}

// Due returns the first of the waiting records that are due by a time.
func (s Shelf) Due(ctx context.Context, by time.Time, most int) ([]step.Waiter, error) {
	return s.loadWaiters(ctx, "AND due <= $3 ORDER BY due, id LIMIT $4", by.UnixMilli(), most)
}

// Stranded returns the first of the records that began to wait in a Map with another hash.
func (s Shelf) Stranded(ctx context.Context, hash string, most int) ([]step.Waiter, error) {
	return s.loadWaiters(ctx, "AND map <> $3 ORDER BY id LIMIT $4", hash, most)
}

// WaitingSteps returns the steps of a Solution that have waiting records.
func (s *Store) WaitingSteps(ctx context.Context, solution string) ([]string, error) {
	return collect(ctx, s.reads, itself[string], "SELECT step FROM waiting_records WHERE solution = $1 GROUP BY step ORDER BY min(id)", solution)
}

// CountWaiting returns how many of a Solution's records are in a Wait.
func (s *Store) CountWaiting(ctx context.Context, solution string) (int, error) {
	return one(collect(ctx, s.reads, itself[int], "SELECT count(*) FROM waiting_records WHERE solution = $1", solution))
}

// WaitingCounts is CountWaiting for every Solution that has any.
func (s *Store) WaitingCounts(ctx context.Context) (map[string]int64, error) {
	return tally(ctx, s.reads, "SELECT solution, count(*) FROM waiting_records GROUP BY solution")
}
