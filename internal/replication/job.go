// Package replication copies a Solution's entities from its source to its target.
package replication

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
)

// Job is a Replication Solution in one Agent's environment.
type Job struct {
	solution       definition.Solution
	source, target connector.Config
	// files is nil unless the Solution's target is files. target is then the ledger, which keeps the checkpoints.
	files *files
}

// files is the two ends of a Solution that writes files.
type files struct{ source, target connector.Config }

// NewJob resolves a Solution's connections, without connecting. ledger is the URL for the checkpoints of files.
func NewJob(solution definition.Solution, env systems.Environment, ledger string) (j *Job, err error) {
	j = &Job{solution: solution}
	if j.source, err = env.Resolve(solution, solution.Source, connector.Read); err != nil {
		return nil, err
	}
	if j.target, err = env.Resolve(solution, solution.Target, connector.Inspect); j.target.API != nil {
		return nil, &systems.ConnectionError{Name: solution.Target, Err: errors.New("an API cannot be the target of a Replication: write to it with a Map")}
	} else if systems.IsFiles(j.target.URL) {
		j.files, j.target = &files{source: j.source, target: j.target}, connector.Config{URL: ledger}
	}
	return j, err
}

// TargetDigest is the same for two Jobs only if they would write to the same place.
func (j *Job) TargetDigest() string {
	if j.files != nil {
		return systems.Digest(j.files.target)
	}
	return systems.Digest(j.target)
}

// link is a Job's two open sessions.
type link struct {
	solution definition.Solution
	source   systems.Source
	// target is nil where files are only inspected.
	target connector.Target
	files  *files
	// sourceAddress is that of step.Checkpoints. It is empty where no checkpoint is used.
	sourceAddress string
	// selectedNames caches the result of getSelectedNames.
	selectedNames []string
}

func (j *Job) openTarget(ctx context.Context, access connector.Access, tag connector.Tag) (connector.Target, error) {
	cfg := j.target
	cfg.Access, cfg.Tag = access, tag
	target, err := systems.OpenTarget(ctx, cfg)
	if err != nil {
		return nil, &systems.ConnectionError{Name: j.solution.Target, Err: err}
	}
	return target, nil
}

// connect opens the source first, so that a bad one leaves no new target file behind.
func (j *Job) connect(ctx context.Context, access connector.Access, tag connector.Tag) (*link, error) {
	cfg := j.source
	cfg.Tag = tag
	source, err := systems.OpenSource(ctx, cfg)
	if err != nil {
		return nil, &systems.ConnectionError{Name: j.solution.Source, Err: err}
	}
	l := &link{solution: j.solution, source: source, files: j.files}
	if j.files == nil || access != connector.Inspect {
		if l.target, err = j.openTarget(ctx, access, tag); err != nil {
			return nil, errors.Join(err, source.Close())
		}
	}
	return l, nil
}

// close has no error to give: whatever mattered has been committed.
func (l *link) close() {
	if _ = l.source.Close(); l.target != nil {
		_ = l.target.Close()
	}
}
