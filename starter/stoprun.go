package starter

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"

	"github.com/sluice/sluice/workflows/wire"
)

// StopRun is Stop for the run with the given ID. If that run has ended, it returns ErrNotRunning and signals no other.
func (c *Client) StopRun(ctx context.Context, solution, id string, stop wire.Stop) error {
	for executionID := id; ; {
		err := notRunning(c.temporal.SignalWorkflow(ctx, wire.WorkflowID(solution), executionID, wire.StopSignal, stop))
		if err == nil {
			return nil
		}
		if errors.Is(err, ErrNotRunning) { // the workflow may have continued as new
			executionID, err = c.findOpenExecution(ctx, solution, id)
		}
		if err != nil {
			return fmt.Errorf("stop %s: %w", solution, err)
		}
	}
}

// findOpenExecution returns the Temporal run ID of the current execution of the run id, or ErrNotRunning.
func (c *Client) findOpenExecution(ctx context.Context, solution, id string) (string, error) {
	description, err := c.temporal.DescribeWorkflowExecution(ctx, wire.WorkflowID(solution), "")
	if err != nil {
		return "", notRunning(err)
	}
	info := description.GetWorkflowExecutionInfo()
	if info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING || info.GetFirstRunId() != id {
		return "", ErrNotRunning
	}
	return info.GetExecution().GetRunId(), nil
}
