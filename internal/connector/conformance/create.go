package conformance

import (
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

var creating = promises{
	"CreateOnly columns are neither compared nor changed": indexedOrNot(func(c *check, w connector.Write) {
		w.Op, w.Columns, w.CreateOnly = connector.Upsert, w.Entity.Columns, []string{"other"}
		written := c.write(w, "0||old|new", "1|x|changed|new", "3|x|v|new")
		equal(c, "the story", story(written), "[unchanged old|kept updated changed|kept created v|new]")
		w.CreateOnly, w.Distinct = []string{"v", "other"}, true
		equal(c, "with nothing to compare", story(c.write(w, "0||new|new", "4|x|new|new")), "[unchanged old|kept created new|new]")
	}),

	"an Upsert that only finds or creates leaves a key as it is spelt": func(c *check) {
		e := c.table(c.Prelude + "CREATE TABLE t (k " + c.Caseless + "); INSERT INTO t VALUES ('aa')")
		w := connector.Write{Entity: e, Op: connector.Upsert, Match: []string{"k"}, Return: e.Columns, Distinct: true, Salvage: true}
		equal(c, "the story", story(c.write(w, "AA", "b")), "[unchanged aa created b]")
	},

	"Create returns each new row of a table that has no key": func(c *check) {
		e := c.table("CREATE TABLE t (a INTEGER, b INTEGER DEFAULT 5); INSERT INTO t VALUES (1, 4), (1, 6), (NULL, 7)")
		written := c.write(connector.Write{Entity: e, Columns: e.Columns[:1], Return: e.Columns}, "1", "∅", "1")
		equal(c, "the story", story(written), "[created 1|5 created ∅|5 created 1|5]")
	},

	"Create with no columns inserts default values": func(c *check) {
		e := c.table("CREATE TABLE t (id " + c.Serial + ", v TEXT DEFAULT 'default')")
		c.transact(func() error {
			written, err := c.session.Write(c.ctx, connector.Write{Entity: e, Rows: blank(2), Return: e.Columns, Distinct: true, Salvage: true})
			equal(c, "the story", story(written), "[created 1|default created 2|default]")
			return err
		})
	},

	"a rehearsal numbers rows as a run would, and uses up no number": func(c *check) {
		if !c.has(SpareNumbers) {
			return
		}
		e := c.table("CREATE TABLE t (id " + c.Serial + ", k TEXT, v TEXT); INSERT INTO t (k) VALUES ('old')")
		play := func(rehearsal bool) []string {
			return c.undone(func() {
				w := connector.Write{Entity: e, Op: connector.Upsert, Columns: e.Columns[1:], Match: []string{"k"}, Return: e.Columns[:1], Distinct: true, Salvage: true, Rehearsal: rehearsal}
				written, err := c.put(w, "a|v", "old|v", "b|v")
				c.must(err)
				equal(c, "the story", story(written), "[created 2 updated 1 created 3]")
				_, err = c.session.Write(c.ctx, connector.Write{Entity: e, Rows: blank(1), Rehearsal: rehearsal})
				c.must(err)
			})
		}
		for _, rehearsal := range []bool{true, true, false} {
			equal(c, "the table", strings.Join(play(rehearsal), " "), "1|old|v 2|a|v 3|b|v 4|∅|∅")
		}
	},
}
