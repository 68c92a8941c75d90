package pool

import (
	"errors"
	"fmt"
	"time"
)

// The reasons why a pool turns a request away. All but ErrClosed come inside a *BusyError.
var (
	ErrTimeout   = errors.New("no requestor within max_wait")
	ErrQueueFull = errors.New("too many are waiting for a requestor")
	ErrNoAnswer  = errors.New("the pool's semaphore does not answer")
	ErrClosed    = errors.New("the pool is closed")
)

// BusyError tells a caller to come back later. Its text names the pool and the limit, and is fit to show to that caller.
type BusyError struct {
	Pool      string
	MaxActive int
	MaxWait   time.Duration
	Reason    error // ErrTimeout, ErrQueueFull or ErrNoAnswer
}

func (e *BusyError) Error() string {
	switch {
	case errors.Is(e.Reason, ErrQueueFull):
		return fmt.Sprintf("%s is busy: every requestor is in use (max_active: %d), and too many are waiting already", e.Pool, e.MaxActive)
	case errors.Is(e.Reason, ErrNoAnswer):
		return fmt.Sprintf("%s is unavailable: its pool does not answer, so no place could be confirmed (max_active: %d, max_wait: %s)", e.Pool, e.MaxActive, e.MaxWait)
	}
	return fmt.Sprintf("%s is busy: every requestor is in use (max_active: %d), and none came free in time (max_wait: %s)", e.Pool, e.MaxActive, e.MaxWait)
}

func (e *BusyError) Unwrap() error { return e.Reason }

// RetryAfter suggests a pause in whole seconds, at least one.
func (e *BusyError) RetryAfter() time.Duration {
	return max(time.Second, (e.MaxWait + time.Second - 1).Truncate(time.Second))
}
