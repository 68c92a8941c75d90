package step

import (
	"context"
	"time"
)

// Handover is what a commit holds for the store. See HandoverStore for how it gets there.
type Handover struct {
	// Serial rises with each commit of a step, so that the store can ignore a Handover that comes again or late.
	Serial string `json:"serial,omitempty"`
	// Failures are the records that failed.
	Failures []Failure `json:"failures,omitempty"`
	// Complete says that this pass has taken the place of earlier ones, so that their failures are out of date.
	Complete bool `json:"complete,omitempty"`
	// Handled holds the identities of records that the pass has met, whose failures in earlier commits are out of date.
	Handled []int64 `json:"handled,omitempty"`
	// Reprocessed are the failed records that have been taken up again.
	Reprocessed []FailureID `json:"reprocessed,omitempty"`
	// Woken are the IDs of the records that have left a Wait, and Waiting those that have entered one.
	Woken   []string `json:"woken,omitempty"`
	Waiting []Waiter `json:"waiting,omitempty"`
}

func (h Handover) isEmpty() bool {
	return !h.Complete && len(h.Failures)+len(h.Handled)+len(h.Reprocessed)+len(h.Woken)+len(h.Waiting) == 0
}

func (h Handover) hasRowData() bool { return len(h.Failures)+len(h.Handled)+len(h.Waiting) > 0 }

// Kept is a source record that is not finished.
type Kept struct {
	// Key, File and Line say which record it is, where the source has them.
	Key  string `json:"key,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Identity is the same for each version of a Map's record. It is 0 for an entity's, and for one that was not readable.
	Identity int64    `json:"identity,omitempty"`
	Columns  []string `json:"columns"`
	// Values is the record, as record.Encode writes it.
	Values []byte `json:"values"`
	// Overflow is nil unless the store has truncated large values in Values.
	Overflow *Overflow `json:"overflow,omitempty"`
	// Bookmark is the Map's own note of the record's last Wait, if it has had one.
	Bookmark []byte `json:"bookmark,omitempty"`
	// Epoch is the Checkpoint's when a Map stored the record.
	Epoch int64 `json:"epoch,omitempty"`
	// SourceVersion is zero unless a Map's target has a reference to the record.
	SourceVersion SourceVersion `json:"sourceVersion,omitzero"`
}

// SourceVersion identifies one version of a source row, without its values.
type SourceVersion struct {
	Hash  []byte `json:"hash"`
	Stamp Stamp  `json:"stamp"`
}

// Failure is a record that could not be loaded.
type Failure struct {
	// Number is its place among the failures of its pass, from 1.
	Number int64 `json:"number"`
	// Block names where in a Map it failed.
	Block  string `json:"block,omitempty"`
	Reason string `json:"reason"`
	// Outdated says that a later record has taken its place.
	Outdated bool `json:"outdated,omitempty"`
	Kept
}

// FailureID names one of a step's failed records.
type FailureID struct {
	Pass   string `json:"pass"`
	Number int64  `json:"number"`
}

// Waiter is a record in a Wait.
type Waiter struct {
	// ID sorts in the order in which records began to wait.
	ID  string    `json:"id"`
	Due time.Time `json:"due"`
	// Map is the hash of the Map as it was then.
	Map string `json:"map"`
	Kept
}

// Waits sums up a step's waiting records.
type Waits struct {
	Count int
	// Next and Last are when the first and the last of them are due.
	Next, Last time.Time
}

// Shelf is the store's part of one step. An entity uses only its Rewinds.
type Shelf interface {
	CallLog
	// Waits sums up the waiting records.
	Waits(ctx context.Context) (Waits, error)
	// Due returns the first of those that are due by a time.
	Due(ctx context.Context, by time.Time, most int) ([]Waiter, error)
	// Stranded returns the first of those that began to wait in a Map with another hash.
	Stranded(ctx context.Context, hash string, most int) ([]Waiter, error)
	// Identities returns those of the failed records.
	Identities(ctx context.Context) ([]int64, error)
	// Reprocessable returns the oldest failed records of other runs.
	Reprocessable(ctx context.Context, most int) ([]FailureID, []Failure, error)
	Rewinds(ctx context.Context) ([]Rewind, error)
}
