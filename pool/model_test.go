package pool

import (
	"context"
	"errors"
	"flag"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

const modelWaiters = 3

// model is the pool's promises, written with no concurrency.
type model struct {
	limits  Limits
	idle    []resting
	busy    []*request
	queue   []*request
	figures Figures
}

type resting struct {
	session *session
	since   time.Time
}

// A request is a call of the real pool, and what the model expects of it.
type request struct {
	answered                  <-chan answer
	cancel                    context.CancelFunc
	arrived                   time.Time
	maxWait                   time.Duration
	borrowed, waited, cleared bool
	reuses                    *session // nil for a new one
	lease                     *Lease[*session]
}

func (m *model) room() bool {
	return m.limits.MaxActive == Unlimited || len(m.busy)-m.figures.Borrowed < m.limits.MaxActive
}

func (m *model) seat(t *rapid.T, r *request) {
	for len(m.idle) > 0 && r.reuses == nil {
		last := m.idle[len(m.idle)-1].session
		if m.idle = m.idle[:len(m.idle)-1]; last.dead {
			m.figures.Destroyed++
		} else {
			r.reuses = last
		}
	}
	a := m.answer(t, r, nil)
	if r.lease = a.lease; r.reuses == nil {
		m.figures.Created++
	} else if !r.waited && a.lease.Requestor() != r.reuses { // waiters seated together race to replace a dead one
		t.Fatalf("got requestor %d, want the warmest, %d", a.lease.Requestor().id, r.reuses.id)
	}
	if s := a.lease.Requestor(); s.dead || s.end {
		t.Fatalf("got the unsound requestor %+v", s)
	}
	m.busy = append(m.busy, r)
	m.figures.MostActive = max(m.figures.MostActive, len(m.busy))
}

func (m *model) answer(t *rapid.T, r *request, want error) answer {
	synctest.Wait()
	select {
	case a := <-r.answered:
		if !errors.Is(a.err, want) {
			t.Fatalf("got the error %v, want %v", a.err, want)
		}
		m.figures.LongestWaitMs = max(m.figures.LongestWaitMs, time.Since(r.arrived).Milliseconds())
		return a
	default:
		t.Fatalf("a request still waits, want the error %v", want)
		return answer{}
	}
}

func (m *model) refuse(t *rapid.T, r *request, reason error) {
	m.answer(t, r, reason)
	m.figures.Timeouts++
}

// settle applies what follows by itself from the limits and the time.
func (m *model) settle(t *rapid.T) {
	for len(m.idle) > 0 && (m.limits.MaxIdle != Unlimited && len(m.idle) > m.limits.MaxIdle ||
		m.limits.IdleTimeout != Unlimited && time.Since(m.idle[0].since) >= m.limits.IdleTimeout) {
		m.idle = m.idle[1:]
		m.figures.Destroyed++
	}
	for len(m.queue) > 0 && m.room() {
		r := m.queue[0]
		m.queue = m.queue[1:]
		m.seat(t, r)
	}
	m.queue = slices.DeleteFunc(m.queue, func(r *request) bool {
		late := r.maxWait != Unlimited && time.Since(r.arrived) >= r.maxWait
		if late {
			m.refuse(t, r, ErrTimeout)
		}
		return late
	})
	m.figures.MostIdle = max(m.figures.MostIdle, len(m.idle))
}

func drawLimits(t *rapid.T) Limits {
	times := rapid.SampledFrom([]time.Duration{Unlimited, 0, time.Second, 3 * time.Second})
	l := Limits{MaxActive: rapid.SampledFrom([]int{1, 2, 3, Unlimited}).Draw(t, "max_active"), MaxWait: times.Draw(t, "max_wait"), IdleTimeout: times.Draw(t, "idle_timeout")}
	l.MaxIdle = rapid.IntRange(Unlimited, max(l.MaxActive, 1)).Draw(t, "max_idle")
	return l
}

func (m *model) actions(p *Pool[*session], life *sessions) map[string]func(*rapid.T) {
	arrive := func(t *rapid.T) {
		ctx, cancel := context.WithCancel(context.Background())
		r := &request{answered: ask(ctx, p), cancel: cancel, arrived: time.Now(), maxWait: m.limits.MaxWait}
		switch synctest.Wait(); {
		case m.room():
			m.seat(t, r)
		case r.maxWait != 0 && len(m.queue) == modelWaiters:
			m.refuse(t, r, ErrQueueFull)
		default:
			r.waited = true
			m.queue = append(m.queue, r)
		}
	}
	return map[string]func(*rapid.T){
		"arrive": arrive, "arrive too": arrive, "arrive as well": arrive,
		"borrow": func(t *rapid.T) {
			answered := make(chan answer, 1)
			lease, err := p.Borrow(context.Background())
			answered <- answer{lease, err}
			m.figures.Borrowed++
			m.seat(t, &request{answered: answered, arrived: time.Now(), borrowed: true})
		},
		"finish": func(t *rapid.T) { m.finish(t, false) }, "finish too": func(t *rapid.T) { m.finish(t, false) },
		"discard": func(t *rapid.T) { m.finish(t, true) },
		"disconnect": func(t *rapid.T) {
			if r, ok := pluck(t, &m.queue); ok {
				r.cancel()
				m.answer(t, r, context.Canceled)
			}
		},
		"die": func(*rapid.T) {
			if len(m.idle) > 0 {
				m.idle[len(m.idle)-1].session.dead = true
			}
		},
		"a second passes": func(*rapid.T) { time.Sleep(time.Second) },
		"set limits": func(t *rapid.T) {
			m.limits = drawLimits(t)
			if err := p.SetLimits(m.limits); err != nil {
				t.Fatal(err)
			}
		},
		"clear": func(*rapid.T) {
			p.Clear()
			m.figures.Destroyed += int64(len(m.idle))
			m.idle = nil
			for _, r := range m.busy {
				r.cleared = true
			}
		},
		"": func(t *rapid.T) {
			m.settle(t)
			synctest.Wait()
			m.figures.Idle, m.figures.Active, m.figures.Waiting = len(m.idle), len(m.busy), len(m.queue)
			if got := p.Figures(); got != m.figures || life.alive() != got.Idle+got.Active {
				t.Fatalf("got %+v with %d alive, want %+v", got, life.alive(), m.figures)
			}
		},
	}
}

func (m *model) finish(t *rapid.T, broken bool) {
	r, ok := pluck(t, &m.busy)
	if !ok {
		return
	}
	if r.borrowed {
		m.figures.Borrowed--
	}
	if broken || r.cleared || m.limits.IdleTimeout == 0 || len(m.idle) == m.limits.MaxIdle {
		m.figures.Destroyed++
	} else {
		m.idle = append(m.idle, resting{r.lease.Requestor(), time.Now()})
	}
	if broken {
		r.lease.Discard()
	} else {
		r.lease.Release()
	}
}

func pluck[T any](t *rapid.T, from *[]T) (chosen T, ok bool) {
	if len(*from) == 0 {
		return chosen, false
	}
	i := rapid.IntRange(0, len(*from)-1).Draw(t, "which")
	chosen = (*from)[i]
	*from = slices.Delete(*from, i, i+1)
	return chosen, true
}

// seeded makes a property test repeatable, unless the command line says otherwise.
func seeded(t *testing.T) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if !given[name] {
			must(t, flag.Set(name, value))
		}
	}
}

func TestThePoolBehavesAsItsModel(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m, life := &model{limits: drawLimits(t)}, &sessions{}
			p, err := New(Config[*session]{Limits: m.limits, Life: life, MaxWaiters: modelWaiters})
			if err != nil {
				t.Fatal(err)
			}
			ended, cancel := context.WithCancel(context.Background())
			cancel()
			defer p.Close(ended)
			t.Repeat(m.actions(p, life))
		})
	})
}
