package replication

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// exporter is a copier whose target is a file. Its checkpoint is in the ledger, and says how much of the draft counts.
type exporter struct {
	*copier
	draft connector.Draft
	// begun is the checkpoint of a pass that has yet to commit anything, or nil.
	begun *checkpoint
}

func (c *copier) export(ctx context.Context) error {
	previous, err := step.Peek[state](ctx, c.target, c.Key)
	if err != nil {
		return err
	}
	if c.journal, err = step.Open[state](ctx, c.target, c.Attempt); err != nil {
		return err
	}
	e := &exporter{copier: c}
	defer e.close()
	switch last := c.journal.Last; {
	case last.Done:
		return nil
	case !e.goesOnFrom(last.State), c.isSpooled() && last.State.Shape != c.plan.shape(c.source):
		err = e.begin(previous.State.Edition)
	case last.State.Shape != c.plan.shape(c.source):
		err = fmt.Errorf("%w: run the Solution again from its start", step.ErrChanged)
	default:
		e.draft, err = c.plan.outlet.Continue(c.Supervisor.Halted(), c.Tag(), *last.State.Draft)
	}
	if err == nil && (e.begun != nil || !c.journal.Last.State.Loaded) {
		err = e.load(ctx)
	}
	if err != nil || e.begun != nil || !c.journal.Last.State.Loaded {
		return err
	}
	return e.publish(ctx)
}

func (e *exporter) goesOnFrom(s state) bool {
	return s.Draft != nil && (s.Loaded || e.plan.resumable())
}

// close leaves a draft only if a later attempt can go on with it.
func (e *exporter) close() {
	if e.draft != nil {
		e.draft.Close()
	}
	if last := e.journal.Last; last.Done || (!e.journal.Unsure && !e.goesOnFrom(last.State)) {
		e.plan.outlet.Clear(e.Tag())
	}
}

func (e *exporter) begin(earlier step.Edition) error {
	if err := step.CheckWhole(e.plan.outlet, e.plan.source); err != nil {
		return err
	}
	e.Supervisor.Doing("the survey of " + e.plan.spec.Name)
	columns, err := e.typeExport(e.Supervisor.Halted(), e.plan, e.plan.outlet.Verbatim())
	if err != nil {
		return err
	}
	e.begun = new(e.journal.Blank())
	e.begun.State = state{Shape: e.plan.shape(e.source), Edition: earlier, Draft: &connector.Extent{Columns: columns}}
	if e.begun.State.note(e.plan.notes...); e.plan.drop != nil {
		e.begun.Folder = &e.plan.drop.Mark
	}
	e.draft, err = e.plan.outlet.Begin(e.Tag(), columns)
	return err
}

func (e *exporter) current() state {
	if e.begun != nil {
		return e.begun.State
	}
	return e.journal.Last.State
}

// load reads one page while it encodes the one before, and while the disk takes the one before that.
func (e *exporter) load(ctx context.Context) (err error) {
	if e.converter, err = e.plan.bindExport(e.current().Draft.Columns); err != nil {
		return err
	}
	if !e.plan.resumable() {
		defer e.gate.Hold()()
	}
	convert := func(_ context.Context, page connector.Page) *parcel { return e.converter.convert(page) }
	reader, err := step.NewReader(ctx, e.source, e.plan.query(e.current().Position), convert)
	if err != nil {
		return err
	}
	defer reader.Close(e.Supervisor, e.plan.spec.Name)
	// Pages grow, so that progress shows early.
	const fewest = 256
	pageRows := func(read int64) int { return int(min(max(read*step.Growth, fewest), step.MostRows)) }
	var committing errgroup.Group
	defer func() { err = cmp.Or(committing.Wait(), err) }()
	for read, last := e.current().Read, false; !last && e.admits(); {
		e.Supervisor.Doing("the query of " + e.plan.spec.Name)
		page, err := reader.Take(pageRows(read))
		if err != nil || e.halted() {
			return err
		}
		read, last = read+int64(page.Rows.Len()), page.Last
		if e.gate.Pass(); !last && !e.gate.Spent() {
			reader.Start(pageRows(read))
		}
		e.Supervisor.Doing("the write to " + e.plan.spec.Into)
		extent, err := e.encode(page)
		if err := cmp.Or(committing.Wait(), err); err != nil || e.halted() {
			return err
		}
		committing.Go(func() error { return e.commit(ctx, page, extent) })
	}
	return nil
}

func (e *exporter) encode(page *parcel) (connector.Extent, error) {
	values := make([]record.Value, len(e.plan.fields))
	for row := range page.Rows.Len() {
		if _, failed := page.failed[row]; failed {
			continue
		}
		page.Rows.Borrow(row, values)
		switch err := e.draft.Add(values[:e.plan.width]); {
		case err == nil:
		case connector.IsRejected(err):
			page.failed[row] = failure{Failure: e.converter.failure(page, row, values, err.Error())}
		default:
			return connector.Extent{}, err
		}
	}
	return e.draft.Flush()
}

// commit is one operation. Until it is over, a page counts for nothing.
func (e *exporter) commit(ctx context.Context, page *parcel, extent connector.Extent) error {
	if err := e.draft.Sync(); err != nil {
		return err
	}
	rows := page.Rows.Len()
	err := e.journal.Commit(ctx, func(next *checkpoint) error {
		if e.begun != nil {
			*next = *e.begun
		}
		for row := 0; row < rows && len(page.failed) > 0; row++ {
			if f, failed := page.failed[row]; failed {
				next.Fail(f.Failure)
			}
		}
		s := &next.State
		if rows > 0 && page.After != nil {
			s.Position = page.After(rows - 1)
		}
		next.Pending.Complete = page.Last && next.Failures > 0 // they may keep the file as it is, run after run, and are to be listed once
		switch s.Draft, s.Read, s.Loaded = &extent, s.Read+int64(rows), page.Last; {
		case e.plan.resumable():
			next.Processed, next.Failed = next.Processed+int64(rows), next.Failed+int64(len(page.failed))
		case page.Last: // until now a stop would have undone them
			next.Counts = step.Counts{Processed: s.Read, Failed: next.Failures}
		}
		return nil
	})
	if err != nil {
		return err
	}
	e.begun = nil
	return e.advance()
}

// publish is a pass's last operation, and the only one that touches the earlier file.
func (e *exporter) publish(ctx context.Context) error {
	s, outlet := e.journal.Last.State, e.plan.outlet
	if !e.draft.Published() {
		if e.gate.Halted() || e.gate.Spent() {
			return nil
		}
		e.Supervisor.Doing("the completion of " + e.plan.spec.Into)
		if err := e.checkFailures(); err != nil {
			return err
		}
		if err := step.PermitReplacing(e.Supervisor.Halted(), outlet, s.Edition, s.Draft.Rows, e.plan.spec.MaxDeletes); err != nil {
			return err
		}
		if err := e.draft.Finish(e.Supervisor.Halted()); err != nil || e.gate.Halted() {
			return err
		}
	}
	return e.journal.Publish(ctx, []connector.Draft{e.draft}, func(next *checkpoint) error {
		concludeExport(next, e.draft.Stamp())
		return nil
	})
}

// checkFailures is the last word of max_failed, which must come before the file is published.
func (e *exporter) checkFailures() error {
	progress, _ := e.tell()
	return cmp.Or(e.crew.checkFailures(e.copier, progress, true), step.CheckPass(e.plan.outlet, e.solution.MaxFailed, progress.Read, e.journal.Last.Failures))
}

func concludeExport(next *checkpoint, stamp string) {
	next.Done, next.Pending.Complete = true, true
	if next.State.Edition = (step.Edition{Stamp: stamp, Rows: next.State.Draft.Rows}); next.Failures > 0 {
		next.State.note(fmt.Sprintf("the file lacks the %d that failed", next.Failures))
	}
}

// sealExport reports whether an attempt published the file, and could no longer say so.
func (j *Job) sealExport(task step.Task, last checkpoint) (bool, error) {
	if last.State.Draft == nil {
		return false, nil
	}
	outlet, err := j.files.outlet(j.solution, task.Key.Step)
	if err != nil {
		return false, err
	}
	return step.SealFile(outlet, task.Tag(), *last.State.Draft, last.Done)
}
