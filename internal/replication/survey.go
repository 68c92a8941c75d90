package replication

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// survey reads the source to find the types that it does not enforce, and returns them by field.
// A column that the target already has keeps its type if it can, and else gets one that covers it.
func (l *link) survey(ctx context.Context, p *plan) (map[int]record.Type, error) {
	if p.source.IsAPI() {
		return heldTypes(p), nil
	}
	var fields []int
	q, types := connector.Query{Entity: p.source, Where: p.spec.Where}, map[int]record.Type{}
	for i, f := range p.fields {
		if f.from.Candidates == nil || f.declared != nil || l.target.Adopt(f.from.Type) == f.from.Type {
			continue
		}
		column, have := f.from, f.to.Type
		column.Candidates = slices.DeleteFunc(slices.Clone(column.Candidates), func(t record.Type) bool {
			merges := t.Kind == record.Decimal && p.source.IsFile() && slices.Contains(p.key, i) // the keys 1.1 and 1.10
			return merges || (have.Kind != record.Null && !l.target.Adopt(t).Covers(have))
		})
		if types[i] = column.Type; have.Kind != record.Null {
			column.Candidates, types[i] = slices.Insert(column.Candidates, 0, have), have
		}
		fields, q.Columns = append(fields, i), append(q.Columns, column)
	}
	found, err := step.Survey(ctx, l.source, q)
	for i, t := range found {
		if t.Kind != record.Null {
			types[fields[i]] = t
		}
	}
	return types, err
}
