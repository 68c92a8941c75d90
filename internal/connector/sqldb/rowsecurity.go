package sqldb

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
)

// Row security makes UPDATE and DELETE skip a row with no error, and lets INSERT add a row that SELECT then hides.

var errChangeFiltered = connector.Rejected(errors.New("the target's row security policy does not allow this change"))

// changeUnderPolicy runs an UPDATE or DELETE that must affect at least rowCount rows.
func (db *DB) changeUnderPolicy(ctx context.Context, statement string, incoming Relation, rowCount int) error {
	affectedCount, err := db.driver.Exec(ctx, statement, incoming.Args...)
	if err == nil && affectedCount < int64(rowCount) {
		return errChangeFiltered
	}
	return err
}

// checkAllAffected fails if a row t of e still meets condition after a statement that should have left none.
func (db *DB) checkAllAffected(ctx context.Context, e *connector.Entity, condition string) error {
	if !e.HasRowSecurity {
		return nil
	}
	remaining, err := db.all(ctx, "SELECT 1 FROM "+db.tableOnly(e)+" AS t WHERE "+condition+" LIMIT 1")
	if err != nil || remaining.Len() == 0 {
		return err
	}
	return fmt.Errorf("the row security policy of %s does not allow deleting or marking its rows: "+
		"add a policy that does, or set deletes: keep", e.Name)
}

// requireVisible returns the clause that makes an INSERT fail for a row that the role could not read back.
// With no unique index, every later run would insert such a row again.
func requireVisible(e *connector.Entity, columns []connector.Column) string {
	if !e.HasRowSecurity || len(columns) == 0 {
		return ""
	}
	return " RETURNING " + Quote(columns[0].Name) + " IS NULL"
}

// mayInsertAgain reports whether a later write could duplicate a new row that it cannot see.
// A Map's create, which has Salvage, looks for no earlier row.
func (w *writing) mayInsertAgain() bool {
	if w.Op == connector.Create {
		return !w.Salvage && len(w.Entity.Unique) == 0
	}
	return !w.Entity.IsUnique(w.Match)
}
