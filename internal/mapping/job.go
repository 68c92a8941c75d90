// Package mapping takes records through the Blocks of an Integration Solution's Maps.
//
// One interpreter runs a window of records, Block by Block, so that each Block is one query or one bulk write.
// The result is always that of taking them one at a time: see footprint for how a window is cut to keep it so.
package mapping

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// Job is an Integration Solution in one Agent's environment.
type Job struct {
	solution definition.Solution
	configs  map[string]connector.Config
	// ledger keeps the checkpoints of Maps that have no SQL target.
	ledger connector.Config
}

// NewJob resolves a Solution's connections, without connecting. ledger is the URL for Job.ledger.
func NewJob(solution definition.Solution, env systems.Environment, ledger string) (*Job, error) {
	j := &Job{solution: solution, configs: map[string]connector.Config{}, ledger: connector.Config{URL: ledger}}
	for _, m := range solution.Maps {
		if err := j.resolve(env, usesOf(m)); err != nil {
			return nil, err
		}
	}
	return j, nil
}

func (j *Job) resolve(env systems.Environment, uses []use) error {
	for _, use := range uses {
		access := connector.Read
		if use.writes {
			access = connector.Inspect
		}
		cfg, err := env.Resolve(j.solution, use.connection, access)
		if err != nil {
			return err
		}
		j.configs[use.connection] = cfg
	}
	return nil
}

// TargetDigest is the same for two Jobs only if they would read and write the same places.
func (j *Job) TargetDigest() string {
	var configs []connector.Config
	for _, name := range slices.Sorted(maps.Keys(j.configs)) {
		configs = append(configs, j.configs[name])
	}
	return systems.Digest(configs...)
}

// inspect visits each Map with sessions that cannot write. It passes over one whose files have no columns to check it against.
func (j *Job) inspect(ctx context.Context, visit func(definition.Map, *sessions) error) error {
	for _, m := range j.solution.Maps {
		s, err := j.connect(ctx, m, connector.Inspect, connector.Tag{})
		if err != nil {
			return err
		}
		err = visit(m, s)
		if s.close(); err != nil && !errors.Is(err, step.ErrNoColumns) {
			return err
		}
	}
	return nil
}

// Order checks every Map against the real columns, and returns their names. It writes nothing.
// It returns step.ErrOwnership if installation may not write to a Map's target.
func (j *Job) Order(ctx context.Context, installation step.Installation) (names []string, err error) {
	err = j.inspect(ctx, func(m definition.Map, s *sessions) error {
		if err := j.checkOwnership(ctx, m, s, installation); err != nil {
			return err
		}
		if names = append(names, m.Name); step.ByFile(s.scan, m.Query.NetChange) {
			return nil // its columns are those of the files that are new, which only its step knows
		}
		p, err := j.compile(ctx, m, s, nil)
		if err != nil {
			return err
		}
		return p.checkData(ctx)
	})
	return names, err
}

// checkData is the part of checking a Map that reads whole tables, and so is not done again for each activity.
func (p *program) checkData(ctx context.Context) error {
	for _, t := range p.tables {
		if err := t.checkSpelling(ctx); err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return nil
}

// CheckResume returns step.ErrChanged if the run that began as origin cannot go on. It writes nothing.
func (j *Job) CheckResume(ctx context.Context, storeID, origin string) error {
	return j.inspect(ctx, func(m definition.Map, s *sessions) error {
		// Order reports a conflict with another installation.
		checkpoints, err := j.newOwnership(m, s, step.Installation{StoreID: storeID, TakeOver: true}).FindCheckpoints(ctx)
		if err != nil {
			return err
		}
		s.sourceAddress = checkpoints.SourceAddress
		key := j.key(checkpoints.Store, m.Name)
		last, err := step.Peek[state](ctx, s.ledger, key)
		if err != nil || last.Origin != origin || last.State.Shape == "" {
			return err
		}
		p, _, err := j.compileTask(ctx, m, s, step.Task{Key: key}, last)
		if err == nil && last.State.Shape != p.source.shape() && (!last.State.Loaded || p.source.entity.IsFile()) {
			err = step.ErrChanged
		}
		if errors.Is(err, step.ErrChanged) {
			return fmt.Errorf("cannot resume %s: %w", m.Name, err)
		}
		return err
	})
}

func (j *Job) key(storeID, name string) connector.CheckpointKey {
	return connector.CheckpointKey{Store: storeID, Solution: j.solution.Name, Step: name}
}

// Seal makes sure that no earlier attempt at a Map can write any more, and reports what they did.
func (j *Job) Seal(ctx context.Context, task step.Task) (step.Report, error) {
	m, _ := j.solution.Map(task.Key.Step)
	s, err := j.connectTargets(ctx, m, connector.ReadWrite, task.Tag())
	if err != nil {
		return step.Report{}, err
	}
	defer s.close()
	grant, isHeld, err := step.FindGrant(ctx, s.ledger, task.Attempt)
	if err != nil {
		return step.Report{}, err
	}
	if !isHeld {
		return step.ReadReport(ctx, s.ledger, grant.Apply(task.Attempt))
	}
	journal, err := s.openGrantedJournal(ctx, grant, &task)
	report := journal.Report()
	if err == nil && journal.Last.State.Files != nil {
		report.Done, err = j.sealFiles(task, journal.Last)
	}
	report.Done = report.Done && !task.Drain && !task.Reprocess
	return report, err
}
