package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"
)

// advisoryLocks keeps each lock in a session of its own, which the server ends if the process dies.
type advisoryLocks struct{ db *sql.DB }

func (a advisoryLocks) closeLocks() error { return a.db.Close() }

const lockKey = "(hashtextextended('sluice lock ' || $1, 0))"

// tryLock keeps the lock until unlock, and takes it again if its session is lost, as when the server restarts.
func (a advisoryLocks) tryLock(ctx context.Context, name string) (func(), error) {
	session, err := a.take(ctx, name)
	if err != nil {
		return nil, err
	}
	var keeping sync.WaitGroup
	released := make(chan struct{})
	keeping.Go(func() {
		for {
			select {
			case <-released:
				release(session)
				return
			case <-time.After(time.Second):
			}
			ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
			if session == nil || session.PingContext(ctx) != nil {
				release(session)
				session, _ = a.take(ctx, name) // the next turn tries again
			}
			cancel()
		}
	})
	return func() {
		close(released)
		keeping.Wait()
	}, nil
}

func (a advisoryLocks) take(ctx context.Context, name string) (*sql.Conn, error) {
	session, err := a.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if taken, err := one(collect(ctx, runner{on: session}, itself[bool], "SELECT pg_try_advisory_lock"+lockKey, name)); !taken {
		release(session)
		return nil, cmp.Or(err, ErrLocked)
	}
	return session, nil
}

func release(session *sql.Conn) {
	if session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	if _, err := session.ExecContext(ctx, "SELECT pg_advisory_unlock_all()"); err != nil {
		_ = session.Raw(func(any) error { return driver.ErrBadConn }) // ending the session unlocks too
	}
	_ = session.Close()
}

func (a advisoryLocks) isLocked(ctx context.Context, name string) (bool, error) {
	return one(collect(ctx, runner{on: a.db}, itself[bool], "SELECT NOT pg_try_advisory_xact_lock_shared"+lockKey, name))
}
