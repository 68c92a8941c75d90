package connector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/record"
)

// Whole is the column of an API's entity that holds each record as its JSON. Any other name in a Query is a field of that.
const Whole = Reserved + "record"

// API is a session with an HTTP API. It has no transactions, and serves any number of calls at once.
// Records and answers are valid, trimmed JSON. An error that one record caused is a rejection.
type API interface {
	// Find returns the records that match.
	Find(ctx context.Context, s Search) ([]string, error)
	// Change writes one record, and returns it as the API answered, or "".
	Change(ctx context.Context, c Change) (string, Outcome, error)
	// Call sends one request, and returns the answer, or "". One that is not JSON becomes a string.
	Call(ctx context.Context, c Call) (string, error)
	// Concurrency is how many lookups may be under way at once.
	Concurrency() int
	// IsIdempotent reports whether the API honours Idempotency-Key, so that any request may be repeated.
	IsIdempotent() bool
	// GetPathRoute returns the host and the path segments that a Call's path leads to, with * for each placeholder.
	GetPathRoute(path string) []string
	// GetEntityRoute is GetPathRoute for the list of an entity.
	GetEntityRoute(e *Entity) []string
	// Pause holds all requests back until a time, unless they are held for longer, and returns until when they are.
	Pause(until time.Time) time.Time
}

// Named is a value by name.
type Named struct {
	Name  string
	Value record.Value
}

// Search asks for an entity's records that agree with Match. Most is 0 for no limit.
type Search struct {
	Entity  *Entity
	Match   []Named
	OrderBy []Order
	Most    int
}

// Change is one operation on one record of an API.
type Change struct {
	Op                   Op
	Entity               *Entity
	Match, Set, OnCreate []Named
	// Key is the same whenever this Change is tried, and for no other.
	Key string
	// Guard must be set for a POST or a PATCH to be sent at most once.
	Guard SendGuard
}

// SendGuard keeps a request that is not idempotent from being sent again by a later attempt.
type SendGuard interface {
	// Begin durably records that the request is about to be sent. It returns ErrInDoubt if it may have been before.
	Begin(ctx context.Context) error
	// Abort records that the request provably had no effect.
	Abort(ctx context.Context) error
}

// Call is one request. The Args that Path has no place for go in its query.
type Call struct {
	Method, Path  string
	Args, Headers []Named
	// Body is JSON, or nil. Key is as a Change's.
	Body []byte
	Key  string
	// Guard is as a Change's.
	Guard SendGuard
	// Inspected says that the caller reads the answer, and so decides for itself whether that reports an error.
	Inspected bool
}

var (
	// ErrCredentials says that an API does not accept the connection's credentials.
	ErrCredentials = errors.New("the credentials were refused")
	// ErrInDoubt means that a request which is not idempotent may have taken effect, and so is not retried.
	ErrInDoubt = errors.New("in doubt: the request may have arrived, so it was not sent again")
	// ErrInterrupted says that a request was not sent, or not sent again, because its caller's Patience ran out.
	ErrInterrupted = fmt.Errorf("a pause was cut short: %w", context.Canceled)
)

// Patience is how a caller bears the pauses before its requests: for the rate limit, for Retry-After, and after a fault.
type Patience struct {
	// Halt, once closed, ends a pause at once. A request that has been sent is still awaited.
	Halt <-chan struct{}
	// Begun says that the caller is part way through a record, so that Halt spares the rate limit's pauses, and brief ones.
	Begun bool
	// Longest, if it is set, is the longest Retry-After to sit through.
	Longest time.Duration
	// Dogged says that giving up would do harm, so that a fault is tried again for minutes.
	Dogged bool
	// Doing, if not nil, is told of a pause, and with "" of its end.
	Doing func(what string)
}

type patienceKey struct{}

// WithPatience returns a context whose requests, or whose scan's, pause as p says.
func WithPatience(ctx context.Context, p Patience) context.Context {
	return context.WithValue(ctx, patienceKey{}, p)
}

// PatienceOf returns the context's Patience. Without one, only the context itself ends a pause.
func PatienceOf(ctx context.Context) Patience {
	p, _ := ctx.Value(patienceKey{}).(Patience)
	return p
}

// IsAPI reports whether the entity is an API's. Its fields are known only as it is read.
func (e *Entity) IsAPI() bool { return e.OfAPI }

// IsListing reports whether the entity is read in its own order, with positions whatever its key, which it may repeat.
func (e *Entity) IsListing() bool { return e.IsFile() || e.OfAPI }
