package postgres

import (
	"context"
	"errors"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/record"
)

// Ping implements connector.Warm.
func (s *Session) Ping(ctx context.Context) error { return failure(ctx, s.conn.Ping(ctx)) }

// resetSettings restores the role's settings, so the session's own must follow it.
const resetSettings = "CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; "

// discard is the rest of DISCARD ALL, less what would throw our statements and plans away. It has a server that can (14 and later, not on Windows)
// end the statement of a process that dies, whose place in the pool goes to another. It ends by listing the statements of SQL's PREPARE.
const discard = `UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES;
	DO $$BEGIN SET client_connection_check_interval = '1s'; EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END$$;
	SELECT pg_catalog.pg_advisory_unlock_all(); SELECT FROM pg_catalog.pg_prepared_statement() WHERE from_sql`

// Reset implements connector.Warm.
func (s *Session) Reset(ctx context.Context) error {
	const idle = 'I'
	if s.tag, s.queued = (connector.Tag{}), s.queued[:0]; s.conn.TxStatus() != idle {
		if err := (driver{s}).Rollback(ctx); err != nil {
			return err
		}
	}
	left, err := driver{s}.Exec(ctx, resetSettings+s.setup.SettingsSQL+"; "+discard)
	if left > 0 {
		return errors.New("a statement was left prepared")
	}
	if err != nil {
		return err
	}
	return s.disableEncodingCheck(ctx)
}

// Retag implements connector.Tagger.
func (s *Session) Retag(ctx context.Context, tag connector.Tag) error {
	s.tag = tag
	_, err := s.Execute(ctx, "SELECT set_config('application_name', $1, false)", record.NewText(applicationName(tag)))
	return err
}

// Lend implements connector.Lender, for a cfg with this session's URL.
func (s *Session) Lend(ctx context.Context, cfg connector.Config) connector.Session {
	if s.lent.Swap(true) {
		return nil
	}
	guest := &Session{link: s.link, guest: true, borrowed: true}
	s.queued = append(s.queued, "SET default_transaction_read_only = "+strconv.FormatBool(cfg.Access != connector.ReadWrite),
		"SET row_security = "+strconv.FormatBool(isRowSecurityOn(cfg)))
	s.monitor.SetOptions(cfg.Liveness)
	if guest.useSchema(ctx, cfg) != nil || guest.Retag(ctx, cfg.Tag) != nil {
		_ = guest.Close()
		return nil // a connection of the caller's own will work, or say why not
	}
	return guest
}

// giveBack closes a connection that cannot be reset, so that its owner finds it lost.
func (s *Session) giveBack(ctx context.Context) error {
	defer s.lent.Store(false)
	s.monitor.SetOptions(liveness.Options{})
	if s.borrowed = false; s.Reset(ctx) != nil {
		return s.closeConnection(ctx)
	}
	return nil
}

// Lock implements connector.Locker.
func (s *Session) Lock(ctx context.Context, number int64) error {
	return driver{s}.Queue(ctx, "SELECT pg_advisory_xact_lock("+strconv.FormatInt(number, 10)+")")
}

// LockShared implements connector.SharedLocker.
func (s *Session) LockShared(ctx context.Context, number int64) error {
	return driver{s}.Queue(ctx, "SELECT pg_advisory_xact_lock_shared("+strconv.FormatInt(number, 10)+")")
}

// Discreet implements connector.Indiscreet. The classes listed are faults of the server, the role or the SQL.
func (e serverError) Discreet() string {
	switch text := "SQLSTATE " + e.Code; {
	case hasPrefix(e.Code, "08", "0A", "25", "28", "3D", "3F", "40", "42501", "53", "55", "57") && e.Routine != "exec_stmt_raise",
		hasPrefix(e.Code, "42") && e.Position > 0: // one with no place in the SQL may be about an argument
		return e.Message + " (" + text + ")"
	case e.ConstraintName != "":
		return text + " from the constraint " + e.ConstraintName
	default:
		return text
	}
}
