// Package pool keeps warm sessions, called requestors, and limits how many are in use.
//
// A [Pool] alone limits one process. Given a [Semaphore], it shares MaxActive with every other process that names the same one,
// and with workflows that hold a [Place] in it. [Slots] gives a Temporal worker the same limit.
package pool

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"sync"
	"time"
)

// DefaultMaxWaiters bounds the queue of a pool that does not say otherwise.
const DefaultMaxWaiters = 1000

// Life is how requestors come and go. The pool calls it with no lock held, and never twice at once for one requestor.
type Life[R any] interface {
	// Create makes a requestor. Its error goes to the caller of Acquire or Borrow.
	Create(ctx context.Context) (R, error)
	// Check runs before each reuse, and must limit its own time. On an error the requestor is replaced unseen.
	Check(ctx context.Context, requestor R, idleFor time.Duration) error
	// Reset undoes what a request left behind, and must limit its own time. On an error the requestor is destroyed.
	Reset(requestor R) error
	// Destroy ends a requestor.
	Destroy(requestor R)
}

// Config describes a pool.
type Config[R any] struct {
	// Name appears in errors.
	Name   string
	Limits Limits
	Life   Life[R]
	// MaxWaiters bounds the queue; one more gets ErrQueueFull. At 0, it is DefaultMaxWaiters.
	MaxWaiters int
	// Off overrides the limits: every request gets a new requestor, and none waits.
	Off bool
	// Semaphore makes MaxActive hold across processes. If nil, it holds for this pool alone.
	Semaphore *Semaphore
}

// Pool hands out requestors. It is safe for concurrent use.
type Pool[R any] struct {
	name       string
	life       Life[R]
	maxWaiters int
	off        bool
	drained    chan struct{} // closed once the pool is closed and nothing is in use

	mu         sync.Mutex // guards all below, and is never held across a call to life or to Temporal
	limits     Limits
	serving    int             // places taken by Acquire
	borrowed   int             // requestors lent by Borrow
	queue      list.List       // of *waiter[R], in arrival order
	idle       []*requestor[R] // the longest idle first
	reaper     *time.Timer     // set while a sweep of idle is due
	generation int             // raised by Clear; requestors of an earlier one are not reused
	closed     bool
	figures    Figures
	share      *share // nil without a semaphore
}

// New returns an empty pool, which must be closed.
func New[R any](c Config[R]) (*Pool[R], error) {
	if c.Life == nil {
		return nil, errors.New("a pool needs a Life")
	}
	p := &Pool[R]{name: c.Name, life: c.Life, maxWaiters: cmp.Or(c.MaxWaiters, DefaultMaxWaiters), off: c.Off, drained: make(chan struct{})}
	if err := p.SetLimits(c.Limits); err != nil {
		return nil, err
	}
	if c.Semaphore != nil && !c.Off {
		p.join(c.Semaphore)
	}
	return p, nil
}

// Acquire returns a requestor for a request that will take no longer than timeLimit, waiting its turn if it must.
// It fails with a *BusyError, ErrClosed, the context's error or that of Life.Create.
func (p *Pool[R]) Acquire(ctx context.Context, timeLimit time.Duration) (*Lease[R], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	lease := &Lease[R]{pool: p, timeLimit: timeLimit}
	now := time.Now()
	p.mu.Lock()
	switch {
	case p.closed:
		p.mu.Unlock()
		return nil, ErrClosed
	case p.queue.Len() == 0 && p.admits(lease, now):
		p.seat(lease, now)
		p.share.note(p.serving)
		p.mu.Unlock()
	default:
		if err := p.wait(ctx, lease, now); err != nil {
			return nil, err
		}
	}
	return lease.fill(ctx, now)
}

// Borrow returns a requestor at once, for work whose workflow already holds a [Place].
func (p *Pool[R]) Borrow(ctx context.Context) (*Lease[R], error) {
	lease := &Lease[R]{pool: p, borrowed: true}
	now := time.Now()
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	p.seat(lease, now)
	p.mu.Unlock()
	return lease.fill(ctx, now)
}

// SetLimits takes effect at once and disturbs no request in flight. Those already waiting keep their MaxWait.
func (p *Pool[R]) SetLimits(limits Limits) error {
	if err := limits.Validate(); err != nil {
		return err
	}
	if p.off {
		limits = Limits{MaxActive: Unlimited}
	}
	p.mu.Lock()
	p.limits = limits
	spent := p.takeSpent()
	p.advance()
	p.share.nudge()
	p.mu.Unlock()
	p.destroy(spent...)
	return nil
}

// Clear destroys the idle requestors now, and the busy ones as they come back.
func (p *Pool[R]) Clear() {
	p.mu.Lock()
	p.generation++
	spent := p.takeSpent()
	p.mu.Unlock()
	p.destroy(spent...)
}

// Close turns away those who wait, lets requests in flight finish, and hands the permits back to the semaphore.
// If the context ends first, the rest happens in the background.
func (p *Pool[R]) Close(ctx context.Context) error {
	p.mu.Lock()
	if !p.closed {
		p.closed = true
		for p.queue.Len() > 0 {
			p.dismiss(p.first(), ErrClosed)
		}
		p.noteDrained()
	}
	done := p.drained
	if p.share != nil {
		done = p.share.left
	}
	p.mu.Unlock()
	p.Clear()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Pool[R]) noteDrained() {
	if p.closed && p.serving+p.borrowed == 0 {
		close(p.drained)
	}
}
