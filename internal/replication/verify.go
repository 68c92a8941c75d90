package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/compare"
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// Verdict is how one entity compares with its table.
type Verdict struct {
	Name string `json:"name"`
	Into string `json:"into"`
	compare.Result
	// Lacks names what the target does not have: the table, or some of its columns.
	Lacks []string `json:"lacks"`
	Notes []string `json:"notes"`
	// Problem says why the two could not be compared, if they could not.
	Problem string `json:"problem,omitempty"`
}

// Differs reports whether the comparison found any difference.
func (v Verdict) Differs() bool { return v.Differences() > 0 || len(v.Lacks) > 0 }

// Verify compares every entity with its table, lists at most limit of the rows that differ in each, and passes on
// each Verdict as it is reached. It writes nothing.
func (j *Job) Verify(ctx context.Context, limit int, report func(Verdict)) error {
	l, err := j.connect(ctx, connector.Inspect, connector.Tag{})
	if err != nil {
		return err
	}
	defer func() {
		if l != nil {
			l.close()
		}
	}()
	names, err := l.selected(ctx)
	if err != nil {
		return err
	}
	if err := j.checkEntrySettings(ctx, l); err != nil {
		return err
	}
	for _, name := range names {
		if l == nil {
			if l, err = j.connect(ctx, connector.Inspect, connector.Tag{}); err != nil {
				return err
			}
		}
		spec, _ := j.solution.Entity(name)
		v := Verdict{Name: name, Into: spec.Into, Lacks: []string{}, Notes: []string{}}
		if err := l.verify(ctx, &v, limit); err != nil {
			v.Result, v.Problem = compare.Result{Rows: []compare.Row{}}, err.Error()
		}
		if v.Problem != "" || len(v.Rows) > 0 { // a scan may have been cut short, which leaves its session unfit
			l.close()
			l = nil
		}
		report(v)
	}
	return nil
}

func (l *link) verify(ctx context.Context, v *Verdict, limit int) error {
	l, remove, err := l.spooled(ctx, v.Name)
	if err != nil {
		return err
	}
	defer remove()
	p, err := l.draft(ctx, v.Name, nil)
	if err != nil {
		return err
	}
	if l.files != nil {
		return l.verifyExport(ctx, p, v, limit)
	}
	t := compare.Tables{Key: p.key, LastWins: p.source.IsFile(), Keeps: p.allowsTargetOnlyRows(), Limit: limit}
	// With no key, each side is read in whatever order is quickest.
	from, to := connector.Query{Entity: p.source, Columns: p.sourceColumns(), Where: p.spec.Where}, connector.Query{Entity: p.target}
	for i, f := range p.fields {
		at := -1
		if f.to.Type.Kind != record.Null {
			at, to.Columns = len(to.Columns), append(to.Columns, f.to)
		} else if p.target != nil {
			v.Lacks = append(v.Lacks, "the column "+f.to.Name)
		}
		t.Source.Places, t.Target.Places = append(t.Source.Places, i), append(t.Target.Places, at)
		t.Columns = append(t.Columns, compare.NewColumn(f.from.Name, f.from.Type, f.declared, f.to.Type, l.target))
	}
	switch mark, marked := p.mark(); {
	case p.target == nil:
		v.Lacks = append(v.Lacks, "the table "+v.Into)
	case marked:
		t.Target.Marked, to.Columns = true, append(to.Columns, mark)
	case len(to.Columns) == 0:
		to.Columns = p.target.Columns[:1] // its rows are still to be counted
	}
	if p.target != nil {
		if err := connector.CheckUnfiltered(ctx, l.target, p.target); err != nil {
			return fmt.Errorf("read the target: %w", err)
		}
	}
	if target, ok := l.target.(connector.Mimic); ok && slices.ContainsFunc(to.Columns, func(c connector.Column) bool { return c.Type.Opaque }) {
		if err := target.Mimic(ctx, l.source); err != nil {
			return err
		}
	}
	t.Source.Read, t.Source.Notation = reading("source", l.source, from), p.source.Notation
	t.Target.Read = reading("target", l.target.(connector.Scanner), to)
	t.Source.Read, t.Target.Read = p.applyExcludedPaths(t.Source.Read, t.Target.Read)
	if v.Result, err = t.Compare(ctx); err != nil {
		return err
	}
	if v.Superseded > 0 {
		v.Notes = append(v.Notes, p.describeSuperseded(v.Superseded))
	}
	if v.Notes = append(v.Notes, p.notes...); v.Moved {
		v.Notes = append(v.Notes, "some rows changed while they were compared, and are counted but not listed")
	}
	return nil
}

// reading returns a compare.Side's Read. A query of no entity has no rows.
func reading(side string, session connector.Scanner, q connector.Query) func(context.Context, func(connector.Page) error) error {
	return func(ctx context.Context, visit func(connector.Page) error) error {
		if q.Entity == nil {
			return nil
		}
		cursor, err := session.Scan(ctx, q)
		if err != nil {
			return fmt.Errorf("read the %s: %w", side, err)
		}
		defer cursor.Close()
		for {
			const rowsInCache = 2000
			page, err := cursor.Next(ctx, connector.Limit{Rows: rowsInCache, Bytes: step.OperationBytes})
			if err != nil {
				return fmt.Errorf("read the %s: %w", side, err)
			}
			if err := visit(page); err != nil || page.Last {
				return err
			}
		}
	}
}
