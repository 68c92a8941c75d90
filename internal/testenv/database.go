package testenv

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// DB is a Session on a test's own database.
type DB struct {
	*Session
	t testing.TB
}

// Systems makes a database of each kind, by name.
var Systems = map[string]func(testing.TB) *DB{"postgres": Postgres, "mysql": MySQL, "sqlite": SQLite}

// Postgres returns an empty database on the server that SLUICE_TEST_POSTGRES names.
func Postgres(t testing.TB) *DB {
	t.Helper()
	return createPostgresDatabase(t, "")
}

// PostgresWithEncoding is Postgres with a server encoding, such as SQL_ASCII, under which text can hold any bytes.
func PostgresWithEncoding(t testing.TB, encoding string) *DB {
	t.Helper()
	return createPostgresDatabase(t, " TEMPLATE template0 ENCODING '"+encoding+"' LC_COLLATE 'C' LC_CTYPE 'C'")
}

func createPostgresDatabase(t testing.TB, options string) *DB {
	t.Helper()
	server, err := url.Parse(os.Getenv("SLUICE_TEST_POSTGRES"))
	if err != nil || server.Host == "" {
		lacks(t, "PostgreSQL")
	}
	admin, name := Connect(t, server.String()), "test_"+strings.ToLower(rand.Text())
	admin.Exec("CREATE DATABASE " + name + options)
	t.Cleanup(func() { admin.Exec("DROP DATABASE " + name + " WITH (FORCE)") })
	server.Path = "/" + name
	return Connect(t, server.String())
}

// SQLite returns an empty database in a file.
func SQLite(t testing.TB) *DB {
	t.Helper()
	db := Connect(t, "sqlite:"+filepath.Join(t.TempDir(), "test.db"))
	db.Exec("PRAGMA journal_mode = wal")
	return db
}

// Connect opens a session, which ends with the test.
func Connect(t testing.TB, address string) *DB {
	t.Helper()
	session, err := Open(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return &DB{Session: session, t: t}
}

// Query returns the last statement's rows, one to a line, with | between their values.
// SQLite's driver respells the text of a date column unless it is selected as +name.
func (db *DB) Query(statements string) string {
	db.t.Helper()
	text, err := db.Try(statements)
	if err != nil {
		db.t.Fatalf("%.300s: %v", statements, err)
	}
	return text
}

// Exec runs statements.
func (db *DB) Exec(statements string) {
	db.t.Helper()
	db.Query(statements)
}

// Expect fails the test unless the query gives those rows.
func (db *DB) Expect(query string, rows ...string) {
	db.t.Helper()
	if got, want := db.Query(query), strings.Join(rows, "\n"); got != want {
		db.t.Errorf("%s\ngot:\n%.2000s\nwant:\n%.2000s", query, got, want)
	}
}

// Await returns once the query gives that text. Until then it may fail, as it does before its table exists.
func (db *DB) Await(query, want string) {
	db.t.Helper()
	Await(db.t, query+" to give "+want, func() bool {
		got, err := db.Try(query)
		return err == nil && got == want
	})
}

// Numbers creates a table with the ids 1 to n, and a text for each.
func (db *DB) Numbers(table string, n int) {
	db.t.Helper()
	db.Exec(fmt.Sprintf(`CREATE TABLE %[1]s (id INTEGER PRIMARY KEY, note TEXT); INSERT INTO %[1]s
		WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %[2]d)
		SELECT id, 'row ' || id FROM n`, table, n))
}

// ExpectExact fails the test unless the table has each of the ids 1 to n once.
func (db *DB) ExpectExact(table string, n int) {
	db.t.Helper()
	db.Expect("SELECT count(*), count(DISTINCT id), min(id), max(id) FROM "+table, fmt.Sprintf("%[1]d|%[1]d|1|%[1]d", n))
}
