package store

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/step"
)

// stagedPartBytes is the approximate size of the records in one row of staged_handovers.
const stagedPartBytes = 1 << 20

const isStaged = " FROM staged_handovers WHERE solution = $1 AND step = $2 "

// Stage implements step.HandoverStore. Each part has its own transaction, so that none holds the store for long.
func (s Shelf) Stage(ctx context.Context, pass string, h step.Handover) error {
	h.Failures, h.Waiting = slices.Clone(h.Failures), slices.Clone(h.Waiting)
	for i := range h.Failures {
		if err := s.stageOverflow(ctx, h.Serial, &h.Failures[i].Kept); err != nil {
			return err
		}
	}
	for i := range h.Waiting {
		if err := s.stageOverflow(ctx, h.Serial, &h.Waiting[i].Kept); err != nil {
			return err
		}
	}
	for index, part := range splitHandover(h) {
		_, err := s.store.db.exec(ctx, `
			INSERT INTO staged_handovers (solution, step, serial, part, pass, run, content)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`, s.solution, s.step, h.Serial, index, pass, s.run, toJSON(part))
		if err != nil {
			return err
		}
	}
	return nil
}

// splitHandover divides the records of h among parts of about stagedPartBytes. The first part has h's other fields.
func splitHandover(h step.Handover) []step.Handover {
	first := h
	first.Failures, first.Waiting = nil, nil
	parts, partBytes := []step.Handover{first}, 0
	selectPart := func(kept step.Kept, reason string) *step.Handover {
		if partBytes >= stagedPartBytes {
			parts, partBytes = append(parts, step.Handover{}), 0
		}
		partBytes += len(kept.Key) + len(kept.Values) + len(kept.Bookmark) + len(reason)
		for _, column := range kept.Columns {
			partBytes += len(column)
		}
		return &parts[len(parts)-1]
	}
	for _, failure := range h.Failures {
		part := selectPart(failure.Kept, failure.Reason)
		part.Failures = append(part.Failures, failure)
	}
	for _, waiter := range h.Waiting {
		part := selectPart(waiter.Kept, "")
		part.Waiting = append(part.Waiting, waiter)
	}
	return parts
}

// stagedPart is a row of staged_handovers.
type stagedPart struct {
	pass, run string
	handover  step.Handover
}

// Promote implements step.HandoverStore.
func (s Shelf) Promote(ctx context.Context, serial string) (found bool, err error) {
	err = s.store.transact(ctx, func(tx *Store) error {
		b := batch{ctx: ctx, tx: tx.db, shelf: s}
		partCount, err := b.applyStaged(serial)
		if err != nil {
			return err
		}
		if partCount > 0 {
			found = true
			_, err = b.raiseSerial(serial)
			return err
		}
		latest, err := one(collect(ctx, tx.db, itself[string],
			"SELECT serial FROM handovers WHERE solution = $1 AND step = $2", s.solution, s.step))
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		found = latest >= serial
		return err
	})
	return found, err
}

// applyStaged deletes and applies the parts of a staged handover, and returns their count.
// Of two concurrent transactions, only the one that deletes the first part applies any.
func (b *batch) applyStaged(serial string) (partCount int, err error) {
	fields := func(p *stagedPart) []any { return []any{&p.pass, &p.run, asJSON[step.Handover]{&p.handover}} }
	for ; b.err == nil; partCount++ {
		part, err := one(collect(b.ctx, b.tx, fields,
			"DELETE"+isStaged+"AND serial = $3 AND part = $4 RETURNING pass, run, content",
			b.shelf.solution, b.shelf.step, serial, partCount))
		if errors.Is(err, ErrNotFound) {
			return partCount, nil
		}
		if err != nil {
			return 0, err
		}
		b.shelf.run = part.run
		b.apply(part.pass, part.handover)
	}
	return 0, b.err
}

// DiscardStaged implements step.HandoverStore. It reads first, since there is rarely a reason to take the write lock.
func (s Shelf) DiscardStaged(ctx context.Context, beforeSerial string) error {
	const obsoleteHandovers = isStaged + "AND serial < $3"
	const obsoleteOverflows = " FROM overflows WHERE solution = $1 AND step = $2 AND staged_serial < $3"
	args := []any{s.solution, s.step, beforeSerial}
	obsolete, err := collect(ctx, s.store.reads, itself[int],
		"SELECT 1"+obsoleteHandovers+" UNION ALL SELECT 1"+obsoleteOverflows+" LIMIT 1", args...)
	if len(obsolete) == 0 {
		return err
	}
	if _, err := s.store.db.exec(ctx, "DELETE"+obsoleteHandovers, args...); err != nil {
		return err
	}
	_, err = s.store.db.exec(ctx, "DELETE"+obsoleteOverflows, args...)
	return err
}
