package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	codes "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// sqlDriver is the session as sqldb sees it.
type sqlDriver struct{ *Session }

// coded is an error of SQLite's.
type coded interface {
	error
	Code() int
}

func code(err error) int {
	if e, ok := errors.AsType[coded](err); ok {
		return e.Code() & 0xff
	}
	return codes.SQLITE_OK
}

// dataErrors are what SQLite's functions say of a bad value. Their code is that of any mistake in SQL.
var dataErrors = []string{"malformed JSON", "JSON cannot hold", "bad JSON path", "integer overflow"}

// noRoom are the codes of a full disk. A quota, or no room for the log's index, is an I/O error to SQLite.
var noRoom = []int{codes.SQLITE_FULL, codes.SQLITE_IOERR_WRITE, codes.SQLITE_IOERR_SHMSIZE}

func isConflict(e coded) bool {
	return slices.Contains([]int{codes.SQLITE_CONSTRAINT_PRIMARYKEY, codes.SQLITE_CONSTRAINT_UNIQUE, codes.SQLITE_CONSTRAINT_FOREIGNKEY}, e.Code())
}

func classify(err error) error {
	if e, ok := errors.AsType[coded](err); ok && isConflict(e) {
		return connector.Conflict(err)
	} else if ok && slices.Contains(noRoom, e.Code()) {
		return connector.Passing(fmt.Errorf("%w: make room on the SQLite file's disk", err))
	}
	switch code(err) {
	case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		return connector.Rejected(err)
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
		return connector.Passing(err)
	case codes.SQLITE_ERROR:
		if slices.ContainsFunc(dataErrors, func(text string) bool { return strings.Contains(err.Error(), text) }) {
			return connector.Rejected(err)
		}
		return err
	default:
		return err
	}
}

// patiently repeats a call for as long as another connection has the lock.
func patiently[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for {
		result, err := call()
		if err != nil && ctx.Err() != nil {
			return result, ctx.Err()
		}
		if code(err) != codes.SQLITE_BUSY {
			return result, classify(err)
		}
	}
}

func (d sqlDriver) Exec(ctx context.Context, sql string, args ...record.Value) (int64, error) {
	statement, err := d.take(ctx, sql)
	if err != nil {
		return 0, err
	}
	defer d.keep(sql, statement)
	result, err := patiently(ctx, func() (driver.Result, error) { return statement.ExecContext(ctx, bindAll(args)) })
	if err = cmp.Or(err, d.checkDeferredForeignKeys()); err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Queue has no round trip to save.
func (d sqlDriver) Queue(ctx context.Context, sql string) error {
	_, err := d.Exec(ctx, sql)
	return err
}

func (d sqlDriver) Rollback(ctx context.Context) error { return d.Queue(ctx, "ROLLBACK") }

// Commit waits for readers unless the file is in WAL mode.
func (d sqlDriver) Commit(ctx context.Context) error {
	_, err := patiently(ctx, func() (driver.Result, error) { return d.conn.ExecContext(context.WithoutCancel(ctx), "COMMIT", nil) })
	return err
}

func (d sqlDriver) Sorts(ctx context.Context, r sqldb.Request) (bool, error) {
	plan, err := d.DB.Execute(ctx, "EXPLAIN QUERY PLAN "+r.SQL, r.Args...)
	for i := range plan.Len() {
		const detail = 3
		if plan.Cell(i, detail).Raw() == "USE TEMP B-TREE FOR ORDER BY" {
			return true, nil
		}
	}
	return false, err
}

// Spool sets the result aside in a temporary table, unless the file is in WAL mode, where a reader blocks nobody.
func (d sqlDriver) Spool(ctx context.Context, r sqldb.Request) (sqldb.Stream, error) {
	mode, err := d.Execute(ctx, "SELECT journal_mode = 'wal' FROM pragma_journal_mode")
	if err != nil {
		return nil, err
	}
	if mode.Cell(0, 0).Bool() {
		return d.Query(ctx, r)
	}
	const spool = "temp." + connector.Reserved + "spool"
	err = d.writingAside(ctx, func() (err error) {
		if _, err = d.Exec(ctx, "DROP TABLE IF EXISTS "+spool); err == nil {
			_, err = d.Exec(ctx, "CREATE TABLE "+spool+" AS "+r.SQL, r.Args...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.Query(ctx, sqldb.Request{SQL: "SELECT * FROM " + spool + " ORDER BY _rowid_"})
}

// writingAside lets even a session that is only to read write temporary tables.
func (d sqlDriver) writingAside(ctx context.Context, do func() error) error {
	if !d.readOnly {
		return do()
	}
	_, err := d.conn.ExecContext(ctx, "PRAGMA query_only = off", nil)
	if err == nil {
		err = do()
	}
	_, restore := d.conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA query_only = on", nil)
	return errors.Join(err, restore)
}

// Relate uses a temporary table, since a statement takes few arguments quickly. Its columns have no type,
// and the + leaves them no affinity either, so the values compare as arguments would.
func (d sqlDriver) Relate(ctx context.Context, columns []connector.Column, rows record.Batch) (sqldb.Relation, error) {
	in := sqldb.Insert{Table: fmt.Sprintf("temp.%svalues_%d", connector.Reserved, len(columns)), Rows: rows, Number: sqldb.FromOne}
	var selected strings.Builder
	for i, column := range columns {
		in.Columns = append(in.Columns, connector.Column{Name: fmt.Sprint("c", i)})
		fmt.Fprintf(&selected, "+c%d AS %s, ", i, sqldb.Quote(column.Name))
	}
	err := d.writingAside(ctx, func() error {
		return d.Try(ctx, func() error { // outside a transaction, each statement would commit
			if _, err := d.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+in.Table+" ("+in.ColumnList()+" INTEGER PRIMARY KEY); DELETE FROM "+in.Table); err != nil {
				return err
			}
			return d.Insert(ctx, in)
		})
	})
	return sqldb.Relation{SQL: "(SELECT " + selected.String() + sqldb.NumberColumn + " FROM " + in.Table + ")"}, err
}

func (d sqlDriver) Exists(ctx context.Context, table string) (bool, error) {
	rows, err := d.schemaEntry(ctx, table)
	return rows.Len() > 0, err
}

func (d sqlDriver) Query(ctx context.Context, r sqldb.Request) (sqldb.Stream, error) {
	if r.Yields != nil && !r.Brief && r.Plan != sqldb.Reused {
		if err := d.mayCompile(r.SQL); err != nil {
			return nil, err
		}
		return d.bulk.scan(ctx, r)
	}
	statement, err := d.take(ctx, r.SQL)
	if err != nil {
		return nil, err
	}
	release := func() { d.keep(r.SQL, statement) }
	rows, err := patiently(ctx, func() (driver.Rows, error) { return statement.QueryContext(ctx, bindAll(r.Args)) })
	if err != nil {
		release()
		return nil, err
	}
	return &stream{session: d.Session, rows: rows, release: release, fields: make([]driver.Value, len(rows.Columns()))}, nil
}

type stream struct {
	session *Session
	rows    driver.Rows
	release func()
	fields  []driver.Value
}

func (s *stream) Next(ctx context.Context, limit connector.Limit) (record.Batch, bool, error) {
	var cells []record.Value
	last := false
	for rows, bytes := 0, 0; !last && !limit.Reached(rows, bytes); rows++ {
		err := errors.Join(s.rows.Next(s.fields), ctx.Err())
		if last = errors.Is(err, io.EOF); last {
			break
		}
		if err != nil {
			return record.Batch{}, false, classify(err)
		}
		for _, field := range s.fields {
			v, err := stored(field)
			if err != nil {
				return record.Batch{}, false, err
			}
			cells, bytes = append(cells, v), bytes+8+len(v.Raw())
		}
	}
	return record.NewBatch(max(len(s.fields), 1), cells), last, nil
}

func (s *stream) Close() error {
	defer s.release()
	return cmp.Or(s.rows.Close(), s.session.checkDeferredForeignKeys())
}

// stored returns a value in its storage class, whatever its column declares.
func stored(field driver.Value) (record.Value, error) {
	switch field := field.(type) {
	case int64:
		return record.NewInt(field), nil
	case float64:
		return record.NewFloat(field), nil
	case string:
		return record.NewText(field), nil
	case []byte:
		return record.NewBytes(field), nil
	case time.Time:
		return record.Value{}, fmt.Errorf("select a date column as +name, so that %s is read as it is stored", field.Format(time.DateOnly))
	default:
		return record.Value{}, nil
	}
}
