package replication

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/step"
)

// crew is the lanes of one activity. Each takes up the next entity that is free to start, or else helps with a large one.
type crew struct {
	job  *Job
	gate *step.Gate
	tag  connector.Tag
	// sourceAddress is every lane's link's.
	sourceAddress string
	// hiring ends the wait for a connection, once the run halts or dismiss says that no work is left.
	hiring  context.Context
	dismiss context.CancelFunc
	ended   func(task int, report step.Report, err error)
	// most is the limit on lanes.
	most    int
	working sync.WaitGroup
	// looking is held while an entity's ties are read, so that they are read in order.
	looking sync.Mutex

	mu sync.Mutex // guards the rest, and what the shifts say of it
	// changed is told whenever an entity ends or is shared out.
	changed *sync.Cond
	shifts  []*shift
	lanes   int
}

// shift is one entity's part in an activity.
type shift struct {
	copier
	// ties is nil until it has been read.
	ties          *ties
	started, over bool
	// stalled says that it ended in a passing fault, so what depends on it must wait for a later activity.
	stalled bool
	// wantsHelp says that it has ranges to give out, and helpers counts the lanes that have joined its own.
	wantsHelp bool
	helpers   int
	fault     error
	progress  step.Progress
}

// Together returns how many entities one activity may be given. After a crash, each of them must be sealed.
func (j *Job) Together() int {
	const most = 100
	if j.solution.RecordsPerActivity > 0 {
		return 1
	}
	return most
}

// Step is Steps for one entity.
func (j *Job) Step(ctx context.Context, task step.Task) (report step.Report, err error) {
	failure := j.Steps(ctx, []step.Task{task}, func(_ int, r step.Report, e error) { report, err = r, e })
	return report, cmp.Or(failure, err)
}

// Steps takes entities on from their checkpoints, until they are done, the run halts, or the activity's turn is over.
// It calls ended, from any goroutine, for each one that it took up. Cancelling ctx abandons the operations under way.
func (j *Job) Steps(ctx context.Context, tasks []step.Task, ended func(task int, report step.Report, err error)) error {
	first := tasks[0]
	w := &crew{
		job: j, gate: step.NewGate(first.Supervisor, j.solution.RecordsPerActivity), tag: tagOf(first),
		ended: ended, most: j.solution.Lanes(), lanes: 1,
	}
	w.hiring, w.dismiss = context.WithCancel(first.Supervisor.Halted())
	defer w.dismiss()
	if w.changed = sync.NewCond(&w.mu); j.files == nil && systems.HasOneWriter(j.target.URL) {
		w.most = 1
	}
	l, err := j.connect(w.hiring, connector.ReadWrite, w.tag)
	if err != nil {
		return err
	}
	tasks, err = j.acquireLease(ctx, l, tasks)
	if err != nil {
		l.close()
		return reportPlanErrors(err, ended)
	}
	w.tag, w.sourceAddress = tagOf(tasks[0]), l.sourceAddress
	for _, task := range tasks {
		w.shifts = append(w.shifts, &shift{Task: task, crew: w, gate: w.gate})
	}
	w.work(ctx, l)
	w.working.Wait()
	return nil
}

// tagOf marks sessions by Solution, since one serves entity after entity.
func tagOf(task step.Task) connector.Tag {
	task.Key.Step = ""
	return task.Tag()
}

// work is one lane's part. After a fault its sessions are in doubt, so a new lane takes its place.
func (w *crew) work(ctx context.Context, l *link) {
	for {
		s, helps := w.next(ctx, l)
		if s == nil {
			w.dismiss()
			l.close()
			return
		}
		if helps {
			err := s.load(ctx, l)
			w.heed(s, err)
			w.announce(func() { s.wantsHelp, s.helpers, s.fault = false, s.helpers-1, cmp.Or(s.fault, err) })
		} else {
			s.link = l
			err := s.run(ctx)
			s.faulted.Store(err != nil)
			w.heed(s, err)
			w.ended(slices.Index(w.shifts, s), s.report(), err)
			w.announce(func() { s.over, s.stalled = true, isPassing(err) }) // if it was only interrupted, the gate lets no other start
		}
		if s.faulted.Load() {
			l.close()
			w.announce(func() {
				if w.lanes--; !w.gate.Halted() && slices.ContainsFunc(w.shifts, func(s *shift) bool { return !s.started }) {
					w.recruit(ctx)
				}
			})
			return
		}
	}
}

func isPassing(err error) bool {
	return connector.IsPassing(err) || errors.Is(err, connector.ErrFenced)
}

// heed halts every lane after a fault that ends the run, or that the workflow must back off for. It does that only for the first entity.
func (w *crew) heed(s *shift, err error) {
	if errors.Is(err, step.ErrTooManyFailed) || (isPassing(err) && s == w.shifts[0]) {
		w.gate.Shut()
	}
}

func (w *crew) announce(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.changed.Broadcast()
}

// next waits for an entity to take up, or to help with. It returns nil once there will be none.
func (w *crew) next(ctx context.Context, l *link) (s *shift, helps bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.gate.Halted() && !w.gate.Spent() {
		free, unread := w.free()
		helped := slices.IndexFunc(w.shifts, func(s *shift) bool { return s.wantsHelp })
		switch {
		case free != nil:
			if free.started = true; slices.ContainsFunc(w.shifts, func(s *shift) bool { return !s.started }) {
				w.recruit(ctx)
			}
			return free, false
		case unread != nil:
			w.mu.Unlock()
			w.look(ctx, l, unread)
			w.mu.Lock()
		case helped >= 0:
			w.shifts[helped].helpers++
			w.recruit(ctx)
			return w.shifts[helped], true
		case !slices.ContainsFunc(w.shifts, func(s *shift) bool { return s.started && !s.over }):
			return nil, false
		default:
			w.changed.Wait()
		}
	}
	return nil, false
}

// recruit adds a lane, if the limit allows. Where the servers refuse it connections, the others do without it.
func (w *crew) recruit(ctx context.Context) {
	if w.lanes >= w.most {
		return
	}
	w.lanes++
	job := *w.job
	if w.most > 1 {
		job.source.Lender, job.target.Lender = nil, nil // a requestor serves one lane at a time
	}
	w.working.Go(func() {
		if l, err := job.connect(w.hiring, connector.ReadWrite, w.tag); err == nil {
			defer l.close()
			l.sourceAddress = w.sourceAddress
			w.work(ctx, l)
		}
	})
}

// pageBytes is a lane's share of what one operation may hold, so that further lanes cost little memory.
func (w *crew) pageBytes(m method) int {
	const mostShares = 4
	w.mu.Lock()
	defer w.mu.Unlock()
	shares := w.lanes
	if m == merge { // it may hold the target's rows too
		shares = max(shares, 2)
	}
	return step.OperationBytes / min(shares, mostShares)
}

// share loads an entity with whichever lanes are spare, and returns once they have all left it.
func (w *crew) share(ctx context.Context, c *copier) error {
	s := w.shiftOf(c)
	if c.divided = w.most > 1 && c.divisible(); c.divided {
		w.announce(func() {
			s.wantsHelp = true
			w.recruit(ctx)
		})
	}
	err := c.load(ctx, c.link)
	w.heed(s, err)
	w.mu.Lock()
	defer w.mu.Unlock()
	for s.wantsHelp = false; s.helpers > 0; {
		w.changed.Wait()
	}
	return cmp.Or(err, s.fault)
}

func (w *crew) shiftOf(c *copier) *shift {
	return w.shifts[slices.IndexFunc(w.shifts, func(s *shift) bool { return &s.copier == c })]
}

// checkFailures applies max_failed to all the entities together. A share is judged only once the earlier ones are over,
// or it would depend on which happened to be quicker.
func (w *crew) checkFailures(c *copier, progress step.Progress, done bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	own, task, limit, behind := w.shiftOf(c), c.Task, c.solution.MaxFailed, false
	own.progress = progress
	for _, s := range w.shifts {
		switch {
		case s == own && behind && limit != nil && limit.IsPercent():
			return nil
		case s == own:
			continue
		case !s.over:
			behind, task.Others.Processed = true, task.Others.Processed+max(s.progress.Total-s.progress.Read, 0)
		}
		task.Others.Processed, task.Others.Failed = task.Others.Processed+s.progress.Processed, task.Others.Failed+s.progress.Failed
	}
	return task.CheckFailures(limit, progress, done)
}
