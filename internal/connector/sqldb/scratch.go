package sqldb

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

func scratchName(s connector.Scratch) string { return connector.Reserved + "scratch_" + s.ID }

func (db *DB) scratch(s connector.Scratch) string { return db.Table(scratchName(s)) }

// ScratchTable returns the name of a scratch table, ready for SQL.
func (db *DB) ScratchTable(s connector.Scratch) string { return db.scratch(s) }

// NewScratch implements connector.Scratcher.
func (db *DB) NewScratch(ctx context.Context, s connector.Scratch) error {
	if tabler, ok := db.driver.(Tabler); ok {
		return tabler.CreateScratch(ctx, db.scratch(s), s)
	}
	if err := db.DropScratch(ctx, s); err != nil {
		return err
	}
	statements := []string{"CREATE TABLE " + db.scratch(s) + db.like(s.Entity, s.Columns)}
	if s.Unique {
		statements = append(statements, "CREATE UNIQUE "+db.index(s, "key", collated(s.Columns)))
	}
	return db.run(ctx, statements...)
}

func (db *DB) index(s connector.Scratch, name, columns string) string {
	return fmt.Sprintf(db.dialect.Index, db.dialect.Schema, scratchName(s)+"_"+name, scratchName(s), columns)
}

// Fill implements connector.Scratcher.
func (db *DB) Fill(ctx context.Context, s connector.Scratch, first int64, rows record.Batch) error {
	number := func(i int) int64 { return first + int64(rows.Origin(i)) }
	return db.driver.Insert(ctx, Insert{Table: db.scratch(s), Columns: s.Columns, Rows: rows, Number: number})
}

// DropScratch implements connector.Scratcher.
func (db *DB) DropScratch(ctx context.Context, s connector.Scratch) error {
	if tabler, ok := db.driver.(Tabler); ok {
		return tabler.DropLater(ctx, db.scratch(s))
	}
	return db.run(ctx, "DROP TABLE IF EXISTS "+db.scratch(s))
}

// Sweep implements connector.Sweeper.
func (db *DB) Sweep(ctx context.Context, seen connector.Scratch, soft bool) (connector.Removal, error) {
	table, among := db.tableOnly(seen.Entity)+" AS t", db.dialect.Among(seen.Columns, db.scratch(seen))
	if !seen.Gone {
		among = "NOT " + among
	}
	live, remove := "1 = 1", db.deleteFrom(db.tableOnly(seen.Entity))
	var args []record.Value
	if soft {
		var mark, set string
		mark, set, args = db.marking(seen.Marking, true)
		live, remove = mark+" IS NULL", "UPDATE "+table+" SET "+set
	}
	var leaves int64
	if !soft && db.dialect.ChecksEachRow {
		var err error
		if leaves, err = db.deleteLeaves(ctx, seen.Entity, among); err != nil {
			return connector.Removal{}, err
		}
	}
	gone, err := db.driver.Exec(ctx, fmt.Sprintf("%s WHERE %s AND %s", remove, live, among), args...)
	if err == nil {
		err = db.checkAllAffected(ctx, seen.Entity, live+" AND "+among)
	}
	if gone += leaves; err != nil || gone == 0 {
		return connector.Removal{}, err
	}
	if seen.Staying > 0 {
		return connector.Removal{Gone: gone, Before: gone + seen.Staying}, nil
	}
	left, err := db.all(ctx, "SELECT count(*) FROM "+table+" WHERE "+live)
	if err != nil {
		return connector.Removal{}, err
	}
	return connector.Removal{Gone: gone, Before: gone + left.Cell(0, 0).Int()}, nil
}

// Unmark implements connector.Sweeper.
func (db *DB) Unmark(ctx context.Context, seen connector.Scratch) error {
	mark, set, args := db.marking(seen.Marking, false)
	marked := mark + " IS NOT NULL AND " + db.dialect.Among(seen.Columns, db.scratch(seen))
	_, err := db.driver.Exec(ctx, "UPDATE "+db.tableOnly(seen.Entity)+" AS t SET "+set+" WHERE "+marked, args...)
	if err != nil {
		return err
	}
	return db.checkAllAffected(ctx, seen.Entity, marked)
}

// marking returns the column of a soft delete, and the assignments that set or clear it, with their arguments.
func (db *DB) marking(m connector.Marking, gone bool) (mark, set string, args []record.Value) {
	if now := time.Now().Truncate(time.Microsecond); m.Column == "" {
		m.Column, m.At = connector.DeletedAt, record.NewClock(record.Instant, now.Unix(), int32(now.Nanosecond()))
	}
	mark = Quote(m.Column)
	if set = mark + " = NULL"; gone {
		set, args = mark+" = "+db.dialect.Param(1), append(args, m.At)
	}
	if m.Touch != "" {
		args = append(args, m.TouchAt)
		set += ", " + Quote(m.Touch) + " = " + db.dialect.Param(len(args))
	}
	return mark, set, args
}

// Clear implements connector.Stager.
func (db *DB) Clear(ctx context.Context, stage connector.Scratch) (int64, error) {
	if stage.Entity.Referred {
		return db.clearChangedRows(ctx, stage)
	}
	deletedCount, err := db.driver.Exec(ctx, "DELETE FROM "+db.tableOnly(stage.Entity))
	if err != nil {
		return 0, err
	}
	return deletedCount, db.checkAllAffected(ctx, stage.Entity, "1 = 1")
}

// clearChangedRows is Clear for a table from which a delete may cascade. It deletes the rows that the table has more
// copies of than stage has, and subtracts the others from stage.
func (db *DB) clearChangedRows(ctx context.Context, stage connector.Scratch) (int64, error) {
	table := db.tableOnly(stage.Entity)
	rowCount, err := db.all(ctx, "SELECT count(*) FROM "+table)
	if err != nil || rowCount.Cell(0, 0).Int() == 0 {
		return 0, err
	}
	isSurplus := fmt.Sprintf(`%s IN (SELECT image FROM (
		SELECT image FROM (SELECT %s AS image, 1 AS delta FROM %s UNION ALL SELECT %[2]s, -1 FROM %[4]s) images
		GROUP BY image HAVING sum(delta) > 0) surplus)`,
		db.dialect.Image(db.exact("t.", stage.Columns)), db.dialect.Image(db.exact("", stage.Columns)),
		table, db.scratch(stage))
	if err := db.run(ctx, db.deleteFrom(table)+" WHERE "+isSurplus); err != nil {
		return 0, err
	}
	if err := db.checkAllAffected(ctx, stage.Entity, isSurplus); err != nil {
		return 0, err
	}
	return rowCount.Cell(0, 0).Int(), db.Subtract(ctx, stage)
}

// Subtract implements connector.Stager.
func (db *DB) Subtract(ctx context.Context, stage connector.Scratch) error {
	var index string // it serves the ranges that Publish then asks for
	if _, indexed := db.driver.(Tabler); !indexed {
		index = "CREATE " + db.index(stage, "n", NumberColumn)
	}
	return db.run(ctx, index,
		fmt.Sprintf(`DELETE FROM %[1]s WHERE %[2]s IN (
			SELECT s.n
			FROM (SELECT n, image, row_number() OVER (PARTITION BY image ORDER BY n) AS nth
			      FROM (SELECT %[2]s AS n, %[3]s AS image FROM %[1]s) numbered) s
			JOIN (SELECT %[3]s AS image, count(*) AS copies FROM %[4]s GROUP BY 1) t ON t.image = s.image AND s.nth <= t.copies)`,
			db.scratch(stage), NumberColumn, db.dialect.Image(db.exact("", stage.Columns)), db.tableOnly(stage.Entity)))
}

// Publish implements connector.Stager.
func (db *DB) Publish(ctx context.Context, stage connector.Scratch, lo, hi int64) error {
	source := fmt.Sprintf("%s WHERE %[2]s >= %d AND %[2]s < %[4]d", db.scratch(stage), NumberColumn, lo, hi)
	statement := db.insertFrom(db.Table(stage.Entity.Name), source, stage.Columns) +
		requireVisible(stage.Entity, stage.Columns)
	if !stage.Entity.HasChildren {
		return db.run(ctx, statement)
	}
	rowCount, err := db.all(ctx, "SELECT count(*) FROM "+source)
	if err != nil {
		return err
	}
	return db.insertIntoParent(ctx, stage.Entity, rowCount.Cell(0, 0).Int(), statement)
}

// Staged implements connector.Stager.
func (db *DB) Staged(ctx context.Context, stage connector.Scratch, number int64) ([]record.Value, error) {
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s = %d", db.selectList("", stage.Columns), db.scratch(stage), NumberColumn, number)
	rows, err := db.Fetch(ctx, Request{SQL: sql, Yields: stage.Columns})
	if err != nil {
		return nil, err
	}
	if rows.Len() == 0 {
		return nil, fmt.Errorf("%s refuses every write, even one of no rows", stage.Entity.Name)
	}
	return rows.Row(0), nil
}

// Prune implements connector.Pruner.
func (db *DB) Prune(ctx context.Context, e *connector.Entity, column string, lo, hi int64) error {
	return db.run(ctx, fmt.Sprintf("%s WHERE t.%s BETWEEN %d AND %d", db.deleteFrom(db.tableOnly(e)), Quote(column), lo, hi))
}
