package mapping

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// A run adopts the failed and waiting records of other installations: it finds their references in the target, and
// reads them from the source again. Waiting records come before the pass, as the run's own do. Failed records come
// after it, so that those that fail again cannot end the run before it has read anything new.

// The reasons of the records that cannot be adopted.
const (
	reasonRowMissing = "another installation left a failed or waiting record whose source row has since been " +
		"changed or deleted: finish it in that installation, or dismiss it"
	reasonNamesMissing = "another installation took this record through a write and a Wait, and only its store has " +
		"the names that the record had there: finish it in that installation, or dismiss it"
	reasonPartlyWritten = "this record failed in another installation, possibly after a write to an API or a second " +
		"database: reprocess it in that installation, or check those targets and reprocess it here"
)

// hasReferences reports whether the source can be read again for the records that net change skips.
func (s *source) hasReferences() bool {
	return s.netChange != nil && s.drop == nil && !s.entity.IsAPI()
}

// listForeignReferences returns those of all that this run has yet to adopt or to report.
func (r *runner) listForeignReferences(all map[record.Value]reference, isWaiting bool) (foreign []reference) {
	last := &r.journal.Last
	for _, ref := range all {
		isReported := ref.ReportedEpoch != 0 && (ref.ReportedEpoch == last.Epoch || ref.ReportedEpoch <= last.DoneEpoch)
		if ref.IsWaiting == isWaiting && ref.StoreID != r.storeID && !isReported {
			foreign = append(foreign, ref)
		}
	}
	return foreign
}

// adoptWaitingRecords runs before a pass. In any kind of run, it discounts from the journal's missing records those
// that have references.
func (r *runner) adoptWaitingRecords(ctx context.Context) error {
	missing := &r.journal.Missing
	beginsPass := r.journal.Last.State.Shape == "" && !r.Drain && !r.Reprocess
	if !r.source.hasReferences() || r.journal.Last.Mark == nil || (!beginsPass && missing.Describe() == "") {
		return nil
	}
	all, err := r.references.listAll(ctx)
	if err != nil {
		return err
	}
	waiting := r.listForeignReferences(all, true)
	missing.WaitingCount = max(missing.WaitingCount-int64(len(waiting)), 0)
	missing.FailedCount = max(missing.FailedCount-int64(len(r.listForeignReferences(all, false))), 0)
	if !beginsPass {
		return nil
	}
	if err := r.deleteDismissedReferences(ctx, all); err != nil || len(waiting) == 0 {
		return err
	}
	if err := r.adoptRecords(ctx, waiting); err != nil {
		return err
	}
	return r.failStranded(ctx)
}

// deleteDismissedReferences deletes this store's references to failed records that it no longer lists.
func (r *runner) deleteDismissedReferences(ctx context.Context, all map[record.Value]reference) error {
	dismissed := maps.Clone(all)
	maps.DeleteFunc(dismissed, func(_ record.Value, ref reference) bool {
		return ref.IsWaiting || ref.StoreID != r.storeID
	})
	if len(dismissed) == 0 {
		return nil
	}
	identities, err := r.Shelf.Identities(ctx)
	if err != nil {
		return connector.Passing(err)
	}
	for _, identity := range identities {
		delete(dismissed, reference{Identity: identity}.getKey())
	}
	if len(dismissed) == 0 {
		return nil
	}
	return r.commit(ctx, func(*checkpoint) error {
		return r.references.deleteKeys(ctx, slices.Collect(maps.Keys(dismissed)))
	})
}

// loadForeignReferences returns the references of other stores. It makes no query if there has been no other.
func (r *runner) loadForeignReferences(ctx context.Context) (map[record.Value]reference, error) {
	if r.journal.Last.Epoch == 0 || !r.source.hasReferences() {
		return map[record.Value]reference{}, nil
	}
	references, err := r.references.listAll(ctx)
	maps.DeleteFunc(references, func(_ record.Value, ref reference) bool { return ref.StoreID == r.storeID })
	return references, err
}

// adoptFailedRecords runs after a pass, whose later versions have deleted the references that they outdate.
func (r *runner) adoptFailedRecords(ctx context.Context) error {
	if r.Drain || r.Reprocess || r.journal.Last.Done || r.journal.Last.State.Exited {
		return nil
	}
	references, err := r.loadForeignReferences(ctx)
	failed := r.listForeignReferences(references, false)
	if err != nil || len(failed) == 0 {
		return err
	}
	r.feed.close(r)
	r.feed.reader = nil
	return r.adoptRecords(ctx, failed)
}

// adoption is the progress of adoptRecords.
type adoption struct {
	// remaining has the references whose rows have not been found yet, by identity.
	remaining map[int64][]reference
	// changedKeys has the step.Kept.Key of those whose rows have been found in another version.
	changedKeys map[int64]string
	// floor is that of the pass.
	floor step.Stamp
}

// takeReference removes and returns the reference to the version that f has.
func (a *adoption) takeReference(f *frame, s *source) (_ reference, isFound bool) {
	identity := f.kept.Identity
	candidates := a.remaining[identity]
	if len(candidates) == 0 {
		return reference{}, false
	}
	kept := s.keep(f)
	index := slices.IndexFunc(candidates, func(ref reference) bool {
		// No pass reads a row below the floor that has changed without a new stamp, as it does by gaining a column.
		return bytes.Equal(ref.Hash, kept.SourceVersion.Hash) || (ref.Stamp == f.stamp && f.stamp < a.floor)
	})
	if index < 0 {
		a.changedKeys[identity] = kept.Key
		return reference{}, false
	}
	ref := candidates[index]
	a.remaining[identity] = slices.Delete(candidates, index, index+1)
	return ref, true
}

// adoptRecords scans the source from the lowest stamp of references, and commits the records of each page.
func (r *runner) adoptRecords(ctx context.Context, references []reference) error {
	r.Supervisor.Doing("the records that another installation left")
	mark := *r.journal.Last.Mark
	a := &adoption{remaining: map[int64][]reference{}, changedKeys: map[int64]string{}, floor: mark.Floor}
	for _, ref := range references {
		a.remaining[ref.Identity] = append(a.remaining[ref.Identity], ref)
		mark.Floor = min(mark.Floor, ref.Stamp)
	}
	query, prepare := r.source.scan(&mark)
	scanCtx, cancel := context.WithCancel(r.Supervisor.Halted())
	defer cancel()
	var commitErr error
	err := step.EachPage(scanCtx, r.source.session, query, func(page connector.Page) {
		if commitErr == nil {
			commitErr = r.adoptPage(ctx, a, prepare(page).frames)
		}
		if commitErr != nil {
			cancel()
		}
	})
	if err := cmp.Or(commitErr, err); err != nil {
		return err
	}
	return r.commit(ctx, func(next *checkpoint) error { return r.reportMissingRows(ctx, next, a) })
}

func (r *runner) adoptPage(ctx context.Context, a *adoption, frames []*frame) error {
	var matched []*frame
	var references []reference
	for _, f := range frames {
		if ref, isFound := a.takeReference(f, r.source); isFound {
			matched, references = append(matched, f), append(references, ref)
		}
	}
	if len(matched) == 0 {
		return nil
	}
	return r.commit(ctx, func(next *checkpoint) error {
		var adoptedKeys []record.Value
		var reported []reference
		for i, ref := range references {
			waiter, reason := r.rebuildWaiter(matched[i], ref)
			if reason == "" {
				addWaiter(next, waiter)
				adoptedKeys = append(adoptedKeys, ref.getKey())
				continue
			}
			waiter.SourceVersion = step.SourceVersion{} // the reference stays with the store that can finish it
			fail(next, step.Failure{Block: queryLabel, Reason: reason, Kept: waiter.Kept})
			reported = append(reported, ref)
		}
		return r.settleReferences(ctx, adoptedKeys, reported)
	})
}

// rebuildWaiter returns the record of ref as a waiting record. reason is not empty if it must fail instead.
func (r *runner) rebuildWaiter(f *frame, ref reference) (waiter step.Waiter, reason string) {
	waiter = step.Waiter{Map: r.hash, Kept: r.source.keep(f)}
	if ref.Wait.WaitCount > 0 {
		waiter.Bookmark, _ = json.Marshal(ref.Wait) // it has been decoded from JSON
	}
	if !ref.IsWaiting && (r.sends || len(r.secondaries) > 0) {
		return waiter, reasonPartlyWritten
	}
	if waiter.Bookmark == nil {
		return waiter, ""
	}
	if ref.IsWaiting {
		waiter.Map = ref.MapHash // failStranded reports a change
	}
	from, err := r.resume(waiter.Bookmark)
	switch {
	case err != nil && ref.Wait.WaitCount != len(r.program.waits):
		return waiter, err.Error()
	case err != nil && r.program.waits[ref.Wait.Index].mayFollowWrite:
		return waiter, reasonNamesMissing
	case err != nil:
		waiter.Bookmark = nil // it repeats no write if it starts from the top
		return waiter, ""
	case !ref.IsWaiting:
		return waiter, ""
	}
	f.due = ref.Wait.Due
	f.slots = make([]formula.Value, len(r.slots))
	f.slots[recordSlot] = f.record
	if from.wait.until != nil {
		f.due, err = from.wait.due(f, time.Now())
	}
	if err != nil {
		return waiter, err.Error()
	}
	waiter.Due = f.due
	waiter.Bookmark, _ = from.wait.mark(f) // due bounds the year, and nothing else can fail
	return waiter, ""
}

// reportMissingRows fails the references that the scan has not matched, except failures that a new version outdates.
func (r *runner) reportMissingRows(ctx context.Context, next *checkpoint, a *adoption) error {
	var outdatedKeys []record.Value
	var reported []reference
	for identity, references := range a.remaining {
		key, isChanged := a.changedKeys[identity]
		for _, ref := range references {
			if isChanged && !ref.IsWaiting {
				outdatedKeys = append(outdatedKeys, ref.getKey())
				continue
			}
			version := record.Encode(nil, record.NewBytes(ref.Hash))
			kept := step.Kept{Key: key, Columns: []string{"version"}, Values: version}
			fail(next, step.Failure{Block: queryLabel, Reason: reasonRowMissing, Kept: kept})
			reported = append(reported, ref)
		}
	}
	return r.settleReferences(ctx, outdatedKeys, reported)
}

// settleReferences deletes the references that have deletedKeys, and marks the reported ones as such.
func (r *runner) settleReferences(ctx context.Context, deletedKeys []record.Value, reported []reference) error {
	for i := range reported {
		reported[i].ReportedEpoch = r.journal.Last.Epoch
	}
	if err := r.references.deleteKeys(ctx, deletedKeys); err != nil {
		return err
	}
	return r.references.save(ctx, reported)
}
