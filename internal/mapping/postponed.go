package mapping

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
)

// postponed is the store's ledger, for a Map that has no SQL target. It begins a transaction only once the Blocks are done,
// since other Maps need the ledger while this one waits for an API.
type postponed struct {
	connector.Target
	writes []func() error
}

// Transact implements connector.Transactor.
func (p *postponed) Transact(ctx context.Context, do func() error) error {
	p.writes = p.writes[:0]
	if err := do(); err != nil {
		return err
	}
	return p.Target.Transact(ctx, func() (err error) {
		for i := 0; i < len(p.writes) && err == nil; i++ {
			err = p.writes[i]()
		}
		return err
	})
}

// Try has nothing to undo, since no Block writes here.
func (p *postponed) Try(_ context.Context, do func() error) error { return do() }

func (p *postponed) later(write func() error) error {
	p.writes = append(p.writes, write)
	return nil
}

// Save implements connector.Ledger.
func (p *postponed) Save(ctx context.Context, key connector.CheckpointKey, fence connector.Fence, state []byte) error {
	return p.later(func() error { return p.Target.Save(ctx, key, fence, state) })
}

// Write serves the table of versions, which needs no outcomes.
func (p *postponed) Write(ctx context.Context, w connector.Write) (connector.Written, error) {
	return connector.Written{}, p.later(func() error {
		_, err := p.Target.Write(ctx, w)
		return err
	})
}

// Prune implements connector.Pruner.
func (p *postponed) Prune(ctx context.Context, e *connector.Entity, column string, lo, hi int64) error {
	return p.later(func() error { return p.Target.Prune(ctx, e, column, lo, hi) })
}

// Create cannot wait, since its table is described next.
func (p *postponed) Create(ctx context.Context, e *connector.Entity) error {
	return p.Target.Transact(ctx, func() error { return p.Target.Create(ctx, e) })
}
