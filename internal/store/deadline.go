package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// statementLimit is far above what any statement takes, a wait for a frozen process's transaction included.
const statementLimit = 20 * time.Second

// deadline gives up on a statement whose connection has gone silent, as after a fail-over. Many callers cannot be cancelled,
// and an activity that waited for ever would keep its heartbeat, so no other process would take its run on.
// It is a pgx tracer, since that alone sees every statement, COMMIT included.
type deadline struct{ limit time.Duration }

type (
	cancelKey    struct{}
	unhurriedKey struct{}
)

// unhurried lifts the deadline, for a migration and for the wait for one.
func unhurried(ctx context.Context) context.Context {
	return context.WithValue(ctx, unhurriedKey{}, true)
}

func (d deadline) begin(ctx context.Context) context.Context {
	if ctx.Value(unhurriedKey{}) != nil {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, d.limit)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (deadline) end(ctx context.Context) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

func (d deadline) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return d.begin(ctx)
}

func (d deadline) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	d.end(ctx)
}

func (d deadline) TracePrepareStart(ctx context.Context, _ *pgx.Conn, _ pgx.TracePrepareStartData) context.Context {
	return d.begin(ctx)
}

func (d deadline) TracePrepareEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TracePrepareEndData) {
	d.end(ctx)
}

// doubts tries a connection that has been idle, which the driver would do with no limit. One that fails is closed,
// so the driver's own try then fails at once, and it takes another.
func (d deadline) doubts(ctx context.Context, idle stdlib.ShouldPingParams) bool {
	if idle.IdleDuration <= time.Second {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, d.limit/10)
	defer cancel()
	return idle.Conn.PgConn().Ping(ctx) != nil
}
