package store

import (
	"context"
	"time"
	"uuid"
)

// isChosen holds for the failed records that the run $3 is to reprocess.
const isChosen = ` AND NOT EXISTS (SELECT 1 FROM runs WHERE id = $3 AND choice <> '' AND NOT EXISTS (SELECT 1 FROM choices c
	WHERE c.id = runs.choice AND c.step = failed_records.step AND c.pass = failed_records.pass AND c.number = failed_records.number)) `

const hasKey = " FROM failed_records WHERE solution = $1 AND step = $2 AND pass = $3 AND number = $4"

// Choose notes some of a Solution's failed records for a run to reprocess. It returns the ID of the choice, and how many of them are there.
func (s *Store) Choose(ctx context.Context, solution string, keys []FailedKey) (id string, chosen int64, err error) {
	id = uuid.New().String()
	chosen, err = s.forFailed(ctx, "INSERT INTO choices (id, step, pass, number, made_at) SELECT $5, step, pass, number, $6"+hasKey+
		" AND NOT outdated ON CONFLICT DO NOTHING",
		solution, keys, id, millis(time.Now()))
	return id, chosen, err
}

// ChosenSteps returns the steps of a choice's records.
func (s *Store) ChosenSteps(ctx context.Context, choice string) ([]string, error) {
	return collect(ctx, s.reads, itself[string], "SELECT DISTINCT step FROM choices WHERE id = $1 ORDER BY step", choice)
}

// DismissSome drops some of a Solution's failed records, and returns how many of them were there.
func (s *Store) DismissSome(ctx context.Context, solution string, keys []FailedKey) (int64, error) {
	return s.forFailed(ctx, "DELETE"+hasKey, solution, keys)
}

func (s *Store) forFailed(ctx context.Context, statement, solution string, keys []FailedKey, more ...any) (changed int64, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		for _, key := range keys {
			n, err := tx.db.exec(ctx, statement, append([]any{solution, key.Step, key.Pass, key.Number}, more...)...)
			if err != nil {
				return err
			}
			changed += n
		}
		return nil
	})
	return changed, err
}

// CountFailedUpTo is CountFailed that gives up at a number, so that its cost is bounded.
func (s *Store) CountFailedUpTo(ctx context.Context, solution string, most int) (int64, error) {
	return one(collect(ctx, s.reads, itself[int64],
		"SELECT count(*) FROM (SELECT 1 FROM failed_records WHERE solution = $1 AND NOT outdated LIMIT $2) AS failed", solution, most))
}
