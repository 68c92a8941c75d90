package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// Run is a row of the history, with what the Cloud and the Agent tell each other about it.
type Run struct {
	wire.Run
	// Number rises with each run of a Solution, and is the first part of a fence.
	Number int64
	// Origin is the ID of the run that it resumes, followed back to the first, or else its own.
	Origin string
	// Definition is the Solution's as it was when the run began. Lists of runs leave it out.
	Definition string
	// Doing names the Agent's operation under way, and Fault is its last error if that has not cleared.
	Doing, Fault string
	// StopperNamed says that the stop itself gave StoppedBy, which is otherwise its sender's identity in Temporal.
	StopperNamed bool
	// ForcerNamed is the same for ForcedBy.
	ForcerNamed bool
	// StopAnswered says that the stop mail has been queued, or that there was nobody to send it to.
	StopAnswered bool
	// Choice, if set, is the ID of the failed records that it reprocesses.
	Choice string
	// Progress holds the entry for each of Steps.
	Progress []Progress
}

// Progress is the rows read of a step's source, out of about Total. A Total of 0 is unknown.
type Progress struct{ Read, Total int64 }

// Step is a step as an Agent reports it.
type Step struct {
	wire.Step
	Progress
	// Since is when the activity began. That of the step's first is kept.
	Since time.Time
}

// AddRun enters a run as InProgress, unless it is there. Its number is at least its start in milliseconds,
// so that fences still rise after a store has been restored from a backup.
func (s *Store) AddRun(ctx context.Context, run Run) error {
	_, err := s.db.exec(ctx, `
		INSERT INTO runs (id, solution, number, origin, definition, result, fault, started_at, reprocess, agent, revision, started_by, choice)
		SELECT $1, $2, CASE WHEN max(number) >= $7 THEN max(number) + 1 ELSE $7 END, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12
		FROM runs WHERE solution = $2 ON CONFLICT (id) DO NOTHING`,
		run.ID, run.Solution, run.Origin, run.Definition, wire.InProgress, run.Fault, run.StartedAt.UnixMilli(), run.Reprocess,
		run.Agent, run.Revision, run.StartedBy, run.Choice)
	return err
}

// Stop is a request to stop.
type Stop struct {
	wire.Stop
	At    time.Time
	Named bool
}

// NoteStop enters a stop. The first is credited, and a later one can only add force, while there is work to force.
func (s *Store) NoteStop(ctx context.Context, run string, stop Stop) error {
	return s.transact(ctx, func(tx *Store) error {
		_, err := tx.db.exec(ctx,
			"UPDATE runs SET stop_requested_at = $2, stopped_by = $3, stopper_named = $4, reason = $5 WHERE id = $1 AND stop_requested_at = 0",
			run, stop.At.UnixMilli(), stop.By, stop.Named, stop.Reason)
		if err == nil && stop.Force {
			_, err = tx.db.exec(ctx, `
				UPDATE runs SET forced = TRUE, forced_by = $3, forced_at = $4, forcer_named = $5
				WHERE id = $1 AND result = $2 AND NOT forced`,
				run, wire.InProgress, stop.By, stop.At.UnixMilli(), stop.Named)
		}
		return err
	})
}

// Report is what an Agent says of a run. Step has no name before the first one starts.
type Report struct {
	Doing, Fault string
	Step         Step
}

// Report enters an Agent's report, unless the run has ended.
func (s *Store) Report(ctx context.Context, run string, r Report) error {
	return s.transact(ctx, func(tx *Store) error {
		open, err := collect(ctx, tx.db, itself[int64], "UPDATE runs SET doing = $2, fault = $3 WHERE id = $1 AND result = $4 RETURNING started_at",
			run, r.Doing, r.Fault, wire.InProgress)
		if len(open) == 0 || r.Step.Name == "" {
			return err
		}
		if err := saveStep(ctx, tx, run, r.Step); err != nil {
			return err
		}
		return sample(ctx, tx, run, time.UnixMilli(open[0]), time.Now())
	})
}

// saveStep never lowers a count, so that a late report from an attempt that was given up does no harm.
// Nor does it reopen a step: the seal of one that has failed must not wipe the cause.
func saveStep(ctx context.Context, tx *Store, run string, s Step) error {
	_, err := tx.db.exec(ctx, `
		INSERT INTO steps AS old (run, place, name, result, processed, failed, rows_read, rows_total, details, started_at, worked_at)
		SELECT $1, count(*), $2, $3, $4, $5, $6, $7, $8, $10, $11 FROM steps WHERE run = $1
		ON CONFLICT (run, name) DO UPDATE SET processed = $4, failed = $5, rows_read = $6, rows_total = $7,
			result  = CASE WHEN $3 = $9 THEN old.result ELSE $3 END,
			details = CASE WHEN $3 = $9 AND old.result <> $9 THEN old.details ELSE $8 END,
			worked_at = CASE WHEN old.result = $9 THEN $11 ELSE old.worked_at END
		WHERE old.processed <= $4`, run, s.Name, s.Result, s.Processed, s.Failed, s.Read, s.Total, s.Details, wire.InProgress, millis(s.Since), millis(time.Now()))
	return err
}

// AmendRun ends a run: it changes its result, details, end and steps in one transaction, and queues the mail that amend returns.
func (s *Store) AmendRun(ctx context.Context, id string, amend func(run *Run) []Mail) (run Run, err error) {
	err = s.transact(ctx, func(tx *Store) error {
		// This comes first since it locks the row.
		if _, err = tx.db.exec(ctx, "UPDATE runs SET doing = '', unreported = unreported OR (result = $2 AND agent <> '') WHERE id = $1", id, wire.InProgress); err != nil {
			return err
		}
		if run, err = tx.Run(ctx, id); err != nil {
			return err
		}
		messages := amend(&run)
		_, err = tx.db.exec(ctx, "UPDATE runs SET result = $2, details = $3, ended_at = $4, stop_answered = $5 WHERE id = $1",
			id, run.Result, run.Details, run.EndedAt.UnixMilli(), run.StopAnswered)
		for i := 0; i < len(run.Steps) && err == nil; i++ {
			err = saveStep(ctx, tx, id, Step{Step: run.Steps[i], Progress: run.Progress[i]})
		}
		for i := 0; i < len(messages) && err == nil; i++ {
			err = tx.Enqueue(ctx, messages[i])
		}
		return err
	})
	return run, err
}

// TakeUnreported returns the runs on Agents that have ended since it was last called, oldest first. Call it within Atomically.
func (s *Store) TakeUnreported(ctx context.Context) ([]Run, error) {
	ids, err := collect(ctx, s.db, itself[string], "UPDATE runs SET unreported = FALSE WHERE unreported RETURNING id")
	if err != nil {
		return nil, err
	}
	return s.runs(ctx, listRuns+"WHERE id IN "+s.members+" ORDER BY number", toJSON(ids))
}

// HasUnreported reports whether TakeUnreported would return any, without writing.
func (s *Store) HasUnreported(ctx context.Context) (bool, error) {
	return one(collect(ctx, s.reads, itself[bool], "SELECT EXISTS (SELECT 1 FROM runs WHERE unreported)"))
}
