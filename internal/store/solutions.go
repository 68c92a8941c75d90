package store

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice/sluice/internal/definition"
)

// Solution is what the store has under a name: what was last run in the foreground, what has been applied, or both.
type Solution struct {
	Name string
	// Definition is the stored form of the last foreground run's, which holds no password. So are the next five fields that run's.
	Definition string
	// Queue is the task queue of the process.
	Queue string
	// Dir is where its relative paths start.
	Dir string
	// File is the path of its definition, if it has one.
	File string
	// TargetDigest tells whether another process's environment leads to the same target.
	TargetDigest string
	// ResumeCommand is what to type to resume it.
	ResumeCommand string

	// Applied is the revision that Agents run, without its Source. Its Number is 0 if there is none.
	Applied Revision
	// Package says that the revision is a Service package's.
	Package bool
	// Removed hides a Solution, whose history and records stay.
	Removed bool
	Paused  bool
	// Scheduled is the schedule that Temporal was last given.
	Scheduled string
}

// IsApplied reports whether the Solution runs on an Agent.
func (s Solution) IsApplied() bool { return s.Applied.Number > 0 }

// Current returns the applied definition, or else the foreground's.
func (s Solution) Current() string { return cmp.Or(s.Applied.Definition, s.Definition) }

// Revision is a definition as it was applied.
type Revision struct {
	Number int64
	Agent  string
	At     time.Time
	By     string
	// Definition is the stored form, and Source is the file as it was written.
	Definition, Source string
}

func revisionFields(r *Revision) []any {
	return []any{&r.Number, &r.Agent, instant{&r.At}, &r.By, &r.Definition, &r.Source}
}

func solutionFields(s *Solution) []any {
	return append([]any{&s.Name, &s.Definition, &s.Queue, &s.Dir, &s.TargetDigest, &s.ResumeCommand, &s.File, &s.Removed, &s.Paused, &s.Scheduled, &s.Package},
		revisionFields(&s.Applied)...)
}

const selectSolutions = `SELECT name, s.definition, queue, dir, target_digest, resume_command, file, removed, paused, scheduled, package,
	revision, coalesce(agent, ''), applied_at, coalesce(applied_by, ''), coalesce(r.definition, ''), ''
	FROM solutions s LEFT JOIN revisions r ON r.solution = name AND r.number = revision `

// SaveSolution stores what is about to run in the foreground. It leaves an applied revision as it is.
func (s *Store) SaveSolution(ctx context.Context, f Solution) error {
	_, err := s.db.exec(ctx, `
		INSERT INTO solutions (name, definition, queue, dir, target_digest, resume_command, file) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (name) DO UPDATE SET definition = $2, queue = $3, dir = $4, target_digest = $5, resume_command = $6, file = $7, removed = FALSE`,
		f.Name, f.Definition, f.Queue, f.Dir, f.TargetDigest, f.ResumeCommand, f.File)
	return err
}

// Solution returns one Solution, even one that has been removed, or ErrNotFound.
func (s *Store) Solution(ctx context.Context, name string) (Solution, error) {
	return one(collect(ctx, s.reads, solutionFields, selectSolutions+"WHERE name = $1", name))
}

// Solutions returns those after a name that have not been removed, by name.
func (s *Store) Solutions(ctx context.Context, after string, most int) ([]Solution, error) {
	return collect(ctx, s.reads, solutionFields, selectSolutions+"WHERE name > $1 AND NOT removed ORDER BY name LIMIT $2", after, most)
}

// AddRevision makes a definition the applied one, and returns its number. Call it within Atomically.
func (s *Store) AddRevision(ctx context.Context, solution string, r Revision) (int64, error) {
	number, err := one(collect(ctx, s.db, itself[int64], `
		INSERT INTO revisions (solution, number, agent, applied_at, applied_by, definition, source)
		SELECT $1, coalesce(max(number), 0) + 1, $2, $3, $4, $5, $6 FROM revisions WHERE solution = $1 RETURNING number`,
		solution, r.Agent, millis(r.At), r.By, r.Definition, r.Source))
	if err != nil {
		return 0, err
	}
	def, _ := definition.Decode(r.Definition) // whoever reads it reports a bad one
	if def.Type != definition.TypePackage {   // it may replace a package
		if err := s.removePackageTokens(ctx, solution); err != nil {
			return 0, err
		}
	}
	_, err = s.db.exec(ctx, `
		INSERT INTO solutions (name, definition, queue, dir, target_digest, resume_command, file, revision, package) VALUES ($1, '', '', '', '', '', '', $2, $3)
		ON CONFLICT (name) DO UPDATE SET revision = $2, package = $3, removed = FALSE`, solution, number, def.Type == definition.TypePackage)
	return number, err
}

// Revision returns one revision, or ErrNotFound.
func (s *Store) Revision(ctx context.Context, solution string, number int64) (Revision, error) {
	return one(collect(ctx, s.reads, revisionFields,
		"SELECT number, agent, applied_at, applied_by, definition, source FROM revisions WHERE solution = $1 AND number = $2", solution, number))
}

// Revisions returns those below a number, newest first and without their texts.
func (s *Store) Revisions(ctx context.Context, solution string, below int64, most int) ([]Revision, error) {
	return collect(ctx, s.reads, revisionFields,
		"SELECT number, agent, applied_at, applied_by, '', '' FROM revisions WHERE solution = $1 AND number < $2 ORDER BY number DESC LIMIT $3", solution, below, most)
}

// RemoveSolution hides a Solution, and leaves it with no applied revision.
// It revokes a package's tokens, which would otherwise open a later package of that name. Call it within Atomically.
func (s *Store) RemoveSolution(ctx context.Context, name string) error {
	if err := s.removePackageTokens(ctx, name); err != nil {
		return err
	}
	return s.db.change(ctx, "UPDATE solutions SET removed = TRUE, revision = 0, paused = FALSE WHERE name = $1", name)
}

// SetPaused records whether a Solution is paused.
func (s *Store) SetPaused(ctx context.Context, name string, paused bool) error {
	return s.db.change(ctx, "UPDATE solutions SET paused = $2 WHERE name = $1", name, paused)
}

// SetScheduled records the schedule that Temporal has been given.
func (s *Store) SetScheduled(ctx context.Context, name, schedule string) error {
	return s.db.change(ctx, "UPDATE solutions SET scheduled = $2 WHERE name = $1", name, schedule)
}

// StraySchedules returns the removed Solutions whose schedules Temporal may still have.
func (s *Store) StraySchedules(ctx context.Context) ([]string, error) {
	return collect(ctx, s.reads, itself[string], "SELECT name FROM solutions WHERE removed AND scheduled <> ''")
}
