package conformance

import (
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// gather fills a new scratch table, numbering its rows from 10, and leaves the rest to a later session.
func (c *check) gather(e *connector.Entity, columns []connector.Column, rows ...string) connector.Scratch {
	c.Helper()
	s := connector.Scratch{ID: "test", Entity: e, Columns: columns}
	c.transact(func() error { return c.session.NewScratch(c.ctx, s) })
	c.transact(func() error { return c.session.Fill(c.ctx, s, 10, c.batch(columns, rows...)) })
	c.session = c.open(connector.ReadWrite, connector.Tag{})
	return s
}

func (c *check) sweep(seen connector.Scratch, soft bool) (removal connector.Removal) {
	c.Helper()
	c.transact(func() (err error) {
		removal, err = c.session.Sweep(c.ctx, seen, soft)
		return err
	})
	return removal
}

var scratch = promises{
	"Sweep deletes the rows whose keys this scratch table lacks": func(c *check) {
		e := c.table("CREATE TABLE t (a INTEGER, b TEXT); INSERT INTO t VALUES (0, ''), (0, 'x'), (1, ''), (1, 'x'), (NULL, 'x')")
		c.gather(e, e.Columns, "0|x")
		seen := c.gather(e, e.Columns, "0|", "1|x", "1|x", "2|x")
		equal(c, "removal", c.sweep(seen, false), "{3 5}")
		equal(c, "gone the second time", c.sweep(seen, false).Gone, "0")
		c.db.Expect(allRows, "0|", "1|x")
	},

	"a soft Sweep marks a row once, and Unmark brings it back": func(c *check) {
		c.db.Numbers("t", 3)
		mark := connector.Column{Name: connector.DeletedAt, Type: c.session.Adopt(record.Type{Kind: record.Instant, Scale: record.Microseconds})}
		c.transact(func() error { return c.session.AddColumn(c.ctx, c.describe("t"), mark) })
		c.db.Exec("UPDATE t SET _sluice_deleted_at = '2001-01-01 00:00:00' WHERE id = 3")
		const marks = "SELECT id, CASE WHEN _sluice_deleted_at < '2002-01-01' THEN 'old' ELSE 'new' END FROM t WHERE _sluice_deleted_at IS NOT NULL ORDER BY id"
		e := c.describe("t")
		equal(c, "removal", c.sweep(c.gather(e, e.Columns[:1], "1"), true), "{1 2}")
		c.db.Expect(marks, "2|new", "3|old")
		seen := c.gather(e, e.Columns[:1], "2")
		c.transact(func() error { return c.session.Unmark(c.ctx, seen) })
		c.db.Expect(marks, "3|old")
	},

	"a unique scratch table rejects a row that its table would take as equal": func(c *check) {
		e := c.table(c.Prelude + "CREATE TABLE t (k " + c.Caseless + ")")
		s := connector.Scratch{ID: "test", Entity: e, Columns: e.Columns, Unique: true}
		c.transact(func() error { return c.session.NewScratch(c.ctx, s) })
		var kinds []string
		for _, key := range []string{"a", "A", "b"} {
			kinds = append(kinds, kind(c.session.Transact(c.ctx, func() error { return c.session.Fill(c.ctx, s, 0, c.batch(s.Columns, key)) })))
		}
		equal(c, "errors", kinds, "[none rejected none]")
	},

	"Clear and Publish replace a table's rows with a range of the staged ones": func(c *check) {
		e := c.table("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('old'), ('old')")
		stage := c.gather(e, e.Columns, "a", "b", "c", "d")
		c.transact(func() error {
			row, err := c.session.Staged(c.ctx, stage, 13)
			equal(c, "a staged row", []any{row, err}, "[[d] <nil>]")
			cleared, err := c.session.Clear(c.ctx, stage)
			equal(c, "cleared", []any{cleared, err}, "[2 <nil>]")
			return c.session.Publish(c.ctx, stage, 11, 13)
		})
		c.db.Expect("SELECT v FROM t ORDER BY v", "b", "c")
	},

	"Subtract takes out, one for one, the rows that the table has": func(c *check) {
		e := c.table("CREATE TABLE t (a TEXT, b TEXT); INSERT INTO t VALUES ('x', NULL), ('x', NULL), ('y', 'y'), ('y', 'y'), ('a,b', 'c')")
		stage := c.gather(e, e.Columns, "x|∅", "x|∅", "x|∅", "x|", "x|NULL", "y|y", "a|b,c")
		c.transact(func() error {
			c.must(c.session.Subtract(c.ctx, stage))
			return c.session.Publish(c.ctx, stage, 0, 100)
		})
		c.db.Expect("SELECT a, b, count(*) FROM t GROUP BY a, b ORDER BY a, b IS NOT NULL, b", "a|b,c|1", "a,b|c|1", "x|∅|3", "x||1", "x|NULL|1", "y|y|2")
	},

	"a scratch table is no entity, and dropping it twice is harmless": func(c *check) {
		e := c.table("CREATE TABLE t (v TEXT)")
		s := c.gather(e, e.Columns)
		names, err := c.session.Entities(c.ctx)
		equal(c, "entities", []any{names, err}, "[[t] <nil>]")
		for range 2 {
			c.transact(func() error { return c.session.DropScratch(c.ctx, s) })
		}
		if _, err := c.db.Try("SELECT * FROM _sluice_scratch_test"); err == nil {
			c.Error("the scratch table is still there")
		}
	},
}
