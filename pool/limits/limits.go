// Package limits is a pool's limits and their rules, for those who check them without linking Temporal.
package limits

import (
	"fmt"
	"time"
)

// Unlimited lifts any of the four limits.
const Unlimited = -1

// Limits size a pool.
type Limits struct {
	// MaxIdle is how many requestors each process keeps warm. At 0, every request gets a new one. At -1, only IdleTimeout destroys.
	MaxIdle int
	// MaxActive is how many requestors may be in use at once, in all the processes that share a semaphore. At -1, nobody waits.
	MaxActive int
	// MaxWait is how long a request waits for its turn. At 0, it fails at once. At -1, it waits for as long as it takes.
	MaxWait time.Duration
	// IdleTimeout is how long a requestor may stay idle. At 0, none does. At -1, there is no end to it.
	IdleTimeout time.Duration
	// Revision orders changes: a semaphore ignores a holder's limits if it has seen a higher one. It may be left at 0.
	Revision int64
}

// Error says which limit is wrong.
type Error struct {
	Key     string // max_idle, max_active, max_wait or idle_timeout
	Problem string
}

func (e *Error) Error() string { return e.Key + " " + e.Problem }

// Validate returns a *Error for limits that no pool could keep.
func (l Limits) Validate() error {
	switch {
	case l.MaxActive < 1 && l.MaxActive != Unlimited:
		return &Error{"max_active", fmt.Sprintf("is %d, but must be at least 1, or -1 for no limit", l.MaxActive)}
	case l.MaxIdle < Unlimited:
		return &Error{"max_idle", fmt.Sprintf("is %d, but must be at least 0, or -1 for no limit", l.MaxIdle)}
	case l.MaxActive != Unlimited && l.MaxIdle > l.MaxActive:
		return &Error{"max_idle", fmt.Sprintf("(%d) may not exceed max_active (%d)", l.MaxIdle, l.MaxActive)}
	case l.MaxWait < Unlimited:
		return &Error{"max_wait", fmt.Sprintf("is %s, but must be at least 0, or -1 for no limit", l.MaxWait)}
	case l.IdleTimeout < Unlimited:
		return &Error{"idle_timeout", fmt.Sprintf("is %s, but must be at least 0, or -1 for no limit", l.IdleTimeout)}
	}
	return nil
}
