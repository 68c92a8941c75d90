package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/liveness"
)

// Ping implements connector.Warm.
func (s *Session) Ping(ctx context.Context) error {
	return s.call(ctx, func() error { return s.conn.Ping(s.life) })
}

// Reset implements connector.Warm. The driver cannot ask the server to reset a session, so a changed one is given up.
func (s *Session) Reset(ctx context.Context) error {
	if s.soiled {
		return errors.New("a statement may have changed the session")
	}
	if s.inTransaction {
		if err := (sqlDriver{s}).Rollback(ctx); err != nil {
			return err
		}
	}
	return s.Retag(ctx, connector.Tag{})
}

// Lend implements connector.Lender, for a cfg with this session's URL.
func (s *Session) Lend(ctx context.Context, cfg connector.Config) connector.Session {
	if s.database == "" || s.lent.Swap(true) { // the borrower would move a connection with no database to its own
		return nil
	}
	guest := &Session{link: s.link, guest: true, borrowed: true, ownerReads: s.readOnly}
	s.monitor.SetOptions(cfg.Liveness)
	if guest.serve(ctx, cfg) != nil {
		_ = guest.Close()
		return nil // a connection of the caller's own will work, or say why not
	}
	return guest
}

// giveBack closes a connection that cannot be reset, so that its owner finds it lost.
func (s *Session) giveBack() error {
	defer s.lent.Store(false)
	s.monitor.SetOptions(liveness.Options{})
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	if s.borrowed = false; s.Reset(ctx) != nil || s.setReadOnly(ctx, s.ownerReads) != nil {
		return s.close()
	}
	return nil
}

// Lock implements connector.Locker.
func (s *Session) Lock(ctx context.Context, number int64) error {
	name := quoteText(s.lockName(fmt.Sprint(number)))
	release := "DO RELEASE_LOCK(" + name + ")"
	if slices.Contains(s.epilogue, release) {
		return nil
	}
	s.epilogue = append(s.epilogue, release)
	rows, err := s.rows(ctx, "SELECT GET_LOCK("+name+", "+forever+")")
	if err == nil && !rows.Cell(0, 0).Bool() {
		return connector.Passing(errors.New("the wait for another request's lock was interrupted"))
	}
	return err
}
