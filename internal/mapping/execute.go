package mapping

import (
	"fmt"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

// execute is the Block that runs a statement. Its name is for the list of rows that the statement yields.
type execute struct {
	place
	*definition.Execute
	link   *link
	args   []*formula.Formula
	yields rows
	slot   int
}

func (c *compiler) execute(at place, spec *definition.Execute) (block, error) {
	at.label += " " + spec.Connection
	b, path := &execute{place: at, Execute: spec, link: c.sessions.links[spec.Connection]}, at.path+"/execute"
	statement, err := b.link.Source.(connector.Executor).Prepare(c.ctx, spec.SQL)
	switch {
	case err != nil:
		return nil, refusal(c.ctx, path+"/sql", err)
	case statement.Args != len(spec.Args):
		return nil, definition.PartErrorf(path+"/args", "the statement takes %d arguments ($1, $2 and so on), and args has %d", statement.Args, len(spec.Args))
	case spec.As != "" && len(statement.Columns) == 0:
		return nil, definition.PartErrorf(path+"/as", "the statement yields no rows to name: add RETURNING to it")
	}
	if checker, ok := b.link.Source.(connector.RowSecurityChecker); ok && asks(spec) {
		if err := checker.CheckQueryUnfiltered(c.ctx, spec.SQL); err != nil {
			return nil, refusal(c.ctx, path+"/sql", err)
		}
	}
	for i, arg := range spec.Args {
		f, err := c.formula(path+"/args/"+strconv.Itoa(i), arg)
		if err != nil {
			return nil, err
		}
		b.args = append(b.args, f)
	}
	c.writes, c.statements = true, append(c.statements, spec.SQL)
	c.way.singly("nothing shows what its execute touches")
	switch {
	case b.link.within == c.sessions.ledger:
	case asks(spec): // its role may have no privilege to write a checkpoint
		c.way.separately("its SELECT is in a second database, and a crash may repeat no more than one record there")
	default:
		c.addSecondary(b.link, "its execute is in a second database, which commits with each record")
	}
	c.yields, c.namesWrites = append(c.yields, statement.Columns...), c.namesWrites || spec.As != ""
	b.yields = newRows(spec.Connection, &connector.Entity{}, statement.Columns)
	b.slot, err = c.give(path+"/as", spec.As, formula.List(b.yields.rowType))
	return b, err
}

func (b *execute) run(w *window, frames []*frame) error {
	for _, f := range frames {
		args, err := b.arguments(f)
		switch f.name(b.slot, formula.Value{}); {
		case err != nil:
			w.fault(&b.place, f, err)
		case w.trace != nil && !asks(b.Execute): // not all that a statement can do is undone by a rollback
			w.note(&b.place, func() string { return fmt.Sprintf("would run with %.100s", args) })
		default:
			if err := b.perform(w, f, args); connector.IsRejected(err) {
				w.fault(&b.place, f, err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *execute) arguments(f *frame) ([]record.Value, error) {
	args := make([]record.Value, len(b.args))
	for i, arg := range b.args {
		value, err := arg.Eval(f.slots)
		if err != nil {
			return nil, fmt.Errorf("$%d: %w", i+1, err)
		}
		args[i] = value.Record()
	}
	return args, nil
}

func (b *execute) perform(w *window, f *frame, args []record.Value) error {
	return b.link.within.Try(w.ctx, func() error {
		yielded, err := b.runStatement(w, args)
		if err != nil {
			return err
		}
		items, places := make([]formula.Value, yielded.Len()), b.yields.everyColumn()
		for i := range items {
			items[i] = b.yields.row(places, yielded.Row(i))
		}
		f.reached, f.wrote = true, true
		f.name(b.slot, formula.ListOf(items))
		w.note(&b.place, func() string { return fmt.Sprintf("found %d", len(items)) })
		return nil
	})
}
