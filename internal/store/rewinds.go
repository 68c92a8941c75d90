package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/step"
)

// Rewind asks that a step's next pass move its net change back. The mark itself is in a target, which only an Agent can reach.
// The step "" stands for every step.
func (s Shelf) Rewind(ctx context.Context, to string) error {
	_, err := s.store.db.exec(ctx, `
		INSERT INTO rewinds (solution, step, number, back_to)
		SELECT $1, $2, CASE WHEN max(number) >= $3 THEN max(number) + 1 ELSE $3 END, $4 FROM rewinds WHERE solution = $1`,
		s.solution, s.step, time.Now().UnixMilli(), to)
	return err
}

// Rewinds returns all that have been asked for, oldest first.
func (s Shelf) Rewinds(ctx context.Context) ([]step.Rewind, error) {
	fields := func(r *step.Rewind) []any { return []any{&r.Number, &r.To} }
	return collect(ctx, s.store.reads, fields, "SELECT number, back_to FROM rewinds WHERE solution = $1 AND step IN ($2, '') ORDER BY number", s.solution, s.step)
}
