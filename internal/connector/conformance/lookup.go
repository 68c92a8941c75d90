package conformance

import (
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// find looks values up in a session that can only read, outside any transaction.
func (c *check) find(l connector.Lookup, values ...string) []string {
	c.Helper()
	if l.Values = blank(len(values)); len(l.Match) > 0 {
		l.Values = c.batch(l.Match, values...)
	}
	source := c.open(connector.Read, connector.Tag{})
	found, err := source.Lookup(c.ctx, l)
	c.must(err)
	if _, err := source.Execute(c.ctx, "DELETE FROM t"); err == nil {
		c.Error("after a Lookup, the session could write")
	}
	return answers(found)
}

// blank returns rows of no columns.
func blank(rows int) record.Batch { return record.NewBatch(0, make([]record.Value, rows)) }

const ranked = `CREATE TABLE t (id INTEGER PRIMARY KEY, g TEXT, v INTEGER);
	INSERT INTO t VALUES (4, 'a', 1), (3, 'a', NULL), (2, 'a', 5), (1, 'a', 1), (5, 'b', NULL)`

var finding = promises{
	"Lookup orders each answer, with NULLs last and the key breaking ties": func(c *check) {
		e := c.table(ranked)
		l := connector.Lookup{Entity: e, Match: e.Columns[1:2], Columns: e.Columns[:1]}
		equal(c, "by default", c.find(l, "b", "a"), "[0:5 1:1 1:2 1:3 1:4]")
		l.OrderBy = []connector.Order{{Column: "v"}}
		equal(c, "ascending", c.find(l, "a", "b"), "[0:1 0:4 0:2 0:3 1:5]")
		l.OrderBy[0].Descending = true
		equal(c, "descending", c.find(l, "a"), "[0:2 0:1 0:4 0:3]")
	},

	"Most limits the answer to each value": func(c *check) {
		e := c.table(ranked)
		l := connector.Lookup{Entity: e, Match: e.Columns[1:2], Columns: e.Columns[:1], OrderBy: []connector.Order{{Column: "v", Descending: true}}, Most: 2}
		equal(c, "several values", c.find(l, "a", "c", "b", "∅", "a"), "[0:2 0:1 2:5 4:2 4:1]")
		equal(c, "one value", c.find(l, "a"), "[0:2 0:1]")
	},

	"a table with no key answers in the same order however it is stored": func(c *check) {
		for _, rows := range []string{"(1, 'x'), (1, 'y')", "(1, 'y'), (1, 'x')"} {
			e := c.table("DROP TABLE IF EXISTS t; CREATE TABLE t (g INTEGER, v TEXT); INSERT INTO t VALUES " + rows)
			l := connector.Lookup{Entity: e, Match: e.Columns[:1], Columns: e.Columns[1:], Most: 1}
			equal(c, "the first", []any{c.find(l, "1"), c.find(l, "1", "2")}, "[[0:x] [0:x]]")
		}
	},

	"Lookup needs nothing to match and nothing to return": func(c *check) {
		e := c.table(ranked)
		highest := connector.Lookup{Entity: e, Columns: e.Columns[:1], OrderBy: []connector.Order{{Column: "id", Descending: true}}, Most: 2}
		equal(c, "with no Match", c.find(highest, "", ""), "[0:5 0:4 1:5 1:4]")
		equal(c, "with no Columns", c.find(connector.Lookup{Entity: e, Match: e.Columns[2:]}, "1", "7", "5"), "[0: 0: 2:]")
		equal(c, "with neither", c.find(connector.Lookup{Entity: e, Most: 1}, "", ""), "[0: 1:]")
	},

	"decimals are ordered as numbers, and the highest ends no scan early": func(c *check) {
		amount := connector.Column{Name: "amount", Type: c.session.Adopt(record.Type{Kind: record.Decimal})}
		c.transact(func() error {
			return c.session.Create(c.ctx, &connector.Entity{Name: "t", Columns: []connector.Column{amount}, Key: []string{"amount"}})
		})
		e := c.table("INSERT INTO t VALUES ('9'), ('10.5'), ('-1')")
		found, err := c.session.Lookup(c.ctx, connector.Lookup{Entity: e, Values: blank(1), Columns: e.Columns, OrderBy: []connector.Order{{Column: "amount", Descending: true}}})
		c.must(err)
		equal(c, "the order", spell(found.Rows), fmt.Sprint(spell(c.batch(e.Columns, "10.5", "9", "-1"))))
		equal(c, "rows up to the highest", len(scanAll(c, c.session, connector.Query{Entity: e, Columns: e.Columns, Key: e.Key, UpTo: found.Rows.Row(0)}, 2).rows), "3")
	},

	"any text is looked up and written as it is, alone or among others": func(c *check) {
		e := c.table(`CREATE TABLE t ("k @ ""$$'\" TEXT PRIMARY KEY, "%s" TEXT)`)
		texts := []string{"", "NULL", " x ", `\`, `"`, "{a,b}", "'", "\n", `\N`, "é", "007"}
		for i, text := range texts {
			texts[i] = text + "|" + text
		}
		w := connector.Write{Entity: e, Op: connector.Upsert, Match: e.Key, Distinct: true, Return: e.Columns}
		c.write(w, texts[:1]...)
		written := c.write(w, texts...)
		found, err := c.session.Lookup(c.ctx, connector.Lookup{Entity: e, Match: e.Columns, Values: c.batch(e.Columns, texts...), Columns: e.Columns})
		c.must(err)
		for i, text := range texts {
			equal(c, "returned and found", []string{spell(written.Returned.Rows)[i], spell(found.Rows)[i]}, "["+text+" "+text+"]")
			equal(c, "written again", outcomes(c.write(w, text)), "[unchanged]")
		}
	},
}
