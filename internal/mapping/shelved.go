package mapping

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// waitLabel stands for a Block in the failure of a record that could not go on from its Wait.
const waitLabel = "wait"

// mostShelved caps the records that are taken from the store at once.
const mostShelved = 2000

func (r *runner) shelfRows() int {
	return min(r.pageRows(), r.gate.Room(), r.shelved.size(), mostShelved)
}

// unshelve restores n kept records.
func (r *runner) unshelve(n int, kept func(int) step.Kept) (frames []*frame, err error) {
	frames, bytes := make([]*frame, n), 0
	for i := range frames {
		if frames[i], err = r.restore(kept(i)); err != nil {
			return nil, err
		}
		bytes += len(frames[i].kept.Values) + len(frames[i].kept.Bookmark)
	}
	r.shelved.observe(n, bytes, step.OperationBytes)
	return frames, nil
}

// restore returns a kept record, ready to go on from its last Wait or else from the top.
func (p *program) restore(kept step.Kept) (*frame, error) {
	f, err := p.source.restore(kept)
	if err != nil || kept.Bookmark == nil {
		return f, err
	}
	from, cause := p.resume(kept.Bookmark)
	if f.from = from; cause != nil {
		f.refuse(waitLabel, cause)
	}
	return f, nil
}

// wake is one operation on the waiting records that are due.
func (r *runner) wake(ctx context.Context) error {
	due, err := r.Shelf.Due(ctx, time.Now(), r.shelfRows())
	if err != nil {
		return connector.Passing(err)
	}
	if len(due) == 0 { // only a later attempt can have taken them
		return connector.ErrFenced
	}
	isChanged, err := r.dropAdoptedWaiters(ctx, due)
	if isChanged || err != nil {
		return err
	}
	frames, err := r.unshelve(len(due), func(i int) step.Kept { return due[i].Kept })
	if err != nil {
		return err
	}
	for i := 0; i < len(frames) && r.sends; i++ {
		frames[i].calls = r.answersIn(due[i].Kept, due[i].ID)
	}
	return r.commit(ctx, func(next *checkpoint) error {
		taken, err := r.carry(ctx, next, frames, true)
		if err != nil {
			return err
		}
		return r.removeWaiters(ctx, next, due[:len(taken)])
	})
}

// addWaiter hands waiter to the store, under a new ID.
func addWaiter(next *checkpoint, waiter step.Waiter) {
	waiter.ID = fmt.Sprintf("%s.%07d", next.Pending.Serial, len(next.Pending.Waiting))
	next.Pending.Waiting = append(next.Pending.Waiting, waiter)
}

// removeWaiters deletes waiters from the store, and their references from the target.
func (r *runner) removeWaiters(ctx context.Context, next *checkpoint, waiters []step.Waiter) error {
	for _, waiter := range waiters {
		next.Pending.Woken = append(next.Pending.Woken, waiter.ID)
	}
	return r.references.deleteKeys(ctx, collectWaiters(waiters).listKeys())
}

// dropAdoptedWaiters deletes from the store those of waiters that another installation has adopted.
func (r *runner) dropAdoptedWaiters(ctx context.Context, waiters []step.Waiter) (isChanged bool, err error) {
	adoptedIndexes, err := r.findAdopted(ctx, collectWaiters(waiters))
	if err != nil || len(adoptedIndexes) == 0 {
		return false, err
	}
	return true, r.commit(ctx, func(next *checkpoint) error {
		for _, index := range adoptedIndexes {
			next.Pending.Woken = append(next.Pending.Woken, waiters[index].ID)
		}
		return nil
	})
}

// dropAdoptedFailures is dropAdoptedWaiters for failed records.
func (r *runner) dropAdoptedFailures(
	ctx context.Context, ids []step.FailureID, failures []step.Failure,
) (isChanged bool, err error) {
	adoptedIndexes, err := r.findAdopted(ctx, collectFailures(failures))
	if err != nil || len(adoptedIndexes) == 0 {
		return false, err
	}
	return true, r.commit(ctx, func(next *checkpoint) error {
		for _, index := range adoptedIndexes {
			next.Pending.Reprocessed = append(next.Pending.Reprocessed, ids[index])
		}
		return nil
	})
}

// retake is one operation on failed records.
func (r *runner) retake(ctx context.Context) error {
	ids, failures, err := r.Shelf.Reprocessable(ctx, min(r.shelfRows(), r.room(0)))
	if err != nil {
		return connector.Passing(err)
	}
	if r.feed.exhausted = len(ids) == 0; r.feed.exhausted {
		return nil
	}
	isChanged, err := r.dropAdoptedFailures(ctx, ids, failures)
	if isChanged || err != nil {
		return err
	}
	frames, err := r.unshelve(len(ids), func(i int) step.Kept { return failures[i].Kept })
	if err != nil {
		return err
	}
	for i, failure := range failures {
		if r.sends {
			frames[i].calls = r.answersIn(failure.Kept, ids[i])
		}
		if !readable(frames[i]) { // only its source can mend it
			const advice = " (mend it in the source, and run again)"
			frames[i].refuse(failure.Block, errors.New(strings.TrimSuffix(failure.Reason, advice)+advice))
		} else if failure.Epoch != r.journal.Last.Epoch {
			frames[i].refuse(failure.Block, errEarlierEpoch)
		}
	}
	return r.commit(ctx, func(next *checkpoint) error {
		taken, err := r.carry(ctx, next, frames, false)
		if err != nil {
			return err
		}
		next.Pending.Reprocessed = ids[:len(taken)]
		return r.references.deleteKeys(ctx, collectFailures(failures[:len(taken)]).listKeys())
	})
}

// failStranded lists as failed the records that began to wait in another version of the Map.
func (r *runner) failStranded(ctx context.Context) error {
	reason := "the Map changed while the record was waiting: reprocess takes it on from its Wait"
	if r.hash == "" {
		reason = "the Map was removed or renamed while the record was waiting"
	}
	for {
		stranded, err := r.Shelf.Stranded(ctx, r.hash, mostShelved)
		if err != nil {
			return connector.Passing(err)
		}
		if len(stranded) == 0 {
			return nil
		}
		isChanged, err := r.dropAdoptedWaiters(ctx, stranded)
		if err == nil && !isChanged {
			err = r.commit(ctx, func(next *checkpoint) error {
				for _, waiter := range stranded {
					fail(next, step.Failure{Block: waitLabel, Reason: reason, Kept: waiter.Kept})
				}
				return r.removeWaiters(ctx, next, stranded)
			})
		}
		if err != nil {
			return err
		}
	}
}
