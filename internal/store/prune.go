package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// pruneBatch keeps each transaction short, so that a stop never waits long for the store.
const pruneBatch = 500

// PruneHistory deletes the runs that ended before a time, and returns how many. So go sent mail and outdated failed records
// that a later run has processed.
// It spares what a Solution needs in order to show its state and to resume: its last run, and its last that read the source.
func (s *Store) PruneHistory(ctx context.Context, before time.Time) (pruned int, err error) {
	for {
		ids, err := collect(ctx, s.reads, itself[string], `
			SELECT id FROM runs r WHERE number < $1 AND ended_at < $1 AND result <> $2 AND NOT unreported AND (
				EXISTS (SELECT 1 FROM solutions WHERE name = r.solution AND removed) OR
				EXISTS (SELECT 1 FROM runs later WHERE later.solution = r.solution AND later.number > r.number AND (r.reprocess OR NOT later.reprocess))
			) ORDER BY number LIMIT $3`, millis(before), wire.InProgress, pruneBatch)
		if err != nil {
			return pruned, err
		}
		if len(ids) == 0 {
			break
		}
		err = s.transact(ctx, func(tx *Store) (err error) {
			if _, err = tx.db.exec(ctx, "DELETE FROM steps WHERE run IN "+tx.members, toJSON(ids)); err == nil {
				_, err = tx.db.exec(ctx, "DELETE FROM runs WHERE id IN "+tx.members, toJSON(ids))
			}
			return err
		})
		if err != nil {
			return pruned, err
		}
		pruned += len(ids)
	}
	if _, err := s.db.exec(ctx, "DELETE FROM outbox WHERE sent_at > 0 AND sent_at < $1", millis(before)); err != nil {
		return pruned, err
	}
	if _, err := s.db.exec(ctx, "DELETE FROM choices WHERE made_at < $1 AND id NOT IN (SELECT choice FROM runs WHERE result = $2)", millis(before), wire.InProgress); err != nil {
		return pruned, err
	}
	for deleted := int64(pruneBatch); deleted == pruneBatch && err == nil; {
		deleted, err = s.db.exec(ctx, `DELETE FROM failed_records WHERE (solution, step, pass, number) IN (
			SELECT solution, step, pass, number FROM failed_records WHERE outdated AND outdated_by = ''
			AND failed_at < $1 LIMIT $2)`, millis(before), pruneBatch)
	}
	return pruned, err
}

// PruneProcesses forgets those that have been silent for longer than a time, but for the last seen of each Agent that is in use.
func (s *Store) PruneProcesses(ctx context.Context, silence time.Duration) error {
	_, err := s.db.exec(ctx, `DELETE FROM processes WHERE seen_at < `+s.now+` - $1 AND (
		seen_at < (SELECT max(seen_at) FROM processes later WHERE later.agent = processes.agent) OR
		agent NOT IN (SELECT agent FROM solutions JOIN revisions ON solution = name AND number = revision))`, silence.Milliseconds())
	return err
}
