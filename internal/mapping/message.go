package mapping

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/step"
)

// Delivery is one attempt at a leg of a message: from its start or a Wait, to the next Wait or its end.
type Delivery struct {
	// Key is the message's own, and Attempt rises over all of its legs.
	Key     connector.CheckpointKey
	Attempt int64
	// Leg counts the Waits that it has entered.
	Leg  int64
	Kept step.Kept
	// Calls are the API calls that earlier attempts at the leg saved.
	Calls step.Calls
	// Settled says that the store has the end of the message, so that only its checkpoint may be left.
	Settled bool
	Inbox   Inbox
}

// Inbox is the store's part of a Delivery. Its methods return connector.ErrFenced once a later attempt has begun.
type Inbox interface {
	Confirm(ctx context.Context) error
	// Stage stores a Passage before its leg commits. LoadStaged returns the last that any attempt staged.
	Stage(ctx context.Context, p Passage) error
	LoadStaged(ctx context.Context) (Passage, error)
	Settle(ctx context.Context, p Passage) error
	// SaveCalls durably stores the Calls of later attempts at the leg.
	SaveCalls(ctx context.Context, calls step.Calls) error
}

// Passage is how a leg ended.
type Passage struct {
	Leg int64 `json:"leg"`
	// Due and Bookmark are zero unless the message now waits.
	Due      time.Time `json:"due,omitzero"`
	Bookmark []byte    `json:"bookmark,omitempty"`
}

// legCheckpoint is a message's checkpoint, from a leg's commit until the store has settled it.
// A Passage with a bookmark has row data, so it is staged in the store, and the checkpoint has only its Leg.
type legCheckpoint struct {
	Passage
	Staged bool `json:"staged,omitempty"`
}

// saveCheckpoint records the end of a leg, within the leg's transaction.
func (d Delivery) saveCheckpoint(ctx context.Context, ledger connector.Ledger, next Passage) error {
	saved := legCheckpoint{Leg: next.Leg, Staged: next.Bookmark != nil}
	if saved.Staged {
		if err := d.Inbox.Stage(ctx, next); err != nil {
			return err
		}
	}
	state, _ := json.Marshal(saved) // numbers always encode
	return ledger.Save(ctx, d.Key, connector.Fence{Attempt: d.Attempt}, state)
}

// settleCommitted settles the leg that an earlier attempt committed.
func (d Delivery) settleCommitted(ctx context.Context, last legCheckpoint) (err error) {
	if last.Staged {
		if last.Passage, err = d.Inbox.LoadStaged(ctx); err != nil {
			return err
		}
	}
	return d.Inbox.Settle(ctx, last.Passage)
}

// Deliver takes a message through one leg, exactly once in its first SQL target, and settles it in the Inbox.
// A fault of the message itself is a *Failure, and is left to the caller.
func (r *Requestor) Deliver(ctx context.Context, s *Service, d Delivery) error {
	begun, writesToAPI := false, false
	d.Calls.Seed = seed(d.Key, d.Leg)
	err := r.attempt(ctx, s, func(p *prepared) error {
		writesToAPI = p.sends
		if p.sessions.ledger == nil {
			begun = true
			return p.deliver(ctx, s, &d, func(Passage) error { return nil })
		}
		ledger, fence := p.sessions.ledger, connector.Fence{Attempt: d.Attempt}
		if err := p.takeOver(ctx, d); err != nil {
			return err
		}
		stored, err := ledger.Take(ctx, d.Key, fence)
		if err != nil {
			return fmt.Errorf("take the checkpoint: %w", err)
		}
		defer p.deactivateSecondaries()
		if err := p.takeSecondaries(ctx, d); err != nil {
			return err
		}
		// A later attempt may have finished, and forgotten the checkpoint that would have fenced this one out.
		var last legCheckpoint
		switch err = d.Inbox.Confirm(ctx); {
		case err != nil || d.Settled:
		case stored != nil && json.Unmarshal(stored, &last) == nil && last.Leg == d.Leg:
			err = d.settleCommitted(ctx, last)
			d.Settled = err == nil
		default:
			begun = true
			err = p.deliver(ctx, s, &d, func(next Passage) error { return d.saveCheckpoint(ctx, ledger, next) })
			d.Settled = err == nil
		}
		_, failed := errors.AsType[*Failure](err)
		if err == nil || failed || (stored == nil && errors.Is(err, connector.ErrFenced) && p.isBlank(ctx, d.Key)) {
			if forgotten := p.forgetCheckpoints(ctx, d); forgotten != nil {
				return connector.Passing(fmt.Errorf("forget the checkpoint: %w", forgotten))
			}
		}
		return err
	})
	if err != nil && begun && writesToAPI && !d.Settled {
		saveCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
		defer cancel()
		_ = d.Inbox.SaveCalls(saveCtx, d.Calls) // without the latest answers, the next attempt reports a call as in doubt
	}
	if err != nil && !begun && ctx.Err() != nil {
		return ErrNotBegun
	}
	return err
}

// isBlank reports whether a checkpoint holds nothing that another attempt could need.
func (p *prepared) isBlank(ctx context.Context, key connector.CheckpointKey) bool {
	stored, err := p.sessions.ledger.Peek(ctx, key)
	return stored == nil && err == nil
}

// takeOver ends the sessions of a frozen attempt, which would keep their locks.
func (p *prepared) takeOver(ctx context.Context, d Delivery) error {
	tag := connector.Tag{Work: step.WorkID(d.Key), Fence: connector.Fence{Attempt: d.Attempt}}
	for _, target := range p.sessions.targets() {
		tagger, ok := target.(connector.Tagger)
		if !ok {
			continue
		}
		err := tagger.Retag(ctx, tag)
		if err == nil && d.Attempt > d.Leg+1 {
			err = target.Evict(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deliver runs the leg, with save in its transaction.
func (p *prepared) deliver(ctx context.Context, s *Service, d *Delivery, save func(Passage) error) error {
	if d.Settled {
		return nil
	}
	in, err := s.restore(d.Kept)
	if err != nil {
		return newFailure(messageName, err)
	}
	f, next := frame{record: formula.ObjectOf(s.request, in)}, Passage{Leg: d.Leg}
	f.scouted = []formula.Value{recordSlot: f.record, messageSlot: f.record}
	if p.sends {
		f.calls, f.saveCalls = &d.Calls, d.Inbox.SaveCalls
	}
	if d.Kept.Bookmark != nil {
		if f.from, err = p.resume(d.Kept.Bookmark); err != nil {
			return newFailure(waitLabel, err)
		}
	}
	err = p.transact(ctx, func() error {
		if _, err := p.take(ctx, f); err != nil {
			return err
		}
		if err := p.saveLeg(ctx, *d); err != nil {
			return err
		}
		next.Due, next.Bookmark = p.frame.due, p.frame.bookmark
		return save(next)
	})
	if err != nil {
		return err
	}
	if err := d.Inbox.Settle(context.WithoutCancel(ctx), next); err != nil {
		return errors.Join(ErrUnconfirmed, err)
	}
	return nil
}
