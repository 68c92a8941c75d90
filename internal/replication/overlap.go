package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

// checkOverlap refuses to delete from a table that also holds the source's rows, through a view or as a partition.
// With deletes: keep, a view may select the rows that its target lacks.
func (l *link) checkOverlap(ctx context.Context, p *plan) error {
	if p.target == nil || p.deletes == definition.Keep || (!p.source.Borrows && !p.target.Borrows) ||
		!connector.IsSameDatabase(l.source, l.target) {
		return nil
	}
	sourceTables, err := l.source.(connector.BaseTableFinder).ListBaseTables(ctx, p.source.Name)
	if err != nil {
		return fmt.Errorf("list the tables behind %s: %w", p.source.Name, err)
	}
	targetTables, err := l.target.(connector.BaseTableFinder).ListBaseTables(ctx, p.target.Name)
	if err != nil {
		return fmt.Errorf("list the tables behind %s: %w", p.target.Name, err)
	}
	if !slices.ContainsFunc(targetTables, func(id string) bool { return slices.Contains(sourceTables, id) }) {
		return nil
	}
	return fmt.Errorf("the source %s and the target %s read the same table, so deletes: %s would delete the source's "+
		"own rows: name another table with into, or set deletes: keep", p.source.Name, p.target.Name, p.deletes)
}
