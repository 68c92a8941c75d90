package sqldb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Execute implements connector.Executor.
func (db *DB) Execute(ctx context.Context, statement string, args ...record.Value) (record.Batch, error) {
	r := Request{SQL: statement, Args: args}
	if len(args) > 0 {
		r.Plan = Reused
	}
	return db.Fetch(ctx, r)
}

// Prepare implements connector.Executor.
func (db *DB) Prepare(ctx context.Context, statement string) (connector.Statement, error) {
	tokens, err := db.Tokens(statement)
	if err != nil {
		return connector.Statement{}, err
	}
	if first := tokens[0]; first.Is("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE") {
		return connector.Statement{}, fmt.Errorf("%s is not allowed, since Sluice runs the transaction", strings.ToUpper(first.Text))
	}
	return db.driver.Check(ctx, tokens)
}

// DescribeQuery implements connector.Executor.
func (db *DB) DescribeQuery(ctx context.Context, statement string) (*connector.Entity, error) {
	prepared, err := db.Prepare(ctx, db.own(statement))
	switch {
	case err != nil:
		return nil, err
	case len(prepared.Columns) == 0:
		return nil, errors.New("the query must be a SELECT of at least one column")
	case prepared.Args > 0:
		return nil, errors.New("the query has a placeholder, and nothing to fill it")
	}
	seen := map[string]bool{}
	for _, column := range prepared.Columns {
		name := db.driver.Fold(column.Name)
		if seen[name] {
			return nil, fmt.Errorf("the query has two columns named %s: rename one with AS", column.Name)
		}
		seen[name] = true
	}
	e := &connector.Entity{
		Name: "query", SQL: statement, Hides: "is a query", Borrows: true,
		Database: db.dialect.Database, ID: fmt.Sprintf("%s/query %x", db.dialect.Database, xxhash.Sum64String(statement)),
	}
	// Only a statement that changes nothing can be a subquery.
	if prepared, err = db.Prepare(ctx, "SELECT * FROM "+db.source(e, "t")); err != nil {
		return nil, fmt.Errorf("the query must be a SELECT: %w", err)
	}
	e.Columns = prepared.Columns
	return e, nil
}

// source returns what reads an entity after FROM.
func (db *DB) source(e *connector.Entity, alias string) string {
	if e.SQL == "" {
		return db.tableOnly(e) + " AS " + alias
	}
	sql := db.own(e.SQL)
	if tokens, err := db.Tokens(sql); err == nil { // otherwise the database says what is wrong
		sql = Spell(tokens)
	}
	return "(" + sql + "\n) AS " + alias
}
