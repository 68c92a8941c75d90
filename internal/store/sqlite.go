package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const sqliteReaders = 4

// Open opens the store of a state folder, and creates or migrates it if need be.
func Open(ctx context.Context, home string) (*Store, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	path := filepath.Join(home, "sluice.db")
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock the store: %w; see that this user may write to every file of the state folder", err)
	}
	defer lock.Close()

	// The folder of locks is made last, so it shows that there has been a store, for which SQLite would take an empty file.
	file, locks := &storeFile{path: path}, filepath.Join(home, "locks")
	_, unused := os.Stat(locks)
	info, missing := os.Stat(path)
	if missing == nil && info.Size() == 0 && unused == nil {
		return nil, file.damaged(errors.New("the file is empty"))
	}
	// Failed records are users' data, and SQLite would create the file readable by all.
	if created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = created.Close()
	}

	address := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(30000)"
	writer, err := sql.Open("sqlite", address+"&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=foreign_keys(on)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	reader, err := sql.Open("sqlite", address+"&_pragma=query_only(on)")
	if err != nil {
		return nil, err
	}
	// Within one process, queueing for the connection is quicker than SQLite's sleeping for its lock.
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(sqliteReaders)
	reader.SetMaxIdleConns(sqliteReaders)
	s, err := (&backend{
		writer: writer, reader: reader, dialect: goose.DialectSQLite3, file: file, locks: lockFolder(locks),
		now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)", members: "(SELECT value FROM json_each($1))",
	}).open(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Replaces = missing != nil && unused == nil
	return s, nil
}

// LedgerURL names the database that keeps the checkpoints of steps that have no SQL target.
// It is a file of its own, since such a step's open transaction would keep a stop out of the store.
func LedgerURL(home string) string { return "sqlite:" + filepath.Join(home, "checkpoints.db") }

// lockFolder keeps each lock as a file.
type lockFolder string

func (lockFolder) closeLocks() error { return nil }

func (f lockFolder) file(name string) *flock.Flock { return flock.New(filepath.Join(string(f), name)) }

func (f lockFolder) tryLock(_ context.Context, name string) (func(), error) {
	lock := f.file(name)
	if taken, err := lock.TryLock(); !taken {
		return nil, cmp.Or(err, ErrLocked)
	}
	return func() { _ = lock.Close() }, nil
}

func (f lockFolder) isLocked(_ context.Context, name string) (bool, error) {
	lock := f.file(name)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free, err
}
