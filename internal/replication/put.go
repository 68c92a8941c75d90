package replication

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// apply writes a portion and gathers its keys. It cuts the portion short if rejections use up its time.
// It returns the old rows whose keys turn out to meet another's, for the next pass to fail.
func (l *lane) apply(ctx context.Context, from *sheet, p *portion, s state) (retries []uint64, err error) {
	spared := pick(from.Rows, p.spared).Project(from.key)
	if err := l.remember(ctx, spared, func(row int) { retries = append(retries, hashKey(from.Rows, p.spared[row], from.key)) }); err != nil {
		return nil, err
	}
	var deadline time.Time
	if len(p.spared) == 0 { // keys that have been gathered cannot be left to the next operation
		deadline = time.Now().Add(s.Pace.Budget())
	}
	written, err := l.put(ctx, p, s, deadline)
	if err != nil {
		return nil, err
	}
	switch p.cut(written); {
	case s.Walks:
		err = l.remember(ctx, p.gone, func(int) {})
	case s.Sweeps:
		hasWrittenKeys := s.Guards || s.Duplicates == detectByScratch
		err = l.remember(ctx, p.rows.keyed(0, written, hasWrittenKeys).Project(l.plan.key), func(int) {})
	}
	return retries, err
}

// put writes a portion's rows, or as many as time allows if some are rejected, and returns how many it got through.
func (l *lane) put(ctx context.Context, p *portion, s state, deadline time.Time) (int, error) {
	columns, rows := l.plan.targetColumns(), p.rows
	w := connector.Write{Entity: l.plan.target, Columns: columns, Match: l.plan.keyNames(columns), Op: connector.Create}
	w.Distinct = !l.plan.source.IsListing() && !s.Guards   // a database's scan fails a repeated key itself
	unmarks := s.Method == merge && (s.Walks || !s.Sweeps) // else the sweep does, for all the keys at once
	sound, rowAt := rows.sound, func(i int) int { return i }
	if order := parentsFirst(w, rows.Rows); order != nil && s.Method != stage {
		sound, rowAt = func(lo, hi int) record.Batch { return rows.soundAmong(order[lo:hi]) }, func(i int) int { return order[i] }
		deadline = time.Time{} // a portion can be cut only in its own order
	}
	sieve := connector.Sieve{
		Within: l.target, Deadline: deadline,
		Write: func(lo, hi int) (err error) {
			switch w.Rows = sound(lo, hi); {
			case w.Rows.Len() == 0:
			case s.Method == stage:
				err = l.target.Fill(ctx, l.scratch(), s.Read-int64(p.lo), w.Rows)
			default:
				var written connector.Written
				written, err = l.target.Write(ctx, l.plan.stamp(w, unmarks))
				if err == nil && s.Guards {
					err = l.guard(ctx, w.Rows)
				} else if err == nil && w.Op == connector.Upsert {
					err = l.trackDuplicates(ctx, p, s, w.Rows, written)
				}
			}
			return err
		},
		Reject: func(i int, cause error) error {
			row := rowAt(i)
			rows.failed[row] = failure{Failure: l.converter.failure(rows, row, rows.Rows.Row(row), cause.Error()), keyed: true}
			return nil
		},
	}
	switch {
	case s.Method == merge:
		w.Op = connector.Upsert
	case s.Method == insert && l.plan.source.IsListing() && len(w.Match) > 0:
		// The index may be objecting to a key that the file repeats, and there the later row wins.
		if err := l.target.Try(ctx, func() error { return sieve.Write(0, len(p.places)) }); !connector.IsRejected(err) {
			return len(p.places), err
		}
		w.Op = connector.Upsert
	}
	return sieve.Sift(ctx, 0, len(p.places))
}

var errKeysMeet = connector.Rejected(errors.New("another row of the source has a key that is the same in the target"))

// guard remembers the keys of rows that the target has just taken, so only a repeat can be rejected.
func (l *lane) guard(ctx context.Context, rows record.Batch) error {
	err := l.target.Fill(ctx, l.scratch(), 0, rows.Project(l.plan.key))
	if connector.IsRejected(err) {
		return errKeysMeet
	}
	return err
}

// remember adds keys to the scratch table. One that it rejects is there already, or cannot be in the target either.
func (l *lane) remember(ctx context.Context, keys record.Batch, rejected func(row int)) error {
	_, err := connector.Sieve{
		Within: l.target,
		Write:  func(lo, hi int) error { return l.target.Fill(ctx, l.scratch(), 0, keys.Slice(lo, hi)) },
		Reject: func(row int, _ error) error {
			rejected(row)
			return nil
		},
	}.Sift(ctx, 0, keys.Len())
	return err
}
