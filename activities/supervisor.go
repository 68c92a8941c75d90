package activities

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// watchInterval is how often an activity reports its progress, and looks in the store for a stop or force.
const watchInterval = 100 * time.Millisecond

var errEnded = errors.New("the run has ended")

// supervisor stands between one activity and its engine.
//
// Temporal cancels an activity for a stop, a failed heartbeat or a shutdown alike, and only once. So that merely
// halts the engine after its operation. What abandons the operation is the run's row in the store: force, or its end.
type supervisor struct {
	store  *store.Store
	task   wire.Task
	run    store.Run
	seals  bool
	leases *leaseKeeper

	halted, work  context.Context
	halt, abandon context.CancelFunc
	closing       chan struct{}
	watching      sync.WaitGroup

	// parts has one for each of the Task's steps.
	parts []*part
	mu    sync.Mutex // guards serverWaits, and what the parts have to report
	// serverWaits holds the reason of each database wait that a probe has found.
	serverWaits []string
}

func supervise(ctx context.Context, st *store.Store, task wire.Task) (*supervisor, error) {
	steady := context.WithoutCancel(ctx)
	run, err := st.Run(steady, task.Run)
	if err != nil {
		return nil, err
	}
	s := &supervisor{store: st, task: task, run: run, seals: activity.GetInfo(ctx).ActivityType.Name == wire.SealStep, closing: make(chan struct{})}
	for _, name := range task.Steps() {
		s.parts = append(s.parts, newPart(s, name))
	}
	s.parts[0].Doing("the connections")
	s.work, s.abandon = context.WithCancel(steady)
	s.halted, s.halt = context.WithCancel(ctx)
	s.heed(run)
	s.watching.Go(func() { s.watch(steady) })
	s.watching.Go(func() { s.beat(steady) })
	return s, nil
}

func (s *supervisor) heed(run store.Run) {
	if over := run.Forced || run.Result != wire.InProgress; over || (!run.StopRequestedAt.IsZero() && !s.task.Drain) {
		if s.halt(); over {
			s.abandon()
		}
	}
}

// tick reports whether the activity is still going after watchInterval.
func (s *supervisor) tick() bool {
	select {
	case <-s.closing:
		return false
	case <-time.After(watchInterval):
		return true
	}
}

// watch lets the store's errors go: the next tick tries again, and Permit does not.
func (s *supervisor) watch(ctx context.Context) {
	var reported string
	for s.tick() {
		if run, err := s.store.RunAlone(ctx, s.run.ID); err == nil {
			s.heed(run)
		}
		if doing := s.snapshot().Doing; s.report(ctx, store.Report{Doing: doing}, doing != reported) == nil {
			reported = doing
		}
	}
}

// beat runs apart from watch, so that a slow store does not look like a dead Agent, nor a slow Temporal delay force.
func (s *supervisor) beat(ctx context.Context) {
	for s.tick() {
		activity.RecordHeartbeat(ctx, s.snapshot())
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			s.halt()
		default:
		}
	}
}

// snapshot names what each step under way is waiting for, or else what the first one last did.
func (s *supervisor) snapshot() wire.Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	var doing []string
	for _, p := range s.parts {
		if p.doing != "" && !p.over {
			doing = append(doing, p.doing)
		}
	}
	status := cmp.Or(strings.Join(doing, " and "), s.parts[0].doing) + s.describeServerWaits()
	return wire.Progress{Doing: status, Counts: s.parts[0].step.Counts}
}

// report gives the store the steps that have changed, with the words of a report. Those alone are given only if they are news.
func (s *supervisor) report(ctx context.Context, words store.Report, news bool) error {
	var changed []*part
	var reports []store.Report
	s.mu.Lock()
	for _, p := range s.parts {
		if p.listed && p.step != p.reported {
			words.Step = p.step
			changed, reports = append(changed, p), append(reports, words)
		}
	}
	s.mu.Unlock()
	if len(reports) == 0 && news {
		reports = append(reports, words)
	}
	if err := s.store.ReportAll(ctx, s.run.ID, reports); err != nil {
		return err
	}
	for i, p := range changed {
		p.reported = reports[i].Step
	}
	return nil
}

// close leaves the activity's last word in the store, with the cause of its fault if it had one.
func (s *supervisor) close(fault, cause string) {
	close(s.closing)
	s.watching.Wait()
	words := store.Report{Doing: s.snapshot().Doing}
	switch {
	case fault == "":
	case fault == wire.PassingFault || s.task.Step == "" || !s.parts[0].listed:
		words = store.Report{Doing: "the next attempt", Fault: cause}
	default:
		s.parts[0].fail(cause)
	}
	if err := s.report(context.WithoutCancel(s.work), words, true); err != nil {
		activity.GetLogger(s.work).Error("report to the store", "error", err)
	}
	s.halt()
	s.abandon()
}

func (s *supervisor) Halted() context.Context { return s.halted }

func (s *supervisor) Permit(ctx context.Context) error {
	run, err := s.store.RunAlone(ctx, s.run.ID)
	if err != nil {
		return connector.Passing(err)
	}
	if s.heed(run); s.work.Err() != nil {
		return errEnded
	}
	return nil
}
