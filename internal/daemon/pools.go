package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/metrics"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/worker"
)

// startPools serves the runs that go through pools, and keeps this process's pools in touch with the store.
func (p *Process) startPools(self string, queues *worker.PoolQueues) {
	p.metrics.MustRegister(metrics.Pools(p.figures))
	p.every(glance, "serve the pools' queues", func(ctx context.Context) error {
		slots, err := p.poolSlots(ctx)
		if err != nil {
			return err
		}
		return queues.Serve(slots)
	})
	link := &poolLink{Process: p, self: self, clears: map[string]int64{}, saved: map[string]pool.Figures{}}
	p.every(control.PoolGlance, "keep the pools' figures", func(ctx context.Context) error {
		return errors.Join(link.clear(ctx), link.save(ctx))
	})
}

func (p *Process) semaphore(pkg string) *pool.Semaphore {
	s := starter.New(p.Temporal).Semaphore(pkg)
	s.Warn = p.warn
	return s
}

// poolSlots returns the task slots of each pool that this Agent's Solutions use.
func (p *Process) poolSlots(ctx context.Context) (map[string]int, error) {
	uses, err := p.Store.PoolUses(ctx)
	slots := map[string]int{}
	for _, use := range uses {
		if _, known := slots[use.Pool]; known || use.Agent != p.Agent {
			continue
		}
		limits, err := history.Limits(ctx, p.Store, use.Pool)
		if err != nil && !errors.Is(err, history.ErrNoPackage) {
			return nil, err
		}
		if slots[use.Pool] = limits.MaxActive; err != nil || p.Settings.PoolsOff {
			slots[use.Pool] = pool.Unlimited
		}
	}
	return slots, err
}

// borrow returns nil for another Agent's package. The run then makes its own connections, and still counts towards max_active.
func (p *Process) borrow(ctx context.Context, pkg string) *pool.Lease[*mapping.Requestor] {
	_ = p.packages.Refresh(ctx) // the chore reports a fault that lasts
	if local := p.host.Pool(pkg); local != nil {
		if lease, err := local.Borrow(ctx); err == nil {
			return lease
		}
	}
	return nil
}

func (p *Process) figures(yield func(string, pool.Figures) bool) {
	for _, name := range p.host.Names() {
		if local := p.host.Pool(name); local != nil && !yield(name, local.Figures()) {
			return
		}
	}
}

// poolLink remembers what has passed between the pools and the store, so that an idle pool costs no write.
type poolLink struct {
	*Process
	self   string
	clears map[string]int64
	saved  map[string]pool.Figures
}

func (l *poolLink) clear(ctx context.Context) error {
	pools, err := l.Store.Pools(ctx)
	for _, asked := range pools {
		if local := l.host.Pool(asked.Name); local != nil && l.clears[asked.Name] != asked.Clears {
			local.Clear()
		}
		l.clears[asked.Name] = asked.Clears
	}
	return err
}

func (l *poolLink) save(ctx context.Context) error {
	for name, figures := range l.figures {
		if last, saved := l.saved[name]; saved && last == figures {
			continue
		}
		if err := l.Store.SavePoolFigures(ctx, store.PoolFigures{Pool: name, Process: l.self, Figures: figures}); err != nil {
			return err
		}
		l.saved[name] = figures
	}
	hosted := l.host.Names()
	for name := range l.saved {
		if !slices.Contains(hosted, name) {
			if err := l.Store.DropPoolFigures(ctx, name, l.self); err != nil {
				return err
			}
			delete(l.saved, name)
		}
	}
	return nil
}
