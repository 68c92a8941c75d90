package liveness

import (
	"context"
	"errors"
	"time"
)

const (
	// firstAttemptTimeout is short, because the caller of TerminateSession may be a forced stop.
	firstAttemptTimeout = 2 * time.Second
	retryTimeout        = 10 * time.Second
	maxRetries          = 60
)

// TerminateSession calls terminate, which ends an abandoned session over a new connection to free its locks.
// While that times out, as it does until a stalled network recovers, it is retried in the background.
func TerminateSession(terminate func(context.Context) error) {
	attemptTermination(terminate, firstAttemptTimeout, maxRetries)
}

func attemptTermination(terminate func(context.Context) error, timeout time.Duration, retries int) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	err := terminate(ctx)
	if errors.Is(err, context.DeadlineExceeded) && retries > 0 {
		time.AfterFunc(defaultInterval, func() { attemptTermination(terminate, retryTimeout, retries-1) })
	}
}
