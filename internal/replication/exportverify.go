package replication

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/compare"
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// verifyExport reads the file back, and compares both sides in the types that the source's values have.
func (l *link) verifyExport(ctx context.Context, p *plan, v *Verdict, limit int) error {
	columns, err := l.typeExport(ctx, p, p.outlet.Verbatim() && p.source.IsFile())
	if err != nil {
		return err
	}
	v.Notes = append(v.Notes, p.notes...)
	file, entity, err := p.outlet.Read(ctx)
	if errors.Is(err, connector.ErrNoEntity) {
		v.Lacks = append(v.Lacks, "the file "+p.outlet.Path())
	} else if err != nil {
		return fmt.Errorf("read the target: %w", err)
	}
	t, to := compare.Tables{Key: p.key, Limit: limit}, connector.Query{Entity: entity}
	if len(p.fields) > p.width {
		t.Key = nil
	}
	if entity != nil && len(entity.Columns) > 0 {
		to.Columns, t.Target.Notation = entity.Columns, entity.Notation
	} else {
		to.Entity = nil
	}
	for i, column := range columns {
		at := spelling.Locate(connector.Names(to.Columns), column.Name)
		if at < 0 && to.Entity != nil {
			v.Lacks = append(v.Lacks, "the column "+column.Name)
		}
		t.Source.Places, t.Target.Places = append(t.Source.Places, i), append(t.Target.Places, at)
		from := p.fields[i].from
		t.Columns = append(t.Columns, compare.NewColumn(from.Name, from.Type, &column.Type, record.Type{Kind: record.Any}, nil))
	}
	from := connector.Query{Entity: p.source, Columns: p.sourceColumns()[:p.width], Where: p.spec.Where}
	t.Source.Read, t.Source.Notation = reading("source", l.source, from), p.source.Notation
	t.Target.Read = reading("target", file, to)
	t.Source.Read, t.Target.Read = p.applyExcludedPaths(t.Source.Read, t.Target.Read)
	v.Result, err = t.Compare(ctx)
	return err
}
