package store

import (
	"context"
	"errors"
	"uuid"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// AcquireCallLog implements step.CallLog.
func (s Shelf) AcquireCallLog(ctx context.Context, fence connector.Fence) (string, step.CallLogEntry, error) {
	type row struct {
		id    string
		entry step.CallLogEntry
	}
	fields := func(r *row) []any { return []any{&r.id, asJSON[step.CallLogEntry]{&r.entry}} }
	stored, err := one(collect(ctx, s.store.db, fields, `
		INSERT INTO call_logs AS stored (solution, step, fence_run, fence_attempt, id, entry)
		VALUES ($1, $2, $3, $4, $5, '{}')
		ON CONFLICT (solution, step) DO UPDATE SET fence_run = $3, fence_attempt = $4
		WHERE (stored.fence_run, stored.fence_attempt) <= (excluded.fence_run, excluded.fence_attempt)
		RETURNING id, entry`,
		s.solution, s.step, fence.Run, fence.Attempt, uuid.New().String()))
	return stored.id, stored.entry, classifyCallLogError(err)
}

// SaveCallLog implements step.CallLog.
func (s Shelf) SaveCallLog(ctx context.Context, fence connector.Fence, entry step.CallLogEntry) error {
	return classifyCallLogError(s.store.db.change(ctx, `
		UPDATE call_logs SET entry = $5 WHERE solution = $1 AND step = $2 AND fence_run = $3 AND fence_attempt = $4`,
		s.solution, s.step, fence.Run, fence.Attempt, toJSON(entry)))
}

func classifyCallLogError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNotFound):
		return connector.ErrFenced
	default:
		return connector.Passing(err)
	}
}

// SaveMessageCalls durably replaces the API calls of the message's current leg.
func (s *Store) SaveMessageCalls(ctx context.Context, m Message) error {
	return s.db.change(ctx, "UPDATE messages SET calls = $3"+isAttempt, m.ID, m.Attempt, toJSON(m.Calls))
}
