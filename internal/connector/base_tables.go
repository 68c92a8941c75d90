package connector

import "context"

// BaseTableFinder is a session that can resolve a view or a partitioned table to the tables that hold its rows.
type BaseTableFinder interface {
	// ListBaseTables returns an ID for each table that a query of the entity name reads. The IDs can be
	// compared among sessions for which IsSameDatabase is true.
	ListBaseTables(ctx context.Context, name string) ([]string, error)
}
