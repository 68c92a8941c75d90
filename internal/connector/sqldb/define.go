package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// Declare returns a column of an adopted type as CREATE TABLE spells it.
func Declare(c connector.Column) string {
	return strings.TrimSpace(Quote(c.Name) + " " + c.Type.Native)
}

// Create implements connector.Definer.
func (db *DB) Create(ctx context.Context, e *connector.Entity) error {
	var parts []string
	for _, column := range e.Columns {
		part := Declare(column)
		if slices.Contains(e.Key, column.Name) {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if len(e.Key) > 0 {
		parts = append(parts, "PRIMARY KEY ("+list(connector.Select(e.Columns, e.Key))+")")
	}
	// The ledger outlives a dropped table. The marker tells ours from one that somebody made in its place.
	if db.dialect.Mark == "" {
		parts = append(parts, "CONSTRAINT "+Marker+" CHECK (true)")
	}
	return db.run(ctx, fmt.Sprintf("CREATE TABLE %s (\n  %s\n)%s%s", db.Table(e.Name), strings.Join(parts, ",\n  "), db.dialect.Options, db.dialect.Mark))
}

// AddColumn implements connector.Definer.
func (db *DB) AddColumn(ctx context.Context, e *connector.Entity, c connector.Column) error {
	return db.run(ctx, "ALTER TABLE "+db.Table(e.Name)+" ADD COLUMN "+Declare(c))
}

// IsEmpty implements connector.Definer.
func (db *DB) IsEmpty(ctx context.Context, e *connector.Entity) (bool, error) {
	rows, err := db.all(ctx, "SELECT 1 FROM "+db.tableOnly(e)+" LIMIT 1")
	return rows.Len() == 0, err
}
