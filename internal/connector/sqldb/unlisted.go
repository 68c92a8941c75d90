package sqldb

import (
	"context"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// QueryUnlisted runs a query that selects the Kind, Schema and Name of each connector.UnlistedRelation.
func (db *DB) QueryUnlisted(
	ctx context.Context, sql string, args ...record.Value,
) ([]connector.UnlistedRelation, error) {
	rows, err := db.all(ctx, sql, args...)
	var relations []connector.UnlistedRelation
	for i := range rows.Len() {
		row := rows.Row(i)
		relation := connector.UnlistedRelation{Kind: row[0].Raw(), Schema: row[1].Raw(), Name: row[2].Raw()}
		if !strings.HasPrefix(relation.Name, connector.Reserved) {
			relations = append(relations, relation)
		}
	}
	return relations, err
}

// ListClaimedTables implements connector.ClaimLister.
func (db *DB) ListClaimedTables(ctx context.Context, solution string) ([]string, error) {
	exists, err := db.driver.Exists(ctx, claims)
	if !exists {
		return nil, err
	}
	sql := db.bind("SELECT table_name FROM %[1]s WHERE solution = %[2]s ORDER BY table_name", claims, 1)
	rows, err := db.all(ctx, sql, record.NewText(solution))
	tables := make([]string, rows.Len())
	for i := range tables {
		tables[i] = rows.Cell(i, 0).Raw()
	}
	return tables, err
}
