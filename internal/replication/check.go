package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// Outline is what a run would do with one entity.
type Outline struct {
	Name string `json:"name"`
	Into string `json:"into"`
	// File is the path of a target that is one.
	File string `json:"file,omitempty"`
	// Creates says that the table or file does not exist yet.
	Creates   bool            `json:"creates"`
	Key       []string        `json:"key"`
	Deletes   string          `json:"deletes"`
	NetChange string          `json:"netChange,omitempty"`
	Rows      int64           `json:"estimatedRows"`
	Columns   []ColumnOutline `json:"columns"`
	Notes     []string        `json:"notes"`
	// Problem says why the entity would fail, if it would, and Path leads to its entry in the definition.
	Problem string `json:"problem,omitempty"`
	Path    string `json:"-"`
}

// ColumnOutline is one column of an Outline, with its type in the target.
type ColumnOutline struct {
	Name string `json:"name"`
	Into string `json:"into"`
	Type string `json:"type"`
}

// Check plans every entity against the live connections, in the order of a run. It writes nothing.
func (j *Job) Check(ctx context.Context) ([]Outline, error) {
	l, err := j.connect(ctx, connector.Inspect, connector.Tag{})
	if err != nil {
		return nil, err
	}
	defer l.close()
	names, err := l.order(ctx)
	if err == nil {
		err = j.checkEntrySettings(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	outlines := make([]Outline, len(names))
	for i, name := range names {
		spec, _ := j.solution.Entity(name)
		outlines[i] = Outline{Name: name, Into: spec.Into, Key: []string{}, Columns: []ColumnOutline{}, Notes: []string{}}
		if err := l.outline(ctx, &outlines[i]); err != nil {
			outlines[i].Problem, outlines[i].Path = err.Error(), l.path(name)
		}
	}
	if len(names) > 0 {
		outlines[0].Notes = step.AppendConflict(outlines[0].Notes, l.checkOwnership(ctx, step.Installation{}, names))
	}
	return outlines, nil
}

func (l *link) outline(ctx context.Context, o *Outline) error {
	var p *plan
	l, err := l.sampled(ctx, o.Name)
	if err == nil {
		p, err = l.draft(ctx, o.Name, nil)
	}
	if errors.Is(err, step.ErrNoColumns) {
		o.Notes = append(o.Notes, err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if l.files != nil {
		return l.outlineExport(ctx, p, o)
	}
	changes, err := l.design(ctx, p)
	if err != nil {
		return err
	}
	o.Creates, o.Deletes, o.Rows = changes.create, string(p.deletes), p.source.Rows
	if p.netChange != nil {
		o.NetChange = p.netChange.Column.Name
	} else if p.byFile {
		o.NetChange = definition.ByFile
	}
	o.Key = append(o.Key, p.keyNames(p.sourceColumns())...)
	o.Notes = append(o.Notes, slices.Concat(changes.describe(), p.notes)...)
	for _, f := range p.fields {
		o.Columns = append(o.Columns, ColumnOutline{Name: f.from.Name, Into: f.to.Name, Type: f.to.Type.String()})
	}
	return nil
}

// CheckResume returns step.ErrChanged if the run that began as origin cannot go on. It writes nothing.
func (j *Job) CheckResume(ctx context.Context, storeID, origin string) error {
	l, err := j.connect(ctx, connector.Inspect, connector.Tag{})
	if err != nil {
		return err
	}
	defer l.close()
	if l.target == nil {
		if l.target, err = j.openTarget(ctx, connector.Inspect, connector.Tag{}); err != nil {
			return err
		}
	}
	names, err := l.selected(ctx)
	if err != nil {
		return err
	}
	// Order reports a conflict with another installation.
	checkpoints, err := l.newOwnership(step.Installation{StoreID: storeID, TakeOver: true}).FindCheckpoints(ctx)
	if err != nil {
		return err
	}
	l.sourceAddress = checkpoints.SourceAddress
	for _, name := range names {
		key := connector.CheckpointKey{Store: checkpoints.Store, Solution: j.solution.Name, Step: name}
		last, err := step.Peek[state](ctx, l.target, key)
		if err != nil {
			return err
		}
		if last.Origin != origin || last.State.Shape == "" {
			continue
		}
		// An entity that cannot be planned will fail by itself, and say why.
		p, err := l.draftResume(ctx, key, last)
		if errors.Is(err, step.ErrChanged) {
			return fmt.Errorf("cannot resume %s: %w", name, err)
		}
		if err == nil && (!last.Done || p.source.IsFile()) && p.shape(l.source) != last.State.Shape {
			return fmt.Errorf("cannot resume %s: %w", name, step.ErrChanged)
		}
	}
	return nil
}
