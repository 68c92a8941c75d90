package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// patience is how long anything may take to come right once the faults have ended. It allows for a busy machine.
const patience = 5 * time.Minute

// round is a new installation, a storm of faults on its work, and the checks once that has settled.
type round struct {
	*harness
	*score
	site
	number, quota int
	embedded      bool
	dir           string
	timeline      *log.Logger

	// ctx ends with the round, settled when its patience has run out, and storm when its faults have ended.
	ctx, settled, storm context.Context
	abort               context.CancelCauseFunc
	lanes               []*lane
	callers             callers
}

func (r *round) topology() string {
	if r.embedded {
		return "embedded Temporal and a SQLite store"
	}
	return "stock Temporal and a PostgreSQL store"
}

func (r *round) path(elements ...string) string {
	return filepath.Join(append([]string{r.dir}, elements...)...)
}

func (r *round) note(format string, args ...any) { r.timeline.Printf(format, args...) }

func (r *round) violate(c check, format string, args ...any) {
	v := violation{check: c, what: fmt.Sprintf(format, args...)}
	r.note("VIOLATION %s: %s", c, v.what)
	r.amend(func() { r.violations = append(r.violations, v) })
}

// must ends the round for a fault of the harness's own.
func (r *round) must(err error) {
	if err != nil {
		r.abort(err)
	}
}

func (r *round) play(ctx context.Context) error {
	for _, folder := range []string{"logs", "files", "state"} {
		if err := os.MkdirAll(r.path(folder), 0o700); err != nil {
			return err
		}
	}
	r.ctx, r.abort = context.WithCancelCause(ctx)
	defer r.abort(nil)
	defer r.tearDown()
	r.timeline = log.New(r.logFile("timeline"), "", log.Ltime|log.Lmicroseconds|log.LUTC)
	settled, giveUp := context.WithCancel(r.ctx)
	defer giveUp()
	storm, calm := context.WithCancel(r.ctx)
	defer calm()
	r.settled, r.storm = settled, storm
	impatient := time.AfterFunc(patience, giveUp)
	defer impatient.Stop()
	if r.setUp(); settled.Err() != nil || r.broken() {
		return errors.Join(errors.New("the set-up failed"), context.Cause(r.ctx))
	}

	var working sync.WaitGroup
	for _, w := range workloads {
		r.lanes = append(r.lanes, &lane{round: r, workload: w})
	}
	for _, l := range r.lanes {
		working.Go(l.work)
	}
	r.startCallers(&working)
	if r.awaitWork() && impatient.Stop() {
		r.rage(&working)
	}
	r.note("the faults have ended")
	calm()
	impatient.Reset(patience)
	if working.Wait(); settled.Err() == nil {
		r.note("the work has ended")
		r.inspect()
	}
	r.note("the checks have ended")
	return context.Cause(r.ctx)
}

// awaitWork keeps a slow machine from spending its faults on runs that have yet to write anything.
func (r *round) awaitWork() bool {
	return r.eventually(nothingStuck, "before any fault", func() error {
		if still := slices.DeleteFunc(slices.Clone(r.lanes), func(l *lane) bool { return l.moved.Load() }); len(still) > len(r.lanes)/2 {
			return fmt.Errorf("%d workloads have not finished a record", len(still))
		}
		return nil
	})
}

// rage deals the plan's faults until enough have struck, or a promise has been broken.
func (r *round) rage(working *sync.WaitGroup) {
	lastBusy := time.Now()
	for f := range plan(r.seed, r.number) {
		if pause(r.ctx, f.gap); r.anyRunning() {
			lastBusy = time.Now()
		} else if time.Since(lastBusy) > patience {
			r.violate(nothingStuck, "no run has been in progress for %s", patience)
		}
		if r.broken() || r.faults() >= r.quota || r.ctx.Err() != nil {
			return
		}
		working.Go(func() {
			lasting, cancel := context.WithTimeout(r.storm, f.length)
			defer cancel()
			f.kind.strike(blow{round: r, fault: f, lasting: lasting})
		})
	}
}

func (r *round) anyRunning() bool {
	return slices.ContainsFunc(r.lanes, func(l *lane) bool { return l.running.Load() })
}

// inspect makes the checks that need the work to have ended. Those that wait for something come first.
func (r *round) inspect() {
	for _, check := range []func(){r.checkServices, r.checkLeaks, r.checkMail, r.reviewPasses, r.checkLimit, r.checkSecrets} {
		if r.settled.Err() == nil { // else what was waited for has been reported
			check()
		}
	}
	for _, s := range slices.Concat(r.agents, r.clouds) {
		s.checkAlive()
	}
}

func (r *round) reviewPasses() {
	for _, l := range r.lanes {
		l.review()
	}
}

// eventually tries until there is no error. The last one is a violation if the round's patience runs out first.
func (r *round) eventually(c check, what string, try func() error) bool {
	var last error
	for r.settled.Err() == nil {
		err := try()
		if err == nil {
			return true
		}
		if last == nil || r.settled.Err() == nil {
			last = err
		}
		pause(r.settled, 600*time.Millisecond)
	}
	if last != nil && r.ctx.Err() == nil {
		r.violate(c, "%s: %v", what, last)
	}
	return false
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
