// Package sqldb is the SQL that every database connector shares. A Driver supplies what differs.
package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// NumberColumn tells apart the rows of a temporary or scratch table.
const NumberColumn = connector.Reserved + "n"

// Marker is the name of the constraint by which a table shows that Sluice created it.
const Marker = connector.Reserved + "created"

// The values of connector.Entity's Hides that every database has.
const (
	IsView      = "is a view"
	HasTrigger  = "has a trigger"
	HasOddIndex = "has a partial, expression or exclusion index"
)

// DB is the part of a session that every database shares.
type DB struct {
	driver  Driver
	dialect Dialect
}

// New returns the shared part of a session.
func New(driver Driver, dialect Dialect) *DB { return &DB{driver: driver, dialect: dialect} }

// Quote makes a name safe to put in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Table returns a table's name, qualified and quoted.
func (db *DB) Table(name string) string { return db.dialect.Schema + "." + Quote(name) }

// ID returns the connector.Entity's ID of a table, given its schema ready for SQL.
func (db *DB) ID(schema, name string) string {
	return db.dialect.Database + "/" + schema + "." + Quote(name)
}

// NewEntity returns a table's entity with only its names.
func (db *DB) NewEntity(name string) *connector.Entity {
	return &connector.Entity{Name: name, ID: db.ID(db.dialect.Schema, name), Database: db.dialect.Database}
}

// Transact implements connector.Transactor.
func (db *DB) Transact(ctx context.Context, do func() error) error {
	err := db.run(ctx, db.dialect.Begin)
	if err == nil {
		err = do()
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		if err = db.driver.Commit(ctx); err != nil {
			err = fmt.Errorf("commit: %w", err)
		}
	}
	if err != nil {
		_ = db.driver.Rollback(ctx) // if this fails the session is lost, and closing it rolls back
	}
	return err
}

// Try implements connector.Transactor.
func (db *DB) Try(ctx context.Context, do func() error) error {
	if err := db.queue(ctx, "SAVEPOINT attempt"); err != nil {
		return err
	}
	err := do()
	switch {
	case err == nil:
		return db.queue(ctx, "RELEASE SAVEPOINT attempt")
	case connector.IsRejected(err):
		if undo := db.run(ctx, "ROLLBACK TO SAVEPOINT attempt; RELEASE SAVEPOINT attempt"); undo != nil {
			return fmt.Errorf("undo a rejected write (%s): %w", err.Error(), undo)
		}
	}
	return err
}

// Fetch returns all the rows of a statement.
func (db *DB) Fetch(ctx context.Context, r Request) (record.Batch, error) {
	r.Brief = true
	stream, err := db.driver.Query(ctx, r)
	if err != nil {
		return record.Batch{}, err
	}
	rows, _, err := stream.Next(ctx, connector.Limit{Rows: math.MaxInt, Bytes: math.MaxInt})
	return rows.Unpacked(), cmp.Or(err, stream.Close())
}

func (db *DB) all(ctx context.Context, sql string, args ...record.Value) (record.Batch, error) {
	return db.Fetch(ctx, Request{SQL: sql, Args: args})
}

func (db *DB) queue(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if err := db.driver.Queue(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// run executes statements that take no arguments, and skips empty ones.
func (db *DB) run(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if sql == "" {
			continue
		}
		if _, err := db.driver.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// params returns the placeholders of n arguments.
func (db *DB) params(n int) []string {
	params := make([]string, n)
	for i := range params {
		params[i] = db.dialect.Param(i + 1)
	}
	return params
}

// Qualified returns the columns' quoted names, each after the prefix.
func Qualified(prefix string, columns []connector.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = prefix + Quote(column.Name)
	}
	return names
}

// Stored is Qualified with the names that the columns have in their table.
func Stored(prefix string, columns []connector.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = prefix + Quote(column.Stored())
	}
	return names
}

func list(columns []connector.Column) string {
	return strings.Join(Qualified("", columns), ", ")
}

// collated lists the columns of a copy of a table, so that they compare as the table's own do.
func collated(columns []connector.Column) string {
	names := Qualified("", columns)
	for i, column := range columns {
		if column.Collation != "" {
			names[i] += " COLLATE " + column.Collation
		}
	}
	return strings.Join(names, ", ")
}

func (db *DB) selectList(prefix string, columns []connector.Column) string {
	names := Qualified(prefix, columns)
	for i, name := range names {
		names[i] = db.dialect.Read(name)
	}
	return strings.Join(names, ", ")
}

// Matching returns the condition that the rows t and s agree on the columns, under t's collation.
func Matching(columns []connector.Column) string {
	terms := Qualified("", columns)
	for i, name := range terms {
		terms[i] = "t." + name + " = s." + name
	}
	return strings.Join(terms, " AND ")
}
