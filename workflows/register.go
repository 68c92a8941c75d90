package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// Registry is a worker or a replayer.
type Registry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}

// Register adds every workflow under its name.
func Register(r Registry) {
	r.RegisterWorkflowWithOptions(RunSolution, workflow.RegisterOptions{Name: wire.RunSolution})
	r.RegisterWorkflowWithOptions(TickSchedule, workflow.RegisterOptions{Name: wire.TickSchedule})
	r.RegisterWorkflowWithOptions(DeliverMessage, workflow.RegisterOptions{Name: wire.DeliverMessage})
	pool.RegisterWorkflow(r)
}
