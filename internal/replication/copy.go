package replication

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

// copier is a Task under way. Its link is that of the lane which took it up, and which begins and finishes it.
type copier struct {
	*link
	step.Task
	crew    *crew
	gate    *step.Gate
	plan    *plan
	journal *step.Journal[state]
	scan
	deferred bool
	// changed holds the hashes of all the changed keys, if this activity began the pass and they are few.
	changed map[uint64]bool

	// divided says that other lanes may take ranges, and faulted that one lane's error has halted the rest.
	divided bool
	faulted atomic.Bool
	// claiming guards claimed, which holds the ends of the ranges that lanes have taken.
	claiming sync.Mutex
	claimed  map[string]bool
	// telling guards operations, which names what each lane is waiting for, and keeps reports in order.
	telling    sync.Mutex
	operations map[*lane]string
}

func (c *copier) report() step.Report {
	report := reportOf(c.journal)
	report.Deferred = c.deferred
	return report
}

func reportOf(journal *step.Journal[state]) step.Report {
	report := journal.Report()
	if report.Counted {
		report.Notes = strings.Join(journal.Last.State.Notes, "; ")
	}
	return report
}

func (c *copier) run(ctx context.Context) (err error) {
	c.Supervisor.Doing("the set-up of " + c.Key.Step)
	if api, isAPI := c.source.(connector.API); isAPI {
		return c.pull(ctx, api)
	}
	switch c.plan, err = c.draftPass(ctx); {
	case errors.Is(err, step.ErrNoColumns):
		return c.pass(ctx, err)
	case err != nil || c.gate.Halted():
		return err
	}
	if c.files != nil {
		return c.export(ctx)
	}
	if c.journal, err = step.Open[state](ctx, c.target, c.Attempt); err != nil {
		return err
	}
	switch goesOn, err := c.goesOn(ctx); {
	case err != nil:
		return err
	case goesOn && c.journal.Last.Done:
		return nil
	case goesOn:
		if err := c.goOn(); err != nil {
			return err
		}
	default:
		if err := c.begin(ctx); err != nil || c.gate.Halted() {
			return err
		}
	}
	c.scan, c.claimed, c.operations = newScan(c.plan, c.journal.Last, c.changed), map[string]bool{}, map[*lane]string{}
	c.tell()
	if err := c.crew.share(ctx, c); err != nil || !c.journal.Last.State.Loaded {
		return err
	}
	return c.finish(ctx)
}

// goesOn reports whether the checkpoint holds work to build on. A table that has been dropped or emptied since does not.
func (c *copier) goesOn(ctx context.Context) (bool, error) {
	last := c.journal.Last
	if c.plan.target == nil || (last.State.Position == nil && !last.State.Loaded) {
		return false, nil
	}
	landed := last.State.Read > last.Failures && (last.State.Method != stage || last.Done)
	if !landed || last.Run == c.Run { // within a run, a trigger or a queue's reader may well keep the table empty
		return true, nil
	}
	empty, err := c.target.IsEmpty(ctx, c.plan.target)
	return !empty, err
}

// goOn checks that the pass under way still fits the tables.
func (c *copier) goOn() error {
	p, s := c.plan, c.journal.Last.State
	changed := fmt.Errorf("%w: run the Solution again from its start", step.ErrChanged)
	if s.Shape != p.shape(c.source) {
		return changed
	}
	if err := p.bind(p.target); err != nil {
		return err
	}
	if (s.Walks && !p.aligned()) || (len(s.Ranges) > 0 && !p.strict()) || len(p.lacking(p.target)) > 0 {
		return changed
	}
	return nil
}

// begin starts a pass: it readies the table and chooses the method.
func (c *copier) begin(ctx context.Context) error {
	p := c.plan
	c.Supervisor.Doing("the survey of " + p.spec.Name)
	changes, err := c.design(c.Supervisor.Halted(), p)
	if err != nil || c.gate.Halted() {
		return err
	}
	mark, err := c.beginChanges(c.Supervisor.Halted())
	if err != nil || c.gate.Halted() {
		return err
	}
	if err := c.resetMarkForCascades(ctx, mark); err != nil {
		return err
	}
	c.Supervisor.Doing("the write to " + p.spec.Into)
	return c.journal.Commit(ctx, func(next *checkpoint) error {
		empty, err := c.ready(ctx, changes)
		if err != nil {
			return err
		}
		if err := p.checkRewrittenFiles(empty); err != nil {
			return err
		}
		var notes []string
		if next.State.Position == nil && !next.Done {
			notes = next.State.Notes // a pass that starts over finds its changes made, and must still tell of them
		}
		if mark != nil && (empty || len(changes.add)+len(changes.widen) > 0) {
			mark.Floor = step.Beginning
		}
		if mark != nil && mark.Note != "" {
			notes = append(slices.Clip(notes), mark.Note)
		}
		*next = c.journal.Blank()
		next.Mark, next.State = mark, p.start(empty, mark)
		next.State.Shape = p.shape(c.source)
		next.State.note(slices.Concat(notes, changes.describe(), p.notes)...)
		scratch := c.scratch()
		scratch.Unique = next.State.Guards
		if next.State.usesScratch() {
			err = c.target.NewScratch(ctx, scratch)
		} else {
			err = c.target.DropScratch(ctx, scratch)
		}
		if err == nil {
			next.Folder, next.State.Position, err = p.drop.Begin(ctx, next.Folder)
		}
		return err
	})
}

// ready makes the changes to the table, and reports whether it is empty. The claim comes first, since DDL may commit by itself.
func (c *copier) ready(ctx context.Context, changes changes) (empty bool, err error) {
	if err := c.target.Claim(ctx, changes.table.Name, connector.Claim{Solution: c.solution.Name, Created: changes.create}); err != nil {
		return false, err
	}
	table := c.plan.target
	if changes.create || len(changes.add)+len(changes.widen) > 0 {
		if err := changes.apply(ctx, c.target); err != nil {
			return false, err
		}
		if table, err = c.target.Describe(ctx, c.plan.spec.Into); err != nil {
			return false, err
		}
	}
	if err := c.plan.bind(table); err != nil {
		return false, err
	}
	return c.target.IsEmpty(ctx, table)
}

// scratch holds the keys gathered or, where there is no key, the rows themselves.
func (c *copier) scratch() connector.Scratch {
	columns := c.plan.targetColumns()
	if len(c.plan.key) > 0 {
		columns = c.plan.targetKey()
	}
	return connector.Scratch{ID: step.WorkID(c.Key), Entity: c.plan.target, Columns: columns}
}

// state is safe to call while lanes commit.
func (c *copier) state() (s state) {
	c.journal.Amend(func(last *checkpoint) { s = last.State })
	return s
}

// doing names what the lane is waiting for, or with "" that it has left.
func (l *lane) doing(what string) {
	l.telling.Lock()
	defer l.telling.Unlock()
	if l.operations[l] = what; what == "" {
		delete(l.operations, l)
	}
	if len(l.operations) > 0 {
		l.Supervisor.Doing(strings.Join(slices.Compact(slices.Sorted(maps.Values(l.operations))), " and "))
	}
}

// tell reports what has been committed.
func (c *copier) tell() (progress step.Progress, done bool) {
	c.telling.Lock()
	defer c.telling.Unlock()
	c.journal.Amend(func(last *checkpoint) {
		progress, done = step.Progress{Counts: last.Counts, Read: last.State.Read}, last.Done
	})
	if c.plan.spec.Where == "" && c.query.Since == nil {
		progress.Total = c.plan.source.Rows
	}
	c.Supervisor.Advance(progress)
	return progress, done
}

// advance reports a commit, and ends the run if too many records have failed.
func (c *copier) advance() error {
	progress, done := c.tell()
	return c.crew.checkFailures(c, progress, done)
}
