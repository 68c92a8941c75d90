package store

import (
	"context"
	"math"
	"time"
	"uuid"
)

// Unbounded is the sequence bound that includes every failed record.
const Unbounded int64 = math.MaxInt64

// incrementFailedSequence returns a Solution's next sequence. The row stays locked until tx commits, so a record that
// a reader of GetFailedSequence has not seen gets a higher sequence than the reader did.
func incrementFailedSequence(ctx context.Context, tx runner, solution string) (int64, error) {
	return one(collect(ctx, tx, itself[int64], `
		INSERT INTO failed_sequences AS old (solution, last_sequence) VALUES ($1, 1)
		ON CONFLICT (solution) DO UPDATE SET last_sequence = old.last_sequence + 1 RETURNING last_sequence`, solution))
}

// GetFailedSequence returns the bound that includes a Solution's present failed records, and no later ones.
func (s *Store) GetFailedSequence(ctx context.Context, solution string) (int64, error) {
	return one(collect(ctx, s.reads, itself[int64],
		"SELECT coalesce(max(last_sequence), 0) FROM failed_sequences WHERE solution = $1", solution))
}

// FailedFilter selects some of a Solution's failed records.
type FailedFilter struct {
	// Step is empty for all steps.
	Step string
	// Outdated selects the outdated records instead of the others.
	Outdated bool
	// UpTo is the highest sequence to include, or Unbounded.
	UpTo int64
}

// Dismiss deletes the failed records that match filter, and returns their count.
func (s *Store) Dismiss(ctx context.Context, solution string, filter FailedFilter) (int64, error) {
	return s.db.exec(ctx,
		"DELETE FROM failed_records WHERE solution = $1 AND $2 IN (step, '') AND outdated = $3 AND sequence <= $4",
		solution, filter.Step, filter.Outdated, filter.UpTo)
}

const reprocessableUpTo = " FROM failed_records WHERE solution = $1 AND NOT outdated AND sequence <= $2"

// ChooseUpTo is Choose for the failed records whose sequence is at most upTo.
func (s *Store) ChooseUpTo(ctx context.Context, solution string, upTo int64) (id string, count int64, err error) {
	id = uuid.New().String()
	count, err = s.db.exec(ctx,
		"INSERT INTO choices (id, step, pass, number, made_at) SELECT $3, step, pass, number, $4"+reprocessableUpTo,
		solution, upTo, id, millis(time.Now()))
	return id, count, err
}

// ListFailedMessages returns the IDs of a package's failed messages whose sequence is at most upTo.
func (s *Store) ListFailedMessages(ctx context.Context, pkg string, upTo int64) ([]string, error) {
	return collect(ctx, s.reads, itself[string], "SELECT pass"+reprocessableUpTo, pkg, upTo)
}
