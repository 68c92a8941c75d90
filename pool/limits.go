package pool

import rules "github.com/sluice/sluice/pool/limits"

// Unlimited lifts any of the four limits.
const Unlimited = rules.Unlimited

type (
	// Limits size a pool.
	Limits = rules.Limits
	// LimitError says which limit is wrong.
	LimitError = rules.Error
)

// reuses reports whether a requestor may serve a second request.
func reuses(l Limits) bool { return l.MaxIdle != 0 && l.IdleTimeout != 0 }

// below reports whether a limit leaves room for more than n.
func below(n, limit int) bool { return limit == Unlimited || n < limit }
