package activities

import (
	"context"

	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/workflows/wire"
)

// RecordTick implements wire.RecordTick.
func (c *Cloud) RecordTick(ctx context.Context, tick wire.TickOutcome) error {
	return history.RecordTick(ctx, c.Store, tick)
}
