package store

import (
	"context"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// Standing is the little of a Solution that searching and counting all of them needs.
type Standing struct {
	Name, Agent string
	// Result is its last run's, or empty.
	Result wire.Result
}

// Standings returns those of the Solutions that have not been removed, by name. Packages are not among them.
func (s *Store) Standings(ctx context.Context) ([]Standing, error) {
	fields := func(s *Standing) []any { return []any{&s.Name, &s.Agent, &s.Result} }
	return collect(ctx, s.reads, fields, `SELECT name, coalesce(r.agent, ''),
		coalesce((SELECT result FROM runs WHERE runs.solution = name ORDER BY runs.number DESC LIMIT 1), '')
		FROM solutions LEFT JOIN revisions r ON r.solution = name AND r.number = solutions.revision WHERE NOT removed AND NOT package ORDER BY name`)
}

// SolutionsNamed is Solution for several, which it returns by name.
func (s *Store) SolutionsNamed(ctx context.Context, names []string) ([]Solution, error) {
	return collect(ctx, s.reads, solutionFields, selectSolutions+"WHERE name IN "+s.members+" ORDER BY name", toJSON(names))
}

// Outcome is a run in brief.
type Outcome struct {
	ID, Solution       string
	Result             wire.Result
	StartedAt, EndedAt time.Time
}

// Outcomes returns the last few runs of each of the Solutions, oldest first.
func (s *Store) Outcomes(ctx context.Context, solutions []string, few int) (map[string][]Outcome, error) {
	fields := func(o *Outcome) []any {
		return []any{&o.ID, &o.Solution, &o.Result, instant{&o.StartedAt}, instant{&o.EndedAt}}
	}
	outcomes := map[string][]Outcome{}
	return outcomes, each(ctx, s.reads, fields, func(o Outcome) error {
		outcomes[o.Solution] = append(outcomes[o.Solution], o)
		return nil
	}, `WITH firsts AS MATERIALIZED (
			SELECT name, coalesce((SELECT number FROM runs WHERE solution = name ORDER BY number DESC LIMIT 1 OFFSET $2), 0) AS first
			FROM solutions WHERE name IN `+s.members+`)
		SELECT id, solution, result, started_at, ended_at FROM firsts CROSS JOIN runs WHERE solution = name AND number >= first ORDER BY solution, number`,
		toJSON(solutions), few-1)
}

// PoolsOfRuns returns the packages whose pools the runs in progress go through.
func (s *Store) PoolsOfRuns(ctx context.Context) ([]string, error) {
	return collect(ctx, s.reads, itself[string],
		"SELECT DISTINCT pool FROM runs r JOIN pool_uses u ON u.solution = r.solution AND u.revision = r.revision WHERE result = $1", wire.InProgress)
}
