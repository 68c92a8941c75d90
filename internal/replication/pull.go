package replication

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// puller is a copier whose source is an API. That is read only once, so the plan and the table grow with each page.
type puller struct {
	*lane
	*layout
	// fresh says that the pass has yet to begin, which it does with its first page.
	fresh bool
}

func (c *copier) pull(ctx context.Context, api connector.API) (err error) {
	if c.files != nil {
		return c.exportSpooled(ctx)
	}
	if c.journal, err = step.Open[state](ctx, c.target, c.Attempt); err != nil || c.journal.Last.Done {
		return err
	}
	c.operations = map[*lane]string{}
	apis, p := map[string]connector.API{c.solution.Source: api}, &puller{lane: &lane{copier: c, link: c.link}}
	c.journal.Last.Memory.Heed(apis)
	if err = p.prepareToRead(ctx); err == nil {
		err = p.readAll(ctx)
	}
	if last := c.journal.Last; err == nil && !p.fresh && !last.Done && last.State.Loaded {
		c.plan.notes = append(c.plan.notes, p.unmet()...)
		err = p.finishSurely(ctx)
	}
	if memory, news := c.journal.Last.Memory.Paused(apis); news && ctx.Err() == nil {
		_ = c.journal.Commit(ctx, func(next *checkpoint) error { // if it fails, this process still knows
			next.Memory = memory
			return nil
		})
	}
	if errors.Is(err, connector.ErrCredentials) {
		return &systems.ConnectionError{Name: c.solution.Source, Err: err}
	}
	return err
}

// prepareToRead takes up the pass under way, if there is one that the table still holds.
func (p *puller) prepareToRead(ctx context.Context) (err error) {
	last := p.journal.Last
	if p.layout, err = p.newLayout(ctx, p.Key.Step, last.Memory.Fields); err != nil {
		return err
	}
	if p.fresh = p.table == nil || (last.State.Position == nil && !last.State.Loaded); p.fresh {
		p.forgetDropped()
		return nil
	}
	if _, err := p.replan(ctx, &batch{Last: last.State.Loaded}); err != nil {
		return err
	}
	goesOn, err := p.goesOn(ctx)
	if p.fresh = !goesOn; err != nil || p.fresh {
		return err
	}
	return p.goOn()
}

// readAll begins again whenever a page shows that the pass cannot go on as it began.
func (p *puller) readAll(ctx context.Context) (err error) {
	defer p.doing("")
	for again := p.fresh || !p.journal.Last.State.Loaded; again && err == nil && !p.halted(); {
		q := connector.Query{Entity: p.entity, Columns: p.entity.Columns, Key: p.spec.Key, Eager: p.solution.RecordsPerActivity == 0}
		if q.Since, err = p.since(ctx); err != nil {
			return err
		}
		if !p.fresh {
			q.After = p.journal.Last.State.Position
		}
		again, err = p.read(ctx, q)
	}
	return err
}

func (p *puller) deletes() bool {
	return p.spec.Deletes == definition.Mirror || p.spec.Deletes == definition.Soft
}

// since returns the filter of the pass, or of the one that is likely to begin.
func (p *puller) since(ctx context.Context) (*connector.Since, error) {
	netChange, last := netChangeOfAPI(p.spec, p.entity), p.journal.Last
	switch {
	case netChange == nil || last.Mark == nil || p.table == nil, !p.fresh && last.State.Lists:
		return nil, nil //nolint:nilnil // there is no filter
	case !p.fresh:
		return netChange.Narrow(last.Mark), nil
	case p.deletes() || len(last.Mark.Retry) > 0:
		return nil, nil //nolint:nilnil // only the whole list shows what has gone
	}
	if at := spelling.Locate(p.names, p.spec.NetChange); at >= 0 {
		netChange.Column.Name = p.names[at]
	}
	rewinds, err := p.Shelf.Rewinds(ctx)
	if err != nil {
		return nil, connector.Passing(fmt.Errorf("read the store: %w", err))
	}
	mark, _, err := netChange.Begin(ctx, p.source, connector.Query{}, last.Mark, rewinds)
	return netChange.Narrow(&mark), err
}

// read reads and writes in turn, each request overlapping the write before it.
func (p *puller) read(ctx context.Context, q connector.Query) (again bool, err error) {
	query := "the query of " + p.spec.Name
	reader, err := step.NewReader(connector.WithPatience(ctx, p.Patience(query)), p.source, q, newBatch)
	if err != nil {
		return false, err
	}
	defer reader.Close(p.Supervisor, p.spec.Name)
	pageRows := func() int { return max(p.journal.Last.State.Pace.Rows*step.Growth, fewestInRange) }
	for p.at = (keyRange{After: q.After}); !p.halted() && !p.gate.Spent(); {
		p.doing(query)
		b, err := reader.Take(pageRows())
		if err != nil || p.halted() {
			return false, err
		}
		if p.fresh && b.Last && len(b.records) == 0 && len(p.names) == 0 {
			return false, p.concludeEmpty(ctx)
		}
		if again, err := p.fit(ctx, b, q); again || err != nil || p.halted() {
			return again, err
		}
		current, err := p.sheetOf(ctx, b)
		for err == nil && (current.next < current.Rows.Len() || current.Last) && p.admits() {
			if p.gate.Pass(); !current.Last && !p.gate.Spent() {
				reader.Start(pageRows())
			}
			var ended bool
			if ended, err = p.write(ctx, current); ended {
				return false, err
			}
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// fit makes the plan and the table ready for a batch. It reports whether the API must be read from its start instead.
func (p *puller) fit(ctx context.Context, b *batch, q connector.Query) (again bool, err error) {
	var before []connector.Column
	if !p.fresh {
		before = p.scratch().Columns
	}
	changes, err := p.replan(ctx, b)
	if err != nil {
		return false, err
	}
	p.journal.Last.Memory.Fields = slices.Clip(p.names)
	last, grows := p.journal.Last, len(changes.add)+len(changes.widen) > 0
	outgrown := last.State.usesScratch() && !slices.EqualFunc(before, p.scratch().Columns, isSameColumn)
	switch first := p.fresh; {
	case first || outgrown || (grows && narrows(last.Mark)): // old records may have the new field too
		if err := p.begin(ctx); err != nil || p.halted() {
			return false, err
		}
		p.fresh, p.table = false, p.plan.target
		since, err := p.since(ctx)
		return !first || !reflect.DeepEqual(since, q.Since), err
	case grows:
		p.doing("the write to " + p.spec.Into)
		return false, p.journal.Commit(ctx, func(next *checkpoint) error {
			next.State.note(changes.describe()...)
			_, err := p.ready(ctx, changes)
			p.table = p.plan.target
			return err
		})
	default:
		return false, nil
	}
}

func isSameColumn(a, b connector.Column) bool { return a.Name == b.Name && a.Type == b.Type }

// replan makes the plan again if a batch has new fields, and returns what the table needs to take its values.
func (p *puller) replan(ctx context.Context, b *batch) (changes, error) {
	described, isNew, err := p.learn(b)
	if err != nil {
		return changes{}, err
	}
	if isNew || p.plan == nil {
		if p.plan, err = p.showing(described).draft(ctx, p.spec.Name, nil); err != nil {
			return changes{}, err
		}
	}
	for i := range p.plan.fields {
		from := &p.plan.fields[i].from
		*from = described.Columns[connector.Index(described.Columns, from.Name)]
	}
	table := p.plan.target
	changes, err := p.design(ctx, p.plan)
	if len(changes.add)+len(changes.widen) > 0 || changes.create {
		p.plan.target = table // it has yet to be changed
	}
	return changes, err
}

// sheetOf returns a batch as rows of the plan's columns, in the target's types.
func (p *puller) sheetOf(ctx context.Context, b *batch) (_ *sheet, err error) {
	last := &p.journal.Last
	p.scan = newScan(p.plan, *last, nil)
	if netChange := p.plan.netChange; netChange != nil {
		if last.Mark, err = netChange.Observe(*last.Mark, b.rows([]string{netChange.Column.Name}).Rows, 0); err != nil {
			return nil, err
		}
	}
	return p.prepare(ctx, b.rows(connector.Names(p.query.Columns))), nil
}

// concludeEmpty ends a pass over an API that has never shown a record, and so no column.
func (p *puller) concludeEmpty(ctx context.Context) error {
	return p.journal.Commit(ctx, func(next *checkpoint) error {
		*next = p.journal.Blank()
		next.Done, next.State.Shape = true, p.entity.ID
		next.State.note("the API has no records, so " + p.spec.Into + " is left as it is")
		return nil
	})
}

// netChangeOfAPI returns nil without net change. Its basis leaves the fields out, since those come and go.
func netChangeOfAPI(spec definition.Entity, source *connector.Entity) *step.NetChange {
	if spec.NetChange == "" {
		return nil
	}
	return &step.NetChange{
		Unread: true, Column: document.Column(spec.NetChange, record.Type{}), Lookback: step.Lookback(spec.Lookback),
		Basis: fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprintf("%q", []any{source.ID, spec.Into, spec.Key, spec.ExcludeColumns, spec.Columns}))),
	}
}
