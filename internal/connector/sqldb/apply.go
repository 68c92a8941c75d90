package sqldb

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// apply changes rows before it adds any, since a change may free a unique value. In a table that refers to itself
// it adds first, since a change may point to a new row.
func (w *writing) apply(ctx context.Context) error {
	if w.Op == connector.Create {
		return w.create(ctx)
	}
	first, second := w.change, w.create
	if w.Entity.RefersToItself() {
		first, second = second, first
	}
	if err := first(ctx); err != nil {
		return err
	}
	return second(ctx)
}

func (w *writing) change(ctx context.Context) error {
	rows, _ := w.having(connector.Updated, connector.Deleted)
	if rows.Len() == 0 {
		return nil
	}
	incoming, err := w.relate(ctx, rows, w.compared)
	if err != nil {
		return err
	}
	if w.Entity.HasRowSecurity {
		return w.db.changeUnderPolicy(ctx, w.changeStatement(incoming.SQL), incoming, rows.Len())
	}
	_, err = w.join(ctx, w.changeStatement(incoming.SQL), incoming, rows.Len())
	return err
}

func (w *writing) changeStatement(incoming string) string {
	table := w.db.tableOnly(w.Entity)
	if w.Op == connector.Delete {
		return w.db.deleteMatching(table, incoming, w.match)
	}
	var assignments []string
	for _, column := range w.assigned {
		if !column.Fixed {
			assignments = append(assignments, Quote(column.Stored())+" = s."+Quote(column.Name))
		}
	}
	return w.db.updateFrom(table, incoming, w.match, assignments)
}

func (w *writing) create(ctx context.Context) error {
	rows, places := w.having(connector.Created)
	table := w.db.Table(w.Entity.Name)
	switch {
	case rows.Len() == 0:
		return nil
	case w.returned != nil && w.db.dialect.Returning != nil:
		returned, err := w.db.dialect.Returning(ctx, w.Entity, Insert{Table: table, Columns: w.Columns, Rows: rows}, w.Return)
		return cmp.Or(err, w.keep(returned, places))
	case len(w.Columns) == 0:
		sql := "INSERT " + w.db.dialect.OrAbort + " INTO " + table + " " + cmp.Or(w.db.dialect.Defaults, "DEFAULT VALUES")
		for i := range places {
			if err := w.insert(ctx, Request{SQL: sql, Plan: Reused}, places[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	case w.returned == nil && w.Entity.HasChildren:
		incoming, err := w.relate(ctx, rows, w.Columns)
		if err != nil {
			return err
		}
		return w.db.insertIntoParent(ctx, w.Entity, int64(rows.Len()), w.createStatement(incoming.SQL), incoming.Args...)
	case w.returned == nil && w.canBulkInsert(rows.Len()):
		return w.db.driver.Insert(ctx, Insert{Table: table, Columns: w.Columns, Rows: rows})
	}
	incoming, err := w.relate(ctx, rows, w.Columns)
	if err != nil {
		return err
	}
	return w.insert(ctx, Request{SQL: w.createStatement(incoming.SQL), Args: incoming.Args, Plan: joining(incoming, rows.Len(), false)}, places)
}

// canBulkInsert reports whether Driver.Insert writes rowCount new rows. PostgreSQL's COPY refuses a view or a table
// with row security, and ignores rules.
func (w *writing) canBulkInsert(rowCount int) bool {
	return w.db.dialect.Stages || (w.staged() && !w.Entity.Borrows) || (rowCount > 1 && w.Entity.Hides == "")
}

func (w *writing) createStatement(incoming string) string {
	return w.db.insertFrom(w.db.Table(w.Entity.Name), incoming+" s", w.Columns) + " ORDER BY s." + NumberColumn
}

// insert runs a statement that creates the rows at the places, in order.
func (w *writing) insert(ctx context.Context, r Request, places []int) error {
	if w.returned == nil {
		if w.mayInsertAgain() {
			r.SQL += requireVisible(w.Entity, w.Columns)
		}
		_, err := w.db.Fetch(ctx, r)
		return err
	}
	r.SQL, r.Yields = r.SQL+" RETURNING "+w.db.selectList("", w.Return), w.Return
	rows, err := w.db.Fetch(ctx, r)
	return cmp.Or(err, w.keep(rows, places))
}

// keep notes what was returned of the rows at the places.
func (w *writing) keep(rows record.Batch, places []int) error {
	if rows.Len() != len(places) {
		return errDropped
	}
	for i, row := range places {
		w.returned[row] = rows.Row(i)
	}
	return nil
}

func (db *DB) insertFrom(table, source string, columns []connector.Column) string {
	return fmt.Sprintf("INSERT %s INTO %s (%s) %s SELECT %[3]s FROM %[5]s", db.dialect.OrAbort, table, list(columns), db.dialect.Override, source)
}
