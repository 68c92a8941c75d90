package service

import (
	"context"
	"sync"
	"time"
)

// grace is how long work runs before its caller is watched. Most requests are over by then, and have cost no context of their own.
const grace = 20 * time.Millisecond

// watchdog gives one piece of work after another a context that ends at a deadline, or when a caller leaves.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelFunc
	timer  *time.Timer

	// caller and deadline are set before the timer starts.
	caller   context.Context
	deadline time.Time
}

var watchdogs = sync.Pool{New: func() any {
	w := &watchdog{}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.timer = time.AfterFunc(time.Hour, w.bark)
	return w
}}

// watch returns a watchdog, which must be stopped.
func watch(caller context.Context, deadline time.Time) *watchdog {
	w := watchdogs.Get().(*watchdog)
	w.caller, w.deadline = caller, deadline
	w.timer.Reset(min(grace, time.Until(deadline)))
	return w
}

func (w *watchdog) bark() {
	limit := time.NewTimer(time.Until(w.deadline))
	defer limit.Stop()
	select {
	case <-limit.C:
	case <-w.caller.Done():
	case <-w.ctx.Done():
	}
	w.cancel()
}

// stop keeps the watchdog for other work, unless it has woken.
func (w *watchdog) stop() {
	if w.timer.Stop() {
		w.caller = nil
		watchdogs.Put(w)
	} else {
		w.cancel()
	}
}
