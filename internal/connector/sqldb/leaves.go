package sqldb

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// deleteLeaves deletes the rows t that meet a condition, each after the rows of its own table that refer to it.
// It leaves those that something still refers to, and does nothing in a table that does not refer to itself.
func (db *DB) deleteLeaves(ctx context.Context, e *connector.Entity, condition string) (gone int64, err error) {
	references := e.SelfReferences()
	if len(references) == 0 {
		return 0, nil
	}
	sql, conditions := db.deleteFrom(db.Table(e.Name)), []string{condition}
	for i, r := range references {
		child, terms := fmt.Sprintf("c%d", i), make([]string, len(r.Columns))
		for part, column := range r.Columns {
			terms[part] = fmt.Sprintf("%s.%s = t.%s", child, Quote(column), Quote(r.To[part]))
		}
		sql += fmt.Sprintf(" LEFT JOIN %s %s ON %s", db.Table(e.Name), child, strings.Join(terms, " AND "))
		conditions = append(conditions, child+"."+Quote(r.Columns[0])+" IS NULL")
	}
	sql += " WHERE " + strings.Join(conditions, " AND ")
	for {
		n, err := db.driver.Exec(ctx, sql)
		if gone += n; err != nil || n == 0 {
			return gone, err
		}
	}
}
