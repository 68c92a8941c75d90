package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// choose decides which of a sheet's next rows an operation writes. It only ever spares a write that would change nothing,
// or that net change rules out: a write compares its rows with the target's for itself.
func (l *lane) choose(ctx context.Context, from *sheet, s state) (p *portion, err error) {
	p = &portion{lo: from.next, hi: from.Rows.Len()}
	if !l.plan.target.RefersToItself() {
		p.hi = min(p.hi, p.lo+s.Pace.Size())
	}
	// held says, from lo on, that the target has a row, unmarked. If the sheet has it whole, the two are the same too.
	var held []bool
	switch {
	case s.Walks, s.Method == merge && !s.Sweeps && from.old == nil && l.plan.aligned():
		held, err = l.walk(ctx, from, p, s.Walks)
	case s.Lists && from.old != nil:
		held, err = l.probe(ctx, from, p)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", l.plan.spec.Into, err)
	}
	for row := p.lo; row < p.hi; row++ {
		_, failed := from.failed[row]
		holds := held != nil && held[row-p.lo] && !failed
		switch {
		case from.old == nil && holds:
		case from.old == nil, !from.old[row]:
			p.places = append(p.places, row)
		case !s.Lists:
		case !holds, len(l.due) > 0 && l.due[hashKey(from.Rows, row, from.key)]:
			p.places = append(p.places, row)
		case s.Guards || (s.Sweeps && !s.Walks):
			p.spared = append(p.spared, row)
		}
	}
	if l.thin {
		return p, l.fetch(ctx, from, p)
	}
	const sparse = 8
	if p.rows = from.take(p.places); len(p.places) < (p.hi-p.lo)/sparse {
		// For a few rows, decoding them costs less than the temporary table that packed ones go through.
		p.rows.Rows = p.rows.Rows.Project(sequence(0, len(l.plan.fields)))
	}
	return p, nil
}

// probe asks the target which of a portion's old rows it has. One may have come back with its old stamp, or been lost there.
func (l *lane) probe(ctx context.Context, from *sheet, p *portion) ([]bool, error) {
	places := slices.DeleteFunc(sequence(p.lo, p.hi), func(row int) bool {
		_, failed := from.failed[row]
		return failed || !from.old[row]
	})
	keys, held := pick(from.Rows, places).Project(from.key), make([]bool, p.hi-p.lo)
	lookup := connector.Lookup{Entity: l.plan.target, Match: l.plan.targetKey()}
	mark, marks := l.plan.mark()
	if marks {
		lookup.Columns = []connector.Column{mark}
	}
	_, err := connector.Sieve{
		Write: func(lo, hi int) error {
			lookup.Values = keys.Slice(lo, hi)
			found, err := l.target.Lookup(ctx, lookup)
			for i, asked := range found.For {
				held[places[lo+asked]-p.lo] = !marks || found.Rows.Cell(i, 0).IsNull()
			}
			return err
		},
		Reject: func(int, error) error { return nil }, // a key that the target cannot be asked for is not in it
	}.Sift(ctx, 0, keys.Len())
	return held, err
}

func (p *plan) targetKey() []connector.Column {
	columns := p.targetColumns()
	return connector.Select(columns, p.keyNames(columns))
}
