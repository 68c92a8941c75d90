package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

// mostIdle is how many statements a session keeps prepared.
const mostIdle = 256

// prepared is a statement, which SQLite compiles again by itself when the schema changes.
type prepared interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// take returns a statement that is the caller's until it is given to keep.
func (s *Session) take(ctx context.Context, sql string) (prepared, error) {
	if statement, ok := s.idle[sql]; ok {
		delete(s.idle, sql)
		return statement, nil
	}
	if err := s.mayCompile(sql); err != nil {
		return nil, err
	}
	statement, err := patiently(ctx, func() (driver.Stmt, error) { return s.conn.Prepare(sql) })
	if err != nil {
		return nil, err
	}
	return statement.(prepared), nil
}

func (s *Session) keep(sql string, statement prepared) {
	if _, twice := s.idle[sql]; twice || len(s.idle) >= mostIdle {
		s.forget()
	}
	s.idle[sql] = statement
}

func (s *Session) forget() {
	for _, statement := range s.idle {
		_ = statement.Close() // it could only repeat the error of its last run
	}
	clear(s.idle)
}

func (s *Session) columnInfo(ctx context.Context, sql string) ([]sqlite.ColumnInfo, error) {
	if err := s.mayCompile(sql); err != nil {
		return nil, err
	}
	return patiently(ctx, func() ([]sqlite.ColumnInfo, error) { return s.conn.ColumnInfo(sql) })
}

func (d sqlDriver) Check(ctx context.Context, tokens []sqldb.Token) (checked connector.Statement, err error) {
	if d.confined && tokens[0].Is("ATTACH", "VACUUM") {
		return checked, fmt.Errorf("%s is not allowed in a stored Solution, since it can open another file", strings.ToUpper(tokens[0].Text))
	}
	for i, token := range tokens {
		if token.Is("PRAGMA") && (i == 0 || tokens[i-1].Is("EXPLAIN", "PLAN")) {
			return checked, errors.New("PRAGMA is not allowed, since even checking one may change a setting")
		}
		if !strings.ContainsAny(token.Text[:1], "$?:@") {
			continue
		}
		n, err := strconv.Atoi(token.Text[1:])
		if err != nil || n < 1 {
			return checked, errors.New("write placeholders as $1, $2 and so on")
		}
		checked.Args = max(checked.Args, n)
	}
	columns, err := d.columnInfo(ctx, sqldb.Spell(tokens))
	for _, column := range columns {
		checked.Columns = append(checked.Columns, declaredColumn(column.Name, column.DeclType))
	}
	return checked, err
}
