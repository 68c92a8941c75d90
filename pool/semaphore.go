package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// taskTimeout is how long a semaphore waits for a worker that was killed in the middle of a task. Leases outlast it.
const taskTimeout = 5 * time.Second

// Semaphore reaches the workflow that owns a pool's permits. Whoever needs that workflow starts it.
type Semaphore struct {
	Client client.Client
	// TaskQueue is served by a worker that was given to [RegisterWorkflow].
	TaskQueue string
	Name      string
	// Warn, if not nil, is told once of each spell in which a Pool cannot reach the workflow.
	Warn func(err error)
}

// WorkflowRegistry is a worker or a replayer.
type WorkflowRegistry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}

// RegisterWorkflow makes a worker run semaphores. It needs [RegisterActivities] too.
func RegisterWorkflow(r WorkflowRegistry) {
	r.RegisterWorkflowWithOptions(keep, workflow.RegisterOptions{Name: WorkflowType})
}

// RegisterActivities adds what semaphores need, and workflows that use a [Place]. These run on the same task queue.
func RegisterActivities(w worker.ActivityRegistry, c client.Client) {
	w.RegisterActivityWithOptions(func(ctx context.Context, name string) error {
		return (&Semaphore{Client: c, TaskQueue: activity.GetInfo(ctx).TaskQueue, Name: name}).open(ctx)
	}, activity.RegisterOptions{Name: openActivity})
	w.RegisterActivityWithOptions(func(ctx context.Context, h Holder) error {
		return ended(ctx, c, h)
	}, activity.RegisterOptions{Name: checkActivity})
}

// ended succeeds once a holder's workflow is over.
func ended(ctx context.Context, c client.Client, h Holder) error {
	description, err := c.DescribeWorkflowExecution(ctx, h.WorkflowID, "")
	if notFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	info := description.GetWorkflowExecutionInfo()
	open := info.GetCloseTime() == nil || info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
	if open && info.GetFirstRunId() == h.FirstRunID {
		return temporal.NewApplicationErrorWithOptions("the holder is still running", "Running", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	}
	return nil
}

// State returns the leases and the queue. They are empty if the workflow has never run.
func (s *Semaphore) State(ctx context.Context) (State, error) {
	var state State
	answer, err := s.Client.QueryWorkflow(ctx, WorkflowID(s.Name), "", StateQuery)
	if notFound(err) {
		return state, nil
	}
	if err != nil {
		return state, fmt.Errorf("query %s: %w", WorkflowID(s.Name), err)
	}
	return state, answer.Get(&state)
}

// SetLimits tells the workflow of a new MaxActive, whatever Revision it has seen. Above a lower one, nothing is taken away, but nothing is granted.
func (s *Semaphore) SetLimits(ctx context.Context, limits Limits) error {
	if err := limits.Validate(); err != nil {
		return err
	}
	return s.opened(ctx, func() error {
		return s.Client.SignalWorkflow(ctx, WorkflowID(s.Name), "", limitSignal, limitOf(limits))
	})
}

// Close ends the workflow. That is always safe: a holder that is left starts it again, with the same leases.
func (s *Semaphore) Close(ctx context.Context) error {
	if err := s.Client.TerminateWorkflow(ctx, WorkflowID(s.Name), "", "the pool was closed"); !notFound(err) {
		return err
	}
	return nil
}

// opened sends a message, and starts the workflow if that is what it lacks.
func (s *Semaphore) opened(ctx context.Context, send func() error) error {
	if err := send(); !notFound(err) {
		return err
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	return send()
}

// open starts the workflow with the leases of its predecessor, which Temporal can still query after it was terminated.
// If there is none, or it cannot be replayed, the holders say what they hold.
func (s *Semaphore) open(ctx context.Context) error {
	state, err := s.State(ctx)
	if _, broken := errors.AsType[*serviceerror.QueryFailed](err); err != nil && !broken {
		return err
	}
	for _, w := range slices.Concat(state.Holders, state.Queue) {
		w.Told = "" // the verdict may not have gone out
	}
	_, err = s.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: WorkflowID(s.Name), TaskQueue: s.TaskQueue, StaticSummary: "The places of " + code(s.Name),
		WorkflowTaskTimeout:      taskTimeout,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, WorkflowType, s.Name, state)
	if err != nil {
		return fmt.Errorf("start %s: %w", WorkflowID(s.Name), err)
	}
	return nil
}

func (s *Semaphore) report(ctx context.Context, r report) (t terms, err error) {
	err = s.opened(ctx, func() error { return s.update(ctx, reportUpdate, "", r, &t) })
	return t, err
}

// watch returns once the state has moved on from a version. Updates with one ID are one update, so all watchers share it.
func (s *Semaphore) watch(ctx context.Context, seen int64) (n notice, err error) {
	err = s.update(ctx, watchUpdate, watchUpdate+"-"+strconv.FormatInt(seen, 10), seen, &n)
	return n, err
}

func (s *Semaphore) update(ctx context.Context, name, id string, input, result any) error {
	handle, err := s.Client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: WorkflowID(s.Name), UpdateName: name, UpdateID: id, Args: []any{input},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err != nil {
		return err
	}
	return handle.Get(ctx, result)
}

func notFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}
