// Package workflows is Sluice's deterministic code. It holds names and counts, and calls activities by name.
package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

// run is one RunSolution workflow. It has a single thread, which hears of stops whenever it waits.
type run struct {
	wire.Carry
	// ctx outlives Cancel, which is a stop like any other and must leave the run able to end cleanly.
	ctx   workflow.Context
	stops stops
	// waitingFor names what the run is waiting for, if that is known.
	waitingFor string
	// queued says that it is an Agent that is down, or a place in a pool.
	queued bool
	// unsealed says that an attempt at the current step has not accounted for itself.
	unsealed bool
	// failed says that the run cannot go on to its other steps.
	failed bool
}

// RunSolution runs a Solution's steps in order on its Agent, until they are done or a stop arrives.
func RunSolution(ctx workflow.Context, start wire.Start) (wire.Run, error) {
	r := &run{stops: newStops(ctx)}
	r.ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.SetQueryHandler(ctx, wire.StatusQuery, r.status); err != nil {
		return wire.Run{}, err
	}
	prepared := start.Carry != nil
	if prepared {
		r.Carry = *start.Carry
	} else if err := r.begin(start); err != nil {
		return wire.Run{}, err
	} else {
		prepared = r.prepare()
	}
	for r.stepsLeft() && !r.failed && !r.over() {
		if r.mustContinue() { // over has just drained the signals, which would otherwise be lost
			return wire.Run{}, workflow.NewContinueAsNewError(ctx, wire.RunSolution, wire.Start{Solution: r.Run.Solution, Carry: &r.Carry})
		}
		r.step()
	}
	r.sealDoubted()
	return r.end(prepared && !r.stepsLeft())
}

func (r *run) stepsLeft() bool { return len(r.Kept)+len(r.Todo)+len(r.Deferred) > 0 }

func (r *run) mustContinue() bool {
	return !r.unsealed && workflow.GetInfo(r.ctx).GetContinueAsNewSuggested()
}

func (r *run) begin(start wire.Start) error {
	info := workflow.GetInfo(r.ctx)
	name, ok := wire.SolutionOf(info.WorkflowExecution.ID)
	if !ok || (start.Solution != "" && start.Solution != name) {
		message := fmt.Sprintf("the workflow ID must be %q, so that one run cannot overlap another", wire.WorkflowID(cmp.Or(start.Solution, "NAME")))
		return temporal.NewNonRetryableApplicationError(message, wire.RunFailed, nil)
	}
	r.Run = wire.Run{
		ID: info.WorkflowExecution.RunID, Solution: name, Result: wire.InProgress, Reprocess: start.Reprocess,
		StartedAt: wire.Time{Time: info.WorkflowStartTime}, StartedBy: clip(start.By, longestAddress), Steps: []wire.Step{},
	}
	r.TakeOver = start.TakeOver
	begin := wire.Begin{
		Run: r.Run.ID, Solution: name, Resume: start.Resume, Reprocess: start.Reprocess, At: r.Run.StartedAt, By: r.Run.StartedBy, Foreground: start.Foreground,
		Choice: start.Choice,
	}
	begun, err := keep[wire.Begun](r.ctx, wire.BeginRun, "Enter the run in the history", begin)
	r.Queues, r.Run.Agent, r.Run.Revision, r.Place = begun.Queues, begun.Agent, begun.Revision, begun.Place
	return err
}

// prepare has the Agent check the definition and list the steps, and reports whether it did.
func (r *run) prepare() bool {
	for faults := 1; !r.stopping(); faults++ {
		report, fault := r.callInPlace(wire.PrepareRun, "Check the connections and plan", wire.Task{})
		switch {
		case fault == "" && report.Planned:
			r.Todo, r.Kept, r.Maps, r.Together = report.Steps, report.Kept, report.Maps, report.Together
			return true
		case fault == "":
		case !isPassing(fault) || !r.backOff(faults, patienceAtStart):
			r.failed = true
			return false
		}
	}
	return false
}

// end decides the result by the work alone, so that a stop which arrives meanwhile cannot change it.
func (r *run) end(finished bool) (wire.Run, error) {
	r.Place.Leave(r.ctx) // before the history has the end, so that whoever sees that finds the place free
	r.Run.Sum()
	result := wire.Completed(r.Run.Failed)
	switch {
	case !r.failed && !finished:
		result = wire.Stopped
	case r.failed || slices.ContainsFunc(r.Run.Steps, func(s wire.Step) bool { return s.Result == wire.FatalError }):
		result = wire.FatalError
	}
	r.Run.Result, r.Run.Details, r.Run.EndedAt = result, strings.Join(r.Notes, " "), wire.Time{Time: workflow.Now(r.ctx)}
	for i := range r.Run.Steps {
		if r.Run.Steps[i].Result == wire.InProgress {
			r.Run.Steps[i].Result = result
		}
	}
	for {
		noted := r.stopping()
		var err error
		if r.Run.Result, err = keep[wire.Result](r.ctx, wire.EndRun, "Enter the result in the history", r.Run); err != nil {
			return r.Run, err
		}
		if noted == r.stopping() { // else a stop came while the result was being entered, and is owed its mail
			break
		}
	}
	r.show()
	if r.Run.Result == wire.FatalError {
		r.Run.Details = strings.TrimSpace(r.Run.Details + " For the cause, see: sluice history " + r.Run.Solution)
		return r.Run, temporal.NewNonRetryableApplicationError(r.Run.Details, wire.RunFailed, nil, r.Run)
	}
	return r.Run, nil
}
