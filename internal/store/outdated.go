package store

import (
	"context"

	"github.com/sluice/sluice/internal/definition"
)

// recordType is the SQL for the type of definition under which a record failed.
// Only a message has no run, and only an entity's record has no Block.
const recordType = "CASE WHEN run = '' THEN '" + definition.TypePackage + "' WHEN block = '' THEN '" +
	definition.TypeReplication + "' ELSE '" + definition.TypeIntegration + "' END"

// updateFailed applies assignments to those of a Solution's failed records that match condition, and gives them a new
// sequence. args start at $2. If none matches, which is the usual case, it takes one statement and no lock.
func updateFailed(ctx context.Context, tx runner, solution, assignments, condition string, args ...any) error {
	rowCount, err := tx.exec(ctx,
		"UPDATE failed_records SET sequence = -1, "+assignments+" WHERE solution = $1 AND "+condition,
		append([]any{solution}, args...)...)
	if rowCount == 0 {
		return err
	}
	sequence, err := incrementFailedSequence(ctx, tx, solution)
	if err != nil {
		return err
	}
	_, err = tx.exec(ctx, "UPDATE failed_records SET sequence = $2 WHERE solution = $1 AND sequence = -1", solution, sequence)
	return err
}

// outdateEarlierPasses outdates the step's records from before pass. An entity's complete pass has read their rows
// again. A Map's pass over a keyless source may not have, so pruning spares those.
func (b *batch) outdateEarlierPasses(pass string) {
	if b.err != nil {
		return
	}
	const assignments = "outdated = TRUE, outdated_by = CASE " + recordType +
		" WHEN '" + definition.TypeReplication + "' THEN '' ELSE 'pass' END"
	b.err = updateFailed(b.ctx, b.tx, b.shelf.solution, assignments, "step = $2 AND NOT outdated AND pass < $3",
		b.shelf.step, pass)
}

// OutdateOtherTypes outdates the failed records that a definition of solutionType cannot reprocess, because they failed
// under another type. It restores those of solutionType that it outdated earlier.
func (s *Store) OutdateOtherTypes(ctx context.Context, solution, solutionType string) error {
	return s.transact(ctx, func(tx *Store) error {
		err := updateFailed(ctx, tx.db, solution, "outdated = TRUE, outdated_by = 'type'",
			"NOT outdated AND "+recordType+" <> $2", solutionType)
		if err != nil {
			return err
		}
		return updateFailed(ctx, tx.db, solution, "outdated = FALSE, outdated_by = ''",
			"outdated AND outdated_by = 'type' AND "+recordType+" = $2", solutionType)
	})
}

// ListOutdated is Failed for the outdated records alone.
func (s *Store) ListOutdated(ctx context.Context, solution string, after FailedKey, limit int) ([]FailedRecord, error) {
	return collect(ctx, s.reads, failedFields, selectFailed+`
		WHERE solution = $1 AND outdated AND (step, pass, number) > ($2, $3, $4) ORDER BY step, pass, number LIMIT $5`,
		solution, after.Step, after.Pass, after.Number, limit)
}
