package pool

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// checkInterval is how soon the place of a workflow that ended without leaving comes back.
	checkInterval = 5 * time.Second
	// maxSending keeps well inside Temporal's limit on signals under way.
	maxSending = 200
)

// A keeper is one run of the semaphore workflow. It carries messages to and from the State, which makes every decision.
type keeper struct {
	name     string
	state    *State
	stirred  bool // the state needs another look
	closing  bool // no watch may wait any longer
	sending  int  // verdicts under way
	refused  []Holder
	checks   []check
	alarm    time.Time // when the timer fires, if one is set
	setAside workflow.CancelFunc
}

// A check waits for the workflow that holds a place to end.
type check struct {
	holder Holder
	cancel workflow.CancelFunc
}

// keep is the semaphore workflow. While nobody holds or wants a permit, it has no timer and its history does not grow.
func keep(ctx workflow.Context, name string, state State) error {
	k := &keeper{name: name, state: &state, stirred: true}
	// Past any version of an earlier semaphore, which a process may remember.
	state.Version = max(state.Version+1, workflow.Now(ctx).UnixMicro())
	err := errors.Join(
		workflow.SetQueryHandler(ctx, StateQuery, func() (*State, error) { return k.state, nil }),
		workflow.SetUpdateHandler(ctx, reportUpdate, k.report),
		workflow.SetUpdateHandlerWithOptions(ctx, watchUpdate, k.watch, workflow.UpdateHandlerOptions{UnfinishedPolicy: workflow.HandlerUnfinishedPolicyAbandon}),
	)
	if err != nil {
		return err
	}
	limits, claims := workflow.GetSignalChannel(ctx, limitSignal), workflow.GetSignalChannel(ctx, claimSignal)
	tooLong := workflow.GetInfo(ctx).GetContinueAsNewSuggested
	for {
		err := workflow.Await(ctx, func() bool {
			return k.stirred || limits.Len()+claims.Len() > 0 || tooLong() && k.sending == 0
		})
		if err != nil {
			return err
		}
		k.receive(ctx, limits, claims)
		switch {
		case !tooLong():
			k.sendVerdicts(ctx)
			k.checkHolders(ctx)
			k.setAlarm(ctx)
			workflow.SetCurrentDetails(ctx, state.details(name))
		case k.sending == 0:
			k.closing = true
			state.Version++
			if err := workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) }); err != nil {
				return err
			}
			k.receive(ctx, limits, claims)
			return workflow.NewContinueAsNewError(ctx, WorkflowType, name, state)
		}
	}
}

func (k *keeper) report(ctx workflow.Context, r report) (terms, error) {
	k.stirred = true
	return k.state.report(r, workflow.Now(ctx)), nil
}

func (k *keeper) watch(ctx workflow.Context, seen int64) (notice, error) {
	err := workflow.Await(ctx, func() bool { return k.state.Version != seen || k.closing })
	return k.state.notice(), err
}

func (k *keeper) receive(ctx workflow.Context, limits, claims workflow.ReceiveChannel) {
	now := workflow.Now(ctx)
	for l := (limit{}); limits.ReceiveAsync(&l); l = (limit{}) {
		k.state.Revision = l.Revision // this is the word of whoever owns the limits, even if their numbers have begun anew
		k.state.setLimit(l)
	}
	for c := (claim{}); claims.ReceiveAsync(&c); c = (claim{}) {
		if c.Holder.WorkflowID != "" && !k.state.claim(c, now) {
			k.refused = append(k.refused, c.Holder)
		}
		k.state.allot(now)
	}
	k.state.settle(now)
	k.stirred = false
}

func (k *keeper) sendVerdicts(ctx workflow.Context) {
	for _, w := range k.state.Holders {
		if w.Told != granted && k.send(ctx, w.Holder, granted) {
			w.Told = granted
		}
	}
	if k.state.sure(workflow.Now(ctx)) {
		for _, w := range k.state.Queue {
			if w.Impatient && w.Told != queued && k.send(ctx, w.Holder, queued) {
				w.Told = queued
			}
		}
	}
	for len(k.refused) > 0 && k.send(ctx, k.refused[0], overflowed) {
		k.refused = k.refused[1:]
	}
}

func (k *keeper) send(ctx workflow.Context, to Holder, o outcome) bool {
	if k.sending == maxSending {
		return false
	}
	k.sending++
	sent := workflow.SignalExternalWorkflow(ctx, to.WorkflowID, "", verdictSignal(k.name), verdict{to.Request, o, k.state.MaxActive})
	workflow.Go(ctx, func(ctx workflow.Context) {
		if _, ok := errors.AsType[*temporal.UnknownExternalWorkflowExecutionError](sent.Get(ctx, nil)); ok {
			k.state.drop(to)
		}
		k.sending--
		k.stirred = true
	})
	return true
}

// checkHolders keeps an activity for each place past its first term. The activity fails for as long as the holder runs,
// because retries add nothing to any history and hold no worker's slot: a Wait of days costs three events.
func (k *keeper) checkHolders(ctx workflow.Context) {
	k.checks = slices.DeleteFunc(k.checks, func(c check) bool {
		over := find(k.state.Holders, c.holder) == nil
		if over {
			c.cancel()
		}
		return over
	})
	for _, w := range k.state.Holders {
		if workflow.Now(ctx).Before(w.Expires) || slices.ContainsFunc(k.checks, func(c check) bool { return c.holder == w.Holder }) {
			continue
		}
		checking, cancel := workflow.WithCancel(ctx)
		k.checks = append(k.checks, check{w.Holder, cancel})
		ended := workflow.ExecuteActivity(workflow.WithActivityOptions(checking, workflow.ActivityOptions{
			Summary:             w.WorkflowID,
			StartToCloseTimeout: 2 * checkInterval,
			RetryPolicy:         &temporal.RetryPolicy{InitialInterval: checkInterval, BackoffCoefficient: 1},
		}), checkActivity, w.Holder)
		workflow.Go(ctx, func(ctx workflow.Context) {
			if ended.Get(ctx, nil) == nil {
				k.state.drop(w.Holder)
				k.stirred = true
			}
		})
	}
}

// setAlarm leaves a timer alone that is merely too early, so that a renewal does not cost a new one.
func (k *keeper) setAlarm(ctx workflow.Context) {
	now := workflow.Now(ctx)
	next := k.state.nextChange(now)
	if next.IsZero() || !k.alarm.IsZero() && !next.Before(k.alarm) {
		return
	}
	if !k.alarm.IsZero() {
		k.setAside()
	}
	timing, cancel := workflow.WithCancel(ctx)
	k.alarm, k.setAside = next, cancel
	timer := workflow.NewTimer(timing, next.Sub(now))
	workflow.Go(ctx, func(ctx workflow.Context) {
		if timer.Get(ctx, nil) == nil {
			k.alarm, k.stirred = time.Time{}, true
		}
	})
}
