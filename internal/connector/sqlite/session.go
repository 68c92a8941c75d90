// Package sqlite is the connector for SQLite files.
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

const system = "sqlite"

// Session is one connection to a SQLite file.
type Session struct {
	*sqldb.DB
	conn     conn
	path     string
	file     os.FileInfo
	readOnly bool
	confined bool
	close    func() error
	// idle holds the prepared statements that are not running, by their SQL.
	idle map[string]prepared
	bulk *bulk
}

// conn is the driver's own connection. database/sql would add a pool that nothing here wants, and a copy of each value.
type conn interface {
	driver.Conn
	driver.ExecerContext
	ColumnInfo(sql string) ([]sqlite.ColumnInfo, error)
}

// Open connects. Only ReadWrite creates a missing file.
func Open(ctx context.Context, cfg connector.Config) (*Session, error) {
	path, err := cfg.Path()
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	missing := errors.Is(err, os.ErrNotExist)
	mode := "rw"
	switch {
	case missing && cfg.Access == connector.Read:
		return nil, fmt.Errorf("there is no SQLite file %s", path)
	case missing:
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("there is no folder %s for the SQLite file", filepath.Dir(path))
		}
		if mode = "rwc"; cfg.Access == connector.Inspect {
			mode = "memory"
		}
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a SQLite file", path)
	}
	opened, err := collatingDriver.Open("file:" + (&url.URL{Path: path}).EscapedPath() + "?mode=" + mode)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, classify(err))
	}
	s := &Session{conn: opened.(conn), close: opened.Close, path: path, readOnly: cfg.Access != connector.ReadWrite, idle: map[string]prepared{}}
	s.bulk = newBulk(s.conn)
	d := dialect
	if d.Database = connector.GetFileLocation(path); s.readOnly {
		d.Begin = "BEGIN"
	}
	s.DB = sqldb.New(sqlDriver{s}, d)

	// The wait for a lock is short, and repeated for as long as the caller's context allows.
	pragmas := "PRAGMA busy_timeout = 50; PRAGMA legacy_alter_table = on; PRAGMA foreign_keys = on"
	if missing {
		// Large pages take fewer writes, and with WAL others can read during a run. An existing file keeps its mode.
		pragmas += "; PRAGMA page_size = 16384; PRAGMA journal_mode = wal"
	}
	if s.readOnly {
		pragmas += "; PRAGMA query_only = on; PRAGMA cache_size = -4000"
	} else {
		pragmas += "; PRAGMA cache_size = -16000" // in kB, and the library's allocator doubles it
	}
	if _, err = (sqlDriver{s}).Exec(ctx, pragmas); err == nil && cfg.Confine != nil {
		err = s.confine(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	s.file, _ = os.Stat(path) // if it is not there, Ping says so
	return s, nil
}

// Address implements connector.Session.
func (s *Session) Address() string { return "sqlite:" + s.path }

// Close implements connector.Session.
func (s *Session) Close() error {
	if s.forget(); s.bulk != nil {
		s.bulk.close()
		s.bulk = nil
	}
	return s.close()
}

// Evict implements connector.Ledger. Only its own process can end a SQLite session, so a successor waits for the lock.
func (s *Session) Evict(context.Context) error { return nil }
