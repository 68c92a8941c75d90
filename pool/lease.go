package pool

import (
	"context"
	"time"
)

// Lease is the use of one requestor by one goroutine. It ends with Release or Discard; later calls of either do nothing.
type Lease[R any] struct {
	pool      *Pool[R]
	requestor *requestor[R] // nil until one is found or made
	timeLimit time.Duration
	deadline  time.Time
	borrowed  bool
	ended     bool
}

// Requestor returns what was leased.
func (l *Lease[R]) Requestor() R { return l.requestor.value }

// Deadline is when the time limit given to Acquire ends, counted from the request's turn. The work must be over by then,
// since the place of a process that has lost its semaphore may then go to another. After Borrow it is zero.
func (l *Lease[R]) Deadline() time.Time { return l.deadline }

// Release resets the requestor and gives it to the next in line, keeps it idle, or destroys it.
func (l *Lease[R]) Release() {
	if !l.ended && l.pool.life.Reset(l.requestor.value) != nil {
		l.destroy()
	}
	l.end()
}

// Discard destroys a requestor that is broken, or whose state is not known.
func (l *Lease[R]) Discard() {
	if !l.ended {
		l.destroy()
	}
	l.end()
}

// fill makes sure that a seated lease has a sound requestor, or else ends it.
func (l *Lease[R]) fill(ctx context.Context, now time.Time) (*Lease[R], error) {
	p := l.pool
	for l.requestor != nil {
		if p.life.Check(ctx, l.requestor.value, max(0, now.Sub(l.requestor.idleSince))) == nil {
			return l, nil
		}
		l.destroy()
		if err := ctx.Err(); err != nil { // every other check would fail too
			l.end()
			return nil, err
		}
		p.mu.Lock()
		l.requestor = p.takeIdle()
		p.mu.Unlock()
	}
	if l.timeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, l.deadline)
		defer cancel()
	}
	p.mu.Lock()
	generation := p.generation
	p.mu.Unlock()
	value, err := p.life.Create(ctx)
	if err != nil {
		l.end()
		return nil, err
	}
	l.requestor = &requestor[R]{value: value, generation: generation}
	p.mu.Lock()
	p.figures.Created++
	p.mu.Unlock()
	return l, nil
}

func (l *Lease[R]) destroy() {
	l.pool.destroy(l.requestor)
	l.requestor = nil
}

// end frees the place. A requestor that is not kept is destroyed first, so that its successor never overlaps it.
func (l *Lease[R]) end() {
	if l.ended {
		return
	}
	l.ended = true
	p := l.pool
	p.mu.Lock()
	if l.requestor != nil && !p.keep(l.requestor) {
		p.mu.Unlock()
		l.destroy()
		p.mu.Lock()
	}
	if l.borrowed {
		p.borrowed--
	} else {
		p.serving--
	}
	p.advance()
	p.figures.MostIdle = max(p.figures.MostIdle, len(p.idle))
	p.share.noteReturn(p.serving)
	p.noteDrained()
	p.mu.Unlock()
}
