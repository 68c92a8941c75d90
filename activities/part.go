package activities

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// part is the supervisor as one of its activity's steps sees it.
type part struct {
	*supervisor
	store.Shelf
	name string
	// reported is what the store last got. Only the supervisor's reports use it.
	reported store.Step

	// The supervisor's mu guards the rest.
	step  store.Step
	doing string
	// listed says that the step has begun, and so belongs in the history. over says that the activity has done with it.
	listed, over bool
}

func newPart(s *supervisor, name string) *part {
	p := &part{supervisor: s, Shelf: s.store.Shelf(s.run.Solution, name, s.run.ID), name: name}
	p.step = store.Step{Name: name, Result: wire.InProgress}
	for i, earlier := range s.run.Steps {
		if earlier.Name == name {
			p.step.Counts, p.step.Progress = earlier.Counts, s.run.Progress[i]
		}
	}
	return p
}

func (p *part) amend(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *part) stepTask() step.Task {
	return step.Task{
		Key:   connector.CheckpointKey{Store: p.store.ID(), Solution: p.run.Solution, Step: p.name},
		Fence: connector.Fence{Run: p.run.Number, Attempt: p.task.Attempt},
		Run:   p.run.ID, Origin: p.run.Origin, Supervisor: p, EncryptionKey: p.store.EncryptionKey(),
		TakeOver: p.task.TakeOver, KeepLease: p.keepLease,
		Shelf: p.Shelf, Others: step.Counts(p.task.Others), Final: p.task.Final, Drain: p.task.Drain, Reprocess: p.run.Reprocess,
	}
}

// conclude takes in an engine's answer, and returns the workflow's part of it.
func (p *part) conclude(r step.Report, err error) (wire.Report, error) {
	answer := wire.Report{Counted: r.Counted, Counts: wire.Counts(r.Counts), Unsure: r.Unsure, Done: r.Done, Deferred: r.Deferred, Untouched: r.Untouched}
	if r.Counted {
		waits, unread := p.Waits(context.WithoutCancel(p.work))
		if unread != nil {
			answer.Unsure, err = true, cmp.Or(err, connector.Passing(unread))
		}
		if answer.Waits = (wire.Waits{Records: waits.Count, Until: wire.Time{Time: waits.Last}}); r.Idle {
			answer.Waits.Pause = time.Until(waits.Next)
		}
	}
	p.amend(func() {
		if p.over = true; r.Counted && !r.Untouched {
			p.list()
		}
		if p.doing = "the next activity"; answer.Waits.Records > 0 {
			p.doing = answer.Waits.Doing(p.name)
		}
		if r.Counted {
			p.step.Counts, p.step.Details = answer.Counts, r.Notes
		}
		if r.Done && err == nil {
			p.step.Result = wire.Completed(r.Failed)
		}
	})
	return answer, err
}

func (p *part) fail(cause string) {
	p.amend(func() { p.step.Result, p.step.Details = wire.FatalError, cause })
}

// list enters the step in the history from now on. Call it within amend.
func (p *part) list() {
	if !p.listed {
		p.listed, p.step.Since = true, time.Now()
	}
}

func (p *part) Doing(what string) {
	p.amend(func() {
		if p.doing = what; !p.seals { // a seal may be for a step that never began
			p.list()
		}
	})
}

func (p *part) Advance(progress step.Progress) {
	p.amend(func() {
		p.step.Counts, p.step.Progress = wire.Counts(progress.Counts), store.Progress{Read: progress.Read, Total: progress.Total}
	})
}
