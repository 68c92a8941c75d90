package libpq

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"
)

// secondClientTimeout bounds the wait of the second client, which queues if a pool in session mode is full.
const secondClientTimeout = time.Second

var errSharedBackend = errors.New("the connection pooler is in transaction or statement mode, and Sluice needs " +
	"session settings, prepared statements and temporary tables: use pool_mode = session, or connect directly")

// checkSessionPooling returns the PID of conn's backend, or errSharedBackend if the pooler does not reserve it.
//
// A pooler does not report its mode. But in session mode conn keeps one backend, and no second client gets that.
func (c *Config) checkSessionPooling(ctx context.Context, conn *pgconn.PgConn) (int64, error) {
	pid, err := queryBackendPID(ctx, conn)
	if err != nil {
		return 0, err
	}
	secondCtx, cancel := context.WithTimeout(ctx, secondClientTimeout)
	defer cancel()
	second, err := pgconn.ConnectConfig(secondCtx, c.NewAuxiliaryConfig())
	if err == nil {
		defer second.Close(ctx)
		// The open transaction occupies the idle backend that conn would most likely get again.
		_ = second.Exec(secondCtx, "BEGIN").Close()
		secondPID, _ := queryBackendPID(secondCtx, second) // a refused or queued client has not got conn's backend
		defer func() { _ = second.Exec(secondCtx, "ROLLBACK").Close() }()
		if secondPID == pid {
			return 0, errSharedBackend
		}
	}
	for range 2 { // a pooler may also rotate its backends
		currentPID, err := queryBackendPID(ctx, conn)
		if err != nil {
			return 0, err
		}
		if currentPID != pid {
			return 0, errSharedBackend
		}
	}
	return pid, nil
}

// queryBackendPID changes a setting first, which makes a proxy that pins sessions on demand do so.
func queryBackendPID(ctx context.Context, conn *pgconn.PgConn) (int64, error) {
	results, err := conn.Exec(ctx, "SET sluice.session = on; SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(string(results[len(results)-1].Rows[0][0]), 10, 64)
}

// NewAuxiliaryConfig returns the configuration of a short-lived second connection, without the first one's hooks.
func (c *Config) NewAuxiliaryConfig() *pgconn.Config {
	config := c.Config.Copy()
	config.RuntimeParams["application_name"] = "sluice"
	config.AfterConnect, config.BuildFrontend = nil, pgproto3.NewFrontend
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn()}
	}
	return config
}
