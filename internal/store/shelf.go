package store

import (
	"context"
	"database/sql"

	"github.com/sluice/sluice/internal/step"
)

// Shelf is one step's failed and waiting records, as one run sees them.
type Shelf struct {
	store               *Store
	solution, step, run string
}

// Shelf returns a step's Shelf.
func (s *Store) Shelf(solution, step, run string) Shelf {
	return Shelf{store: s, solution: solution, step: step, run: run}
}

// Hand takes in what a commit holds for the store, unless it has had that commit's or a later one's.
func (s Shelf) Hand(ctx context.Context, pass string, h step.Handover) error {
	return s.store.transact(ctx, func(tx *Store) error {
		b := batch{ctx: ctx, tx: tx.db, shelf: s}
		raised, err := b.raiseSerial(h.Serial)
		if !raised {
			return err
		}
		b.apply(pass, h)
		return b.err
	})
}

// batch runs statements for many records in one transaction. Its first error sticks.
type batch struct {
	ctx   context.Context
	tx    runner
	shelf Shelf
	err   error
	// reprocesses says that the Handover being applied, or an earlier part of it, has Reprocessed records.
	reprocesses bool
}

// raiseSerial records serial as that of the step's latest Handover, unless the store has had a later or equal one.
func (b *batch) raiseSerial(serial string) (raised bool, err error) {
	rowCount, err := b.tx.exec(b.ctx, `
		INSERT INTO handovers AS old (solution, step, serial) VALUES ($1, $2, $3)
		ON CONFLICT (solution, step) DO UPDATE SET serial = $3 WHERE old.serial < $3`,
		b.shelf.solution, b.shelf.step, serial)
	return rowCount > 0, err
}

// apply makes the changes of a Handover, or of one part of it.
func (b *batch) apply(pass string, h step.Handover) {
	b.reprocesses = b.reprocesses || len(h.Reprocessed) > 0
	b.keepFailed(pass, h)
	b.keepWaiting(h)
	b.attachOverflows(pass, h)
}

// each runs a statement n times. $1 and $2 are the Solution and the step, and args gives the rest.
func (b *batch) each(statement string, n int, args func(i int) []any) {
	if n == 0 || b.err != nil {
		return
	}
	var prepared *sql.Stmt
	if prepared, b.err = b.tx.on.PrepareContext(b.ctx, statement); b.err != nil {
		return
	}
	defer prepared.Close()
	for i := 0; i < n && b.err == nil; i++ {
		_, b.err = prepared.ExecContext(b.ctx, storable(append([]any{b.shelf.solution, b.shelf.step}, args(i)...))...)
	}
}
