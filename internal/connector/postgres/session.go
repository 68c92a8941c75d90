// Package postgres is the connector for PostgreSQL 12 and later.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/libpq"
	"github.com/sluice/sluice/internal/record"
)

const (
	system = "postgres"
	// cancelTimeout is how long the server gets to end a statement before the connection is cut.
	cancelTimeout = 2 * time.Second
)

// Session is one schema, through a connection to PostgreSQL.
type Session struct {
	*sqldb.DB
	*link
	schema string
	// guest is true if the connection is another Session's, and borrowed if closing it gives that back.
	guest, borrowed bool
	// acceptsFilteredRows is connector.Config's RowSecurity.
	acceptsFilteredRows bool
}

// link is a connection, and the state that the sessions on it share.
type link struct {
	conn     *pgconn.PgConn
	config   *libpq.Config
	setup    libpq.Session
	monitor  liveness.Monitor
	isClosed bool
	address  string
	tag      connector.Tag
	// queued are the statements that will travel with the next one.
	queued []string
	kept   keptStatements
	money  moneyFormat
	// rehearsed is the last number given out in place of each sequence.
	rehearsed map[string]int64
	lent      atomic.Bool
}

// sessionSettings make the text of a value independent of the server's and the role's configuration.
// The time zone and lc_monetary are left alone, so that a filter means what it does in psql.
var sessionSettings = map[string]string{
	"client_encoding":    "UTF8",
	"DateStyle":          "ISO",
	"IntervalStyle":      "postgres",
	"extra_float_digits": "3",
	"bytea_output":       "hex",
	"jit":                "off",
}

// Open connects.
func Open(ctx context.Context, cfg connector.Config) (*Session, error) {
	l, err := connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	s := &Session{link: l}
	if err = s.useSchema(ctx, cfg); err == nil && cfg.Confine != nil {
		err = s.refuseStore(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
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
	s.DB, s.acceptsFilteredRows = sqldb.New(driver{s}, dialect), cfg.RowSecurity
	rows, err := s.Execute(ctx, `
		SELECT name, EXISTS (SELECT FROM pg_namespace WHERE nspname = name), `+databaseLocation+`,
		       `+moneyFormatColumns+`
		FROM coalesce(nullif($1, ''), current_schema()::text) AS name`, record.NewText(cfg.Schema))
	if err != nil {
		return err
	}
	s.schema, s.money = rows.Cell(0, 0).Raw(), newMoneyFormat(rows.Cell(0, 3), rows.Cell(0, 4))
	d := dialect
	d.Database, d.Schema = rows.Cell(0, 2).Raw(), sqldb.Quote(s.schema)
	switch exists := rows.Cell(0, 1).Bool(); {
	case s.schema == "":
		return fmt.Errorf("%s has no schema on this role's search path: set schema on the connection", s.address)
	case !exists && cfg.Access == connector.Read:
		return fmt.Errorf("%s has no schema %q", s.address, s.schema)
	case !exists:
		d.Serialize += "; CREATE SCHEMA IF NOT EXISTS " + d.Schema
	}
	s.DB = sqldb.New(driver{s}, d)
	return s.disableEncodingCheck(ctx)
}

// Address implements connector.Session.
func (s *Session) Address() string { return s.address + " (schema " + s.schema + ")" }

// Now implements connector.Clock.
func (s *Session) Now(ctx context.Context) (time.Time, error) {
	rows, err := s.Execute(ctx, "SELECT now, current_setting('TimeZone'), extract(timezone FROM now)::integer FROM clock_timestamp() AS now")
	if err != nil {
		return time.Time{}, err
	}
	row := rows.Row(0)
	return connector.InZone(time.Unix(row[0].Int(), int64(row[0].Nanos())), row[1].Raw(), int(row[2].Int())), nil
}

// Close implements connector.Session.
func (s *Session) Close() error {
	if s.guest && !s.borrowed {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	if s.borrowed {
		return s.giveBack(ctx)
	}
	return s.closeConnection(ctx)
}

func applicationName(tag connector.Tag) string {
	if tag.Work == "" {
		return "sluice"
	}
	return fmt.Sprintf("sluice %s %d %d", tag.Work, tag.Fence.Run, tag.Fence.Attempt)
}

// Evict implements connector.Ledger.
func (s *Session) Evict(ctx context.Context) error {
	_, err := s.Execute(ctx, `
		SELECT pg_terminate_backend(pid)
		FROM pg_stat_activity, regexp_match(application_name, '^sluice (\w+) (\d{1,18}) (\d{1,18})$') AS tag
		WHERE usename = session_user AND datname = current_database()
		  AND tag[1] = $1 AND (tag[2]::bigint, tag[3]::bigint) < ($2, $3)`,
		record.NewText(s.tag.Work), record.NewInt(s.tag.Fence.Run), record.NewInt(s.tag.Fence.Attempt))
	return err
}
