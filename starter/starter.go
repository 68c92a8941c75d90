// Package starter starts, stops, watches and schedules the runs of Solutions, through Temporal alone.
// The sluice command and the HTTP API call it too.
//
// For a run to make progress, its Solution must have been applied, and the Cloud and its Agent must be up.
// A run's details, which may quote data, are not in Temporal: sluice history has them.
package starter

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

var (
	// ErrAlreadyRunning says that the Solution has a run that has not ended.
	ErrAlreadyRunning = errors.New("it is already running")
	// ErrNotRunning says that the Solution has no such run.
	ErrNotRunning = errors.New("it is not running")
	// ErrTerminated says that a run's workflow was ended from outside, and so has no result of its own.
	ErrTerminated = errors.New("its workflow was terminated")
)

// Client is safe for concurrent use.
type Client struct{ temporal client.Client }

// New returns a Client for the namespace that c is connected to.
func New(c client.Client) *Client { return &Client{temporal: c} }

// Semaphore returns the workflow that owns the places of a Service package's pool.
func (c *Client) Semaphore(pkg string) *pool.Semaphore {
	return &pool.Semaphore{Client: c.temporal, TaskQueue: wire.TaskQueue, Name: pkg}
}

// An Option adds to the request for a run.
type Option func(*wire.Start)

// By names who asks for the run, for the history.
func By(who string) Option { return func(start *wire.Start) { start.By = who } }

// Start runs a Solution from its first step, and returns the run's ID or ErrAlreadyRunning.
func (c *Client) Start(ctx context.Context, solution string, options ...Option) (string, error) {
	return c.start(ctx, wire.Start{Solution: solution}, options)
}

// Resume is Start from where the last run stopped or failed.
func (c *Client) Resume(ctx context.Context, solution string, options ...Option) (string, error) {
	return c.start(ctx, wire.Start{Solution: solution, Resume: true}, options)
}

// Reprocess is Start for the Solution's failed records.
func (c *Client) Reprocess(ctx context.Context, solution string, options ...Option) (string, error) {
	return c.start(ctx, wire.Start{Solution: solution, Reprocess: true}, options)
}

func (c *Client) start(ctx context.Context, start wire.Start, options []Option) (string, error) {
	for _, option := range options {
		option(&start)
	}
	return c.Request(ctx, start)
}

// Request is Start, Resume or Reprocess, as the workflow's own input says.
func (c *Client) Request(ctx context.Context, start wire.Start) (string, error) {
	run, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:            wire.WorkflowID(start.Solution),
		TaskQueue:     wire.TaskQueue,
		StaticSummary: wire.Summary(start.Solution),
		// A worker in this process, if there is one, gets the first task without polling for it.
		EnableEagerStart:                         true,
		WorkflowTaskTimeout:                      wire.TaskTimeout,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, wire.RunSolution, start)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		err = ErrAlreadyRunning
	}
	if err != nil {
		return "", fmt.Errorf("start %s: %w", start.Solution, err)
	}
	return run.GetRunID(), nil
}

// Stop asks a Solution's run to stop, and does not wait for it.
func (c *Client) Stop(ctx context.Context, solution string, stop wire.Stop) error {
	if err := c.temporal.SignalWorkflow(ctx, wire.WorkflowID(solution), "", wire.StopSignal, stop); err != nil {
		return fmt.Errorf("stop %s: %w", solution, notRunning(err))
	}
	return nil
}

func notRunning(err error) error {
	if errors.As(err, new(*serviceerror.NotFound)) {
		return ErrNotRunning
	}
	return err
}

// Running returns the ID of a Solution's run that has not ended, or ErrNotRunning. It needs no worker.
func (c *Client) Running(ctx context.Context, solution string) (string, error) {
	description, err := c.temporal.DescribeWorkflowExecution(ctx, wire.WorkflowID(solution), "")
	info := description.GetWorkflowExecutionInfo()
	if err == nil && info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		err = ErrNotRunning
	}
	if err != nil {
		return "", fmt.Errorf("find the run of %s: %w", solution, notRunning(err))
	}
	return info.GetFirstRunId(), nil
}

// Status returns a Solution's latest run, as its workflow knows it.
func (c *Client) Status(ctx context.Context, solution string) (run wire.Run, err error) {
	answer, err := c.temporal.QueryWorkflow(ctx, wire.WorkflowID(solution), "", wire.StatusQuery)
	if err != nil {
		return run, fmt.Errorf("query %s: %w", solution, notRunning(err))
	}
	return run, answer.Get(&run)
}

// Wait returns a run once it has ended. A result of FatalError is no error of Wait's.
func (c *Client) Wait(ctx context.Context, solution, id string) (run wire.Run, err error) {
	err = c.temporal.GetWorkflow(ctx, wire.WorkflowID(solution), id).Get(ctx, &run)
	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil, failed && failure.Details(&run) == nil:
		return run, nil
	case failed:
		err = errors.New(failure.Message())
	case temporal.IsTerminatedError(err), temporal.IsTimeoutError(err):
		err = ErrTerminated
	}
	return run, fmt.Errorf("run %s: %w", solution, err)
}
