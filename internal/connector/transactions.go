package connector

import (
	"context"
	"slices"
	"time"
)

// TransactionLister is a session that can list the open transactions of other sessions.
type TransactionLister interface {
	// ListOpenTransactions returns every transaction that may later commit a change to the session's database.
	ListOpenTransactions(ctx context.Context) (OpenTransactions, error)
}

// OpenTransactions is the set of transactions that were open at one instant. Checkpoints store it.
type OpenTransactions struct {
	// Server identifies the server process. IDs and numbers from different processes are not comparable.
	Server string `json:"server"`
	// IDs identifies each transaction to the server's administrator.
	IDs []string `json:"ids,omitempty"`
	// From and To are for a replica, which knows only a half-open range of its primary's transaction numbers.
	// From is the number of the oldest open transaction.
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
}

// IsEmpty reports whether the set has no transaction.
func (t OpenTransactions) IsEmpty() bool { return len(t.IDs) == 0 && t.From >= t.To }

// Intersect returns the transactions of t that are still open in later, which must have the same Server.
func (t OpenTransactions) Intersect(later OpenTransactions) OpenTransactions {
	t.IDs = slices.DeleteFunc(slices.Clone(t.IDs), func(id string) bool { return !slices.Contains(later.IDs, id) })
	t.From = later.From
	return t
}

// UncommittedReader is a session that can read the uncommitted rows of other sessions.
type UncommittedReader interface {
	// ReadUncommitted calls read, during which the session's scans use the isolation level READ UNCOMMITTED.
	ReadUncommitted(ctx context.Context, read func() error) error
	// GetOldestStatementAge returns an upper bound on how long any visible statement of another session has run.
	// Such a statement has its timestamp already, but may have written no row yet.
	GetOldestStatementAge(ctx context.Context) (time.Duration, error)
}
