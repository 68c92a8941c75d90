package mapping

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// compileTask is compile for a task, whose checkpoint decides which of a folder's files make up the source.
func (j *Job) compileTask(ctx context.Context, m definition.Map, s *sessions, task step.Task, last checkpoint) (p *program, drop *step.Drop, err error) {
	_, entity := m.Query.From.Split()
	in := step.Intake{Source: s.scan, Entity: entity, NetChange: m.Query.NetChange, Since: m.Query.Since, Ledger: s.ledger, Key: task.Key, Shelf: task.Shelf}
	switch {
	case !in.Applies() || m.Query.SQL != "":
	case task.Drain || task.Reprocess:
		drop, err = in.Recall(ctx, last.Folder)
	default:
		drop, err = in.Open(ctx, last.Folder, last.State.Shape != "")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", m.Query.From, err)
	}
	if p, err = j.compile(ctx, m, s, drop); errors.Is(err, step.ErrNoColumns) && last.State.Shape != "" {
		return nil, nil, fmt.Errorf("%w: run the Solution again from its start", step.ErrChanged)
	}
	return p, drop, err
}

// passOver ends the step of a Map whose files have no columns. Its net change still begins, since that fixes what since means.
func (r *runner) passOver(ctx context.Context, drop *step.Drop) error {
	if r.done = true; !drop.Once() {
		return nil
	}
	return r.journal.Commit(ctx, func(next *checkpoint) (err error) {
		next.Folder, _, err = drop.Begin(ctx, next.Folder)
		return err
	})
}

// describeDrop finds the types of a pass's columns. One that an earlier pass found stays if it can, so that formulas keep their meaning.
func (s *source) describeDrop(ctx context.Context, name string) (rows, error) {
	entity, known := s.drop.Entity, s.drop.Mark.Columns
	columns := slices.Clone(entity.Columns)
	if !s.drop.Recalled {
		file, err := surveyFile(ctx, s.session, entity)
		if err != nil {
			return rows{}, err
		}
		copy(columns, file.columns)
	}
	for i := range known {
		was, now := known[i].Found, columns[i].Type
		if s.drop.Recalled || (was.Kind != record.Null && was.Kind != record.Any && (now.Kind == record.Any || was.Covers(now))) {
			columns[i].Type = was
		} else {
			known[i].Found = now
		}
	}
	return newRows(name, entity, columns), nil
}

// notes returns what the user should know of how the source's files were read.
func (s *source) notes() []string {
	notes := slices.Clone(s.entity.Notes)
	for at, column := range s.columns {
		if column.Doubt != "" && column.Type.Kind == record.Text && !slices.Contains(s.declared, at) {
			notes = append(notes, fmt.Sprintf("the column %s is kept as text, since %s", column.Name, column.Doubt))
		}
	}
	return notes
}

// listNotes returns the notes on the source, on sequences, and on each file that the Map looks rows up in.
func (p *program) listNotes() []string {
	notes := p.source.notes()
	for _, t := range p.tables {
		notes = append(notes, t.listSequenceNotes()...)
		if !t.entity.IsFile() {
			continue
		}
		for _, note := range t.entity.Notes {
			notes = append(notes, t.name+": "+note)
		}
	}
	return notes
}

func notesOf(last checkpoint) string {
	notes := last.State.Notes
	if last.Mark != nil && last.Mark.Note != "" {
		notes = append(slices.Clip(notes), last.Mark.Note)
	}
	return strings.Join(notes, "; ")
}
