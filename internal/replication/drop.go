package replication

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

func (l *link) intake(key connector.CheckpointKey, shelf step.Shelf) step.Intake {
	spec, _ := l.solution.Entity(key.Step)
	return step.Intake{
		Source: l.source, Entity: spec.Name, NetChange: spec.NetChange, Basis: spec.Into, Keyed: len(spec.Key) > 0, Ledger: l.target, Key: key, Shelf: shelf,
	}
}

// draftPass is draft for a run, in which the checkpoint decides which of a folder's files make up the entity.
func (c *copier) draftPass(ctx context.Context) (*plan, error) {
	in := c.intake(c.Key, c.Shelf)
	if !in.Applies() {
		return c.draft(c.Supervisor.Halted(), c.Key.Step, nil) // describing a file may read all of it
	}
	journal, err := step.Open[state](ctx, c.target, c.Attempt)
	if err != nil {
		return nil, err
	}
	if journal.Last.Folder != nil && c.files == nil {
		// What was read into a table goes with it. That is committed first, since making the table anew may commit by itself.
		if _, err = c.target.Describe(ctx, in.Basis); errors.Is(err, connector.ErrNoEntity) {
			err = journal.Commit(ctx, func(next *checkpoint) error {
				*next = journal.Blank()
				next.Folder = nil
				return nil
			})
		}
		if err != nil || c.gate.Halted() {
			return nil, err
		}
	}
	c.Supervisor.Doing("the files of " + in.Entity)
	drop, err := in.Open(c.Supervisor.Halted(), journal.Last.Folder, journal.Last.State.Shape != "")
	if err != nil {
		return nil, fmt.Errorf("read the source: %w", err)
	}
	if c.Reprocess && drop.Once() {
		drop.Entity.Notes = append(drop.Entity.Notes, "net change reads no file twice, so failed rows are not tried again: put them in a new file, or use 'sluice rewind'")
	}
	if message := journal.Missing.Describe(); message != "" && drop.Once() {
		drop.Entity.Notes = append(drop.Entity.Notes, message)
	}
	return c.draft(ctx, c.Key.Step, drop)
}

// draftResume is draft for the pass that a checkpoint holds.
func (l *link) draftResume(ctx context.Context, key connector.CheckpointKey, last checkpoint) (_ *plan, err error) {
	var drop *step.Drop
	if in := l.intake(key, nil); in.Applies() {
		if drop, err = in.Open(ctx, last.Folder, true); err != nil {
			return nil, err
		}
	}
	return l.draft(ctx, key.Step, drop)
}

func (l *link) describeSource(ctx context.Context, p *plan) (err error) {
	if p.drop != nil {
		p.source = p.drop.Entity
	} else if p.source, err = l.source.Describe(ctx, p.spec.Name); err != nil {
		return fmt.Errorf("read the source: %w", err)
	}
	p.byFile, p.notes = step.ByFile(l.source, p.spec.NetChange), append(p.notes, p.source.Notes...)
	if err := l.noteOmissions(ctx, p); err != nil {
		return err
	}
	return step.CheckColumns(p.source)
}

// pass ends the step of an entity that has no columns, and leaves its target as it is.
func (c *copier) pass(ctx context.Context, why error) (err error) {
	if c.journal, err = step.Open[state](ctx, c.target, c.Attempt); err != nil || c.journal.Last.Done {
		return err
	}
	if c.journal.Last.State.Shape != "" {
		return fmt.Errorf("%w: run the Solution again from its start", step.ErrChanged)
	}
	return c.journal.Commit(ctx, func(next *checkpoint) error {
		*next = c.journal.Blank()
		next.Done, next.State.Notes = true, []string{why.Error()}
		return nil
	})
}

// spareUnread gives up deleting where some of the entity's rows are in files that the pass does not read.
func (p *plan) spareUnread() {
	switch {
	case p.deletes == definition.Keep:
	case p.byFile:
		p.deletes = definition.Keep
		p.note("nothing is deleted, because net change reads only the files that are new")
	case p.source.Lacks != "":
		p.deletes = definition.Keep
		p.note("nothing is deleted, because %s", p.source.Lacks)
	}
}

// noteTextColumn adds a note if a field has the target type text only because a setting is missing.
func (p *plan) noteTextColumn(f field, targetType record.Type) {
	if f.from.Doubt != "" && f.declared == nil && targetType.Kind == record.Text {
		p.note("the column %s is kept as text, since %s", f.from.Name, f.from.Doubt)
	}
}

// noteDoubts tells of the columns that are text only for want of a setting.
func (p *plan) noteDoubts() {
	before := len(p.notes)
	for _, f := range p.fields {
		p.noteTextColumn(f, f.to.Type)
	}
	if len(p.notes) > before {
		p.note("a column that has been made as text stays so: once that is set, change its type, or drop %s and load it again", p.spec.Into)
	}
}
