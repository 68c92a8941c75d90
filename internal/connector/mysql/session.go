// Package mysql is the connector for MySQL 8.0.19 and later, and MariaDB 10.6 and later.
package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

// Session is one database, through a connection to its server.
type Session struct {
	*sqldb.DB
	*link
	schema string
	// missing says that the database is yet to be created.
	missing       bool
	nullZeroDates bool
	// hasUTF8InLatin1 is true if the connection declares that latin1 columns hold UTF-8 bytes.
	hasUTF8InLatin1 bool
	// collations are those that the server has. A session that only reads does not know them.
	collations []string
	// engines holds the storage engine of each table described that has no transactions.
	engines map[string]string
	// hides says which of the tables described, by their names in SQL, are views or have triggers.
	hides map[string]bool
	// leading holds the first column of each index, by the name of each table described.
	leading map[string][]string
	// yieldsInstant says, of statements that users wrote, whether a column of the result has a time zone.
	yieldsInstant map[string]bool
	// guest is true if the connection is another Session's, and borrowed if closing it gives that back.
	guest, borrowed bool
	// ownerReads says that a borrowed connection was read-only.
	ownerReads bool
}

// Open connects.
func Open(ctx context.Context, cfg connector.Config) (*Session, error) {
	l, err := connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	s := &Session{link: l}
	if err := s.serve(ctx, cfg); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// serve readies a connection that has no other user.
func (s *Session) serve(ctx context.Context, cfg connector.Config) error {
	if err := s.setReadOnly(ctx, cfg.Access != connector.ReadWrite); err != nil {
		return err
	}
	if err := s.useSchema(ctx, cfg); err != nil {
		return err
	}
	return s.Retag(ctx, cfg.Tag)
}

// InSchema implements connector.Sharer.
func (s *Session) InSchema(ctx context.Context, cfg connector.Config) (connector.Session, error) {
	guest := &Session{link: s.link, guest: true}
	if err := guest.useSchema(ctx, cfg); err != nil {
		return nil, err
	}
	return guest, nil
}

func (s *Session) useSchema(ctx context.Context, cfg connector.Config) error {
	if s.schema = cmp.Or(cfg.Schema, s.database); s.schema == "" {
		return fmt.Errorf("the URL of %s names no database: add one, as in %[1]s/shop, or set schema on the connection", s.address)
	}
	var err error
	if s.hasUTF8InLatin1, err = parseEncoding(cfg.Text.Encoding); err != nil {
		return err
	}
	s.DB, s.nullZeroDates = sqldb.New(sqlDriver{s}, s.dialect()), cfg.NullZeroDates
	s.leading = map[string][]string{}
	s.engines, s.hides, s.yieldsInstant = map[string]string{}, map[string]bool{}, map[string]bool{}
	if s.schema != s.database {
		rows, err := s.rows(ctx, "SELECT 1 FROM information_schema.schemata WHERE schema_name = "+quoteText(s.schema))
		if s.missing = rows.Len() == 0; err != nil {
			return err
		}
	}
	if s.missing && cfg.Access == connector.Read {
		return fmt.Errorf("%s has no database %q that this user can see", s.address, s.schema)
	}
	if cfg.Access != connector.Read {
		rows, err := s.rows(ctx, "SELECT collation_name FROM information_schema.collations")
		if s.collations = firstColumn(rows); err != nil {
			return err
		}
	}
	return s.settleIn(ctx)
}

// settleIn gives a connection whose URL has no database a default one, which some statements need.
func (s *Session) settleIn(ctx context.Context) error {
	if s.database != "" || s.missing || (s.guest && !s.borrowed) {
		return nil
	}
	return s.run(ctx, "USE "+sqldb.Quote(s.schema))
}

// Address implements connector.Session.
func (s *Session) Address() string { return s.address + "/" + s.schema }

// Close implements connector.Session.
func (s *Session) Close() error {
	switch {
	case s.borrowed:
		return s.giveBack()
	case s.guest:
		return nil
	default:
		return s.close()
	}
}

// Take implements connector.Ledger. It evicts once more, because a fence cannot stop DDL, which commits by itself:
// no attempt that held the checkpoint may live on to replace a scratch table.
func (s *Session) Take(ctx context.Context, key connector.CheckpointKey, fence connector.Fence) ([]byte, error) {
	if s.missing {
		if err := s.run(ctx, "CREATE DATABASE IF NOT EXISTS "+sqldb.Quote(s.schema)+" CHARACTER SET utf8mb4"); err != nil {
			return nil, err
		}
		s.missing = false
		if err := s.settleIn(ctx); err != nil {
			return nil, err
		}
	}
	state, err := s.DB.Take(ctx, key, fence)
	if err != nil {
		return nil, err
	}
	return state, s.Evict(ctx)
}

// transactional refuses a table whose writes could not be rolled back with their checkpoint.
func (s *Session) transactional(e *connector.Entity) error {
	if engine, lacks := s.engines[e.Name]; lacks {
		return fmt.Errorf("%s uses the engine %s, which has no transactions, so a stop could leave a write half done: "+
			"convert it with ALTER TABLE … ENGINE = InnoDB", e.Name, engine)
	}
	return nil
}

// Write implements connector.Writer.
func (s *Session) Write(ctx context.Context, w connector.Write) (connector.Written, error) {
	if err := s.transactional(w.Entity); err != nil {
		return connector.Written{}, err
	}
	defer s.writing(w.Columns)()
	w.Rows = w.Rows.Unpacked()
	return joining(ctx, s, w.Entity, w.Match, w.Rows.Len(), func() (connector.Written, error) { return s.DB.Write(ctx, w) })
}

// Publish implements connector.Stager.
func (s *Session) Publish(ctx context.Context, stage connector.Scratch, lo, hi int64) error {
	defer s.writing(stage.Columns)()
	return s.DB.Publish(ctx, stage, lo, hi)
}
