package sqldb

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// FindReferencedUpdate returns connector.HasReferencedUpdate if one of updatedColumns is among the names that sql
// selects, which are the columns of a table that foreign keys refer to.
func (db *DB) FindReferencedUpdate(
	ctx context.Context, updatedColumns []string, sql string, args ...record.Value,
) (string, error) {
	rows, err := db.all(ctx, sql, args...)
	for i := range rows.Len() {
		isReferenced := func(name string) bool { return strings.EqualFold(name, rows.Cell(i, 0).Raw()) }
		if slices.ContainsFunc(updatedColumns, isReferenced) {
			return connector.HasReferencedUpdate, nil
		}
	}
	return "", err
}
