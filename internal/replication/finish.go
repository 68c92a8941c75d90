package replication

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

var (
	errDeferred = errors.New("other tables may still refer to the rows")
	errShared   = errors.New("another Solution has begun to write to the table")
)

// finish is a pass's last operation, and the only one that can remove a row.
func (c *copier) finish(ctx context.Context) error {
	if s := c.journal.Last.State; (s.Sweeps || s.Method == stage) && (c.gate.Halted() || c.gate.Spent()) {
		return nil
	}
	c.Supervisor.Doing("the write to " + c.plan.spec.Into)
	conclude := func(next *checkpoint) error { return c.conclude(ctx, next) }
	err := c.journal.Commit(ctx, conclude)
	if errors.Is(err, errShared) {
		err = c.journal.Commit(ctx, conclude)
	}
	if errors.Is(err, errNeedsFullRead) {
		return c.restartWithFullRead(ctx)
	}
	if c.deferred = errors.Is(err, errDeferred); c.deferred {
		return nil
	}
	if err != nil {
		return err
	}
	return c.advance()
}

func (c *copier) conclude(ctx context.Context, next *checkpoint) (err error) {
	next.Done, next.Pending.Complete = true, !next.State.Adds
	if next.State.note(c.plan.notes...); next.Mark != nil {
		next.Mark = raise(c.plan.netChange.Conclude(*next.Mark), next.State)
	}
	next.State.Retry = nil
	if err := c.noteSuperseded(ctx, &next.State); err != nil {
		return err
	}
	if next.State.Method == stage || next.State.Sweeps {
		if err := c.reconcile(ctx, next); err != nil {
			return err
		}
	}
	if next.State.Method == stage {
		if next.Folder, err = c.plan.drop.Advance(ctx, next.Folder, nil, true); err != nil {
			return err
		}
	}
	if err := c.target.DropScratch(ctx, c.scratch()); err != nil {
		return err
	}
	return c.target.Settle(ctx, c.plan.target)
}

// reconcile brings the table into line with the scratch table. A Solution claims a table before it writes there,
// so a look at the ledger afterwards shows whether any of the rows that went could have been another's.
func (c *copier) reconcile(ctx context.Context, next *checkpoint) error {
	err := c.alone(ctx)
	switch {
	case err != nil:
	case next.State.Method == stage:
		err = c.publish(ctx, next)
	default:
		err = c.sweep(ctx, next)
	}
	if err != nil {
		return err
	}
	return c.alone(ctx)
}

// alone gives up deleting, and returns errShared, if another Solution has claimed the table since the plan was made.
func (c *copier) alone(ctx context.Context) error {
	if c.plan.deletes == definition.Keep {
		return nil
	}
	_, others, err := c.claims(ctx, c.plan.target)
	if len(others) > 0 {
		c.plan.share(others[0])
		return errShared
	}
	return err
}

func (c *copier) sweep(ctx context.Context, next *checkpoint) error {
	s, keys := &next.State, c.scratch()
	if s.Walks && next.Failures == 0 { // each row that was read is there, and no other stays
		keys.Staying = s.Read
	}
	if keys.Gone, keys.Marking = s.Walks, c.plan.marking(); keys.Marking.Column != "" && !s.Walks {
		if err := c.target.Unmark(ctx, keys); err != nil {
			return fmt.Errorf("write to %s: %w", c.plan.spec.Into, err)
		}
	}
	switch {
	case c.plan.deletes == definition.Keep, s.Walks && s.Gone == 0:
		return nil
	case s.Blind:
		s.note("nothing is deleted, because a failed row's key could not be read")
		return nil
	}
	isMirror := c.plan.deletes == definition.Mirror
	if c.Final && isMirror && c.plan.target.Referred {
		dependent, err := c.findIncompleteDependent(ctx)
		if err != nil {
			return err
		}
		if dependent != "" {
			s.note("nothing is deleted, because that could cascade to " + dependent +
				", which this run has not loaded in full")
			return nil
		}
	}
	removal, err := c.target.Sweep(ctx, keys, c.plan.deletes == definition.Soft)
	hasDeletes := removal.Gone > 0 || connector.IsRejected(err)
	switch {
	case c.plan.source.IsAPI() && !s.Confirmed && hasDeletes:
		return errUnconfirmed
	case isMirror && hasDeletes && c.hasUnreadSelfReferences():
		return errNeedsFullRead
	case c.Final:
	case connector.IsRejected(err):
		return errDeferred
	case err == nil && removal.Gone > 0 && isMirror && c.plan.target.Referred:
		return errDeferred // a cascade would take rows that their own entities are yet to point elsewhere
	}
	if err != nil {
		return fmt.Errorf("delete from %s: %w", c.plan.spec.Into, err)
	}
	return c.permitRemoval(removal, s)
}

func (c *copier) permitRemoval(r connector.Removal, s *state) error {
	switch {
	case r.Gone <= 0:
	case !step.MayRemove(r, c.plan.spec.MaxDeletes):
		return fmt.Errorf("%d of the %d rows of %s would be deleted, so none was: if that is right, allow it with max_deletes", r.Gone, r.Before, c.plan.spec.Into)
	case c.plan.deletes == definition.Soft:
		s.note(fmt.Sprintf("%d marked as deleted", r.Gone))
	default:
		s.note(fmt.Sprintf("%d deleted", r.Gone))
	}
	return nil
}

// publish replaces the table's rows with the staged ones, or else adds those that it lacks.
// Without a key nothing shows which old row a failed one stands for, so any failure rules out deleting.
func (c *copier) publish(ctx context.Context, next *checkpoint) error {
	staged, s, replaced := c.scratch(), &next.State, false
	if c.plan.deletes == definition.Mirror && next.Failures == 0 {
		var before int64
		err := c.target.Try(ctx, func() (err error) {
			if before, err = c.target.Clear(ctx, staged); err != nil {
				return err
			}
			return c.target.Publish(ctx, staged, 0, s.Read)
		})
		if replaced = err == nil; replaced {
			err = c.permitRemoval(connector.Removal{Gone: before - s.Read, Before: before}, s)
		}
		if err != nil && !connector.IsRejected(err) {
			return err
		}
	}
	if !replaced {
		if err := c.supplement(ctx, next); err != nil {
			return fmt.Errorf("write to %s: %w", c.plan.spec.Into, err)
		}
		if c.plan.deletes == definition.Mirror {
			s.note("nothing is deleted, because a row was rejected and there is no key")
		}
	}
	next.Counts = step.Counts{Processed: s.Read, Failed: next.Failures}
	return nil
}

func (c *copier) supplement(ctx context.Context, next *checkpoint) error {
	staged := c.scratch()
	if err := c.target.Subtract(ctx, staged); err != nil {
		return err
	}
	if err := c.checkAmbiguousReload(ctx, next); err != nil {
		return err
	}
	_, err := connector.Sieve{
		Within: c.target,
		Write:  func(lo, hi int) error { return c.target.Publish(ctx, staged, int64(lo), int64(hi)) },
		Reject: func(row int, cause error) error {
			values, err := c.target.Staged(ctx, staged, int64(row))
			if err == nil {
				next.Fail(c.converter.failure(nil, row, values, cause.Error()))
			}
			return err
		},
	}.Sift(ctx, 0, int(next.State.Read))
	return err
}
