package testenv

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	_ "modernc.org/sqlite" // the driver
)

// Session is one on a database, through the database's client library and none of Sluice's code.
type Session struct {
	// URL is how Sluice names the database.
	URL string
	// Rows runs statements, and returns the rows of the last.
	Rows  func(statements string) ([][]string, error)
	Close func()
}

// Open is Connect for a program that is no test.
func Open(address string) (*Session, error) {
	if path, ok := strings.CutPrefix(address, "sqlite:"); ok {
		db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(60000)")
		if err != nil {
			return nil, err
		}
		return sqlSession(address, db, func(statements string) string { return statements }), nil
	}
	if strings.HasPrefix(address, "mysql:") {
		return openMySQL(address)
	}
	conn, err := pgconn.Connect(context.Background(), address)
	if err != nil {
		return nil, err
	}
	return &Session{
		URL:   address,
		Rows:  func(statements string) ([][]string, error) { return runPostgres(conn, statements) },
		Close: func() { _ = conn.Close(context.Background()) },
	}, nil
}

func sqlSession(address string, db *sql.DB, respell func(string) string) *Session {
	db.SetMaxOpenConns(1)
	return &Session{
		URL:   address,
		Rows:  func(statements string) ([][]string, error) { return runSQL(db, respell(statements)) },
		Close: func() { _ = db.Close() },
	}
}

// Null is how Query spells NULL.
const Null = "∅"

func runPostgres(conn *pgconn.PgConn, statements string) (rows [][]string, err error) {
	results, err := conn.Exec(context.Background(), statements).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, fields := range results[len(results)-1].Rows {
		row := make([]string, len(fields))
		for i, field := range fields {
			if row[i] = string(field); field == nil {
				row[i] = Null
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// runSQL returns the rows of the last statement that has any columns.
func runSQL(db *sql.DB, statements string) (rows [][]string, err error) {
	result, err := db.QueryContext(context.Background(), statements)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for more := true; more && err == nil; more = result.NextResultSet() {
		rows, err = scanAll(result)
	}
	return rows, cmp.Or(err, result.Err())
}

func scanAll(result *sql.Rows) (rows [][]string, err error) {
	columns, _ := result.Columns()
	for result.Next() {
		fields := make([]any, len(columns))
		for i := range fields {
			fields[i] = new(sql.NullString)
		}
		if err := result.Scan(fields...); err != nil {
			return nil, err
		}
		row := make([]string, len(fields))
		for i, field := range fields {
			if row[i] = Null; field.(*sql.NullString).Valid {
				row[i] = field.(*sql.NullString).String
			}
		}
		rows = append(rows, row)
	}
	return rows, result.Err()
}

// IsPostgres reports whether the database is PostgreSQL.
func (db *Session) IsPostgres() bool { return strings.HasPrefix(db.URL, "postgres") }

// Try is DB's Query for statements that may fail.
func (db *Session) Try(statements string) (string, error) {
	rows, err := db.Rows(statements)
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, "|")
	}
	return strings.Join(lines, "\n"), err
}
