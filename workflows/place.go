package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// callInPlace is call for work that needs the run's place in its pool, if it has a pool.
// An answer with nothing in it means that the work has not begun, and that the caller should look again.
func (r *run) callInPlace(activity, summary string, task wire.Task) (wire.Report, string) {
	if r.Place.Pool == "" {
		return r.call(activity, summary, task)
	}
	if !r.Place.Held() {
		if r.Attempts > 0 { // it gave its place up for want of an Agent, and must not fail for that
			if answer, _ := r.call(wire.RollCall, "Wait for the Agent", task); !answer.Done {
				return wire.Report{}, ""
			}
			r.Place.Limits.MaxWait = pool.Unlimited
		}
		return wire.Report{}, r.takePlace()
	}
	r.Place.Confirm(r.ctx)
	return r.call(activity, summary, task)
}

// takePlace waits until the run has its place, or a stop has left it nothing to do.
func (r *run) takePlace() (fault string) {
	r.noteQueue(wire.PlaceIn(r.Place.Pool))
	ctx, withdraw := workflow.WithCancel(r.ctx)
	defer withdraw()
	taken, settle := workflow.NewFuture(r.ctx)
	workflow.Go(ctx, func(ctx workflow.Context) { settle.SetError(r.Place.Take(ctx)) })
	for !taken.IsReady() && !r.over() {
		_ = workflow.Await(r.ctx, func() bool { return taken.IsReady() || r.stopPending() }) // r.ctx is never cancelled
	}
	withdraw()
	err := taken.Get(r.ctx, nil)
	r.noteQueue("")
	if err != nil && !r.over() {
		r.Notes = append(r.Notes, "The run got no place in its pool: "+err.Error()+".")
		return wire.RunFailed
	}
	return ""
}

// noteQueue tells the status and the history what the run is queued for, or for "" that it no longer is.
func (r *run) noteQueue(what string) {
	r.waitingFor, r.queued = what, what != ""
	r.show()
	_, _ = keep[struct{}](r.ctx, wire.NoteQueue, "Enter the wait for a place in the history", wire.QueueNote{Run: r.Run.ID, For: what}) // it is retried for ever
}

// deserted reports whether the run holds a place while its Agent is down. A killed process must not keep a place for ever.
func (r *run) deserted() bool { return r.queued && r.Place.Held() }
