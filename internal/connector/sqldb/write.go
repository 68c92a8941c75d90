package sqldb

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var errDropped = connector.Rejected(errors.New("the target's trigger or rule dropped it"))

// writing is a Write under way, or some consecutive rows of one.
type writing struct {
	connector.Write
	db *DB
	// compared are the columns that find a row and that a change writes. match are those that find it.
	compared, match []connector.Column
	// assigned are those of compared that a change writes.
	assigned []connector.Column
	// These are by row. causes is nil without Salvage, and returned without Return.
	outcomes []connector.Outcome
	causes   []error
	returned [][]record.Value
	// frees is true if a change gives up a unique value, which another row might take.
	frees bool
}

// Write implements connector.Writer.
//
// A write that matches asks in one join which of its rows are new or different, and then touches only those.
// It needs no unique index, and an unchanged row costs no write and fires no trigger.
func (db *DB) Write(ctx context.Context, request connector.Write) (connector.Written, error) {
	n := request.Rows.Len()
	w := &writing{Write: request, db: db, compared: request.Columns, outcomes: make([]connector.Outcome, n)}
	if w.Op != connector.Create {
		w.match = connector.Select(w.Columns, w.Match)
	}
	if w.Op == connector.Upsert {
		w.compared = slices.DeleteFunc(slices.Clone(w.Columns), func(c connector.Column) bool {
			return slices.Contains(w.CreateOnly, c.Name) && !slices.Contains(w.Match, c.Name)
		})
	}
	w.assigned = slices.DeleteFunc(slices.Clone(w.compared), func(c connector.Column) bool {
		// Replication has a key spelt as its source spells it, where 'a' and 'A' are equal.
		respells := !w.Salvage && (len(w.CreateOnly) == 0 || len(w.Touched) > 0) && c.Type.Kind != record.Int
		return slices.Contains(w.Match, c.Name) && !respells
	})
	if len(w.Return) > 0 {
		w.returned = make([][]record.Value, n)
	}
	var err error
	switch {
	case n == 0:
	case w.Salvage:
		w.Distinct, w.causes = true, make([]error, n)
		err = w.salvage(ctx)
	default:
		err = w.run(ctx)
	}
	return w.result(), err
}

func (w *writing) result() connector.Written {
	written := connector.Written{Outcomes: w.outcomes}
	for row, cause := range w.causes {
		if cause == nil {
			continue
		}
		if written.Rejections == nil {
			written.Rejections = map[int]error{}
		}
		written.Rejections[row] = cause
	}
	var answered []int
	var cells []record.Value
	for row, values := range w.returned {
		if values != nil && w.outcomes[row] != connector.Refused {
			answered, cells = append(answered, row), append(cells, values...)
		}
	}
	if w.Return != nil && w.returned == nil {
		_, answered = w.having(connector.Created, connector.Updated, connector.Unchanged, connector.Deleted)
	}
	written.Returned = found(len(w.Return), answered, cells)
	return written
}

// part returns some of the rows. What becomes of them shows in the whole.
func (w *writing) part(lo, hi int) *writing {
	part := *w
	part.Rows, part.outcomes, part.causes = w.Rows.Slice(lo, hi), w.outcomes[lo:hi], w.causes[lo:hi]
	if w.returned != nil {
		part.returned = w.returned[lo:hi]
	}
	return &part
}

// run starts afresh, since an earlier attempt at the same rows may have been undone.
func (w *writing) run(ctx context.Context) error {
	clear(w.outcomes)
	clear(w.causes)
	clear(w.returned)
	if err := w.classify(ctx); err != nil {
		return err
	}
	if w.Op == connector.Delete {
		if err := w.recall(ctx); err != nil {
			return err
		}
	}
	if err := w.rehearse(ctx); err != nil {
		return err
	}
	apply := w.apply
	if w.Salvage && w.Rows.Len() > 1 {
		apply = w.sift
	}
	if w.returned != nil && slices.ContainsFunc(w.assigned, func(c connector.Column) bool { return c.Replaces != "" }) {
		return w.follow(ctx, apply)
	}
	if err := apply(ctx); err != nil || w.Op == connector.Create || w.Op == connector.Delete {
		return err
	}
	return w.recall(ctx)
}

// having returns the rows with one of the outcomes, and their places.
func (w *writing) having(outcomes ...connector.Outcome) (record.Batch, []int) {
	places := make([]int, 0, len(w.outcomes))
	return w.Rows.Pick(func(row int) bool {
		has := slices.Contains(outcomes, w.outcomes[row])
		if has {
			places = append(places, row)
		}
		return has
	}), places
}

// project returns some of the columns of rows, and leaves packed rows as they are if it can.
func (w *writing) project(rows record.Batch, columns []connector.Column) record.Batch {
	if slices.EqualFunc(columns, w.Columns, func(a, b connector.Column) bool { return a.Name == b.Name }) {
		return rows
	}
	return rows.Project(connector.Indexes(w.Columns, connector.Names(columns)))
}

// staged reports whether the rows go through a temporary table. Packed rows get there without being decoded,
// and only there do keys compare with each other as the table would compare them.
func (w *writing) staged() bool {
	return w.db.dialect.Stages || w.Rows.Packed() != nil || (!w.Distinct && w.Rows.Len() > 1)
}

func (w *writing) relate(ctx context.Context, rows record.Batch, columns []connector.Column) (Relation, error) {
	if rows = w.project(rows, columns); w.staged() {
		return w.db.stage(ctx, w.Entity, columns, rows)
	}
	return w.db.relate(ctx, columns, rows)
}

// recall reads the rows that the write matches. A new row has been returned already, but a trigger may have gone on with it.
func (w *writing) recall(ctx context.Context) error {
	if w.returned == nil {
		return nil
	}
	outcomes := []connector.Outcome{connector.Unchanged, connector.Updated, connector.Deleted, connector.Superseded}
	if w.Entity.Hides != "" {
		outcomes = append(outcomes, connector.Created)
	}
	rows, places := w.having(outcomes...)
	answers, err := w.db.Lookup(ctx, connector.Lookup{Entity: w.Entity, Match: w.match, Values: w.project(rows, w.match), Columns: w.Return})
	if err != nil {
		return err
	}
	for i, at := range answers.For {
		w.returned[places[at]] = answers.Rows.Row(i)
	}
	if slices.ContainsFunc(places, func(row int) bool { return w.returned[row] == nil && w.outcomes[row] != connector.Superseded }) {
		return connector.Rejected(errors.New("the target's row no longer matches once it is written, so nothing of it can be returned"))
	}
	return nil
}

// follow applies changes that take rows away from what matched them, and so finds them first.
// It reads them again by their primary key. Without one, they are returned as they were, with the new values.
func (w *writing) follow(ctx context.Context, apply func(context.Context) error) error {
	known := w.Return
	if len(w.Entity.Key) > 0 {
		known = connector.Select(w.Entity.Columns, w.Entity.Key)
	}
	rows, places := w.having(connector.Unchanged, connector.Updated)
	before, err := w.db.Lookup(ctx, connector.Lookup{Entity: w.Entity, Match: w.match, Values: w.project(rows, w.match), Columns: known})
	if err == nil {
		err = apply(ctx)
	}
	if err != nil {
		return err
	}
	for i, of := range before.For {
		for _, column := range w.assigned {
			if at := connector.Index(known, column.Stored()); at >= 0 {
				before.Rows.Row(i)[at] = rows.Cell(of, connector.Index(w.Columns, column.Name))
			}
		}
		w.returned[places[of]] = before.Rows.Row(i)
	}
	if len(w.Entity.Key) == 0 {
		return nil
	}
	after, err := w.db.Lookup(ctx, connector.Lookup{Entity: w.Entity, Match: known, Values: before.Rows, Columns: w.Return})
	clear(w.returned)
	for i, of := range after.For {
		w.returned[places[before.For[of]]] = after.Rows.Row(i)
	}
	return err
}

// rehearse gives the new rows the numbers that sequences would, as columns of the write.
func (w *writing) rehearse(ctx context.Context) error {
	numberer, ok := w.db.driver.(Numberer)
	if !ok || !w.Rehearsal || !slices.Contains(w.outcomes, connector.Created) {
		return nil
	}
	_, created := w.having(connector.Created)
	columns, numbers, err := numberer.Number(ctx, w.Entity, w.Columns, len(created))
	if err != nil || len(columns) == 0 {
		return err
	}
	given, width := len(w.Columns), len(w.Columns)+len(columns)
	cells := make([]record.Value, width*w.Rows.Len())
	for row := range w.Rows.Len() {
		copy(cells[row*width:], w.Rows.Row(row))
	}
	for c, values := range numbers {
		for i, row := range created {
			cells[row*width+given+c] = values[i]
		}
	}
	w.Columns, w.Rows = slices.Concat(w.Columns, columns), record.NewBatch(width, cells)
	return nil
}
