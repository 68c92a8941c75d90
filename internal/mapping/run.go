package mapping

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// state is a Map's part of its checkpoint.
type state struct {
	// Shape is empty until the pass has begun.
	Shape    string            `json:"shape,omitempty"`
	Position step.PrivateBytes `json:"position,omitempty"`
	// UpTo is the last key, where the scan needs an end.
	UpTo step.PrivateBytes `json:"upTo,omitempty"`
	// RemainingKeys is nil unless the Map adds to the API list that it reads.
	RemainingKeys keySet    `json:"remainingKeys,omitzero"`
	Read          int64     `json:"read"`
	Pace          step.Pace `json:"pace"`
	// Loaded says that no more records are to be read, and Exited that an exit is why.
	Loaded bool    `json:"loaded,omitempty"`
	Exited bool    `json:"exited,omitempty"`
	Tally  tally   `json:"tally"`
	Files  extents `json:"files,omitempty"`
	// HashedKeys says that this pass has run rehashPlainKeys on the table of versions.
	HashedKeys bool `json:"hashedKeys,omitempty"`
	// Notes tell how the source's files were read.
	Notes step.PrivateTexts `json:"notes,omitempty"`
}

type checkpoint = step.Checkpoint[state]

// runner is a Task under way.
type runner struct {
	step.Task
	*program
	maxFailed, maxDeletes *definition.Share
	hash                  string
	journal               *step.Journal[state]
	gate                  *step.Gate
	waits                 step.Waits
	// ceiling keeps windows near the size at which the last was cut.
	ceiling int
	// shelved keeps wide records from coming out of the store all at once.
	shelved ration

	feed       feed
	idle, done bool
	// sending is the record that the open operation has let write to APIs, or nil.
	sending *frame
	// callLog is nil unless the Map writes to an API that is not idempotent.
	callLog *callLog
	// storeID is the installation's own, which Key.Store need not be.
	storeID    string
	references referenceTable
}

// Step takes a Map on from its checkpoint until it is done, it can only wait, the run halts, or the activity's turn is over.
// Cancelling ctx abandons the records under way.
func (j *Job) Step(ctx context.Context, task step.Task) (step.Report, error) {
	r := &runner{
		Task: task, maxFailed: j.solution.MaxFailed, maxDeletes: j.solution.MaxDeletes, ceiling: math.MaxInt,
		gate: step.NewGate(task.Supervisor, j.solution.RecordsPerActivity), storeID: task.Key.Store,
	}
	m, exists := j.solution.Map(task.Key.Step)
	s, err := j.connect(task.Supervisor.Halted(), m, connector.ReadWrite, task.Tag())
	if err != nil {
		return step.Report{}, err
	}
	defer s.close()
	task.Supervisor.Doing("the set-up of " + task.Key.Step)
	r.journal, err = j.openLeasedJournal(ctx, m, s, &r.Task)
	if err == nil {
		if exists {
			r.hash = m.Hash()
		}
		r.references = referenceTable{target: s.ledger, name: getVersionsName(r.Key)}
		err = r.loadWaits(ctx)
	}
	if err == nil {
		err = r.failStranded(ctx)
	}
	var notes string
	if r.done = !exists; exists && err == nil {
		var drop *step.Drop
		switch r.program, drop, err = j.compileTask(task.Supervisor.Halted(), m, s, r.Task, r.journal.Last); {
		case err == nil:
			r.doing = task.Supervisor.Doing
			if err = j.checkForeignPass(ctx, r); err == nil {
				err = r.runRemote(ctx)
			}
		case errors.Is(err, step.ErrNoColumns) && !task.Drain && !task.Reprocess:
			notes, err = err.Error(), r.passOver(ctx, drop)
		}
	}
	report := r.journal.Report()
	if report.Done, report.Idle, report.Notes = r.done && err == nil, r.idle, notes; report.Counted && r.journal.Last.State.Shape != "" {
		report.Notes = notesOf(r.journal.Last)
	}
	return report, err
}

func (r *runner) run(ctx context.Context) (err error) {
	defer r.feed.close(r)
	defer r.closeDrafts()
	if err := r.continueDrafts(); err != nil {
		return err
	}
	if err := r.recoverSecondaries(ctx); err != nil {
		return err
	}
	if err := r.adoptWaitingRecords(ctx); err != nil {
		return err
	}
	err = r.reportMissingRecords(ctx)
	hasAdoptedFailures := false
	for err == nil {
		last := r.journal.Last
		progress := step.Progress{Counts: last.Counts, Read: last.State.Read}
		if r.Query.Where == "" && (r.source.netChange == nil || last.Mark == nil || last.Mark.Floor == step.Beginning) {
			progress.Total = r.source.entity.Rows
		}
		r.Supervisor.Advance(progress)
		exhausted := r.Drain || r.feed.exhausted || (!r.Reprocess && last.State.Loaded)
		if err := r.verdict(&last, progress, exhausted); err != nil {
			return err
		}
		switch {
		case exhausted && r.waits.Count == 0 && !hasAdoptedFailures:
			hasAdoptedFailures, err = true, r.adoptFailedRecords(ctx)
		case exhausted && r.waits.Count == 0:
			return r.finish(ctx)
		case r.gate.Halted() || r.gate.Spent():
			return nil
		case r.waits.Count > 0 && !time.Now().Before(r.waits.Next):
			err = r.wake(ctx)
		case exhausted || r.room(0) == 0:
			if r.idle = time.Until(r.waits.Next) > briefPause; r.idle {
				return nil
			}
			err = pause(ctx, r.waits.Next)
		case r.Reprocess:
			err = r.retake(ctx)
		default:
			err = r.admit(ctx)
		}
	}
	return err
}

// briefPause is less than it takes to let go of the connections and a worker slot, and to get them back.
const briefPause = 25 * time.Millisecond

func pause(ctx context.Context, until time.Time) error {
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// room returns how many more records may begin, given how many the open transaction has set waiting.
func (r *runner) room(more int) int {
	if len(r.program.waits) == 0 {
		return math.MaxInt
	}
	return max(max(r.MaxWaiting, 1)-r.waits.Count-more, 0)
}

// commit is one operation.
func (r *runner) commit(ctx context.Context, operation func(next *checkpoint) error) error {
	changesWaits := false
	err := r.journal.Commit(ctx, func(next *checkpoint) error {
		if next.Pass == "" {
			next.Pass = r.journal.Blank().Pass
		}
		if next.State.Tally.Run != r.Run {
			next.State.Tally = tally{Run: r.Run}
		}
		if err := operation(next); err != nil {
			return err
		}
		if err := r.saveReferences(ctx, next); err != nil {
			return err
		}
		changesWaits = len(next.Pending.Waiting)+len(next.Pending.Woken) > 0
		next.WaitingCount += int64(len(next.Pending.Waiting) - len(next.Pending.Woken))
		return r.syncDrafts(next)
	})
	if err == nil {
		r.sending = nil
	}
	if err == nil && changesWaits {
		return r.loadWaits(ctx)
	}
	return err
}

// loadWaits reads the summary of the Map's waiting records from the store.
func (r *runner) loadWaits(ctx context.Context) (err error) {
	if r.waits, err = r.Shelf.Waits(ctx); err != nil {
		return connector.Passing(err)
	}
	r.journal.Last.WaitingCount = int64(r.waits.Count)
	return nil
}

// carry takes the first of the frames through the Map, window by window, for as long as one operation lasts.
// begun says that they are already counted among the waiting. It returns those that it took.
func (r *runner) carry(ctx context.Context, next *checkpoint, frames []*frame, begun bool) ([]*frame, error) {
	defer r.doing("the commit of " + r.Name)
	s, taken := &next.State, 0
	for began := time.Now(); taken < len(frames); {
		size := min(len(frames)-taken, s.Pace.Size(), r.ceiling, r.gate.Room())
		if !begun {
			size = min(size, r.room(len(next.Pending.Waiting)), r.patience(next))
		}
		if r.way.single != "" {
			size = min(size, 1)
		}
		if size == 0 {
			break
		}
		if r.sends {
			r.address(next, frames[taken])
		}
		r.activateSecondaries(next, frames[taken])
		windowBegan := time.Now()
		settled, err := r.play(ctx, frames[taken:taken+size], nil)
		if err == nil {
			err = r.saveSecondaries(ctx, next, frames[taken])
		}
		if err == nil {
			err = deliver(frames[taken : taken+settled])
		}
		if err != nil {
			return nil, err
		}
		if s.Pace.Observe(size, time.Since(windowBegan)); settled < size || r.ceiling == size {
			r.ceiling = 2 * settled
		}
		exits := false
		for _, f := range frames[taken : taken+settled] {
			r.gate.Pass()
			exits = r.account(next, f)
		}
		if taken += settled; exits || r.way.apart || len(frames[taken-1].turns) > 0 || r.gate.Halted() || time.Since(began) > step.OperationTime/2 {
			break
		}
	}
	r.advanceCallLog(&next.Memory.CallLog, frames, taken)
	return frames[:taken], r.verifyWrittenTables(ctx)
}

// account enters what became of a record, and reports whether it has left the Map.
func (r *runner) account(next *checkpoint, f *frame) (exits bool) {
	switch f.status {
	case waiting:
		kept := r.source.keep(f)
		kept.Bookmark = f.bookmark
		addWaiter(next, step.Waiter{Due: f.due, Map: r.hash, Kept: kept})
		return false
	case failed:
		kept := r.source.keep(f)
		kept.Bookmark = withAnswers(f)
		fail(next, step.Failure{Block: f.block, Reason: f.cause.Error(), Kept: kept})
		return next.State.Tally.fail(f)
	case exited:
		if !r.Reprocess && next.State.Shape != "" {
			next.State.Loaded, next.State.Exited = true, true
		}
	default:
	}
	next.Processed++
	next.State.Tally.Landed = next.State.Tally.Landed || f.reached || !r.writes
	return f.status == exited
}

func fail(next *checkpoint, f step.Failure) {
	next.Fail(f)
	next.Processed, next.Failed = next.Processed+1, next.Failed+1
}

// finish ends the pass. Only one that has read everything moves net change on.
func (r *runner) finish(ctx context.Context) error {
	if err := r.syncSequences(ctx); err != nil {
		return err
	}
	if r.done = !r.Drain; r.Drain || r.Reprocess || r.journal.Last.Done {
		return nil
	}
	commit := r.commit
	if len(r.outputs) > 0 {
		commit = r.publish
	}
	return commit(ctx, func(next *checkpoint) error {
		next.Done, next.DoneEpoch = true, next.Epoch
		if next.State.Exited { // a later run may yet meet a record that was interrupted
			return nil
		}
		next.Memory.Unfinished, next.Memory.CallLog.IsLogLost, next.Memory.Replay.Logs = nil, false, nil
		if r.source.netChange == nil {
			return nil
		}
		mark := r.source.netChange.Conclude(*next.Mark)
		if mark.Floor, next.Mark = mark.Next, &mark; mark.Floor == step.Beginning {
			return nil
		}
		versions, err := openVersions(ctx, r.program, r.Key)
		if err != nil {
			return err
		}
		return versions.forget(ctx, step.Beginning, mark.Floor-1)
	})
}
