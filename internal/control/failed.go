package control

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// FailedRecord is one with its reason. Its key, reason and values are all users' data.
type FailedRecord struct {
	ID       string                  `json:"id"`
	Run      string                  `json:"run"`
	Step     string                  `json:"step"`
	FailedAt wire.Time               `json:"failedAt"`
	Key      string                  `json:"key,omitempty"`
	File     string                  `json:"file,omitempty"`
	Line     int                     `json:"line,omitempty"`
	Block    string                  `json:"block,omitempty"`
	Reason   string                  `json:"reason"`
	Record   map[string]record.Value `json:"record"`
	Outdated bool                    `json:"outdated,omitempty"`
	// Sequence is higher for a record that failed or became outdated later. It can bound a dismiss or a reprocess.
	Sequence int64 `json:"sequence"`
	// Values are those of Record, in the order of their Columns.
	Columns []string       `json:"-"`
	Values  []record.Value `json:"-"`
	// kept is what they were decoded from.
	kept step.Kept
}

// Failed lists a Solution's failed records by step, oldest first. Large values are truncated: see LoadValues.
func (c *Control) Failed(ctx context.Context, name string, outdatedToo bool, page Page) (List[FailedRecord], error) {
	return c.listFailed(ctx, name, page, func(after store.FailedKey, limit int) ([]store.FailedRecord, error) {
		return c.Store.Failed(ctx, name, outdatedToo, after, limit)
	})
}

// ListOutdated is Failed for the outdated records alone.
func (c *Control) ListOutdated(ctx context.Context, name string, page Page) (List[FailedRecord], error) {
	return c.listFailed(ctx, name, page, func(after store.FailedKey, limit int) ([]store.FailedRecord, error) {
		return c.Store.ListOutdated(ctx, name, after, limit)
	})
}

type failedFetcher func(after store.FailedKey, limit int) ([]store.FailedRecord, error)

func (c *Control) listFailed(ctx context.Context, name string, page Page, fetch failedFetcher) (List[FailedRecord], error) {
	if _, err := c.Stored(ctx, name); err != nil {
		return List[FailedRecord]{}, err
	}
	key := func(r store.FailedRecord) store.FailedKey {
		return store.FailedKey{Step: r.Step, Pass: r.Pass, Number: r.Number}
	}
	stored, err := paged(page, key, fetch)
	records := shown(stored, func(r store.FailedRecord) FailedRecord {
		listed := FailedRecord{
			ID: writeKey(key(r)), Run: r.Run, Step: r.Step, FailedAt: wire.Time{Time: r.At}, Key: r.Key, File: r.File, Line: r.Line,
			Block: r.Block, Reason: r.Reason, Outdated: r.Outdated, Sequence: r.Sequence,
		}
		err = errors.Join(err, listed.setValues(r.Kept))
		return listed
	})
	return records, err
}

// Dismissed says how many failed records were dropped.
type Dismissed struct {
	Count int64 `json:"dismissed"`
}

// Dismiss drops the failed records that match filter.
func (c *Control) Dismiss(ctx context.Context, name string, filter store.FailedFilter) (Dismissed, error) {
	if _, err := c.Stored(ctx, name); err != nil {
		return Dismissed{}, err
	}
	count, err := c.Store.Dismiss(ctx, name, filter)
	if err != nil || count > 0 || filter.Step == "" || filter.Outdated {
		return Dismissed{Count: count}, err
	}
	steps, err := c.Store.FailedSteps(ctx, name)
	if len(steps) > 0 && !slices.Contains(steps, filter.Step) {
		err = Refuse(Invalid, "%q has no failed records%s", filter.Step, spelling.Suggest(filter.Step, steps))
	}
	return Dismissed{}, err
}
