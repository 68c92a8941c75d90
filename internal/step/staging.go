package step

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
)

// HandoverStore is the store's side of a step's commits. A Handover with row data is staged before the commit, which
// holds only its serial, and promoted afterwards. Any other is in the checkpoint itself, and goes to Hand.
type HandoverStore interface {
	// Hand applies a committed Handover, unless it has already applied that one or a later one.
	Hand(ctx context.Context, pass string, h Handover) error
	// Stage durably stores a Handover under its Serial, and does not apply it.
	Stage(ctx context.Context, pass string, h Handover) error
	// Promote applies a staged Handover at most once. found is false if this store has never had that serial.
	Promote(ctx context.Context, serial string) (found bool, err error)
	// DiscardStaged deletes the staged Handovers whose serials are lower than beforeSerial.
	DiscardStaged(ctx context.Context, beforeSerial string) error
}

// MissingRecords counts the records that a checkpoint has as processed, and that the attempt's store does not hold.
// They are in another state directory, or were lost when the store was restored from a backup.
type MissingRecords struct {
	FailedCount, WaitingCount int64
	// Run is the ID of the run that wrote the checkpoint. Done says that it completed the step, and so reported them.
	Run  string
	Done bool
}

// Describe returns a message for the user, or "" if no record is missing.
func (m MissingRecords) Describe() string {
	if m.FailedCount+m.WaitingCount == 0 {
		return ""
	}
	return fmt.Sprintf("run %s left %d failed and %d waiting records that are not in this state directory, and net "+
		"change skips them: finish them from that run's state directory, or read them again with sluice rewind",
		m.Run, m.FailedCount, m.WaitingCount)
}

func wrapStoreError(err error) error {
	if err == nil {
		return nil
	}
	return connector.Passing(fmt.Errorf("write to the store: %w", err))
}

// stagePending moves next.Pending to the store if it has row data, and leaves a reference in its place.
func (j *Journal[S]) stagePending(ctx context.Context, next *Checkpoint[S]) error {
	pending := next.Pending
	if pending.isEmpty() {
		next.Pending = Handover{}
	}
	if !pending.hasRowData() {
		return nil
	}
	next.Pending, next.Staged = Handover{}, pending.Serial
	return wrapStoreError(j.attempt.Supervisor.Stage(ctx, next.Pass, pending))
}

// applyPending has the store apply the Handover of the last commit. found is false if the store never staged it.
func (j *Journal[S]) applyPending(ctx context.Context) (found bool, err error) {
	found = true
	switch {
	case j.Last.Staged != "":
		found, err = j.attempt.Supervisor.Promote(ctx, j.Last.Staged)
	case !j.Last.Pending.isEmpty():
		err = j.attempt.Supervisor.Hand(ctx, j.Last.Pass, j.Last.Pending)
	}
	if err == nil {
		j.Last.Pending, j.Last.Staged = Handover{}, ""
	}
	return found, wrapStoreError(err)
}

// recoverPending completes the last commit of an earlier attempt, and discards what such attempts staged in vain.
// The caller has raised the fence, so no commit can refer to the discarded Handovers any more.
func (j *Journal[S]) recoverPending(ctx context.Context) error {
	last := &j.Last
	isForeign := last.Version >= encryptedVersion && last.KeyID != j.keyID
	if isForeign {
		last.Pending, last.Staged = Handover{}, ""
		last.Epoch++
	}
	// An earlier version does not name its store. A serial from another one must not mask this attempt's Handovers.
	last.Pending.Serial = min(last.Pending.Serial, j.serial())
	found, err := j.applyPending(ctx)
	if err != nil {
		return err
	}
	if isForeign || !found {
		j.Missing = MissingRecords{
			FailedCount: last.Failures, WaitingCount: last.WaitingCount, Run: last.Run, Done: last.Done,
		}
	}
	if isForeign && last.Origin == j.attempt.Origin && !last.Done {
		return fmt.Errorf("%w: the checkpoint of %s is encrypted with a key that this store does not have, "+
			"as after a restore from a backup: run again without --resume", ErrChanged, j.attempt.Key.Step)
	}
	return wrapStoreError(j.attempt.Supervisor.DiscardStaged(ctx, j.serial()))
}

// upgradeCheckpoint rewrites a checkpoint of an earlier version, which may hold row data as plain text.
// It cannot be left to the next commit, since a step that is done has none.
func (j *Journal[S]) upgradeCheckpoint(ctx context.Context) error {
	if j.Last.Version == 0 || j.Last.Version >= encryptedVersion {
		return nil
	}
	return j.target.Transact(ctx, func() error { return j.saveCheckpoint(ctx, j.target, &j.Last) })
}
