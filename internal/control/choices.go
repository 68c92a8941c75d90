package control

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// ReprocessSome starts a run that takes the failed records with these IDs again. A Replication copies their whole entities.
func (c *Control) ReprocessSome(ctx context.Context, name, by string, ids []string) (wire.Run, error) {
	keys, err := c.failedKeys(ctx, name, ids)
	if err != nil {
		return wire.Run{}, err
	}
	choice, count, err := c.Store.Choose(ctx, name, keys)
	if err != nil {
		return wire.Run{}, err
	}
	return c.reprocessChoice(ctx, name, by, choice, count)
}

// ReprocessUpTo is ReprocessSome for the failed records whose Sequence is at most upTo, which may be store.Unbounded.
func (c *Control) ReprocessUpTo(ctx context.Context, name, by string, upTo int64) (wire.Run, error) {
	if upTo == store.Unbounded {
		return c.Start(ctx, wire.Start{Solution: name, Reprocess: true, By: by})
	}
	if _, err := c.applied(ctx, name); err != nil {
		return wire.Run{}, err
	}
	choice, count, err := c.Store.ChooseUpTo(ctx, name, upTo)
	if err != nil {
		return wire.Run{}, err
	}
	return c.reprocessChoice(ctx, name, by, choice, count)
}

func (c *Control) reprocessChoice(ctx context.Context, name, by, choice string, recordCount int64) (wire.Run, error) {
	if recordCount == 0 {
		return wire.Run{}, Refuse(WrongState, "none of those records is among the failed ones of %s any longer", name)
	}
	return c.Start(ctx, wire.Start{Solution: name, Reprocess: true, Choice: choice, By: by})
}

// ReprocessSomeMessages is ReprocessMessages for the failed records with these IDs.
func (c *Control) ReprocessSomeMessages(ctx context.Context, name string, ids []string) (Reopened, error) {
	keys, err := c.failedKeys(ctx, name, ids)
	if err := cmp.Or(err, c.checkPackage(ctx, name)); err != nil {
		return Reopened{}, err
	}
	messages := make([]string, len(keys))
	for i, key := range keys {
		messages[i] = key.Pass
	}
	messages, err = c.Store.ReopenMessages(ctx, name, messages...)
	return Reopened{Count: len(messages), IDs: messages}, err
}

// DismissSome drops the failed records with these IDs.
func (c *Control) DismissSome(ctx context.Context, name string, ids []string) (dismissed Dismissed, err error) {
	keys, err := c.failedKeys(ctx, name, ids)
	if err == nil {
		dismissed.Count, err = c.Store.DismissSome(ctx, name, keys)
	}
	return dismissed, err
}

func (c *Control) failedKeys(ctx context.Context, name string, ids []string) ([]store.FailedKey, error) {
	if _, err := c.Stored(ctx, name); err != nil {
		return nil, err
	}
	if len(ids) == 0 || len(ids) > LargestPage {
		return nil, Refuse(Invalid, "choose from 1 to %d failed records, not %d", LargestPage, len(ids))
	}
	keys := make([]store.FailedKey, len(ids))
	for i, id := range ids {
		if !readKey(id, &keys[i]) {
			return nil, Refuse(Invalid, "%.80q is not the ID of a failed record", id)
		}
	}
	return keys, nil
}
