package connector

import (
	"context"
	"time"
)

// Sieve writes rows of which some may be rejected, so that no record sinks its neighbours.
type Sieve struct {
	// Within is nil where a rejection leaves nothing to undo.
	Within Transactor
	// Write writes the rows from lo up to hi, or fails whole.
	Write func(lo, hi int) error
	// Reject is told of each row that fails on its own.
	Reject func(row int, cause error) error
	// Deadline, if set, is when to settle for the rows got through so far.
	Deadline time.Time
}

// Sift writes the rows from lo up to hi in order, and returns the row that it got to.
// It halves a write that is rejected and doubles one that succeeds, so clean rows cost a single write.
func (s Sieve) Sift(ctx context.Context, lo, hi int) (int, error) {
	at, size := lo, hi-lo
	for at < hi && (at == lo || s.Deadline.IsZero() || time.Now().Before(s.Deadline)) {
		end := min(at+size, hi)
		err := s.try(ctx, at, end)
		switch {
		case err == nil:
			at, size = end, size*2
		case !IsRejected(err):
			return at, err
		case end-at > 1:
			size = (end - at) / 2
		default:
			if err := s.Reject(at, err); err != nil {
				return at, err
			}
			at = end
		}
	}
	return at, nil
}

func (s Sieve) try(ctx context.Context, lo, hi int) error {
	if s.Within == nil {
		return s.Write(lo, hi)
	}
	return s.Within.Try(ctx, func() error { return s.Write(lo, hi) })
}
