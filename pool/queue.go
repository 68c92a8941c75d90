package pool

import (
	"container/list"
	"context"
	"time"
)

// answerTime is how long a request waits for the semaphore's word, even if MaxWait is shorter.
const answerTime = 3 * time.Second

// A waiter is a request in the queue. The pool's lock guards it.
type waiter[R any] struct {
	lease   *Lease[R]
	element *list.Element // nil once it has left the queue
	arrived time.Time
	maxWait time.Duration
	unsure  bool       // a place may be free elsewhere, so it may not time out before the semaphore has answered
	overdue bool       // maxWait has passed
	outcome chan error // nil for a seat
}

// admits reports whether there is a place for a lease. The lock is held, as for all that follows but wait.
func (p *Pool[R]) admits(l *Lease[R], now time.Time) bool {
	if p.limits.MaxActive == Unlimited {
		return true
	}
	return p.serving < p.limits.MaxActive && p.share.covers(p.serving, now, l.timeLimit)
}

// seat gives a lease its place, and an idle requestor if there is one.
func (p *Pool[R]) seat(l *Lease[R], now time.Time) {
	if l.borrowed {
		p.borrowed++
	} else {
		p.serving++
		l.deadline = now.Add(l.timeLimit)
	}
	l.requestor = p.takeIdle()
	p.figures.MostActive = max(p.figures.MostActive, p.serving+p.borrowed)
}

// advance seats waiters for as long as there are places.
func (p *Pool[R]) advance() {
	for p.queue.Len() > 0 {
		w, now := p.first(), time.Now()
		if !p.admits(w.lease, now) {
			return
		}
		p.seat(w.lease, now)
		p.dismiss(w, nil)
	}
}

func (p *Pool[R]) first() *waiter[R] { return p.queue.Front().Value.(*waiter[R]) }

func (p *Pool[R]) dismiss(w *waiter[R], outcome error) {
	p.queue.Remove(w.element)
	w.element = nil
	p.figures.LongestWaitMs = max(p.figures.LongestWaitMs, time.Since(w.arrived).Milliseconds())
	w.outcome <- outcome
}

func (p *Pool[R]) refuse(reason error, maxWait time.Duration) error {
	p.figures.Timeouts++
	if p.share.unanswered() && p.serving < p.limits.MaxActive {
		reason = ErrNoAnswer
	}
	return &BusyError{Pool: p.name, MaxActive: p.limits.MaxActive, MaxWait: maxWait, Reason: reason}
}

// wait queues a lease until it is seated or turned away. It is entered with the lock held, and releases it.
func (p *Pool[R]) wait(ctx context.Context, l *Lease[R], now time.Time) error {
	w, err := p.enqueue(l, now)
	p.mu.Unlock()
	if err != nil {
		return err
	}
	var due <-chan time.Time
	if w.maxWait != Unlimited {
		due = time.After(w.maxWait)
	}
	for gone := ctx.Done(); ; {
		select {
		case err := <-w.outcome:
			if err == nil && ctx.Err() != nil { // abandoned just as its turn came
				l.end()
				return ctx.Err()
			}
			return err
		case <-gone:
			gone = nil
			p.mu.Lock()
			if w.element != nil {
				p.dismiss(w, ctx.Err())
				p.advance()
			}
			p.mu.Unlock()
		case <-due:
			p.mu.Lock()
			due = p.expire(w)
			p.mu.Unlock()
		}
	}
}

func (p *Pool[R]) enqueue(l *Lease[R], now time.Time) (*waiter[R], error) {
	ahead := p.serving + p.queue.Len()
	p.share.note(ahead + 1)
	w := &waiter[R]{lease: l, arrived: now, maxWait: p.limits.MaxWait}
	w.unsure = p.share.ask(now, l.timeLimit) && ahead < p.limits.MaxActive
	switch {
	case w.maxWait == 0 && !w.unsure:
		return nil, p.refuse(ErrTimeout, 0)
	case p.queue.Len() >= p.maxWaiters:
		return nil, p.refuse(ErrQueueFull, w.maxWait)
	}
	w.outcome = make(chan error, 1)
	w.element = p.queue.PushBack(w)
	return w, nil
}

// expire times a waiter out, or returns when to look again.
func (p *Pool[R]) expire(w *waiter[R]) <-chan time.Time {
	if w.element == nil {
		return nil
	}
	if w.unsure {
		if left := answerTime - time.Since(w.arrived); left > 0 {
			w.overdue = true
			return time.After(left)
		}
		p.share.silent = true
	}
	p.dismiss(w, p.refuse(ErrTimeout, w.maxWait))
	p.advance()
	return nil
}

// confirmFull tells the waiters that no place is free anywhere, so that MaxWait applies.
func (p *Pool[R]) confirmFull() {
	for e := p.queue.Front(); e != nil; {
		w := e.Value.(*waiter[R])
		e, w.unsure = e.Next(), false
		if w.overdue {
			p.dismiss(w, p.refuse(ErrTimeout, w.maxWait))
		}
	}
}
