package connector

import "context"

// LeaseStore keeps one lease for each Solution beside its checkpoints. Ledger.Peek reads one by its LeaseKey.
type LeaseStore interface {
	// ListLeases returns every lease by the name of its Solution, and writes nothing.
	ListLeases(ctx context.Context) (map[string][]byte, error)
	// SwapLease replaces a lease if it still equals previous, and reports whether it did. It is one statement outside
	// any transaction, so that a frozen process holds no lock. Ledger.Take must have created the lease's row.
	SwapLease(ctx context.Context, solution string, previous, next []byte) (bool, error)
	// ListFences returns the fences of a Solution's checkpoints, highest first, and writes nothing.
	ListFences(ctx context.Context, solution string) ([]StoredFence, error)
	// RaiseFences makes every attempt at a Solution with a Fence.Run below runNumber fail with ErrFenced.
	RaiseFences(ctx context.Context, solution string, runNumber int64) error
}

// LeaseKey names the row of a Solution's lease. No store has an empty ID, so it is never a step's key.
func LeaseKey(solution string) CheckpointKey { return CheckpointKey{Solution: solution} }

// StoredFence describes one checkpoint.
type StoredFence struct {
	// Store is CheckpointKey.Store, and RunNumber is Fence.Run.
	Store     string
	RunNumber int64
	// HasState is false if no attempt has committed the checkpoint.
	HasState bool
}
