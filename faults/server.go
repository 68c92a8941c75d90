package main

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/testenv/child"
)

// server is a program that the harness keeps running, as a service manager would.
type server struct {
	*round
	name string
	// launch returns once the process is ready, with its URL if it is Sluice's.
	launch func() (*child.Process, string, error)
	// taken says that a fault has it.
	taken atomic.Bool

	mu      sync.Mutex // guards the rest
	process *child.Process
	url     string
	// lapses are the times at which it was ended or frozen.
	lapses []time.Time
}

// start tries again and again, since Sluice's processes do not start without the store and Temporal.
func (s *server) start() {
	s.eventually(nothingStuck, "start "+s.name, func() error {
		process, url, err := s.launch()
		if err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.process, s.url = process, url
		}
		return err
	})
}

func (s *server) current() (*child.Process, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process, s.url
}

func (s *server) checkAlive() {
	if p, _ := s.current(); p.HasExited() && s.settled.Err() == nil {
		s.violate(noCrash, "%s: %s", s.name, p.Cmd.ProcessState)
	}
}

func (s *server) signal(signal os.Signal) *child.Process {
	s.checkAlive()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lapses = append(s.lapses, time.Now())
	s.process.Signal(signal)
	return s.process
}

// end returns once the process has exited.
func (s *server) end(signal syscall.Signal) {
	p := s.signal(signal)
	select {
	case <-p.Exited:
		if signal == syscall.SIGTERM && !p.Cmd.ProcessState.Success() && s.ctx.Err() == nil {
			s.violate(noCrash, "%s, after SIGTERM: %s", s.name, p.Cmd.ProcessState)
		}
	case <-s.settled.Done():
		if s.ctx.Err() == nil {
			s.violate(nothingStuck, "%s has not exited after the signal %q", s.name, signal)
		}
	}
}

func (s *server) freeze(lasting context.Context) {
	p := s.signal(syscall.SIGSTOP)
	<-lasting.Done()
	p.Signal(syscall.SIGCONT)
}

// lapsedBetween reports whether it was ended or frozen then.
func (s *server) lapsedBetween(from, until time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.lapses, func(at time.Time) bool { return at.After(from) && at.Before(until) })
}

// quit ends it for good. SIGQUIT has PostgreSQL take its own processes with it, and a Go program log where it stands.
func (s *server) quit(signal syscall.Signal) {
	if p, _ := s.current(); p != nil {
		p.Signal(signal)
		<-p.Exited
	}
}
