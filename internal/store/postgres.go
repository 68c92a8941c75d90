package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/sluice/sluice/internal/libpq"
)

const (
	// schema keeps the store's tables apart from any others in its database.
	schema = "sluice"

	postgresSessions = 10
	connectTimeout   = 10 * time.Second
)

// errPostgresURL does not quote the URL, which may hold a password.
var errPostgresURL = errors.New("the store's URL must have the form postgres://user:password@host/database")

// PostgresLedgerURL is LedgerURL for a store in PostgreSQL, where the checkpoints stand beside the store's own tables.
func PostgresLedgerURL(url string) string {
	if strings.Contains(url, "?") {
		return url + "&search_path=" + schema
	}
	return url + "?search_path=" + schema
}

// OpenPostgres opens the store in a PostgreSQL database, and creates or migrates it if need be.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	return openPostgres(ctx, url, deadline{limit: statementLimit})
}

func openPostgres(ctx context.Context, url string, limit deadline) (*Store, error) {
	if !strings.HasPrefix(url, "postgres") {
		return nil, errPostgresURL
	}
	config, err := libpq.ParseURL(url)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errPostgresURL, err)
	}
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "sluice store")
	config.Tracer = limit
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		_, err := config.Configure(ctx, conn, map[string]string{
			"search_path": schema,
			// A process that freezes in a transaction must not hold a run's row for ever.
			"idle_in_transaction_session_timeout": "10s",
		})
		return err
	}
	pool := func() *sql.DB {
		db := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionShouldPing(limit.doubts))
		db.SetMaxOpenConns(postgresSessions)
		db.SetMaxIdleConns(postgresSessions)
		db.SetConnMaxIdleTime(time.Minute)
		return db
	}
	// Locks have sessions of their own, or their holders could use up those that they need in order to finish.
	db, locks := pool(), advisoryLocks{pool()}

	s, err := (&backend{
		writer: db, reader: db, dialect: goose.DialectPostgres, locks: locks,
		now:     "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
		members: "(SELECT unnest(ARRAY(SELECT json_array_elements_text($1::text::json))))", // which plans as a short list
		exclude: "SELECT pg_advisory_xact_lock(hashtextextended('sluice transaction ' || $1, 0))",
	}).openInSchema(unhurried(ctx))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in PostgreSQL: %w", err), db.Close(), locks.closeLocks())
	}
	return s, nil
}

func (b *backend) openInSchema(ctx context.Context) (*Store, error) {
	unlock, err := b.Lock(ctx, "_migration")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := b.prepareSchema(ctx); err != nil {
		return nil, err
	}
	return b.open(ctx)
}
