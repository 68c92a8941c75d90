package mapping

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// referenceStamp is the stamp column of a reference's row. versions.forget never deletes it.
const referenceStamp = step.Beginning

// reference is the target's entry for a failed or waiting record. It has no row data, and lets another installation
// read that record from the source again. Its row is in the table of versions, under a key longer than hashSize.
type reference struct {
	step.SourceVersion
	Identity  int64 `json:"identity"`
	IsWaiting bool  `json:"isWaiting,omitempty"`
	// StoreID names the store that has the record, and Epoch is its step.Kept.Epoch there.
	StoreID string `json:"storeId"`
	Epoch   int64  `json:"epoch,omitempty"`
	// ReportedEpoch is the last epoch that listed the record as failed because it could not continue it, or 0.
	ReportedEpoch int64 `json:"reportedEpoch,omitempty"`
	// MapHash is step.Waiter.Map. Wait has WaitCount 0 if the record has reached no Wait.
	MapHash string       `json:"mapHash,omitempty"`
	Wait    waitPosition `json:"wait,omitzero"`
}

// waitPosition is the part of a bookmark that has no row data.
type waitPosition struct {
	Index     int `json:"wait"`
	WaitCount int `json:"waits"`
	// Due is zero if a formula computed it.
	Due time.Time `json:"due,omitzero"`
}

// newReference returns the reference to kept, which must have a SourceVersion.
func newReference(kept step.Kept, isWaiting bool) reference {
	var mark bookmark
	_ = json.Unmarshal(kept.Bookmark, &mark) // it has none, or resume reports it
	position := waitPosition{Index: mark.Wait, WaitCount: mark.Waits}
	if !mark.IsDueComputed {
		position.Due = mark.Due
	}
	return reference{
		SourceVersion: kept.SourceVersion, Identity: kept.Identity, IsWaiting: isWaiting, Epoch: kept.Epoch,
		Wait: position,
	}
}

// getKey is unique for each waiting version, but for each failed identity, since a later version outdates a failure.
func (ref reference) getKey() record.Value {
	if ref.IsWaiting {
		return record.NewBytes(append([]byte{'w'}, ref.Hash...))
	}
	return record.NewBytes(binary.BigEndian.AppendUint64(make([]byte, hashSize), uint64(ref.Identity)))
}

// referenceTable reads and writes the references of one Map. Its writes join the open transaction.
type referenceTable struct {
	target connector.Target
	name   string
	// entity is nil until load has found the table.
	entity *connector.Entity
}

// load reports whether the table exists.
func (t *referenceTable) load(ctx context.Context) (exists bool, err error) {
	if t.entity == nil {
		t.entity, err = describeVersions(ctx, t.target, t.name)
	}
	return t.entity != nil, err
}

// listAll scans the whole table.
func (t *referenceTable) listAll(ctx context.Context) (map[record.Value]reference, error) {
	if exists, err := t.load(ctx); !exists {
		return nil, err
	}
	where := fmt.Sprintf("length(row_key) > %d", hashSize)
	return t.query(ctx, connector.Lookup{Values: record.NewCountedBatch(0, 1, nil), Where: where})
}

// findByKeys returns a nil map only if the table does not exist.
func (t *referenceTable) findByKeys(ctx context.Context, keys []record.Value) (map[record.Value]reference, error) {
	if exists, err := t.load(ctx); !exists {
		return nil, err
	}
	return t.query(ctx, connector.Lookup{Match: t.entity.Columns[:versionColumn], Values: record.NewBatch(1, keys)})
}

func (t *referenceTable) query(ctx context.Context, lookup connector.Lookup) (map[record.Value]reference, error) {
	lookup.Entity, lookup.Columns = t.entity, t.entity.Columns[versionColumn:stampColumn]
	found, err := t.target.Lookup(ctx, lookup)
	references := make(map[record.Value]reference, len(found.For))
	for i := 0; i < len(found.For) && err == nil; i++ {
		var ref reference
		err = json.Unmarshal([]byte(found.Rows.Cell(i, 0).Raw()), &ref)
		references[ref.getKey()] = ref
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t.name, err)
	}
	return references, nil
}

// save upserts references. Of several with one key, it keeps the last.
func (t *referenceTable) save(ctx context.Context, references []reference) error {
	encodedByKey := make(map[record.Value][]byte, len(references))
	for _, ref := range references {
		encodedByKey[ref.getKey()], _ = json.Marshal(ref) // wait.due bounds the year, and nothing else can fail
	}
	var cells []record.Value
	for key, encoded := range encodedByKey {
		cells = append(cells, key, record.NewBytes(encoded), record.NewInt(int64(referenceStamp)))
	}
	return t.writeRows(ctx, connector.Upsert, record.NewBatch(3, cells))
}

func (t *referenceTable) deleteKeys(ctx context.Context, keys []record.Value) error {
	return t.writeRows(ctx, connector.Delete, record.NewBatch(1, keys))
}

func (t *referenceTable) writeRows(ctx context.Context, op connector.Op, rows record.Batch) error {
	if rows.Len() == 0 {
		return nil
	}
	if exists, err := t.load(ctx); !exists {
		return err
	}
	write := connector.Write{
		Op: op, Entity: t.entity, Columns: t.entity.Columns[:len(rows.Row(0))], Match: t.entity.Key, Rows: rows,
	}
	_, err := t.target.Write(ctx, write)
	return err
}

// saveReferences sets the epoch of the records that next hands to the store, and updates the references to match.
func (r *runner) saveReferences(ctx context.Context, next *checkpoint) error {
	var outdatedKeys []record.Value
	for _, identity := range next.Pending.Handled {
		outdatedKeys = append(outdatedKeys, reference{Identity: identity}.getKey())
	}
	var references []reference
	add := func(kept *step.Kept, isWaiting bool, mapHash string) {
		if kept.Epoch = next.Epoch; kept.SourceVersion.Hash != nil {
			ref := newReference(*kept, isWaiting)
			ref.StoreID, ref.MapHash = r.storeID, mapHash
			references = append(references, ref)
		}
	}
	for i := range next.Pending.Failures {
		if failure := &next.Pending.Failures[i]; !failure.Outdated {
			add(&failure.Kept, false, "")
		}
	}
	for i := range next.Pending.Waiting {
		add(&next.Pending.Waiting[i].Kept, true, next.Pending.Waiting[i].Map)
	}
	if err := r.references.deleteKeys(ctx, outdatedKeys); err != nil {
		return err
	}
	return r.references.save(ctx, references)
}

// storedRecords are failed or waiting records that have been read from the store.
type storedRecords struct {
	kept      []step.Kept
	isWaiting bool
}

func collectWaiters(waiters []step.Waiter) storedRecords {
	records := storedRecords{isWaiting: true}
	for _, waiter := range waiters {
		records.kept = append(records.kept, waiter.Kept)
	}
	return records
}

func collectFailures(failures []step.Failure) storedRecords {
	var records storedRecords
	for _, failure := range failures {
		records.kept = append(records.kept, failure.Kept)
	}
	return records
}

// listKeys returns the keys of the references that the records have.
func (s storedRecords) listKeys() (keys []record.Value) {
	for _, kept := range s.kept {
		if kept.SourceVersion.Hash != nil {
			keys = append(keys, s.getKey(kept))
		}
	}
	return keys
}

func (s storedRecords) getKey(kept step.Kept) record.Value {
	return reference{SourceVersion: kept.SourceVersion, Identity: kept.Identity, IsWaiting: s.isWaiting}.getKey()
}

// findAdopted returns the indexes of the records that another installation has adopted or outdated.
func (r *runner) findAdopted(ctx context.Context, records storedRecords) (indexes []int, err error) {
	var references map[record.Value]reference
	for i, kept := range records.kept {
		if kept.Epoch == r.journal.Last.Epoch || kept.SourceVersion.Hash == nil {
			continue
		}
		if references == nil {
			if references, err = r.references.findByKeys(ctx, records.listKeys()); references == nil {
				return nil, err
			}
		}
		if ref, exists := references[records.getKey(kept)]; !exists || ref.Epoch != kept.Epoch {
			indexes = append(indexes, i)
		}
	}
	return indexes, nil
}

var errEarlierEpoch = errors.New("another installation has run the Map since this record failed, and may have " +
	"written it or a newer version: check the target, and then reprocess it again or dismiss it")
