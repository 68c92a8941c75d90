package workflows

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/workflows/wire"
)

// One activity may take up many entities, since Temporal runs only tens of activities a second. The run follows the first
// as it would a step alone, and this file keeps account of the rest. Only a plan that says Together leads here,
// so a history recorded without it replays as it was.

// widen offers a task the entities that come next, and gives it the counts of all those that it does not name.
func (r *run) widen(task wire.Task) wire.Task {
	if task.More, task.Others = nil, (wire.Counts{}); r.Together > 1 && !task.Final {
		task.More = slices.Clone(r.Todo[1:min(len(r.Todo), r.Together)])
	}
	named := task.Steps()
	for _, step := range r.Run.Steps {
		if !slices.Contains(named, step.Name) {
			task.Others.Processed, task.Others.Failed = task.Others.Processed+step.Processed, task.Others.Failed+step.Failed
		}
	}
	return task
}

func andMore(task wire.Task) string {
	if len(task.More) == 0 {
		return ""
	}
	return fmt.Sprintf(" and up to %d more", len(task.More))
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}

// accountForMore takes in what became of a task's other entities. After a silence, any of them may have been written to.
func (r *run) accountForMore(task wire.Task, report wire.Report, fault string) {
	for _, name := range task.More {
		if fault == silence && !slices.Contains(r.Doubted, name) {
			r.Doubted = append(r.Doubted, name)
		}
	}
	for _, other := range report.More {
		if other.Counted {
			if r.Doubted = without(r.Doubted, other.Step); other.Unsure {
				r.Doubted = append(r.Doubted, other.Step)
			}
		}
		if !other.Untouched {
			r.enter(other)
		}
	}
}

// enter leaves an entity that met a passing fault where it is. The run backs off for it once it is the first.
func (r *run) enter(other wire.StepReport) {
	step := r.entry(other.Step)
	if other.Counted {
		step.Counts = other.Counts
	}
	switch {
	case other.Fault == "" && other.Done:
		step.Result = wire.Completed(step.Failed)
	case other.Fault == "" && other.Deferred:
		r.Deferred = append(r.Deferred, other.Step)
	case other.Fault == "" || isPassing(other.Fault):
		return
	default:
		step.Result, r.failed = wire.FatalError, r.failed || other.Fault != wire.StepFailed
	}
	r.Todo = without(r.Todo, other.Step)
}

// sealDoubted is seal for the entities that are still in doubt when the run ends.
func (r *run) sealDoubted() {
	for tries := 1; len(r.Doubted) > 0 && !r.outOfGrace(); tries++ {
		task := wire.Task{Step: r.Doubted[0], More: slices.Clone(r.Doubted[1:])}
		report, _ := r.call(wire.SealStep, "Seal "+task.Step+andMore(task), task)
		if report.Counted {
			report.More = slices.Insert(report.More, 0, wire.StepReport{Step: task.Step, Report: report})
		}
		if r.accountForMore(task, report, ""); r.failed || !r.Stopping {
			break
		}
		if len(r.Doubted) > 0 {
			r.waitingFor = "an Agent to seal " + r.Doubted[0]
			r.sleep(backOffDelay(tries), "Wait to seal again", nil)
		}
	}
	if len(r.Doubted) > 0 {
		task := wire.Task{Step: r.Doubted[0], More: r.Doubted[1:]}
		r.Notes = append(r.Notes, "Any work in flight on "+task.Step+andMore(task)+" is unconfirmed: the counts may lack its last operations.")
	}
}
