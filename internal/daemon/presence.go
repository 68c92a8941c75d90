package daemon

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/worker"
)

// announce keeps the store told that this process serves as an Agent or, for "", as the Cloud.
func (p *Process) announce(id, agent string) error {
	host, _ := os.Hostname()
	self := store.Process{ID: id, Agent: agent, Namespace: p.NamespaceID, Host: host, PID: os.Getpid(), Version: p.Version, Slots: p.Slots}
	if p.Settings.Outside != nil {
		self.Temporal = p.Settings.Outside.HostPort
	}
	say := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 2*history.AnnounceEvery)
		defer cancel()
		return p.Store.Announce(ctx, self)
	}
	if err := say(context.Background()); err != nil {
		return err
	}
	p.onStop(func() {
		self.Ended = true
		_ = say(context.Background()) // silence says the same, a little later
	})
	p.every(history.AnnounceEvery, "tell the store that this process is up", func(ctx context.Context) error {
		// A process that has lost Temporal gets no work, and must not pass for one that does.
		id, err := p.reachTemporal(ctx, 2*history.AnnounceEvery)
		if err == nil {
			self.Namespace = id
			err = say(ctx)
		}
		p.attendance.note(err)
		return err
	})
	return nil
}

// reachTemporal returns the namespace's ID. A Temporal that has come back without its state has a new one of the old name.
func (p *Process) reachTemporal(ctx context.Context, limit time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return worker.Claim(ctx, p.Temporal, p.Namespace, p.Store.ID(), p.Settings.Outside == nil)
}

// attendance is since when a process has reached both Temporal and the store with no break.
type attendance struct {
	mu          sync.Mutex
	since, last time.Time // guarded by mu
}

// longestGap is less than makes a process seem down to others.
const longestGap = 3 * history.AnnounceEvery

// note takes the outcome of an announcement. A process that was frozen has had a break too.
func (a *attendance) note(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if now.Sub(a.last) > longestGap {
		a.since = now
	}
	if a.last = now; err != nil {
		a.last = time.Time{}
	}
}

func (a *attendance) hasLasted(d time.Duration) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Since(a.last) <= longestGap && time.Since(a.since) >= d
}
