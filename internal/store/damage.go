package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// storeFile is the file of a store in SQLite. It is nil for one in PostgreSQL.
type storeFile struct {
	path   string
	damage atomic.Pointer[error]
}

// explain adds the file and the next step to an error of SQLite's that has to do with the disk.
func (f *storeFile) explain(err error) error {
	coded, ok := errors.AsType[*sqlite.Error](err)
	if f == nil || !ok {
		return err
	}
	switch coded.Code() & 0xff {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return f.damaged(coded)
	case codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN:
		return fmt.Errorf("the store %s cannot be used: %w; see that its disk has room, and that this user may write to it", f.path, coded)
	default:
		return err
	}
}

func (f *storeFile) damaged(cause error) error {
	err := fmt.Errorf("the store %s is damaged: %w; restore it from a backup, or move %[1]s* away to begin an empty one", f.path, cause)
	f.damage.Store(&err)
	return err
}

// Damage returns an error if any call so far has found the store's file damaged. No retry mends that.
func (s *Store) Damage() error {
	if s.file == nil || s.file.damage.Load() == nil {
		return nil
	}
	return *s.file.damage.Load()
}

// Examine reads the whole of the store's file, if it has one, to look for damage.
func (s *Store) Examine(ctx context.Context) error {
	if s.file == nil {
		return nil
	}
	verdict, err := one(collect(ctx, s.reads, itself[string], "PRAGMA quick_check(1)"))
	if err == nil && verdict != "ok" {
		return s.file.damaged(errors.New(verdict))
	}
	return err
}
