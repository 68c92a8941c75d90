package connector

import (
	"context"
	"errors"
)

// Warm is a session that can serve one caller after another.
type Warm interface {
	// Ping fails if the connection is lost.
	Ping(ctx context.Context) error
	// Reset undoes all that statements have done to the session, and keeps its prepared statements.
	// If it fails, the session is fit only to be closed.
	Reset(ctx context.Context) error
}

// Tagger is a Warm session whose Tag can change until its next Reset.
type Tagger interface {
	Retag(ctx context.Context, tag Tag) error
}

// Lender has connections open, which spare a caller the making of its own.
type Lender interface {
	// Lend returns a session as Open would, or nil if it has no connection to spare. Closing the session gives it back.
	Lend(ctx context.Context, cfg Config) Session
}

// Locker is a session whose transactions run beside others that write.
type Locker interface {
	// Lock makes any other transaction that locks the same number wait until this one ends.
	// The next statement may be the one to wait for it.
	Lock(ctx context.Context, number int64) error
}

// SharedLocker is a Locker whose server has a fixed-size lock table, so that callers escalate many locks to one.
type SharedLocker interface {
	// LockShared is Lock in shared mode: it conflicts with a Lock of the same number, and not with a LockShared.
	LockShared(ctx context.Context, number int64) error
}

type conflictError struct{ error }

func (e conflictError) Unwrap() error { return e.error }

// Conflict marks a rejection that is due to other rows, such as a broken unique or foreign key.
func Conflict(err error) error { return Rejected(conflictError{err}) }

// IsConflict reports whether the record could be written if other rows were different.
func IsConflict(err error) bool { return errors.As(err, new(conflictError)) }

// Indiscreet is an error whose words may quote row data.
type Indiscreet interface {
	error
	// Discreet says as much as it can without any.
	Discreet() string
}
