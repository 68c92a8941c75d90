// Package worker assembles the Temporal workers of the Cloud and of an Agent.
package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows"
	"github.com/sluice/sluice/workflows/wire"
)

// stopTimeout is how long Stop waits for the operation under way.
const stopTimeout = 2 * time.Second

// forever is the same for an Agent, which hands its runs over however long that takes.
const forever = 365 * 24 * time.Hour

// NewCloud returns the worker that runs the workflows and keeps the history.
func NewCloud(c client.Client, s *store.Store, poolsOff bool) worker.Worker {
	w := worker.New(c, wire.TaskQueue, worker.Options{
		// Its only activity that is not local is a pool's check of a holder.
		MaxConcurrentActivityTaskPollers: 1,
		WorkerStopTimeout:                stopTimeout,
		// Commands come and go, and a workflow should not wait long for one that has been killed.
		StickyScheduleToStartTimeout: time.Second,
		// On a loaded machine, the default second is passed without any deadlock.
		DeadlockDetectionTimeout: 10 * time.Second,
	})
	workflows.Register(w)
	pool.RegisterActivities(w, c)
	w.RegisterActivityWithOptions(&activities.Cloud{Store: s, Temporal: c, PoolsOff: poolsOff}, activity.RegisterOptions{})
	return w
}

// NewForeground returns the worker of a foreground process, which moves the data of one Solution's runs.
func NewForeground(c client.Client, solution string, agent *activities.Agent) worker.Worker {
	return newDataWorker(c, wire.PrivateQueue(solution), agent, worker.Options{WorkerStopTimeout: stopTimeout})
}

// NewAgent returns the workers of one process of an Agent, which carries at most that many runs' activities at once.
// Stopping them hands each run over: it waits for the operation under way, however long that takes.
func NewAgent(c client.Client, name string, slots int, agent *activities.Agent) Group {
	return Group{
		newDataWorker(c, wire.AgentQueue(name), agent, worker.Options{WorkerStopTimeout: forever, MaxConcurrentActivityExecutionSize: slots}),
		newDataWorker(c, wire.SealQueue(name), agent, worker.Options{WorkerStopTimeout: forever, MaxConcurrentActivityTaskPollers: 1}),
	}
}

func newDataWorker(c client.Client, queue string, agent *activities.Agent, options worker.Options) worker.Worker {
	options.DisableWorkflowWorker = true
	// Where the server does not push a cancellation, a heartbeat's answer brings it.
	options.MaxHeartbeatThrottleInterval = time.Second
	w := worker.New(c, queue, options)
	w.RegisterActivity(agent)
	return w
}

// Group is workers that start and stop together.
type Group []worker.Worker

// Start starts all or none. stop returns when all have stopped, and may be called again.
func (g Group) Start() (stop func(), err error) {
	stop = sync.OnceFunc(func() {
		var stopping sync.WaitGroup
		for _, w := range g {
			stopping.Go(w.Stop)
		}
		stopping.Wait()
	})
	for _, w := range g {
		if err := w.Start(); err != nil {
			stop()
			return nil, err
		}
	}
	return stop, nil
}

var errAgentGone = errors.New("the Agent's process has gone")

// TakeOver saves a run from waiting out the time-outs of a process that is known to be dead.
func TakeOver(ctx context.Context, c client.Client, namespace, solution string) error {
	id := wire.WorkflowID(solution)
	description, err := c.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return fmt.Errorf("describe the open run: %w", err)
	}
	// The workflow's next task would first be offered to the dead process. If this fails, that costs only a second.
	_, _ = c.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{
		Namespace: namespace, Execution: description.GetWorkflowExecutionInfo().GetExecution(),
	})
	for _, pending := range description.GetPendingActivities() {
		if pending.GetLastStartedTime() != nil {
			// This fails if the activity has just timed out by itself, which is as good.
			_ = c.CompleteActivityByID(ctx, namespace, id, description.GetWorkflowExecutionInfo().GetExecution().GetRunId(), pending.GetActivityId(), nil, errAgentGone)
		}
	}
	return nil
}
