package mapping

import (
	"context"
	"errors"
	"maps"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// callLog is a runner's open step.CallLog.
type callLog struct {
	// sequence is that of the entry for the open operation's record.
	sequence int64
	// hasEntry means that the store holds an entry, which may have row data.
	hasEntry bool
}

// needsCallLog reports whether the Map may send a request that must not be repeated.
func (p *program) needsCallLog(apis map[string]connector.API) bool {
	for _, api := range apis {
		if p.sends && !api.IsIdempotent() {
			return true
		}
	}
	return false
}

// openCallLog moves the entry of an interrupted attempt into the checkpoint, where its record will find it.
func (r *runner) openCallLog(ctx context.Context) error {
	logID, entry, err := r.Shelf.AcquireCallLog(ctx, r.Fence)
	if err != nil {
		return err
	}
	r.callLog = &callLog{hasEntry: entry.Sequence > 0}
	memory := r.journal.Last.Memory
	state := &memory.CallLog
	isUnaccounted := entry.Sequence > state.Sequence
	if state.LogID == logID && !isUnaccounted {
		return nil
	}
	state.IsLogLost = state.IsLogLost || state.LogID != "" && state.LogID != logID
	if !state.IsLogLost {
		state.NextVersionKey = ""
	}
	state.LogID = logID
	if isUnaccounted {
		memory = withUnfinished(memory, entry)
	}
	return r.commitMemory(ctx, memory)
}

// withUnfinished returns memory with the calls of a record that was interrupted.
// A call in doubt stays so if the record's values change before it is taken again.
func withUnfinished(memory step.Memory, entry step.CallLogEntry) step.Memory {
	unfinished := map[string]step.Calls{}
	maps.Copy(unfinished, memory.Unfinished)
	if entry.Calls.InDoubt {
		unfinished[entry.RecordKey] = step.Calls{Seed: entry.Calls.Seed, InDoubt: true}
	}
	unfinished[entry.VersionKey] = entry.Calls
	memory.Unfinished = unfinished
	memory.CallLog.Sequence = max(memory.CallLog.Sequence, entry.Sequence)
	return memory
}

// takeUnfinished removes and returns the calls that an interrupted attempt made for f, or returns nil.
func (r *runner) takeUnfinished(memory *step.Memory, f *frame) *step.Calls {
	if len(memory.Unfinished) == 0 {
		return nil
	}
	versionKey, recordKey := r.likeness(f), r.getRecordKey(f)
	calls, found := memory.Unfinished[versionKey]
	if !found {
		calls, found = memory.Unfinished[recordKey]
	}
	if !found {
		return nil
	}
	memory.Unfinished = maps.Clone(memory.Unfinished)
	delete(memory.Unfinished, versionKey)
	delete(memory.Unfinished, recordKey)
	calls.Answers = maps.Clone(calls.Answers)
	return &calls
}

// getRecordKey is the same for every version of a record that has a key.
func (r *runner) getRecordKey(f *frame) string {
	if !r.source.hasKey(f.values) || r.source.guessesKey {
		return r.likeness(f)
	}
	return seed(f.kept.Identity, f.kept.Bookmark)
}

func (r *runner) buildCallLogEntry(f *frame) step.CallLogEntry {
	entry := step.CallLogEntry{VersionKey: r.likeness(f), RecordKey: r.getRecordKey(f), Calls: *f.calls}
	if r.callLog != nil {
		entry.Sequence = r.callLog.sequence
	}
	return entry
}

// attachCallLog makes f log its calls under the next sequence number, which the operation's commit accounts for.
func (r *runner) attachCallLog(state *step.CallLogState, f *frame) {
	r.callLog.sequence = r.journal.Last.Memory.CallLog.Sequence + 1
	state.Sequence = r.callLog.sequence
	if state.IsLogLost && (state.NextVersionKey == "" || state.NextVersionKey == r.likeness(f)) {
		state.NextVersionKey, f.calls.InDoubt = "", true
	}
	f.saveCalls = func(ctx context.Context, _ step.Calls) error {
		r.callLog.hasEntry = true
		return r.Shelf.SaveCallLog(ctx, r.Fence, r.buildCallLogEntry(f))
	}
}

// advanceCallLog updates state at the end of an operation that took the first takenCount of frames.
func (r *runner) advanceCallLog(state *step.CallLogState, frames []*frame, takenCount int) {
	if r.callLog == nil || takenCount == 0 {
		return
	}
	isInDoubt := errors.Is(frames[takenCount-1].cause, errEarlierAttemptInDoubt)
	if state.IsLogLost && (state.NextVersionKey != "" || !isInDoubt) {
		return
	}
	state.IsLogLost, state.NextVersionKey = false, ""
	if takenCount < len(frames) {
		state.NextVersionKey = r.likeness(frames[takenCount])
	}
}

// flushCallLog logs the answers of an interrupted record, or else clears the entry. It runs after force too.
// It returns no error, since an entry that is left at worst reports an answered call as in doubt.
func (r *runner) flushCallLog(ctx context.Context) {
	if r.callLog == nil || !r.callLog.hasEntry {
		return
	}
	var entry step.CallLogEntry
	if f := r.sending; f != nil && len(f.turns) > 0 {
		entry = r.buildCallLogEntry(f)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
	defer cancel()
	_ = r.Shelf.SaveCallLog(ctx, r.Fence, entry)
}

func (r *runner) commitMemory(ctx context.Context, memory step.Memory) error {
	return r.journal.Commit(ctx, func(next *checkpoint) error {
		next.Memory = memory
		return nil
	})
}
