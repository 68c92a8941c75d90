package store

import (
	"context"
	"errors"
	"time"
)

// ErrLocked says that another has the lock.
var ErrLocked = errors.New("it is locked")

// locks are shared by all who have the store open, and freed when their holder's process dies.
// A foreground run holds the lock of its Solution's name. Every other lock's name has a character that no Solution's may.
type locks interface {
	tryLock(ctx context.Context, name string) (unlock func(), err error)
	isLocked(ctx context.Context, name string) (bool, error)
	closeLocks() error
}

// TryLock takes a lock, or returns ErrLocked.
func (b *backend) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	return b.tryLock(ctx, name)
}

// Lock waits for a lock, and takes it.
func (b *backend) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		if unlock, err = b.tryLock(ctx, name); !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// IsLocked reports whether anybody has a lock. For an instant, asking keeps others from taking it.
func (b *backend) IsLocked(ctx context.Context, name string) (bool, error) {
	return b.isLocked(ctx, name)
}
