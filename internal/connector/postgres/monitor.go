package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/libpq"
)

// monitoredStream wraps the protocol's reader and writer. Below them, the driver's background reader may block on
// an idle connection, which would look like a stall.
type monitoredStream struct {
	monitor *liveness.Monitor
	reader  io.Reader
	writer  io.Writer
}

func (s monitoredStream) Read(buffer []byte) (int, error) { return s.monitor.Read(s.reader, buffer) }

func (s monitoredStream) Write(data []byte) (int, error) { return s.monitor.Write(s.writer, data) }

func (l *link) buildMonitoredFrontend(reader io.Reader, writer io.Writer) *pgproto3.Frontend {
	stream := monitoredStream{monitor: &l.monitor, reader: reader, writer: writer}
	return pgproto3.NewFrontend(stream, stream)
}

func (l *link) startMonitor() {
	socket := l.conn.Conn()
	l.monitor.Start(liveness.Target{Probe: l.probeBackend, Abort: func() { _ = socket.Close() }})
}

// queryAuxiliary runs sql on a new connection, and returns its rows. The role that logged in may see and terminate
// its own sessions, whatever role they have since set.
func (l *link) queryAuxiliary(ctx context.Context, sql string) (rows [][][]byte, isConnected bool, err error) {
	conn, err := pgconn.ConnectConfig(ctx, l.config.NewAuxiliaryConfig())
	if err != nil {
		return nil, false, err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, "SET LOCAL statement_timeout = 0; SET LOCAL ROLE NONE; "+sql).ReadAll()
	if err != nil {
		return nil, true, err
	}
	return results[len(results)-1].Rows, true, nil
}

// probeBackend asks the server what the session's backend is doing.
func (l *link) probeBackend() liveness.Status {
	ctx, cancel := context.WithTimeout(context.Background(), l.config.ConnectTimeout)
	defer cancel()
	// A pooler may have given the backend to another client, or to this probe.
	rows, isConnected, err := l.queryAuxiliary(ctx, fmt.Sprintf(`
		SELECT %s, pg_is_in_recovery(), pid IS NOT NULL AND wait_event_type IS DISTINCT FROM 'Client',
		       array_to_string(pg_blocking_pids(pid), ', ')
		FROM (SELECT) AS one_row LEFT JOIN pg_stat_activity
		  ON pid = %d AND pid <> pg_backend_pid() AND (NOT %t OR application_name LIKE 'sluice%%')`,
		libpq.ServerStartSQL, l.setup.PID, l.setup.IsPooled))
	if err != nil {
		// A full connection limit or pool says nothing about the session.
		isRefusedByServer := errors.As(err, new(*pgconn.PgError))
		return liveness.Status{IsDead: !isConnected && !isRefusedByServer}
	}
	row := rows[0]
	serverStart, isStandby, isWorking, blockers := string(row[0]), string(row[1]) == "t", string(row[2]) == "t", row[3]
	switch {
	case serverStart != l.setup.ServerStart:
		// Another primary means a failover. With a standby, a load balancer may have picked another server.
		return liveness.Status{IsDead: !isStandby && !l.setup.IsStandby}
	case !isWorking:
		return liveness.Status{IsDead: true}
	case len(blockers) > 0:
		return liveness.Status{WaitReason: fmt.Sprintf("a lock held by PID %s in %s", blockers, l.address)}
	default:
		return liveness.Status{WaitReason: fmt.Sprintf("a slow query of PID %d in %s", l.setup.PID, l.address)}
	}
}

// closeConnection also terminates a backend that may hold locks, since a dead connection does not carry the close.
func (l *link) closeConnection(ctx context.Context) error {
	const idle = 'I'
	mayHoldLocks := !l.isClosed && (l.conn.IsClosed() || l.conn.IsBusy() || l.conn.TxStatus() != idle)
	l.isClosed = true
	err := l.conn.Close(ctx)
	if mayHoldLocks {
		name, closedAt := applicationName(l.tag), time.Now()
		liveness.TerminateSession(func(ctx context.Context) error { return l.terminateBackend(ctx, name, closedAt) })
	}
	return err
}

// terminateBackend spares a later session that has got the same PID, by its name and its start time.
func (l *link) terminateBackend(ctx context.Context, name string, closedAt time.Time) error {
	_, _, err := l.queryAuxiliary(ctx, fmt.Sprintf(`
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE pid = %d AND pid <> pg_backend_pid() AND application_name = %s AND %s = %s
		  AND coalesce(xact_start, state_change, backend_start) <= statement_timestamp() - interval '%d microseconds'`,
		l.setup.PID, libpq.QuoteLiteral(name), libpq.ServerStartSQL, libpq.QuoteLiteral(l.setup.ServerStart),
		time.Since(closedAt).Microseconds()))
	return err
}
