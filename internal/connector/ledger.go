package connector

import "context"

// Ledger is the bookkeeping that lives in a target, so that it commits with the data.
type Ledger interface {
	// Evict ends the sessions whose Tag has this session's Work and a lower Fence, which frees their locks.
	Evict(ctx context.Context) error
	// Take raises a checkpoint's fence and returns its state, nil for a new one. It runs its own transaction,
	// and creates the ledger if need be. It returns ErrFenced if the fence is already higher.
	Take(ctx context.Context, key CheckpointKey, fence Fence) ([]byte, error)
	// Save stores a state within the caller's transaction, or returns ErrFenced if the fence has moved.
	Save(ctx context.Context, key CheckpointKey, fence Fence, state []byte) error
	// Forget deletes a checkpoint, unless the fence has moved.
	Forget(ctx context.Context, key CheckpointKey, fence Fence) error
	// Peek returns a checkpoint's state, or nil, and writes nothing.
	Peek(ctx context.Context, key CheckpointKey) ([]byte, error)
	// Claims returns the Solutions that write to a table, and writes nothing.
	Claims(ctx context.Context, table string) ([]Claim, error)
	// Claim records a writer. One that created the table replaces all earlier claims.
	Claim(ctx context.Context, table string, claim Claim) error
}

// CheckpointKey names one checkpoint.
type CheckpointKey struct{ Store, Solution, Step string }

// Fence orders the attempts at a step. Both numbers only rise.
type Fence struct{ Run, Attempt int64 }

// Before reports whether f is an earlier attempt than other.
func (f Fence) Before(other Fence) bool {
	return f.Run < other.Run || (f.Run == other.Run && f.Attempt < other.Attempt)
}

// Tag says which attempt at which work a session belongs to.
type Tag struct {
	// Work is at most 16 letters and digits. Empty means that the session is not tagged.
	Work  string
	Fence Fence
}

// Claim is a Solution's use of a table.
type Claim struct {
	Solution string
	Created  bool
}
