package mysql

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// sqlDriver is the session as sqldb sees it.
type sqlDriver struct{ *Session }

// begin, unlike START TRANSACTION, keeps what follows a statement that commits by itself in a transaction too.
const begin = "SET autocommit = 0"

func (d sqlDriver) Exec(ctx context.Context, sql string, args ...record.Value) (int64, error) {
	d.inTransaction = d.inTransaction || sql == begin
	sql, err := d.ready(ctx, sqldb.Request{SQL: sql, Args: args})
	if err != nil {
		return 0, err
	}
	result, err := d.exec(ctx, sql)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// ready sets the time zone for a request, and returns its SQL with the arguments in place.
func (d sqlDriver) ready(ctx context.Context, r sqldb.Request) (string, error) {
	sql, err := d.fill(r.SQL, r.Args)
	if err != nil {
		return "", err
	}
	return sql, d.useZone(ctx, r.Own || (d.local && !slices.ContainsFunc(r.Args, isInstant)))
}

// Queue runs the statement at once. A connection that took several in one message would take a filter's too.
func (d sqlDriver) Queue(ctx context.Context, sql string) error { return d.run(ctx, sql) }

func (d sqlDriver) Query(ctx context.Context, r sqldb.Request) (sqldb.Stream, error) {
	sql, err := d.ready(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.Plan == sqldb.Unrun { // even under LIMIT 0, MariaDB runs a view that has one row
		return &stream{link: d.link, done: true}, d.compile(ctx, sql)
	}
	// As text, the server gives a FLOAT only six digits.
	s, err := d.query(ctx, sql, r.Yields, slices.ContainsFunc(r.Yields, func(c connector.Column) bool { return c.Type.Kind == record.Float }))
	if err != nil {
		return nil, err
	}
	d.dropZeroDates(s, r.Key)
	return s, nil
}

func (d sqlDriver) Commit(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := d.run(ctx, "COMMIT"); err != nil {
		return err
	}
	for _, table := range d.dropped {
		d.epilogue = append(d.epilogue, "DROP TABLE IF EXISTS "+table)
	}
	// The commit stands whatever follows. A scratch table that is left behind is replaced by the next run.
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	_ = d.end(ctx)
	return nil
}

func (d sqlDriver) Rollback(ctx context.Context) error {
	if err := d.run(ctx, "ROLLBACK"); err != nil {
		d.soiled = true
		return cmp.Or(d.close(), err) // which rolls back, where a later statement might commit
	}
	return d.end(ctx)
}

func (d sqlDriver) end(ctx context.Context) error {
	err := d.run(ctx, append([]string{"SET autocommit = 1"}, d.epilogue...)...)
	d.inTransaction, d.wrote, d.epilogue, d.dropped, d.soiled = false, false, nil, nil, d.soiled || err != nil
	return err
}

func (d sqlDriver) Depth() *int { return &d.savepoints }

func (d sqlDriver) Exists(ctx context.Context, table string) (bool, error) {
	rows, err := d.catalog(ctx, "1", "tables", table, "")
	return rows.Len() > 0, err
}
