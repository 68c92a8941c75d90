package step

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

var (
	// ErrChanged says that a position in the source no longer means what it did.
	ErrChanged = errors.New("the source changed since the run began")
	// ErrTooManyFailed says that the run has passed its max_failed.
	ErrTooManyFailed = errors.New("more records failed than max_failed allows")
)

// Task is one activity's work on one step, which Key.Step names.
type Task struct {
	Attempt
	// Shelf is the store's part of the step.
	Shelf Shelf
	// Others are the run's counts in its other steps.
	Others Counts
	// Final says that the other entities have had their turn, so that deletes can wait no longer.
	Final bool
	// Drain has a Map finish its waiting records, and start no other.
	Drain bool
	// Reprocess has a Map take its failed records in place of its query's.
	Reprocess bool
}

// Report is where a Task left its step. It is valid even beside an error.
type Report struct {
	// Counted says that the checkpoint was read. Without it nothing was written, and the rest is unknown.
	Counted bool
	Counts
	// Unsure is the Journal's.
	Unsure bool
	Done   bool
	// Deferred says that the rows are loaded, but that deleting must wait for tables that refer to this one.
	Deferred bool
	// Untouched says that a seal found nothing of this run's.
	Untouched bool
	// Idle says that nothing can be done until a waiting record is due.
	Idle  bool
	Notes string
}

// WorkID is the same for every attempt at a step, and fits in a name.
func WorkID(key connector.CheckpointKey) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(key.Store+"\x00"+key.Solution+"\x00"+key.Step))
}

// Tag returns what marks the Attempt's sessions.
func (a Attempt) Tag() connector.Tag {
	return connector.Tag{Work: WorkID(a.Key), Fence: a.getTargetFence()}
}

// getTargetFence returns the fence as the target has it. Fence itself orders only the attempts of one store.
func (a Attempt) getTargetFence() connector.Fence {
	return connector.Fence{Run: a.Fence.Run + a.fenceOffset, Attempt: a.Fence.Attempt}
}

// GetInstallation must be called before Grant.Apply, which may replace Key.Store.
func (a Attempt) GetInstallation() Installation {
	return Installation{StoreID: a.Key.Store, TakeOver: a.TakeOver}
}

// CheckFailures returns ErrTooManyFailed if the run is past the limit, which may be nil.
// It judges a share by all the rows that the step is expected to have, so that a bad start is not the end.
func (t Task) CheckFailures(limit *definition.Share, p Progress, done bool) error {
	failed, expected := t.Others.Failed+p.Failed, t.Others.Processed+p.Processed
	if !done {
		expected += max(p.Total-p.Read, 0)
	}
	const fewestToJudge = 1000
	if !done && p.Total == 0 {
		expected = max(expected, fewestToJudge)
	}
	if limit != nil && !limit.Allows(failed, expected) {
		return fmt.Errorf("%w: %d, and the limit is %s", ErrTooManyFailed, failed, limit)
	}
	return nil
}
