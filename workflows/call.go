package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

const (
	// heartbeatTimeout is how long an Agent may be silent before its work is given to another.
	heartbeatTimeout = 10 * time.Second
	// noLimit is Temporal's mandatory time-out. An operation may rightly wait for a lock as long as it likes.
	noLimit = 365 * 24 * time.Hour

	// The pauses between readings of the Agent's progress double, so that a long wait cannot fill the history.
	firstReading = 250 * time.Millisecond
	lastReading  = time.Hour

	firstBackOff = 250 * time.Millisecond
	lastBackOff  = 30 * time.Second
	// A connection that fails from the start is more likely a mistake than an outage.
	patienceAtStart = 6  // about 15 seconds
	patienceMidRun  = 16 // about 5 minutes without progress
)

// silence is the fault of an activity that ended without an answer.
const silence = "Silence"

// leavesLast names the change by which a deserted run leaves its place after its activity has ended.
const leavesLast = "leaves-last"

func isPassing(fault string) bool { return fault == wire.PassingFault || fault == silence }

// call gives the Agent one activity and waits for it, passing on any stop. The fault is "" or an error's type.
func (r *run) call(activity, summary string, task wire.Task) (report wire.Report, fault string) {
	r.Attempts++
	task.Run, task.Attempt, task.TakeOver = r.Run.ID, r.Attempts, r.TakeOver
	queue := r.Queue
	if activity == wire.SealStep || activity == wire.RollCall {
		queue = cmp.Or(r.SealQueue, queue)
	}
	ctx, cancel := workflow.WithCancel(workflow.WithActivityOptions(r.ctx, workflow.ActivityOptions{
		TaskQueue:           queue,
		Summary:             summary,
		StartToCloseTimeout: noLimit,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		// The workflow retries, so that each attempt has its own fence and a stop can end the back-off.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	}))
	r.show()
	answer := workflow.ExecuteActivity(ctx, activity, task)
	leaving := false
	for pause := 2 * firstReading; !answer.IsReady(); {
		switch {
		case r.outOfGrace():
			return report, silence
		case r.sleep(pause, "Read the progress", answer):
			pause = min(2*pause, lastReading)
			if r.readProgress(task); r.deserted() {
				if activity != wire.SealStep {
					cancel()
				}
				// An Agent that only seems to be down is still at work, so the place is left once the activity has ended.
				if leaving = activity != wire.SealStep && workflow.GetVersion(r.ctx, leavesLast, workflow.DefaultVersion, 1) == 1; !leaving {
					r.Place.Leave(r.ctx)
				}
			}
		case r.stopPending():
			if pause = firstReading; activity != wire.SealStep && !task.Drain {
				cancel()
			}
			if r.stopping(); activity != wire.SealStep && r.Run.Forced {
				cancel()
			}
		}
	}

	if r.waitingFor, r.queued = "", false; leaving {
		r.Place.Leave(r.ctx)
	}
	err := answer.Get(r.ctx, &report)
	failure, answered := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil, temporal.IsCanceledError(err): // an Agent always reports, so that one never started
		return report, ""
	case answered && failure.Details(&report) == nil:
		return report, failure.Type()
	default:
		return report, silence
	}
}

// sleep reports whether the whole time passed. News of a stop ends it early, as does the answer if there is one.
func (r *run) sleep(d time.Duration, summary string, answer workflow.Future) bool {
	if r.Run.Forced {
		d = min(d, r.stops.graceEnds.Sub(workflow.Now(r.ctx)))
	}
	ctx, cancel := workflow.WithCancel(r.ctx)
	defer cancel()
	timer := workflow.NewTimerWithOptions(ctx, d, workflow.TimerOptions{Summary: summary})
	answered := func() bool { return answer != nil && answer.IsReady() }
	_ = workflow.Await(r.ctx, func() bool { return timer.IsReady() || answered() || r.stopPending() }) // r.ctx is never cancelled
	if answer == nil {
		r.stopping()
	}
	return timer.IsReady() && !answered() && !r.stopPending()
}

func backOffDelay(faults int) time.Duration { return min(firstBackOff<<min(faults-1, 10), lastBackOff) }

// backOff waits after a passing fault, unless a stop arrives. It is false once there have been too many.
func (r *run) backOff(faults, patience int) bool {
	if r.over() {
		return true
	}
	if faults > patience {
		r.Notes = append(r.Notes, fmt.Sprintf("Gave up after %d attempts.", faults))
		return false
	}
	r.waitingFor = "the next attempt after a passing fault"
	r.show()
	r.sleep(backOffDelay(faults), "Back off", nil)
	r.waitingFor = ""
	return true
}

// keep runs one of the Cloud's activities. They only touch the store, so they run in the workflow's own worker.
func keep[Out, In any](ctx workflow.Context, activity, summary string, in In) (out Out, err error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:                summary,
		StartToCloseTimeout:    time.Minute,
		ScheduleToCloseTimeout: noLimit,
		RetryPolicy:            &temporal.RetryPolicy{InitialInterval: firstBackOff, MaximumInterval: lastBackOff},
	})
	err = workflow.ExecuteLocalActivity(ctx, activity, in).Get(ctx, &out)
	return out, err
}
