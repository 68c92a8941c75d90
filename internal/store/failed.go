package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/step"
)

// FailedRecord is a record that could not be loaded.
type FailedRecord struct {
	step.Failure
	Step, Pass, Run string
	At              time.Time
	// Sequence rises with each transaction that adds or outdates failed records of the Solution.
	Sequence int64
}

const (
	isFailed     = " WHERE solution = $1 AND step = $2 "
	selectFailed = "SELECT step, pass, number, run, failed_at, block, reason, kept, outdated, sequence FROM failed_records"
)

func failedFields(r *FailedRecord) []any {
	return []any{
		&r.Step, &r.Pass, &r.Number, &r.Run, instant{&r.At}, &r.Block, &r.Reason, asJSON[step.Kept]{&r.Kept},
		&r.Outdated, &r.Sequence,
	}
}

// keepFailed marks what is outdated, and does not delete it: the source may no longer have the record.
func (b *batch) keepFailed(pass string, h step.Handover) {
	if h.Complete {
		b.outdateEarlierPasses(pass)
	}
	var sequence int64
	if b.err == nil && len(h.Handled)+len(h.Failures) > 0 {
		sequence, b.err = incrementFailedSequence(b.ctx, b.tx, b.shelf.solution)
	}
	b.each("UPDATE failed_records SET outdated = TRUE, sequence = $4"+isFailed+"AND NOT outdated AND identity = $3",
		len(h.Handled), func(i int) []any { return []any{h.Handled[i], sequence} })
	b.each("DELETE FROM failed_records"+isFailed+"AND pass = $3 AND number = $4", len(h.Reprocessed), func(i int) []any {
		return []any{h.Reprocessed[i].Pass, h.Reprocessed[i].Number}
	})
	digest := func(i int) string { return computeDigest(h.Failures[i].Kept) }
	if !b.reprocesses { // a record that fails in every run is kept once, not once a run
		b.each("DELETE FROM failed_records"+isFailed+"AND digest = $3 AND pass < $4", len(h.Failures), func(i int) []any { return []any{digest(i), pass} })
	}
	now := time.Now().UnixMilli()
	b.each(`INSERT INTO failed_records (solution, step, pass, number, run, failed_at, block, reason, kept, digest, identity, outdated,
		sequence) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`, len(h.Failures), func(i int) []any {
		f := h.Failures[i]
		return []any{
			pass, f.Number, b.shelf.run, now, f.Block, f.Reason, toJSON(f.Kept), digest(i), f.Identity, f.Outdated, sequence,
		}
	})
}

// Identities returns those of the failed records that are not outdated.
func (s Shelf) Identities(ctx context.Context) ([]int64, error) {
	return collect(ctx, s.store.reads, itself[int64], "SELECT identity FROM failed_records"+isFailed+"AND NOT outdated", s.solution, s.step)
}

// Reprocessable returns the oldest failed records that are neither outdated nor this run's own, with their IDs.
// If the run has a choice, it keeps to that.
func (s Shelf) Reprocessable(ctx context.Context, most int) (ids []step.FailureID, failures []step.Failure, err error) {
	records, err := collect(ctx, s.store.reads, failedFields, selectFailed+isFailed+"AND NOT outdated AND run <> $3"+isChosen+"ORDER BY pass, number LIMIT $4",
		s.solution, s.step, s.run, most)
	if err == nil {
		records, err = loadOverflows(ctx, s.store, records, func(r *FailedRecord) *step.Kept { return &r.Kept })
	}
	for _, r := range records {
		ids, failures = append(ids, step.FailureID{Pass: r.Pass, Number: r.Number}), append(failures, r.Failure)
	}
	return ids, failures, err
}

// CountOutdated returns how many of a Solution's failed records are outdated.
func (s *Store) CountOutdated(ctx context.Context, solution string) (int64, error) {
	return one(collect(ctx, s.reads, itself[int64], "SELECT count(*) FROM failed_records WHERE solution = $1 AND outdated", solution))
}

// FailedSteps returns the steps of a Solution that have failed records which are not outdated.
func (s *Store) FailedSteps(ctx context.Context, solution string) ([]string, error) {
	return collect(ctx, s.reads, itself[string], "SELECT DISTINCT step FROM failed_records WHERE solution = $1 AND NOT outdated ORDER BY step", solution)
}

// CountFailed returns how many of a Solution's failed records are not outdated.
func (s *Store) CountFailed(ctx context.Context, solution string) (int64, error) {
	return one(collect(ctx, s.reads, itself[int64], "SELECT count(*) FROM failed_records WHERE solution = $1 AND NOT outdated", solution))
}

// FailedCounts is CountFailed for every Solution that has any.
func (s *Store) FailedCounts(ctx context.Context) (map[string]int64, error) {
	return tally(ctx, s.reads, "SELECT solution, count(*) FROM failed_records WHERE NOT outdated GROUP BY solution")
}

// FailedKey is a failed record's place among its Solution's.
type FailedKey struct {
	Step, Pass string
	Number     int64
}

// Failed returns a Solution's failed records after a key, by step and oldest first.
func (s *Store) Failed(ctx context.Context, solution string, outdatedToo bool, after FailedKey, most int) ([]FailedRecord, error) {
	return collect(ctx, s.reads, failedFields, selectFailed+` WHERE solution = $1 AND (NOT outdated OR $2) AND (step, pass, number) > ($3, $4, $5)
		ORDER BY step, pass, number LIMIT $6`, solution, outdatedToo, after.Step, after.Pass, after.Number, most)
}
