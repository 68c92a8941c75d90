package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// changes is what a table needs before it can take the entity.
type changes struct {
	// table is the table as it will be.
	table      *connector.Entity
	create     bool
	add, widen []connector.Column
}

// design works out the changes, which may take a reading of the whole source. It writes nothing.
func (l *link) design(ctx context.Context, p *plan) (changes, error) {
	if !p.owned {
		return changes{table: p.target}, p.bind(p.target)
	}
	surveyed, err := l.survey(ctx, p)
	if err != nil {
		return changes{}, err
	}
	c := changes{table: &connector.Entity{Name: p.spec.Into, Key: p.keyNames(p.targetColumns())}, create: p.target == nil}
	if !c.create {
		*c.table = *p.target
		c.table.Columns = slices.Clone(p.target.Columns)
	}
	for i, f := range p.fields {
		want, wasSurveyed := surveyed[i]
		switch {
		case f.declared != nil:
			want = *f.declared
		case !wasSurveyed:
			want = f.from.Type
		}
		if err := c.need(connector.Column{Name: f.to.Name, Type: l.target.Adopt(want)}, f.declared != nil, l.target); err != nil {
			return c, err
		}
	}
	for _, name := range p.lacking(c.table) {
		c.append(connector.Column{Name: name, Type: l.target.Adopt(record.Type{Kind: record.Instant, Scale: record.Microseconds})})
	}
	defer p.noteDoubts()
	return c, p.bind(c.table)
}

func (c *changes) append(column connector.Column) {
	c.table.Columns = append(c.table.Columns, column)
	if !c.create {
		c.add = append(c.add, column)
	}
}

// need makes room for a column's values, and never takes any away.
func (c *changes) need(column connector.Column, declared bool, target connector.Definer) error {
	at := connector.Index(c.table.Columns, column.Name)
	if at < 0 {
		c.append(column)
		return nil
	}
	have := c.table.Columns[at].Type
	union := record.Union
	if uniter, ok := target.(connector.Uniter); ok {
		union = uniter.Union
	}
	wider, ok := union(have, column.Type)
	switch {
	case !ok && declared:
		return fmt.Errorf("the column %s is declared %s but is %s in the target, and changing it could lose data: alter or drop it there", column.Name, column.Type, have)
	case !ok:
		return fmt.Errorf("the column %s is now %s in the source but %s in the target, and changing it could lose data: alter or drop it there", column.Name, column.Type, have)
	case wider != have && target.Adopt(wider) != have:
		column.Type = target.Adopt(wider)
		c.table.Columns[at].Type, c.widen = column.Type, append(c.widen, column)
	}
	return nil
}

func (c *changes) apply(ctx context.Context, target connector.Definer) error {
	if c.create {
		if err := target.Create(ctx, c.table); err != nil {
			return fmt.Errorf("create %s: %w", c.table.Name, err)
		}
	}
	for _, column := range c.add {
		if err := target.AddColumn(ctx, c.table, column); err != nil {
			return fmt.Errorf("add the column %s: %w", column.Name, err)
		}
	}
	for _, column := range c.widen {
		if err := target.Widen(ctx, c.table, column); err != nil {
			return fmt.Errorf("widen the column %s to %s: %w", column.Name, column.Type, err)
		}
	}
	return nil
}

// describe words the changes to an existing table.
func (c *changes) describe() []string {
	var lines []string
	for _, column := range c.add {
		lines = append(lines, fmt.Sprintf("new column %s (%s)", column.Name, column.Type))
	}
	for _, column := range c.widen {
		lines = append(lines, fmt.Sprintf("column %s widens to %s", column.Name, column.Type))
	}
	return lines
}
