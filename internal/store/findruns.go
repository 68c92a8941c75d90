package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

const (
	runColumns = `id, solution, number, origin, result, details, doing, fault, started_at, ended_at, stop_requested_at,
		forced_by, forced_at, forcer_named, stopped_by, stopper_named, reason, forced,
		stop_answered, reprocess, agent, revision, started_by, choice FROM runs `
	selectRuns = "SELECT definition, " + runColumns
	listRuns   = "SELECT '', " + runColumns
)

func runFields(r *Run) []any {
	return []any{
		&r.Definition, &r.ID, &r.Solution, &r.Number, &r.Origin, &r.Result, &r.Details, &r.Doing, &r.Fault,
		instant{&r.StartedAt.Time}, instant{&r.EndedAt.Time}, instant{&r.StopRequestedAt.Time},
		&r.ForcedBy, instant{&r.ForcedAt.Time}, &r.ForcerNamed,
		&r.StoppedBy, &r.StopperNamed, &r.Reason, &r.Forced, &r.StopAnswered, &r.Reprocess, &r.Agent, &r.Revision, &r.StartedBy, &r.Choice,
	}
}

// runs returns the runs that a query gives, with their steps.
func (s *Store) runs(ctx context.Context, query string, args ...any) ([]Run, error) {
	all, err := collect(ctx, s.reads, runFields, query, args...)
	if err != nil || len(all) == 0 {
		return all, err
	}
	ids, byID := make([]string, len(all)), make(map[string]*Run, len(all))
	for i := range all {
		ids[i], byID[all[i].ID], all[i].Steps = all[i].ID, &all[i], []wire.Step{}
	}
	type row struct {
		run string
		Step
	}
	fields := func(r *row) []any {
		return []any{&r.run, &r.Name, &r.Result, &r.Processed, &r.Failed, &r.Read, &r.Total, &r.Details}
	}
	err = each(ctx, s.reads, fields, func(r row) error {
		run := byID[r.run]
		run.Steps, run.Progress = append(run.Steps, r.Step.Step), append(run.Progress, r.Progress)
		return nil
	}, "SELECT run, name, result, processed, failed, rows_read, rows_total, details FROM steps WHERE run IN "+s.members+" ORDER BY place", toJSON(ids))
	for i := range all {
		all[i].Sum()
	}
	return all, err
}

// Run returns one run, or ErrNotFound.
func (s *Store) Run(ctx context.Context, id string) (Run, error) {
	return one(s.runs(ctx, selectRuns+"WHERE id = $1", id))
}

// RunAlone is Run without the steps or counts, which is cheap enough to ask before every commit.
func (s *Store) RunAlone(ctx context.Context, id string) (Run, error) {
	return one(collect(ctx, s.reads, runFields, selectRuns+"WHERE id = $1", id))
}

// LastRun returns a Solution's newest run, or ErrNotFound.
func (s *Store) LastRun(ctx context.Context, solution string) (Run, error) {
	return one(s.runs(ctx, selectRuns+"WHERE solution = $1 ORDER BY number DESC LIMIT 1", solution))
}

// LastPass is LastRun among the runs that read the source, and so not those that reprocess.
func (s *Store) LastPass(ctx context.Context, solution string) (Run, error) {
	return one(s.runs(ctx, selectRuns+"WHERE solution = $1 AND NOT reprocess ORDER BY number DESC LIMIT 1", solution))
}

// LastRuns returns the newest run of each of the Solutions that has run.
func (s *Store) LastRuns(ctx context.Context, solutions []string) ([]Run, error) {
	return s.runs(ctx, listRuns+`WHERE id IN (
		SELECT (SELECT id FROM runs WHERE solution = name ORDER BY number DESC LIMIT 1) FROM solutions WHERE name IN `+s.members+")", toJSON(solutions))
}

// RunKey is a run's place among all runs.
type RunKey struct {
	Number int64
	ID     string
}

// RunFilter selects runs. A field that is zero selects all.
type RunFilter struct {
	Solution string
	Result   wire.Result
	// From and Until bound the start. From is included, and Until is not.
	From, Until time.Time
	// Before selects the runs that are older than this one.
	Before RunKey
}

// Runs returns the newest runs that pass a filter, newest first.
func (s *Store) Runs(ctx context.Context, f RunFilter, most int) ([]Run, error) {
	conditions, args := []string{"TRUE"}, []any{most}
	where := func(wanted bool, condition string, values ...any) {
		if !wanted {
			return
		}
		for _, value := range values {
			args = append(args, value)
			condition = strings.Replace(condition, "?", fmt.Sprint("$", len(args)), 1)
		}
		conditions = append(conditions, condition)
	}
	where(f.Solution != "", "solution = ?", f.Solution)
	where(f.Result != "", "result = ?", f.Result)
	// A run's number is never below its start, and has an index.
	where(!f.From.IsZero(), "number >= ? AND started_at >= ?", millis(f.From), millis(f.From))
	where(!f.Until.IsZero(), "started_at < ?", millis(f.Until))
	// This only says where in the index to begin, which a key says better.
	where(!f.Until.IsZero() && f.Before == RunKey{}, "number <= coalesce((SELECT max(number) FROM runs WHERE number > started_at AND number >= ? AND started_at < ?), ?)",
		millis(f.Until), millis(f.Until), millis(f.Until))
	where(f.Before != RunKey{}, "number <= ? AND (number < ? OR id < ?)", f.Before.Number, f.Before.Number, f.Before.ID)
	order := " ORDER BY number DESC, id DESC"
	if f.Solution != "" {
		order = " ORDER BY number DESC"
	}
	return s.runs(ctx, listRuns+"WHERE "+strings.Join(conditions, " AND ")+order+" LIMIT $1", args...)
}
