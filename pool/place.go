package pool

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"
)

const (
	// A queued workflow repeats its claim at growing intervals, in case the semaphore has been terminated or lost.
	firstReminder    = 30 * time.Second
	longestReminder  = time.Hour
	overflowReminder = time.Minute
	// verdictTime is how long past MaxWait a workflow waits for a semaphore that has said nothing.
	verdictTime = 45 * time.Second
	confirmTime = time.Minute
	openTimeout = 15 * time.Second
)

// Place is a workflow's place in a pool, which counts towards MaxActive from Take to Leave. Its activities use [Pool.Borrow].
// It is plain data, to be carried through continue-as-new. A workflow has one place in a pool at most.
// If the workflow ends without leaving, the place comes back within about ten seconds.
type Place struct {
	Pool   string `json:"pool,omitempty"`
	Limits Limits `json:"limits"`

	// The rest is the place's own.
	Request   string    `json:"request,omitempty"` // set from Take to Leave
	Requests  int       `json:"requests,omitempty"`
	Confirmed time.Time `json:"confirmed,omitzero"`
}

// Held reports whether the place has been taken and not left.
func (p *Place) Held() bool { return !p.Confirmed.IsZero() }

// Take waits for a place, in arrival order, unless it is held already. After Limits.MaxWait it fails with a *BusyError;
// at -1, not even a full queue makes it fail. Cancelling the context withdraws the request.
func (p *Place) Take(ctx workflow.Context) error {
	if p.Held() {
		return nil
	}
	p.Requests++
	p.Request = fmt.Sprintf("%d.%d", workflow.Now(ctx).UnixNano(), p.Requests)
	waiting, stopTimers := workflow.WithCancel(ctx)
	defer stopTimers()
	err := (&turn{place: p, reminder: firstReminder, maxActive: p.Limits.MaxActive}).await(waiting)
	switch {
	case err == nil:
		p.Confirmed = workflow.Now(ctx)
	case ctx.Err() != nil:
		p.end(ctx, leave)
	default:
		p.end(ctx, giveUp)
	}
	return err
}

// Confirm puts a held place back on the books of a semaphore whose history was deleted. Call it before each activity:
// it sends a signal at most once a minute, and so none during a long timer.
func (p *Place) Confirm(ctx workflow.Context) {
	if now := workflow.Now(ctx); p.Held() && now.Sub(p.Confirmed) >= confirmTime {
		p.Confirmed = now
		p.send(ctx, confirm)
	}
}

// Leave gives a held place back, even if the context has been cancelled.
func (p *Place) Leave(ctx workflow.Context) {
	if p.Held() {
		p.end(ctx, leave)
	}
}

func (p *Place) end(ctx workflow.Context, a action) {
	p.send(ctx, a)
	p.Request, p.Confirmed = "", time.Time{}
}

// send delivers a claim, and starts the semaphore if need be. It is not cancelled, so that claims arrive in order.
// A failure is made good by a reminder, or by the semaphore's check of its holders.
func (p *Place) send(ctx workflow.Context, a action) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	info := workflow.GetInfo(ctx)
	c := claim{a, Holder{info.WorkflowExecution.ID, info.FirstRunID, p.Request}, limitOf(p.Limits), p.Limits.MaxWait != Unlimited}
	signal := func() error {
		return workflow.SignalExternalWorkflow(ctx, WorkflowID(p.Pool), "", claimSignal, c).Get(ctx, nil)
	}
	if signal() == nil {
		return
	}
	opening := workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{ScheduleToCloseTimeout: openTimeout})
	err := workflow.ExecuteLocalActivity(opening, openActivity, p.Pool).Get(ctx, nil)
	if err == nil {
		err = signal()
	}
	if err != nil {
		workflow.GetLogger(ctx).Warn("cannot reach the pool's semaphore", "pool", p.Pool, "error", err)
	}
}

// A turn is a workflow's wait for its place.
type turn struct {
	place     *Place
	heard     outcome
	maxActive int
	reminder  time.Duration
	overdue   bool // MaxWait has passed
	hopeless  bool // and verdictTime as well
}

func (t *turn) await(ctx workflow.Context) error {
	p := t.place
	selector := workflow.NewSelector(ctx)
	// Verdicts come first, so that one that arrives together with a timer is not missed.
	selector.AddReceive(workflow.GetSignalChannel(ctx, verdictSignal(p.Pool)), t.hear)
	selector.AddReceive(ctx.Done(), func(workflow.ReceiveChannel, bool) {})
	after := func(d time.Duration, then func()) {
		selector.AddFuture(workflow.NewTimer(ctx, d), func(workflow.Future) {
			if ctx.Err() == nil {
				then()
			}
		})
	}
	var ask func()
	ask = func() {
		p.send(ctx, take)
		if t.heard == overflowed {
			t.heard, t.reminder = "", overflowReminder
		}
		after(t.reminder, ask)
		t.reminder = min(2*t.reminder, longestReminder)
	}
	ask()
	if p.Limits.MaxWait != Unlimited {
		after(p.Limits.MaxWait, func() {
			if t.overdue = true; t.heard == "" {
				after(verdictTime, func() { t.hopeless = true })
			}
		})
	}
	for {
		selector.Select(ctx)
		busy := &BusyError{Pool: p.Pool, MaxActive: t.maxActive, MaxWait: p.Limits.MaxWait}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case t.heard == granted:
			return nil
		case t.heard == overflowed && p.Limits.MaxWait != Unlimited:
			busy.Reason = ErrQueueFull
		case t.heard == queued && t.overdue:
			busy.Reason = ErrTimeout
		case t.hopeless:
			busy.Reason = ErrNoAnswer
		default:
			continue
		}
		return busy
	}
}

func (t *turn) hear(verdicts workflow.ReceiveChannel, _ bool) {
	for v := (verdict{}); verdicts.ReceiveAsync(&v); v = (verdict{}) {
		if v.Request == t.place.Request && t.heard != granted {
			t.heard, t.maxActive = v.Outcome, v.MaxActive
		}
	}
}
