package pool

import (
	"slices"
	"time"
)

type requestor[R any] struct {
	value      R
	generation int
	idleSince  time.Time
}

// takeIdle returns the warmest idle requestor, if any, so that a surplus is left to time out. The lock is held.
func (p *Pool[R]) takeIdle() *requestor[R] {
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	r := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return r
}

// keep makes a requestor idle if the limits let it. The lock is held.
func (p *Pool[R]) keep(r *requestor[R]) bool {
	if p.closed || r.generation != p.generation || !reuses(p.limits) || !below(len(p.idle), p.limits.MaxIdle) {
		return false
	}
	r.idleSince = time.Now()
	p.idle = append(p.idle, r)
	if p.reaper == nil {
		p.planSweep()
	}
	return true
}

// planSweep sets the one timer that all idle requestors share. The lock is held.
func (p *Pool[R]) planSweep() {
	if len(p.idle) > 0 && p.limits.IdleTimeout != Unlimited {
		p.reaper = time.AfterFunc(p.limits.IdleTimeout-time.Since(p.idle[0].idleSince), p.sweep)
	}
}

func (p *Pool[R]) sweep() {
	p.mu.Lock()
	spent := p.takeSpent()
	p.mu.Unlock()
	p.destroy(spent...)
}

// takeSpent removes the idle requestors that are cleared, timed out or too many. The lock is held.
func (p *Pool[R]) takeSpent() (spent []*requestor[R]) {
	for len(p.idle) > 0 && p.spent(p.idle[0]) {
		spent = append(spent, p.idle[0])
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	if p.reaper != nil {
		p.reaper.Stop()
		p.reaper = nil
	}
	p.planSweep()
	return spent
}

func (p *Pool[R]) spent(oldest *requestor[R]) bool {
	return oldest.generation != p.generation || !below(len(p.idle)-1, p.limits.MaxIdle) ||
		p.limits.IdleTimeout != Unlimited && time.Since(oldest.idleSince) >= p.limits.IdleTimeout
}

func (p *Pool[R]) destroy(requestors ...*requestor[R]) {
	for _, r := range requestors {
		p.life.Destroy(r.value)
		p.mu.Lock()
		p.figures.Destroyed++
		p.mu.Unlock()
	}
}
