package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"regexp"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// confine has SQLite itself refuse to open another file, however the SQL spells it. VACUUM INTO attaches one too.
// The driver sets limits only through database/sql, which from then on is what closes the connection.
func (s *Session) confine(ctx context.Context) error {
	pool := sql.OpenDB(onlyConn{s.conn})
	conn, err := pool.Conn(context.WithoutCancel(ctx))
	if err != nil {
		return errors.Join(err, pool.Close())
	}
	s.confined, s.close = true, func() error { return errors.Join(conn.Close(), pool.Close()) }
	_, err = sqlite.Limit(conn, codes.SQLITE_LIMIT_ATTACHED, 0)
	return err
}

// onlyConn gives database/sql a connection that is already open.
type onlyConn struct{ conn driver.Conn }

func (c onlyConn) Connect(context.Context) (driver.Conn, error) { return c.conn, nil }
func (c onlyConn) Driver() driver.Driver                        { return new(sqlite.Driver) }

// folderPragma finds the settings that name a folder. Compiling one is enough to apply it to the whole process,
// so this looks at the bare text, and does not rely on splitting it as SQLite would.
var folderPragma = regexp.MustCompile(`(?is)pragma.*_store_directory`)

// mayCompile says why a statement may not even be compiled.
func (s *Session) mayCompile(statement string) error {
	if s.confined && folderPragma.MatchString(statement) {
		return errors.New("a PRAGMA that names a folder is not allowed in a stored Solution")
	}
	return nil
}
