package replication_test

import (
	"context"
	"maps"
	"sync/atomic"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// supervisor is one attempt's step.Supervisor. Its hooks are optional.
type supervisor struct {
	step.Shelf
	w             *world
	attempt       step.Attempt
	work, halted  context.Context
	abandon, halt context.CancelFunc

	committing, keeping func() error
	advanced            func(step.Progress)

	// commits counts those asked for, and continued says that the attempt began from a position.
	commits   int
	continued bool
	doing     atomic.Value
	// asked is for Advance, which one lane may call while another commits.
	asked atomic.Bool
}

func (r *run) supervise(name string) *supervisor {
	w := r.w
	w.fence.Attempt++
	s := &supervisor{w: w}
	s.work, s.abandon = context.WithCancel(w.Context())
	s.halted, s.halt = context.WithCancel(s.work)
	key := connector.CheckpointKey{Store: w.store, Solution: w.solution, Step: name}
	s.attempt = step.Attempt{Key: key, Fence: w.fence, Run: r.id, Origin: r.origin, Supervisor: s}
	return s
}

// Rewinds is all that an entity asks of its step.Shelf.
func (s *supervisor) Rewinds(context.Context) ([]step.Rewind, error) { return s.w.rewinds, nil }

func (s *supervisor) Halted() context.Context { return s.halted }

func (s *supervisor) Doing(what string) { s.doing.Store(what) }

func (s *supervisor) Permit(context.Context) error {
	s.asked.Store(true)
	if s.commits++; s.committing == nil {
		return nil
	}
	return s.committing()
}

func (s *supervisor) Advance(p step.Progress) {
	if s.continued = s.continued || !s.asked.Load(); s.advanced != nil {
		s.advanced(p)
	}
}

// stagedHandover is an argument pair of Stage.
type stagedHandover struct {
	pass     string
	handover step.Handover
}

func (s *supervisor) Stage(_ context.Context, pass string, h step.Handover) error {
	s.w.staged.Store(s.attempt.Key.Step+h.Serial, stagedHandover{pass, h})
	return nil
}

func (s *supervisor) Promote(ctx context.Context, serial string) (bool, error) {
	entry, found := s.w.staged.Load(s.attempt.Key.Step + serial)
	if !found {
		return false, nil
	}
	staged := entry.(stagedHandover)
	return true, s.Hand(ctx, staged.pass, staged.handover)
}

func (*supervisor) DiscardStaged(context.Context, string) error { return nil }

func (s *supervisor) Hand(_ context.Context, pass string, h step.Handover) error {
	if s.keeping != nil && len(h.Failures) > 0 {
		if err := s.keeping(); err != nil {
			return err
		}
	}
	s.w.keeping.Lock()
	defer s.w.keeping.Unlock()
	name := s.attempt.Key.Step
	if s.w.kept[name] == nil {
		s.w.kept[name] = map[string]map[int64]step.Failure{}
	}
	if s.w.kept[name][pass] == nil {
		s.w.kept[name][pass] = map[int64]step.Failure{}
	}
	for _, f := range h.Failures {
		s.w.kept[name][pass][f.Number] = f
	}
	maps.DeleteFunc(s.w.kept[name], func(other string, _ map[int64]step.Failure) bool { return h.Complete && other != pass })
	return nil
}
