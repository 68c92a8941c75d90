package replication

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

var errUnconfirmed = errors.New("the API has been read only once")

// finishSurely deletes only the rows that two readings of the API both lack. Its pages are no snapshot:
// a record that changes during one reading may move to a page that has been read.
func (p *puller) finishSurely(ctx context.Context) error {
	if err := p.finish(ctx); !errors.Is(err, errUnconfirmed) {
		return err
	}
	defer p.gate.Hold()()
	if err := p.gatherKeys(ctx); err != nil || p.halted() {
		return err
	}
	return p.finish(ctx)
}

// gatherKeys adds those of the whole list to the scratch table.
func (p *puller) gatherKeys(ctx context.Context) error {
	query := "the second query of " + p.spec.Name + ", which confirms what to delete"
	p.Supervisor.Doing(query)
	q := connector.Query{Entity: p.entity, Columns: p.entity.Columns, Key: p.spec.Key, Eager: true}
	reader, err := step.NewReader(connector.WithPatience(ctx, p.Patience(query)), p.source, q, newBatch)
	if err != nil {
		return err
	}
	defer reader.Close(p.Supervisor, p.spec.Name)
	keys := newConverter(p.plan.keysOnly())
	for !p.halted() && !p.journal.Last.State.Confirmed {
		b, err := reader.Take(step.MostRows)
		if err != nil {
			return err
		}
		rows := keys.convert(b.rows(connector.Names(keys.plan.sourceColumns())))
		err = p.journal.Commit(ctx, func(next *checkpoint) error {
			next.State.Confirmed = b.Last
			return p.remember(ctx, rows.keyed(0, rows.Rows.Len(), false), func(int) {})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
