package pool

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"
)

var errBroken = errors.New("broken")

type session struct {
	id                      int
	dead, dirty, stuck, end bool
}

// sessions is a Life that counts.
type sessions struct {
	mu                  sync.Mutex
	made, live, highest int
	refuse              int // how many creations fail next
}

func (l *sessions) Create(context.Context) (*session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refuse > 0 {
		l.refuse--
		return nil, errBroken
	}
	l.made++
	l.live++
	l.highest = max(l.highest, l.live)
	return &session{id: l.made}, nil
}

func (l *sessions) Check(_ context.Context, s *session, _ time.Duration) error {
	if s.dead {
		return errBroken
	}
	return nil
}

func (l *sessions) Reset(s *session) error {
	if s.stuck {
		return errBroken
	}
	s.dirty = false
	return nil
}

func (l *sessions) Destroy(s *session) {
	if s.end {
		panic("destroyed twice")
	}
	s.end = true
	l.mu.Lock()
	defer l.mu.Unlock()
	l.live--
}

func (l *sessions) alive() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.live
}

func limits(maxIdle, maxActive int, maxWait time.Duration) Limits {
	return Limits{MaxIdle: maxIdle, MaxActive: maxActive, MaxWait: maxWait, IdleTimeout: time.Hour}
}

func open(t testing.TB, c Config[*session]) (*Pool[*session], *sessions) {
	t.Helper()
	life := &sessions{}
	c.Name, c.Life = "crm", life
	p, err := New(c)
	must(t, err)
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
		cancel()
		_ = p.Close(ended)
	})
	return p, life
}

func acquire(t testing.TB, p *Pool[*session]) *Lease[*session] {
	t.Helper()
	lease, err := p.Acquire(t.Context(), time.Second)
	must(t, err)
	return lease
}

type answer struct {
	lease *Lease[*session]
	err   error
}

func ask(ctx context.Context, p *Pool[*session]) <-chan answer {
	answered := make(chan answer, 1)
	go func() {
		lease, err := p.Acquire(ctx, time.Second)
		answered <- answer{lease, err}
	}()
	return answered
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// gauge counts work under way, as a database would.
type gauge struct {
	mu           sync.Mutex
	now, highest int
}

func (g *gauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.highest = max(g.highest, g.now)
}

// peak returns the highest count since it was last called.
func (g *gauge) peak() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	highest := g.highest
	g.highest = g.now
	return highest
}
