package sqldb

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// tableOnly returns the table reference for SELECT, UPDATE and DELETE, which excludes inheritance children.
func (db *DB) tableOnly(e *connector.Entity) string {
	if e.HasChildren {
		return "ONLY " + db.Table(e.Name)
	}
	return db.Table(e.Name)
}

// insertIntoParent runs an INSERT of rowCount rows into a table with inheritance children. It fails if a trigger or
// rule redirects a row, because tableOnly would not find that row and every later run would insert it again.
func (db *DB) insertIntoParent(
	ctx context.Context, e *connector.Entity, rowCount int64, statement string, args ...record.Value,
) error {
	insertedCount, err := db.driver.Exec(ctx, statement, args...)
	if err != nil || insertedCount == rowCount {
		return err
	}
	return fmt.Errorf("a trigger or rule kept %d of %d rows out of the parent table %s: "+
		"write to its child tables, or to a view of it (CREATE VIEW … AS SELECT * FROM %[3]s)",
		rowCount-insertedCount, rowCount, e.Name)
}
