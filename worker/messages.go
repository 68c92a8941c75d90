package worker

import (
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// NewMessages returns the worker of one package's messages. Its slots keep a backlog in Temporal, and out of the pool's queue.
func NewMessages(c client.Client, pkg string, slots *pool.Slots, messages *activities.Messages) worker.Worker {
	w := worker.New(c, wire.MessageQueue(pkg), worker.Options{DisableWorkflowWorker: true, Tuner: slots.Tuner(), WorkerStopTimeout: stopTimeout})
	w.RegisterActivity(messages)
	return w
}
