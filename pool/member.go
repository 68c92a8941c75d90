package pool

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"
)

const (
	// leaseSlack is how far a lease reaches beyond the longest request. Less renewTime, it is the outage that no caller notices.
	leaseSlack = 15 * time.Second
	renewTime  = 5 * time.Second
	// Permits go back after one whole period unused: a short one while others want them, and a long one otherwise.
	contendedPeriod = 200 * time.Millisecond
	quietPeriod     = 5 * time.Second

	reportTimeout = 10 * time.Second
	leaveTimeout  = 2 * time.Second
	retryTime     = 250 * time.Millisecond
	longestRetry  = time.Second
)

// A member is the goroutine that keeps a pool's share in line with its demand. Without demand, it does nothing at all.
type member[R any] struct {
	pool      *Pool[R]
	semaphore *Semaphore
	last      report    // the last one sent
	sent      time.Time // when
	told      terms
	failures  int       // reports in a row that had no answer
	called    bool      // the semaphore wants a trimmed report
	period    time.Time // when the peak of demand was last read

	notices  chan notice // closed when the watch fails; nil without one
	endWatch context.CancelFunc
}

func (p *Pool[R]) join(s *Semaphore) {
	p.share = &share{wake: make(chan struct{}, 1), left: make(chan struct{})}
	host, _ := os.Hostname() // only for people to read
	m := &member[R]{pool: p, semaphore: s, last: report{Holder: fmt.Sprintf("%d@%s/%s", os.Getpid(), host, rand.Text()[:8])}}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-p.drained
		cancel()
	}()
	go m.run(ctx)
}

func (m *member[R]) leased() bool { return m.last.Holds+m.last.Wants > 0 }

func (m *member[R]) run(ctx context.Context) {
	defer close(m.pool.share.left)
	for ctx.Err() == nil {
		lost := m.await(ctx)
		if r, due := m.compose(time.Now(), lost); due && ctx.Err() == nil {
			m.send(ctx, r)
		}
	}
	if m.leased() || m.failures > 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		defer cancel()
		// If this fails, the lease runs out.
		_, _ = m.semaphore.report(ctx, report{Holder: m.last.Holder, Serial: m.last.Serial + 1, Limit: m.last.Limit, Trimmed: true})
	}
}

// await returns when there may be something to report, and says whether the watch has failed.
func (m *member[R]) await(ctx context.Context) (lost bool) {
	wake := m.pool.share.wake
	var due <-chan time.Time
	switch {
	case m.failures > 0:
		wake, due = nil, time.After(min(time.Duration(m.failures-1)*retryTime, longestRetry))
	case m.called:
		return false
	case m.leased():
		due = time.After(min(time.Until(m.periodEnd()), time.Until(m.sent.Add(renewTime))))
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-due:
	case n, open := <-m.notices:
		if !open {
			m.unwatch()
		}
		m.called = m.called || n.Version > m.told.Version && n.calls(m.last.Holder)
		return !open
	}
	return false
}

func (m *member[R]) periodEnd() time.Time {
	if m.told.Contended {
		return m.period.Add(contendedPeriod)
	}
	return m.period.Add(quietPeriod)
}

// compose gives up the permits that are no longer wanted, and returns a report if one is due.
func (m *member[R]) compose(now time.Time, due bool) (report, bool) {
	p, s := m.pool, m.pool.share
	p.mu.Lock()
	defer p.mu.Unlock()
	valid := now.Before(s.until)
	if !valid {
		s.usable, s.charged, s.full = 0, 0, false
	}
	if !m.leased() {
		m.period = now
	}
	demand, wants := p.serving+p.queue.Len(), max(s.peak, m.last.Wants)
	switch {
	case m.called && s.usable > demand, demand == 0 && s.usable < s.charged:
		wants, s.peak, m.period = demand, demand, now
	case !now.Before(m.periodEnd()):
		wants, s.peak, m.period = s.peak, demand, now
		due = due || m.told.Rotating
	}
	wants = min(wants, max(0, p.limits.MaxActive))
	if wants < m.last.Wants && wants <= s.usable {
		s.usable, s.full = wants, false
	}
	r := report{
		Holder: m.last.Holder, Serial: m.last.Serial + 1, Limit: limitOf(p.limits), Holds: max(s.usable, p.serving), Wants: wants,
		Term: s.longest + leaseSlack, Renewal: valid && m.leased(), Trimmed: m.called,
	}
	if p.limits.MaxActive == Unlimited {
		r.Holds = 0
	}
	if !m.leased() && m.failures == 0 {
		return r, r.Holds+r.Wants > 0
	}
	return r, due || m.failures > 0 || m.called || now.Sub(m.sent) >= renewTime || r.Limit != m.last.Limit || r.Term > m.last.Term ||
		r.Holds < s.charged || wants > m.last.Wants || wants < m.last.Wants && wants == s.usable
}

func (m *member[R]) send(ctx context.Context, r report) {
	m.last, m.sent = r, time.Now()
	sending, cancel := context.WithTimeout(ctx, reportTimeout)
	told, err := m.semaphore.report(sending, r)
	cancel()
	if err != nil {
		if m.failures++; m.failures == 2 && ctx.Err() == nil && m.semaphore.Warn != nil { // one alone is the usual price of a continue-as-new
			m.semaphore.Warn(fmt.Errorf("renew the lease from %s: %w", WorkflowID(m.semaphore.Name), err))
		}
		return
	}
	m.told, m.called, m.failures = told, told.Called, 0
	m.accept(told)
	if !m.leased() {
		m.called = false
		m.unwatch()
	} else if m.notices == nil {
		m.watch(ctx)
	}
}

func (m *member[R]) accept(told terms) {
	p, s := m.pool, m.pool.share
	p.mu.Lock()
	defer p.mu.Unlock()
	s.usable, s.charged = told.Allowed, max(told.Allowed, m.last.Holds)
	// Counted from before the report left, so the lease ends here first.
	s.until = m.sent.Add(m.last.Term)
	s.full, s.silent = told.Full || told.Allowed >= p.limits.MaxActive, false
	p.advance()
	if s.full && s.lasts(time.Now(), s.longest) {
		p.confirmFull()
	}
	if !m.leased() && p.queue.Len() == 0 {
		s.longest, s.until = 0, time.Time{}
	}
	s.noteReturn(p.serving)
}

// watch relays the semaphore's notices until it is ended or fails.
func (m *member[R]) watch(ctx context.Context) {
	ctx, m.endWatch = context.WithCancel(ctx)
	notices := make(chan notice)
	m.notices = notices
	go func(seen int64) {
		defer close(notices)
		for {
			n, err := m.semaphore.watch(ctx, seen)
			if err != nil {
				select { // a failure that lasts must not become a stream of reports
				case <-ctx.Done():
				case <-time.After(retryTime):
				}
				return
			}
			select {
			case <-ctx.Done():
				return
			case notices <- n:
				seen = n.Version
			}
		}
	}(m.told.Version)
}

func (m *member[R]) unwatch() {
	if m.notices != nil {
		m.endWatch()
		m.notices = nil
	}
}
