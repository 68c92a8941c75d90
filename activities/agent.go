package activities

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"go.temporal.io/sdk/temporal"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/secret"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// Agent is the activities that move data.
type Agent struct {
	Store       *store.Store
	Environment systems.Environment
	// Ledger is the URL of the database for the checkpoints of Maps that have no SQL target.
	Ledger string
	// Connections stand in for the stored ones of the same names, which lack any password that was given outright.
	Connections map[string]definition.Connection
	// Borrow, if not nil, returns a requestor of a package's pool, or nil if this process has none to lend.
	Borrow func(ctx context.Context, pkg string) *pool.Lease[*mapping.Requestor]
	// Explain, if not nil, may add to an error before the history gets it, such as its line in the definition's file.
	Explain func(error) error
	// Observe, if not nil, is told of each activity as it ends.
	Observe func(Outcome)

	leases leaseKeeper
}

// Outcome is what one activity came to, in one of its steps. It holds no error's words, which may quote row data.
type Outcome struct {
	Solution, Run string
	// Step is empty for PrepareRun.
	Step string
	// Counts are the step's in this run so far.
	Counts wire.Counts
	Done   bool
	// Fault is "" or the type of its error.
	Fault string
}

// PrepareRun implements wire.PrepareRun. It only reads, so a stop ends it at once.
func (a *Agent) PrepareRun(ctx context.Context, task wire.Task) (wire.Report, error) {
	return a.perform(ctx, task, func(s *supervisor, job Job) (wire.Report, error) {
		return plan(s.Halted(), a.Store, s.run, job, task.TakeOver)
	})
}

// RunStep implements wire.RunStep.
func (a *Agent) RunStep(ctx context.Context, task wire.Task) (wire.Report, error) {
	return a.perform(ctx, task, func(s *supervisor, job Job) (wire.Report, error) {
		if crew, ok := job.(crewed); ok {
			return a.together(s.work, s, job, crew.Steps)
		}
		return s.parts[0].conclude(job.Step(s.work, s.parts[0].stepTask()))
	})
}

// SealStep implements wire.SealStep.
func (a *Agent) SealStep(ctx context.Context, task wire.Task) (wire.Report, error) {
	return a.perform(ctx, task, func(s *supervisor, job Job) (wire.Report, error) {
		s.parts[0].Doing("the seal of " + task.Step)
		// Force must not cut this short: it is how a forced run gets its counts.
		if crew, ok := job.(crewed); ok {
			return a.together(ctx, s, job, crew.Seals)
		}
		return s.parts[0].conclude(job.Seal(ctx, s.parts[0].stepTask()))
	})
}

// RollCall implements wire.RollCall.
func (a *Agent) RollCall(context.Context, wire.Task) (wire.Report, error) {
	return wire.Report{Done: true}, nil
}

func (a *Agent) perform(ctx context.Context, task wire.Task, do func(*supervisor, Job) (wire.Report, error)) (wire.Report, error) {
	s, err := supervise(ctx, a.Store, task)
	if err != nil {
		return wire.Report{}, fault(wire.PassingFault, wire.Report{})
	}
	s.leases = &a.leases
	job, report, err := a.attempt(s, do)
	kind := s.classify(job, err)
	if s.run.Result != wire.InProgress { // it was taken for lost, and would be asked for again and again
		kind, err = wire.RunFailed, errEnded
	}
	a.observe(s, task.Step, report, kind)
	if kind == "" {
		s.close(kind, "")
		return report, nil
	}
	if a.Explain != nil && kind == wire.RunFailed {
		err = a.Explain(err)
	}
	s.close(kind, secret.MaskText(err.Error()))
	return report, fault(kind, report)
}

func (a *Agent) observe(s *supervisor, name string, report wire.Report, fault string) {
	if a.Observe != nil {
		a.Observe(Outcome{Solution: s.run.Solution, Run: s.run.ID, Step: name, Counts: report.Counts, Done: report.Done || report.Planned, Fault: fault})
	}
}

// together works on all of a Task's steps. The first one's error is the activity's, and the others' are in the report.
func (a *Agent) together(ctx context.Context, s *supervisor, job Job, do func(context.Context, []step.Task, func(int, step.Report, error)) error) (wire.Report, error) {
	tasks, answers := make([]step.Task, len(s.parts)), make([]wire.StepReport, len(s.parts))
	for i, p := range s.parts {
		tasks[i] = p.stepTask()
	}
	var first error
	err := do(ctx, tasks, func(i int, r step.Report, err error) {
		p := s.parts[i]
		report, err := p.conclude(r, err)
		if answers[i] = (wire.StepReport{Step: p.name, Report: report}); i == 0 {
			first = err
			return
		}
		if answers[i].Fault = s.classify(job, err); answers[i].Fault == wire.StepFailed || answers[i].Fault == wire.RunFailed {
			p.fail(secret.MaskText(err.Error()))
		}
		a.observe(s, p.name, report, answers[i].Fault)
	})
	report := answers[0].Report
	report.More = slices.DeleteFunc(answers[1:], func(answer wire.StepReport) bool { return answer.Step == "" })
	return report, cmp.Or(first, err)
}

// attempt gives its requestor back before it returns, so before the run can leave its place.
func (a *Agent) attempt(s *supervisor, do func(*supervisor, Job) (wire.Report, error)) (job Job, report wire.Report, err error) {
	solution, err := definition.Decode(s.run.Definition)
	if err != nil {
		return nil, report, err
	}
	maps.Copy(solution.Connections, a.Connections)
	env := a.Environment
	env.Liveness.ReportWait = s.reportServerWait
	if solution.ServicePackage != "" && a.Borrow != nil && !s.seals {
		if lease := a.Borrow(s.work, solution.ServicePackage); lease != nil {
			env.Lender = lease.Requestor()
			defer func() {
				if err == nil && s.work.Err() == nil {
					lease.Release()
				}
				lease.Discard()
			}()
		}
	}
	if job, err = NewJob(solution, env, a.Ledger); err == nil {
		report, err = do(s, job)
	}
	return job, report, err
}

// classify returns the type of error to tell the workflow, or "" for an interruption, which is not the work's fault.
func (s *supervisor) classify(job Job, err error) string {
	_, isConnection := errors.AsType[*systems.ConnectionError](err)
	_, isMap := job.(*mapping.Job) // later Maps may build on this one
	switch {
	case err == nil, s.work.Err() != nil, s.halted.Err() != nil && errors.Is(err, context.Canceled):
		return ""
	case connector.IsPassing(err), errors.Is(err, connector.ErrFenced):
		return wire.PassingFault
	case s.task.Step == "", isConnection, isMap, errors.Is(err, step.ErrTooManyFailed),
		errors.Is(err, step.ErrOwnership):
		return wire.RunFailed
	default:
		return wire.StepFailed
	}
}

// fault leaves the error's own words to the store, since a database may quote row data in them.
func fault(kind string, report wire.Report) error {
	return temporal.NewApplicationErrorWithOptions("the cause is in Sluice's history", kind, temporal.ApplicationErrorOptions{
		Details: []any{report}, Category: temporal.ApplicationErrorCategoryBenign,
	})
}
