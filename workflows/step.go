package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

// step works on the next step until that ends, a stop ends the run or the history is full.
func (r *run) step() {
	var task wire.Task
	switch {
	case len(r.Kept) > 0:
		task = wire.Task{Step: r.Kept[0], Drain: true}
	case len(r.Todo) > 0:
		task = wire.Task{Step: r.Todo[0]}
	default:
		task = wire.Task{Step: r.Deferred[len(r.Deferred)-1], Final: true}
	}
	step := r.entry(task.Step)
	r.Run.Sum()
	task.Others = wire.Counts{Processed: r.Run.Processed - step.Processed, Failed: r.Run.Failed - step.Failed}
	setAside := r.work(step, task)
	r.seal(step, task)

	switch {
	case step.Result == wire.InProgress && !setAside:
	case task.Drain:
		if r.Kept = r.Kept[1:]; step.Result == wire.InProgress && !slices.Contains(r.Todo, task.Step) {
			step.Result = wire.Completed(step.Failed)
		}
	case task.Final:
		r.Deferred = r.Deferred[:len(r.Deferred)-1]
	case setAside:
		r.Todo, r.Deferred = r.Todo[1:], append(r.Deferred, task.Step)
	default:
		r.Todo = r.Todo[1:]
	}
}

// work gives the Agent a step's activities, and reports whether the rest of the step must wait for a later turn.
func (r *run) work(step *wire.Step, task wire.Task) (setAside bool) {
	summary, keptOnly := "Copy "+task.Step, task.Drain
	if r.Maps {
		summary = "Map " + task.Step
	}
	for faults := 0; step.Result == wire.InProgress && !setAside && !r.over() && !r.mustContinue(); {
		before := step.Counts
		task.Drain = keptOnly || r.Stopping
		report, fault := r.callInPlace(wire.RunStep, summary, task)
		r.account(step, report, fault)
		if faults++; fault == "" || step.Counts != before {
			faults = 0
		}
		switch {
		case fault == "" && report.Done:
			step.Result = wire.Completed(step.Failed)
		case fault == "":
			setAside = report.Deferred || (keptOnly && report.Counted && r.Waiting == 0)
			r.wait(task.Step, report.Waits)
		case isPassing(fault) && r.backOff(max(faults, 1), patienceMidRun):
		default:
			// With a connection gone for good, every later step would only wait out its own back-off.
			step.Result, r.failed = wire.FatalError, fault != wire.StepFailed
		}
	}
	return setAside
}

// wait sleeps on a timer until a waiting record is due. Only force ends it early.
func (r *run) wait(step string, waits wire.Waits) {
	if waits.Pause <= 0 {
		return
	}
	r.waitingFor = waits.Doing(step)
	r.show()
	for wake := workflow.Now(r.ctx).Add(waits.Pause); !r.over() && !r.sleep(wake.Sub(workflow.Now(r.ctx)), "Wait in "+step, nil); {
		continue // news of a stop has cut the timer short
	}
	r.waitingFor = ""
}

func (r *run) entry(name string) *wire.Step {
	at := slices.IndexFunc(r.Run.Steps, func(s wire.Step) bool { return s.Name == name })
	if at < 0 {
		at, r.Run.Steps = len(r.Run.Steps), append(r.Run.Steps, wire.Step{Name: name, Result: wire.InProgress})
	}
	return &r.Run.Steps[at]
}

func (r *run) account(step *wire.Step, report wire.Report, fault string) {
	switch {
	case report.Counted:
		step.Counts, r.unsealed, r.Waiting = report.Counts, report.Unsure, report.Waits.Records
	case fault == silence:
		r.unsealed = true
	}
}

// seal has an Agent fence out an attempt that did not account for itself, and read what it committed.
// A stopped run waits for that however long it takes, unless it is forced. A failed one tries once.
func (r *run) seal(step *wire.Step, task wire.Task) {
	for tries := 1; r.unsealed && !r.outOfGrace(); tries++ {
		report, fault := r.call(wire.SealStep, "Seal "+task.Step, task)
		r.account(step, report, fault)
		if step.Result != wire.InProgress {
			break
		}
		if report.Done {
			step.Result = wire.Completed(step.Failed)
		}
		if r.unsealed {
			r.waitingFor = "an Agent to seal " + task.Step
			r.sleep(backOffDelay(tries), "Wait to seal again", nil)
		}
	}
	if r.unsealed {
		r.unsealed = false
		r.Notes = append(r.Notes, "The work in flight on "+task.Step+" is unconfirmed: the counts may lack its last operation.")
	}
}
