package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/testenv/remote"
	"github.com/sluice/sluice/workflows/wire"
)

// rest is how long a run that has ended is left before the next, in which a late write would show.
const rest = 1500 * time.Millisecond

// lane is an operator who sees one workload's passes through, whatever stops them.
type lane struct {
	*round
	workload workload
	passes   []*pass
	// running says that a run was in progress at the last look, and moved that any has finished a record.
	running, moved atomic.Bool
	// turn is shared by the stops in flight, so that none can reach a later run than the one that it was meant for.
	turn    sync.RWMutex
	current *pass // guarded by turn

	mu sync.Mutex
	// heard is when the history was first seen to have a run's stop, and accepted has the runs for which the API took one.
	heard    map[string]time.Time
	accepted map[string]bool
}

func (l *lane) work() {
	l.heard, l.accepted = map[string]time.Time{}, map[string]bool{}
	for number := 1; l.storm.Err() == nil; number++ {
		p := &pass{round: l.round, name: fmt.Sprint(l.workload.name, "-", number)}
		l.workload.define(p)
		if !l.begin(p) || !l.seeThrough(p) {
			return
		}
		l.passes = append(l.passes, p)
	}
}

func (l *lane) begin(p *pass) bool {
	prepared := l.eventually(nothingStuck, "make the targets of "+p.name, func() error {
		for _, prepare := range p.preparations {
			if err := prepare(); err != nil {
				return err
			}
		}
		return nil
	})
	return prepared && l.apply(p.name, fmt.Sprintf("name: %s\nagent: %s\n%s", p.name, agentName, p.body+p.maps))
}

// seeThrough reports whether the pass was completed.
func (l *lane) seeThrough(p *pass) bool {
	for {
		run, ok := l.await(p)
		if !ok {
			return false
		}
		l.note("%s: %s %s, %d processed, %d failed. %s", p.name, run.ID, run.Result, run.Processed, run.Failed, run.Details)
		p.runs = append(p.runs, run)
		if !l.judgeRun(p) {
			return false
		}
		if isComplete(run.Result) {
			return true
		}
		pause(l.storm, rest)
		if now, ok := p.look(); ok {
			p.checkUnchanged(now)
		}
	}
}

// await starts the pass's next run, and returns it once it has ended. The history says whether a start has taken effect.
func (l *lane) await(p *pass) (run wire.Run, ended bool) {
	l.turn.Lock()
	l.current = p
	l.turn.Unlock()
	defer l.running.Store(false)
	ended = l.eventually(nothingStuck, p.name, func() error {
		runs, err := remote.Call[[]wire.Run](l.settled, l.api(l.users[0]), "GET /solutions/"+p.name+"/history?limit=1000", "")
		switch {
		case err != nil:
			return err
		case len(runs) == len(p.runs):
			return l.start(p)
		case len(runs) != len(p.runs)+1:
			l.violate(trueHistory, "%s has %d runs, and was started %d times", p.name, len(runs), len(p.runs)+1)
		}
		if run = runs[0]; run.Processed > 0 {
			l.moved.Store(true)
		}
		l.hear(run)
		if l.running.Store(run.Result == wire.InProgress); run.Result == wire.InProgress {
			return fmt.Errorf("run %s is %s. %s", run.ID, run.Status, run.Details)
		}
		return nil
	})
	return run, ended
}

// start returns an error even when it succeeds, since the run is then still to end.
func (l *lane) start(p *pass) error {
	resume := len(p.runs) > 0 && !l.workload.fromTop
	_, err := remote.Call[wire.Run](l.settled, l.api(l.users[0]), "POST /solutions/"+p.name+"/start", fmt.Sprintf(`{"resume": %t}`, resume))
	if err != nil {
		return err
	}
	if l.running.Store(true); resume {
		l.see("resumes", 1)
	}
	return errors.New("it has just started")
}

func (l *lane) hear(run wire.Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.heard[run.ID]; !known && !run.StopRequestedAt.IsZero() {
		l.heard[run.ID] = time.Now()
	}
}

// stop returns the Solution's name if the API took the stop.
func (l *lane) stop(as user, force bool) string {
	l.turn.RLock()
	defer l.turn.RUnlock()
	name := l.current.name
	answer, err := l.api(as).Send(l.settled, "POST /solutions/"+name+"/stop", fmt.Sprintf(`{"force": %t, "reason": "asked by %s"}`, force, as.email))
	var run wire.Run
	if err != nil || answer.Status != http.StatusAccepted || json.Unmarshal([]byte(answer.Body), &run) != nil {
		return ""
	}
	l.hear(run)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accepted[run.ID] = true
	return name
}

func (l *lane) judgeRun(p *pass) bool {
	now, ok := p.look()
	if !ok {
		return false
	}
	l.mu.Lock()
	heard := l.heard[p.latest().ID]
	l.mu.Unlock()
	return p.judge(now, heard)
}

// review looks again, once every frozen process has woken and every delayed byte has arrived.
func (l *lane) review() {
	for _, p := range l.passes {
		if failed, ok := get[[]failedRecord](l.round, "/solutions/"+p.name+"/failed?all=true&limit=1000"); ok {
			p.collectInDoubtIDs(failed)
			p.checkFailed(failed)
		}
		if now, ok := p.look(); ok {
			p.checkUnchanged(now)
			p.checkComplete(now)
		}
		if history, ok := get[[]wire.Run](l.round, "/solutions/"+p.name+"/history?limit=1000"); ok {
			p.checkHistory(history, l.accepted)
		}
	}
}
