package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// relate needs no right to write. A single row travels as plain arguments, so that a planner sees through it.
func (db *DB) relate(ctx context.Context, columns []connector.Column, rows record.Batch) (Relation, error) {
	// Only the driver knows how to encode a value for a column with a Decoding.
	if rows.Len() != 1 || slices.ContainsFunc(columns, func(c connector.Column) bool { return c.Decoding != "" }) {
		return db.driver.Relate(ctx, columns, rows)
	}
	var sql strings.Builder
	for i, column := range columns {
		sql.WriteString(db.dialect.Typed(db.dialect.Param(i+1), column) + " AS " + Quote(column.Name) + ", ")
	}
	return Relation{SQL: "(SELECT " + sql.String() + "1 AS " + NumberColumn + ")", Args: rows.Row(0)}, nil
}

// stage puts rows in a temporary table whose columns are like the entity's.
func (db *DB) stage(ctx context.Context, e *connector.Entity, columns []connector.Column, rows record.Batch) (Relation, error) {
	name, err := db.temporary(ctx, e, columns, rows.Len())
	if err != nil {
		return Relation{}, err
	}
	return Relation{SQL: name}, db.driver.Insert(ctx, Insert{Table: name, Columns: columns, Rows: rows, Number: FromOne})
}

func (db *DB) temporary(ctx context.Context, e *connector.Entity, columns []connector.Column, rows int) (string, error) {
	if tabler, ok := db.driver.(Tabler); ok {
		return tabler.Temporary(ctx, columns, rows)
	}
	like := db.like(e, columns)
	shape := xxhash.New()
	_, _ = shape.WriteString(like)
	for _, column := range columns {
		_, _ = shape.WriteString(column.Type.Native + "," + column.Base + ";")
	}
	name := fmt.Sprintf("%sin_%x", connector.Reserved, shape.Sum64())
	return name, db.queue(ctx, "CREATE TEMPORARY TABLE IF NOT EXISTS "+name+like, db.dialect.Truncate+" "+name)
}

func (db *DB) like(e *connector.Entity, columns []connector.Column) string {
	selected := Stored("", columns)
	for i, column := range columns {
		selected[i] += " AS " + Quote(column.Name)
	}
	return fmt.Sprintf(" AS SELECT %s, CAST(0 AS BIGINT) AS %s FROM %s LIMIT 0", strings.Join(selected, ", "), NumberColumn, db.Table(e.Name))
}

// joining returns the plan to join a Relation with an entity. Left to its estimates, a planner would read the whole
// table for a few rows.
func joining(r Relation, rows int, unique bool) Plan {
	switch {
	case rows == 1 && len(r.Args) > 0:
		return Reused
	case unique:
		return ByIndex
	default:
		return ByCost
	}
}
