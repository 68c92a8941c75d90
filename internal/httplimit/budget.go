package httplimit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// budget is a number of bytes that transfers share. Waiters are served in arrival order.
type budget struct {
	semaphore    *semaphore.Weighted
	capacity     int64
	stallTimeout time.Duration
	waiterCount  atomic.Int64
}

func newBudget(capacity int64, stallTimeout time.Duration) *budget {
	return &budget{semaphore: semaphore.NewWeighted(capacity), capacity: capacity, stallTimeout: stallTimeout}
}

// reserve waits for size bytes. A transfer that is larger than the capacity takes all of it.
func (b *budget) reserve(ctx context.Context, size int64) (*reservation, error) {
	size = min(size, b.capacity)
	if !b.semaphore.TryAcquire(size) {
		b.waiterCount.Add(1)
		defer b.waiterCount.Add(-1)
		err := b.semaphore.Acquire(ctx, size)
		if err != nil {
			return nil, err
		}
	}
	return &reservation{budget: b, size: size}, nil
}

// reservation is one transfer's part of a budget.
type reservation struct {
	budget *budget
	size   int64
	// mu keeps the timer from touching the connection after release, when it may carry another request.
	mu         sync.Mutex
	timer      *time.Timer
	isAborted  bool
	isReleased bool
}

// abortOnStall calls abort once the transfer has made no progress for stallTimeout and the budget has a waiter.
func (r *reservation) abortOnStall(abort func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer = time.AfterFunc(r.budget.stallTimeout, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case r.isReleased:
		case r.budget.waiterCount.Load() > 0:
			r.isAborted = true
			abort()
		default:
			r.timer.Reset(r.budget.stallTimeout)
		}
	})
}

// recordProgress restarts the stall timeout, and reports false if the transfer has been aborted.
func (r *reservation) recordProgress() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer.Reset(r.budget.stallTimeout)
	return !r.isAborted
}

// release must be called exactly once.
func (r *reservation) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isReleased = true
	if r.timer != nil {
		r.timer.Stop()
	}
	r.budget.semaphore.Release(r.size)
}
