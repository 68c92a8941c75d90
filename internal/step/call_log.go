package step

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
)

// CallLog is a Map's write-ahead log of API calls that must not be repeated. It is in the store, because the
// transaction on the checkpoint's target is open, and may be rolled back, while a call is sent.
// Its methods return connector.ErrFenced once an attempt with a higher fence has acquired it.
type CallLog interface {
	// AcquireCallLog fences out earlier attempts, and returns the log's ID and its entry, which may be zero.
	AcquireCallLog(ctx context.Context, fence connector.Fence) (logID string, entry CallLogEntry, err error)
	// SaveCallLog durably replaces the entry.
	SaveCallLog(ctx context.Context, fence connector.Fence, entry CallLogEntry) error
}

// CallLogEntry holds the calls of the one record in flight.
type CallLogEntry struct {
	// Sequence is greater than the checkpoint's CallLogState.Sequence until a commit has accounted for the record.
	Sequence int64 `json:"sequence,omitempty"`
	// VersionKey identifies the record with its values, and RecordKey whatever its values.
	VersionKey string `json:"versionKey,omitempty"`
	RecordKey  string `json:"recordKey,omitempty"`
	Calls      Calls  `json:"calls,omitzero"`
}

// CallLogState is a checkpoint's reference to a CallLog.
type CallLogState struct {
	// Sequence is that of the latest CallLogEntry that the checkpoint accounts for.
	Sequence int64 `json:"sequence,omitempty"`
	// LogID is the log that may have a later entry. It is empty after an attempt that left no record in flight.
	LogID string `json:"logId,omitempty"`
	// NextVersionKey identifies the record after the last commit, if that was known.
	NextVersionKey string `json:"nextVersionKey,omitempty"`
	// IsLogLost means that the log was in a store that is gone. The first record to make a call,
	// from NextVersionKey on, is then in doubt.
	IsLogLost bool `json:"logLost,omitempty"`
}
