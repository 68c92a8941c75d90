package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

const (
	// mostRetries is how many failed rows a checkpoint names. After more than that, the next pass reads every row.
	mostRetries = 1000
	// mostChanged is how many changed keys are held in memory.
	mostChanged = 1 << 18
)

func (p *plan) followChanges(source connector.Session) error {
	if p.spec.NetChange == "" || p.byFile {
		return nil
	}
	names := connector.Names(p.source.Columns)
	at := spelling.Locate(names, p.spec.NetChange)
	switch {
	case !p.named && (at < 0 || len(p.key) == 0):
		p.note("every row is read, because net change needs a key and the column %s", p.spec.NetChange)
		return nil
	case at < 0:
		return fmt.Errorf("net_change names %q, which the source does not have%s", p.spec.NetChange, hint(p.spec.NetChange, names))
	case len(p.key) == 0:
		return errors.New("net_change needs a key: set key")
	case p.source.IsAPI():
		p.netChange = netChangeOfAPI(p.spec, p.source)
		p.netChange.Column.Name = names[at]
		return nil
	}
	// Old rows must be copied again when a column is added, or comes to be copied in another way.
	address := cmp.Or(p.sourceAddress, source.Address())
	column, basis := p.source.Columns[at], []string{address, p.spec.Where, p.spec.Into, fmt.Sprint(p.key)}
	for _, f := range p.fields {
		basis = append(basis, f.from.Name, f.from.Type.String()+f.from.Decoding)
		basis = append(basis, spelling.Loose(f.to.Name), fmt.Sprint(f.declared))
		basis = append(basis, f.excludedPaths...)
		if f.from.Name == column.Name && f.declared != nil && f.declared.Kind == record.Int && p.source.IsFile() {
			column.Type = *f.declared
		}
	}
	p.netChange = &step.NetChange{
		Column: column, Notation: p.source.Notation, Lookback: step.Lookback(p.spec.Lookback),
		Basis: fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprintf("%q", basis))),
	}
	return p.netChange.Check()
}

// narrows reports whether a pass under the mark leaves some rows out.
func narrows(mark *step.Mark) bool { return mark != nil && mark.Floor != step.Beginning }

// beginChanges returns the mark of a new pass, or nil without net change. It notes which keys have changed, if they are few,
// so that the rest of the activity can list keys from their index alone.
func (c *copier) beginChanges(ctx context.Context) (*step.Mark, error) {
	if c.plan.netChange == nil {
		return nil, nil //nolint:nilnil // there is no mark
	}
	rewinds, err := c.Shelf.Rewinds(ctx)
	if err != nil {
		return nil, connector.Passing(fmt.Errorf("read the store: %w", err))
	}
	netChange, keys := *c.plan.netChange, newConverter(c.plan.keysOnly())
	if c.plan.strict() {
		c.changed, netChange.Beside = map[uint64]bool{}, keys.plan.sourceColumns()
		netChange.Changed = func(rows record.Batch) {
			if c.changed == nil || len(c.changed)+rows.Len() > mostChanged {
				c.changed = nil
				return
			}
			rows = keys.convert(connector.Page{Rows: rows}).Rows
			for row := range rows.Len() {
				c.changed[hashKey(rows, row, keys.plan.key)] = true
			}
		}
	}
	mark, _, err := netChange.Begin(ctx, c.source, c.plan.query(nil), c.journal.Last.Mark, rewinds)
	return &mark, err
}

// raise returns the mark that a complete pass leaves.
func raise(mark step.Mark, s state) *step.Mark {
	if mark.Floor, mark.Retry = mark.Next, s.Retry; len(s.Retry) > mostRetries {
		mark.Floor, mark.Retry = step.Beginning, nil
	}
	return &mark
}

// retry has the next pass read rows again, whatever their stamps.
func (s *state) retry(hashes ...uint64) {
	s.Retry = append(slices.Clip(s.Retry), hashes[:min(len(hashes), mostRetries+1-len(s.Retry))]...)
}

// hashKey takes a row's key, in the target's types unless it failed to get them. Checkpoints hold the result.
func hashKey(rows record.Batch, row int, key []int) uint64 {
	encoded := make([]byte, 0, 64)
	for _, at := range key {
		v := rows.Cell(row, at)
		if len(key) == 1 && v.Kind() == record.Int {
			return uint64(v.Int())
		}
		encoded = record.Encode(encoded, v)
	}
	return xxhash.Sum64(encoded)
}

// fetch reads the whole rows of a portion that has only their keys, as many as one operation may hold.
func (l *lane) fetch(ctx context.Context, from *sheet, p *portion) error {
	if len(p.places) > l.fetches && !l.plan.target.RefersToItself() {
		p.cut(l.fetches)
	}
	columns := l.plan.sourceColumns()
	found, err := l.source.(connector.Finder).Lookup(ctx, connector.Lookup{
		Entity: l.plan.source, Where: l.plan.spec.Where, Columns: columns, Budget: connector.Limit{Bytes: step.OperationBytes},
		Match: connector.Select(columns, l.plan.keyNames(columns)), Values: pick(from.asRead, p.places).Project(l.keys.plan.key),
	})
	if err != nil {
		return fmt.Errorf("read the source: %w", err)
	}
	// What is beyond the budget is read only to be dropped, so ask for about as much as fits.
	switch answered := len(p.places) - found.Unanswered; {
	case found.Unanswered > 0:
		l.fetches = answered
		p.cut(answered)
	case answered == l.fetches:
		l.fetches *= step.Growth
	}
	places := make([]int, len(found.For)) // a row that has gone meanwhile has no answer
	for i, asked := range found.For {
		places[i] = p.places[asked]
	}
	p.places, p.rows = places, l.converter.convert(connector.Page{Rows: found.Rows})
	return nil
}
