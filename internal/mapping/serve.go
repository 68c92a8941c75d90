package mapping

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"
	"uuid"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/httpapi"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/step"
)

const (
	// mostTries bounds how often one request starts again.
	mostTries = 8
	// jitter, times the tries so far, is the longest pause before the next, so that requests that met in a deadlock do not meet again.
	jitter = 25 * time.Millisecond
)

// ErrUnconfirmed says that a commit or a write to an API had begun when the request failed, so its writes may have been made.
var ErrUnconfirmed = errors.New("the commit was not confirmed")

// ErrNotBegun says that a message's time ran out before its Blocks began, which is no fault of its own.
var ErrNotBegun = connector.Passing(errors.New("a database did not answer in time"))

// Serve takes a request through its Blocks in one transaction, and returns once that has been committed.
// A fault of the request itself is a *Failure.
func (r *Requestor) Serve(ctx context.Context, s *Service, in Input) (answer Reply, err error) {
	var calls *step.Calls
	called := false
	err = r.attempt(ctx, s, func(p *prepared) error {
		if p.sends && calls == nil {
			calls = &step.Calls{Seed: uuid.New().String()}
		}
		return p.transact(ctx, func() error {
			answer, err = p.take(ctx, frame{record: formula.ObjectOf(s.request, in), calls: calls})
			called = called || len(p.frame.turns) > 0
			return err
		})
	})
	failure, failed := errors.AsType[*Failure](err)
	if failed && errors.Is(failure.Cause, connector.ErrInDoubt) { // it is no verdict on the request
		err, failed = blockError{failure.Block, errors.Unwrap(failure.Cause)}, false
	}
	if called && err != nil && !failed {
		err = errors.Join(ErrUnconfirmed, err)
	}
	return answer, err
}

// attempt starts again, unseen, if what failed may have been the Requestor's age: a lost connection or an altered table.
// So it does after a deadlock.
func (r *Requestor) attempt(ctx context.Context, s *Service, do func(*prepared) error) error {
	for try := 1; ; try++ {
		began, warm := time.Now(), len(r.open) > 0
		p, err := r.prepare(ctx, s)
		if err == nil {
			r.soil(p)
			err = do(p)
		}
		failure, isFailure := errors.AsType[*Failure](err)
		switch {
		case err == nil, !isFailure && httpapi.IsFault(err), isFailure && (failure.Kind <= Refused || p.compiled.After(began) || try == mostTries):
			return err
		case isFailure:
			again, cause := r.compile(ctx, s, p.sessions)
			if cause == nil && again.shape == p.shape {
				return err
			}
		}
		r.Close()
		if ctx.Err() != nil || errors.Is(err, ErrUnconfirmed) || errors.Is(err, connector.ErrFenced) || try == mostTries || (!warm && (p == nil || !connector.IsPassing(err))) {
			return err
		}
		if p != nil && connector.IsPassing(err) {
			time.Sleep(rand.N(jitter * time.Duration(try)))
		}
	}
}

// transact spares a service that only reads the round trips of a transaction, in which it would see nothing else.
func (p *prepared) transact(ctx context.Context, do func() error) error {
	if p.sessions.ledger == nil {
		return do()
	}
	committing := false
	p.clearSequenceValues()
	err := p.sessions.Transact(ctx, func() error {
		err := do()
		if err == nil {
			err = p.verifyWrittenTables(ctx)
		}
		if err == nil {
			err = p.advanceUsedSequences(ctx)
		}
		if err == nil {
			err = ctx.Err()
		}
		committing = err == nil
		return err
	})
	switch {
	case err == nil || !committing:
		return err
	case connector.IsRejected(err): // a deferred constraint, which would refuse it again
		return newFailure("commit", err)
	default:
		return errors.Join(ErrUnconfirmed, err)
	}
}

// take runs one frame as a window by itself, and leaves it in p.frame. If it fails, the caller's whole transaction is to be undone.
func (p *prepared) take(ctx context.Context, from frame) (Reply, error) {
	f, w := &p.frame, &p.window
	clear(p.values)
	*f, *w = from, window{ctx: ctx, frames: append(w.frames[:0], f), limit: 1, doing: p.doing, serves: true}
	w.secondaries = p.secondaries
	f.start(0, p.values)
	err := w.runToEnd(p.blocks)
	if f.status == failed && err == nil {
		return Reply{}, newFailure(f.block, f.cause)
	}
	return w.reply, err
}

// ReplyShape is what one reply Block sends. Body is nil if it sends none.
type ReplyShape struct {
	Status int
	Body   *formula.Type
}

// Replies returns what a service may answer, given its tables as they are.
func (r *Requestor) Replies(ctx context.Context, s *Service) (shapes []ReplyShape, err error) {
	err = r.attempt(ctx, s, func(p *prepared) error {
		for _, path := range slices.Sorted(maps.Keys(p.replies)) {
			shape := ReplyShape{Status: p.replies[path].status}
			if body := p.replies[path].body; body != nil {
				shape.Body = new(body.Type())
			}
			shapes = append(shapes, shape)
		}
		return nil
	})
	return shapes, err
}
