package activities

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/workflows/wire"
)

// Messages is the activity that delivers them.
type Messages struct{ Inbox *service.Inbox }

// DeliverLeg implements wire.DeliverLeg. Any error means that it is to be tried again.
func (m *Messages) DeliverLeg(ctx context.Context, message wire.Message) (wire.Leg, error) {
	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				activity.RecordHeartbeat(ctx)
			}
		}
	})
	leg, err := m.Inbox.Deliver(ctx, message)
	if err != nil {
		return leg, temporal.NewApplicationErrorWithOptions(service.Delay(err), wire.PassingFault, temporal.ApplicationErrorOptions{
			Category: temporal.ApplicationErrorCategoryBenign,
		})
	}
	return leg, nil
}
