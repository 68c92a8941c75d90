package mapping

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

func (j *Job) newOwnership(m definition.Map, s *sessions, installation step.Installation) *step.Ownership {
	ownership := &step.Ownership{
		Installation: installation, Solution: j.solution.Name, Map: m.Name, Source: s.scan, Target: s.ledger,
	}
	if wrapper, isWrapped := s.ledger.(*postponed); isWrapped {
		ownership.Target = wrapper.Target
	}
	ownership.MatchesSource = func(ctx context.Context, storeID string) (bool, error) {
		return j.matchesSource(ctx, m, s, j.key(storeID, m.Name))
	}
	return ownership
}

// matchesSource implements step.Ownership's. The shape of a file does not depend on its address, so it proves nothing.
func (j *Job) matchesSource(
	ctx context.Context, m definition.Map, s *sessions, key connector.CheckpointKey,
) (bool, error) {
	last, err := step.Peek[state](ctx, s.ledger, key)
	if _, isFile := s.scan.(connector.Folder); err != nil || isFile || last.State.Shape == "" {
		return true, err
	}
	p, err := j.compile(ctx, m, s, nil)
	if err != nil {
		return false, err
	}
	return p.source.shape() == last.State.Shape, nil
}

// checkOwnership refuses a Map that another installation runs from another source, or whose source and target are
// swapped. It writes nothing.
func (j *Job) checkOwnership(ctx context.Context, m definition.Map, s *sessions, installation step.Installation) error {
	if s.ledger == nil || installation.TakeOver {
		return nil
	}
	ownership := j.newOwnership(m, s, installation)
	_, err := ownership.FindCheckpoints(ctx)
	if err == nil {
		_, err = ownership.CheckDirection(ctx)
	}
	if errors.Is(err, step.ErrOwnership) {
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	return err
}

// openLeasedJournal acquires the Solution's lease, and gives task the key and fence of the Map's checkpoint.
func (j *Job) openLeasedJournal(
	ctx context.Context, m definition.Map, s *sessions, task *step.Task,
) (*step.Journal[state], error) {
	request := step.LeaseRequest{Attempt: task.Attempt, Target: s.ledgerConfig, RepeatsWrites: j.solution.Repeats(m)}
	grant, err := j.newOwnership(m, s, task.GetInstallation()).AcquireLease(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.openGrantedJournal(ctx, grant, task)
}

// openGrantedJournal applies grant to task, and fences out earlier attempts.
func (s *sessions) openGrantedJournal(
	ctx context.Context, grant step.Grant, task *step.Task,
) (*step.Journal[state], error) {
	oldTag := task.Tag()
	task.Attempt, s.sourceAddress = grant.Apply(task.Attempt), grant.SourceAddress
	if err := step.Retag(ctx, oldTag, task.Tag(), s.opened...); err != nil {
		return nil, err
	}
	for _, target := range s.targets() {
		if err := target.Evict(ctx); err != nil {
			return nil, fmt.Errorf("end earlier sessions: %w", err)
		}
	}
	if err := grant.FencePreviousHolder(ctx, s.ledger); err != nil {
		return nil, err
	}
	return step.Open[state](ctx, joint{s.ledger, s}, task.Attempt)
}

// checkForeignPass refuses to repeat the creates of a pass that another installation left unfinished. Only that
// installation can resume it, because the position is encrypted with its store's key.
func (j *Job) checkForeignPass(ctx context.Context, r *runner) error {
	foreign := r.journal.Missing
	if foreign.Run == "" || foreign.Done || r.TakeOver || r.Drain || r.Reprocess || !j.solution.Repeats(r.Map) {
		return nil
	}
	last, err := step.Peek[state](ctx, r.sessions.ledger, r.Key)
	if err != nil || last.Origin == r.Origin || last.State.Read == 0 || last.State.Shape != r.source.shape() {
		return err
	}
	return fmt.Errorf("%w: run %s of another installation ended after %d records, and without net_change this run "+
		"would create them again: resume it from its own state directory, or run with --take-over to start over",
		step.ErrOwnership, foreign.Run, last.State.Read)
}
