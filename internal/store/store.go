// Package store keeps what the Cloud and its Agents share: definitions, runs, unfinished records, users and the outbox.
//
// It lives in SQLite or in PostgreSQL. The SQL is common to both, but for what a backend holds.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"uuid"

	"github.com/pressly/goose/v3"

	"github.com/sluice/sluice/internal/step"
)

// ErrNotFound says that the store has no such thing.
var ErrNotFound = errors.New("not found")

//go:embed migrations/*.sql
var migrations embed.FS

// Store is safe for several goroutines, and several processes may have it open.
type Store struct {
	// db takes the writes, and reads takes the queries. Within Atomically, both are the transaction.
	db, reads runner
	*backend
	id            string
	encryptionKey step.EncryptionKey
	// Replaces says that the state folder had a store, which was gone, and that this is a new one.
	Replaces bool
}

// backend is what differs between the databases.
type backend struct {
	writer, reader *sql.DB
	dialect        goose.Dialect
	file           *storeFile
	// now is the database's clock in milliseconds, which is the same for every machine.
	now string
	// members is a query of the strings in $1, a JSON array.
	members string
	// exclude holds other transactions with the name $1 back until this one ends. It is empty where all are held back anyway.
	exclude string
	locks
}

func (b *backend) open(ctx context.Context) (*Store, error) {
	s := &Store{db: runner{b.writer, b.file}, reads: runner{b.reader, b.file}, backend: b}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect, s.writer, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	have, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return s.file.explain(err)
	case have > known:
		return fmt.Errorf("the store has format %d, and this Sluice knows formats up to %d: use a newer Sluice, or restore a backup from before the upgrade", have, known)
	case have < known:
		if _, err := provider.Up(ctx); err != nil {
			return s.file.explain(err)
		}
	}
	if s.id, err = one(collect(ctx, s.db, itself[string], "SELECT id FROM identity")); errors.Is(err, ErrNotFound) {
		s.id = uuid.New().String()
		_, err = s.db.exec(ctx, "INSERT INTO identity (only_row, id) VALUES (1, $1)", s.id)
	}
	if err != nil {
		return err
	}
	return s.loadEncryptionKey(ctx)
}

// loadEncryptionKey generates the key if the store has none. The caller holds the migration lock.
func (s *Store) loadEncryptionKey(ctx context.Context) error {
	secret, err := one(collect(ctx, s.db, itself[string], "SELECT encryption_key FROM identity"))
	if err == nil && secret == "" {
		secret = rand.Text()
		_, err = s.db.exec(ctx, "UPDATE identity SET encryption_key = $1", secret)
	}
	s.encryptionKey = sha256.Sum256([]byte(secret))
	return err
}

// EncryptionKey returns the key for the private fields of this store's checkpoints.
func (s *Store) EncryptionKey() step.EncryptionKey { return s.encryptionKey }

// ID tells this store's checkpoints from those of any other that writes to the same target.
func (s *Store) ID() string { return s.id }

// Ping returns an error unless the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := collect(ctx, s.reads, itself[string], "SELECT id FROM identity")
	return cmp.Or(err, s.Damage())
}

// Close closes the store.
func (s *Store) Close() error {
	return errors.Join(s.reader.Close(), s.writer.Close(), s.closeLocks())
}

// Atomically gives do a Store whose every call is part of one transaction. No two of one name overlap.
func (s *Store) Atomically(ctx context.Context, name string, do func(tx *Store) error) error {
	return s.transact(ctx, func(tx *Store) error {
		if tx.exclude != "" {
			if _, err := tx.db.exec(ctx, tx.exclude, name); err != nil {
				return err
			}
		}
		return do(tx)
	})
}

// transact joins the transaction that s is already in, if it is.
func (s *Store) transact(ctx context.Context, do func(tx *Store) error) error {
	if _, within := s.db.on.(*sql.Tx); within {
		return do(s)
	}
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return s.file.explain(err)
	}
	defer func() { _ = tx.Rollback() }() // the first error is the one that matters
	within := *s
	within.db, within.reads = runner{tx, s.file}, runner{tx, s.file}
	if err := do(&within); err != nil {
		return err
	}
	return s.file.explain(tx.Commit())
}
