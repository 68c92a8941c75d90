package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/sluice/sluice/internal/connector"
)

// checkpointVersion is the format of a Checkpoint. Raise it with any change that an older Sluice would misread.
const checkpointVersion = 3

// encryptedVersion is the first format that stages its records in the store and encrypts its private fields.
const encryptedVersion = 3

// Checkpoint is a step's progress, committed with its data. S is the engine's own state.
type Checkpoint[S any] struct {
	Version int `json:"version"`
	// KeyID identifies the EncryptionKey of the store that wrote the checkpoint.
	KeyID  string `json:"keyId"`
	Origin string `json:"origin"`
	// Run is the run that Counts belong to.
	Run string `json:"run"`
	Counts
	// Pass identifies one journey through the source, which may span resumes. A later pass sorts later.
	Pass string `json:"pass"`
	// Failures counts the failed records of the pass.
	Failures int64 `json:"failures"`
	// WaitingCount is the number of the step's waiting records in the store. A new run inherits it.
	WaitingCount int64 `json:"waitingCount,omitempty"`
	// Pending is the last commit's Handover. If that has row data, it is in the store under the serial Staged instead.
	Pending Handover `json:"pending,omitzero"`
	Staged  string   `json:"staged,omitempty"`
	Done    bool     `json:"done"`
	// WasDone says that an earlier pass was completed. A new run inherits it.
	WasDone bool `json:"wasDone,omitempty"`
	// Epoch rises each time that another store opens the checkpoint. DoneEpoch is the Epoch of a Map's last complete
	// pass. A new run inherits both.
	Epoch     int64 `json:"epoch,omitempty"`
	DoneEpoch int64 `json:"doneEpoch,omitempty"`
	// Mark and Folder are parts that a new run inherits. Mark is nil without net change by a column, and Folder without a Drop.
	Mark   *Mark     `json:"mark,omitempty"`
	Folder *FileMark `json:"folder,omitempty"`
	// Memory is inherited too. It is zero without an API.
	Memory Memory `json:"memory,omitzero"`
	State  S      `json:"state"`
}

// Fail adds a failed record.
func (c *Checkpoint[S]) Fail(f Failure) {
	c.Failures++
	f.Number = c.Failures
	c.Pending.Failures = append(c.Pending.Failures, f)
}

// Decode reads a stored checkpoint, without decrypting its private fields. Nothing stored gives the zero Checkpoint.
func Decode[S any](stored []byte) (Checkpoint[S], error) {
	return decodeCheckpoint[S](stored, newCodec(EncryptionKey{}))
}

func decodeCheckpoint[S any](stored []byte, codec codec) (Checkpoint[S], error) {
	var c Checkpoint[S]
	if stored == nil {
		return c, nil
	}
	err := codec.unmarshal(stored, &c)
	if c.Version < encryptedVersion {
		c = Checkpoint[S]{}
		err = json.Unmarshal(stored, &c)
	}
	if c.Version > checkpointVersion {
		return c, fmt.Errorf("the checkpoint has format %d, which needs a newer Sluice", c.Version)
	}
	if err != nil {
		return c, fmt.Errorf("read the checkpoint: %w", err)
	}
	return c, nil
}

// Peek reads a checkpoint, and writes nothing.
func Peek[S any](ctx context.Context, ledger connector.Ledger, key connector.CheckpointKey) (Checkpoint[S], error) {
	stored, err := ledger.Peek(ctx, key)
	if err != nil {
		return Checkpoint[S]{}, fmt.Errorf("read the checkpoint: %w", err)
	}
	return Decode[S](stored)
}

// Target is where a Journal keeps its checkpoint.
type Target interface {
	connector.Transactor
	connector.Ledger
}

// Journal commits an Attempt's operations, each together with the checkpoint that records it.
type Journal[S any] struct {
	// Last is the checkpoint as last committed. While operations run beside each other, reach it through Amend.
	Last Checkpoint[S]
	// Unsure says that a commit's answer was lost, or its failures did not reach the store. Opening a Journal settles both.
	Unsure bool
	// Missing is zero unless the store lacks records of the checkpoint that Open found.
	Missing MissingRecords

	target  Target
	attempt Attempt
	codec   codec
	keyID   string
	commits int
	// mu is held from the recording of an operation until it is committed and handed over.
	mu sync.Mutex
}

// Open fences out earlier attempts and reads where they left off. A run that resumes nothing gets a blank checkpoint.
func Open[S any](ctx context.Context, target Target, attempt Attempt) (*Journal[S], error) {
	stored, err := target.Take(ctx, attempt.Key, attempt.getTargetFence())
	if err != nil {
		return nil, fmt.Errorf("take the checkpoint: %w", err)
	}
	key := attempt.EncryptionKey
	j := &Journal[S]{target: target, attempt: attempt, codec: newCodec(key), keyID: key.computeID()}
	if j.Last, err = decodeCheckpoint[S](stored, j.codec); err != nil {
		return nil, err
	}
	if err := j.recoverPending(ctx); err != nil {
		return nil, err
	}
	if err := j.upgradeCheckpoint(ctx); err != nil {
		return nil, err
	}
	switch {
	case j.Last.Origin != attempt.Origin:
		j.Last = j.Last.copyInherited()
	case j.Last.Run != attempt.Run:
		j.Last.Counts = Counts{}
	}
	return j, nil
}

// copyInherited returns the fields that outlast a pass.
func (c *Checkpoint[S]) copyInherited() Checkpoint[S] {
	return Checkpoint[S]{
		WaitingCount: c.WaitingCount, WasDone: c.WasDone || c.Done, Mark: c.Mark, Folder: c.Folder, Memory: c.Memory,
		Epoch: c.Epoch, DoneEpoch: c.DoneEpoch,
	}
}

// Blank returns the checkpoint of a new pass.
func (j *Journal[S]) Blank() Checkpoint[S] {
	blank := j.Last.copyInherited()
	blank.Pass = j.serial()
	return blank
}

// serial names the commit under way, and sorts after that of every earlier one.
func (j *Journal[S]) serial() string {
	return fmt.Sprintf("%015d.%09d.%09d", j.attempt.Fence.Run, j.attempt.Fence.Attempt, j.commits)
}

// Report returns where the Journal stands. A nil Journal has counted nothing.
func (j *Journal[S]) Report() Report {
	if j == nil {
		return Report{}
	}
	return Report{Counted: true, Counts: j.Last.Counts, Unsure: j.Unsure, Done: j.Last.Done}
}

var errUnsure = connector.Passing(errors.New("the last commit is not settled"))

// Commit runs one operation in a transaction. The operation records what it did in next.
// An Unsure Journal commits nothing more, since the target may be ahead of Last.
func (j *Journal[S]) Commit(ctx context.Context, operation func(next *Checkpoint[S]) error) error {
	if j.Unsure {
		return errUnsure
	}
	return j.CommitBeside(ctx, j.target, func() error { return nil }, operation)
}

// Amend lets change read Last, or restate it in a way that need not be committed, between two commits.
func (j *Journal[S]) Amend(change func(last *Checkpoint[S])) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.Last)
}

// CommitBeside is Commit for operations that run at once, each in a session of its own. Their work overlaps,
// and they take turns only to record it and commit, so that a step has one checkpoint however it is divided.
func (j *Journal[S]) CommitBeside(ctx context.Context, target Target, work func() error, record func(next *Checkpoint[S]) error) error {
	var next Checkpoint[S]
	var locked, committing bool
	defer func() {
		if locked {
			j.mu.Unlock()
		}
	}()
	err := target.Transact(ctx, func() error {
		if err := work(); err != nil {
			return err
		}
		j.mu.Lock()
		if locked = true; j.Unsure {
			return errUnsure
		}
		j.commits++
		next = j.Last
		next.Pending.Serial = j.serial()
		if err := record(&next); err != nil {
			return err
		}
		next.Pending.Serial, next.Origin, next.Run = j.serial(), j.attempt.Origin, j.attempt.Run
		if err := j.stagePending(ctx, &next); err != nil {
			return err
		}
		if err := j.saveCheckpoint(ctx, target, &next); err != nil {
			return err
		}
		err := j.attempt.Supervisor.Permit(ctx)
		committing = err == nil
		return err
	})
	if err != nil {
		if committing {
			j.Unsure = !errors.Is(err, context.Canceled) && !connector.IsRejected(err)
		}
		return err
	}
	j.Last = next
	_, err = j.applyPending(context.WithoutCancel(ctx))
	j.Unsure = err != nil
	return err
}

// saveCheckpoint writes c in the current format, within the transaction that is open on target.
func (j *Journal[S]) saveCheckpoint(ctx context.Context, target Target, c *Checkpoint[S]) error {
	c.Version, c.KeyID = checkpointVersion, j.keyID
	state, err := j.codec.marshal(c)
	if err != nil {
		return err
	}
	if err := target.Save(ctx, j.attempt.Key, j.attempt.getTargetFence(), state); err != nil {
		return fmt.Errorf("save the checkpoint: %w", err)
	}
	return nil
}
