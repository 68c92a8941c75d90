package control

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/store"
)

// awaitServices returns once no process can answer a service by what the store held before.
func (c *Control) awaitServices() { time.Sleep(store.Remembered) }

// Reopened is the failed messages that are to be taken again.
type Reopened struct {
	Count int `json:"reprocessed"`
	// IDs are theirs.
	IDs []string `json:"-"`
}

// ReprocessMessages hands a package's failed messages to its Agent again, each from its last Wait.
// It takes those whose Sequence is at most upTo, which may be store.Unbounded.
func (c *Control) ReprocessMessages(ctx context.Context, name string, upTo int64) (Reopened, error) {
	if err := c.checkPackage(ctx, name); err != nil {
		return Reopened{}, err
	}
	ids, err := c.Store.ListFailedMessages(ctx, name, upTo)
	if len(ids) == 0 {
		return Reopened{}, err
	}
	ids, err = c.Store.ReopenMessages(ctx, name, ids...)
	return Reopened{Count: len(ids), IDs: ids}, err
}

func (c *Control) checkPackage(ctx context.Context, name string) error {
	stored, err := c.present(ctx, name)
	if err == nil && !stored.Package {
		return Refuse(Invalid, "%s is not a Service package", name)
	}
	return err
}
