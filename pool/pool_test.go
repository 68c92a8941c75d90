package pool

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func bubble(t *testing.T, l Limits, test func(*testing.T, *Pool[*session], *sessions)) {
	synctest.Test(t, func(t *testing.T) {
		p, life := open(t, Config[*session]{Limits: l, MaxWaiters: 100})
		test(t, p, life)
	})
}

func TestACallerIsToldAtMaxWaitOfThePoolAndTheLimit(t *testing.T) {
	bubble(t, limits(1, 1, 1500*time.Millisecond), func(t *testing.T, p *Pool[*session], _ *sessions) {
		acquire(t, p)
		began := time.Now()
		_, err := p.Acquire(t.Context(), time.Second)
		equal(t, "the wait", time.Since(began), 1500*time.Millisecond)
		busy, _ := errors.AsType[*BusyError](err)
		equal(t, "the error", busy.Error(), "crm is busy: every requestor is in use (max_active: 1), and none came free in time (max_wait: 1.5s)")
		equal(t, "Retry-After", busy.RetryAfter(), 2*time.Second)
	})
}

func TestWithMaxIdle0EachWaiterGetsANewRequestor(t *testing.T) {
	bubble(t, limits(0, 2, Unlimited), func(t *testing.T, p *Pool[*session], life *sessions) {
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				lease := acquire(t, p)
				time.Sleep(time.Millisecond)
				lease.Release()
			})
		}
		callers.Wait()
		equal(t, "made", life.made, 20)
		equal(t, "alive at once", life.highest, 2)
		equal(t, "left", life.live, 0)
	})
}

func TestAWaiterThatGoesJustAsItsTurnComesLeaksNothingAndNeverStarts(t *testing.T) {
	bubble(t, limits(1, 1, time.Second), func(t *testing.T, p *Pool[*session], life *sessions) {
		for range 200 {
			held := acquire(t, p)
			ctx, disconnect := context.WithCancel(t.Context())
			waiter := ask(ctx, p)
			synctest.Wait()
			disconnect()
			held.Release()
			is(t, (<-waiter).err, context.Canceled)

			held = acquire(t, p)
			waiter = ask(t.Context(), p)
			time.Sleep(time.Second)
			held.Release()
			if a := <-waiter; a.err == nil {
				a.lease.Release()
			}
			equal(t, "active", p.Figures().Active, 0)
		}
		equal(t, "made", life.made, 1)
	})
}

func TestWhenCreationFailsTheNextWaiterGetsItsTurn(t *testing.T) {
	bubble(t, limits(1, 1, time.Second), func(t *testing.T, p *Pool[*session], life *sessions) {
		held := acquire(t, p)
		first := ask(t.Context(), p)
		synctest.Wait()
		second := ask(t.Context(), p)
		synctest.Wait()
		life.refuse = 1
		held.Discard()
		is(t, (<-first).err, errBroken)
		must(t, (<-second).err)
	})
}

func TestTheNextRequestSeesNothingOfTheLast(t *testing.T) {
	bubble(t, limits(1, 1, 0), func(t *testing.T, p *Pool[*session], _ *sessions) {
		lease := acquire(t, p)
		lease.Requestor().dirty = true
		lease.Release()
		lease.Discard() // as a deferred call would
		lease = acquire(t, p)
		equal(t, "after a reset", *lease.Requestor(), session{id: 1})
		lease.Requestor().dirty, lease.Requestor().stuck = true, true
		lease.Release()
		equal(t, "after a failed reset", *acquire(t, p).Requestor(), session{id: 2})
	})
}

func TestAPoolThatIsOffMakesARequestorForEachAndNoneWaits(t *testing.T) {
	p, life := open(t, Config[*session]{Limits: limits(1, 1, 0), Off: true, Semaphore: &Semaphore{}})
	must(t, p.SetLimits(limits(2, 2, 0)))
	for _, lease := range []*Lease[*session]{acquire(t, p), acquire(t, p), acquire(t, p)} {
		lease.Release()
	}
	equal(t, "the next", acquire(t, p).Requestor().id, 4)
	equal(t, "alive", life.live, 1)
}

func TestCloseTurnsWaitersAwayAndLetsRequestsFinish(t *testing.T) {
	bubble(t, limits(1, 1, Unlimited), func(t *testing.T, p *Pool[*session], life *sessions) {
		held, waiter := acquire(t, p), ask(t.Context(), p)
		synctest.Wait()
		began := time.Now()
		time.AfterFunc(time.Minute, held.Release)
		must(t, p.Close(t.Context()))
		equal(t, "the time to close", time.Since(began), time.Minute)
		equal(t, "alive", life.live, 0)
		is(t, (<-waiter).err, ErrClosed)
		_, err := p.Borrow(t.Context())
		is(t, err, ErrClosed)
	})
}

func TestNoRequestFailsWhileLimitsChangeAndThePoolIsCleared(t *testing.T) {
	p, life := open(t, Config[*session]{Limits: limits(2, 4, Unlimited)})
	var callers sync.WaitGroup
	var work gauge
	for caller := range 16 {
		callers.Go(func() {
			for i := range 500 {
				lease := acquire(t, p)
				work.add(1)
				if n := 1 + i%4; caller == 0 {
					must(t, p.SetLimits(limits(n/2, n, Unlimited)))
				} else if caller == 1 {
					p.Clear()
				}
				equal(t, "destroyed in use", lease.Requestor().end, false)
				work.add(-1)
				lease.Release()
			}
		})
	}
	callers.Wait()
	must(t, p.Close(t.Context()))
	equal(t, "alive", life.live, 0)
	equal(t, "within the highest limit", work.peak() <= 4, true)
}

func BenchmarkAcquire(b *testing.B) {
	p, _ := open(b, Config[*session]{Limits: limits(10, 10, time.Second)})
	ctx := b.Context()
	for b.Loop() {
		lease, _ := p.Acquire(ctx, time.Second)
		lease.Release()
	}
}
