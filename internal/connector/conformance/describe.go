package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var describing = promises{
	"Entities lists tables in order, without views or Sluice's own": func(c *check) {
		c.db.Exec(`CREATE TABLE b (id INTEGER); CREATE TABLE a (id INTEGER); CREATE TABLE "Z z" (id INTEGER);
			CREATE TABLE _sluice_x (id INTEGER); CREATE TABLE asluiceb (id INTEGER); CREATE VIEW v AS SELECT id FROM a`)
		names, err := c.session.Entities(c.ctx)
		c.must(err)
		equal(c, "entities", names, "[Z z a asluiceb b]")
		equal(c, "the view's columns", connector.Names(c.describe("v").Columns), "[id]")
		_, err = c.session.Describe(c.ctx, "absent")
		c.is(err, connector.ErrNoEntity)
	},

	"Describe gives columns, keys and parents": func(c *check) {
		e := c.table(`CREATE TABLE p (id INTEGER PRIMARY KEY);
			CREATE TABLE t (a INTEGER NOT NULL REFERENCES p (id), b TEXT NOT NULL, c DATE DEFAULT '2027-01-31' UNIQUE,
				d NUMERIC(12,2), e INTEGER GENERATED ALWAYS AS (a + 1) STORED, PRIMARY KEY (b, a));
			CREATE INDEX plain ON t (e)` +
			c.either(OddIndexes, "; CREATE UNIQUE INDEX partial ON t (d) WHERE d > 0; CREATE UNIQUE INDEX computed ON t (a, lower(b))", ""))
		var columns []string
		for _, column := range e.Columns {
			columns = append(columns, fmt.Sprint(column.Name, " ", column.Type.Kind, column.NotNull, column.HasDefault && !column.Generated, column.Generated))
		}
		equal(c, "columns", columns, "[a bigint true false false b text true false false c date false true false d decimal false false false e bigint false false true]")
		equal(c, "the decimal's digits", []int{e.Columns[3].Type.Size, e.Columns[3].Type.Scale}, "[12 2]")
		slices.SortFunc(e.Unique, slices.Compare)
		equal(c, "key, unique sets, parents, marked", []any{e.Key, e.Unique, e.Parents, e.Marked}, "[[b a] [[b a] [c]] [p] false]")
	},

	"a table has one ID in every session, and no other table has it": func(c *check) {
		e := c.table("CREATE TABLE t (id INTEGER); CREATE TABLE u (id INTEGER)")
		again, err := c.open(connector.Read, connector.Tag{}).Describe(c.ctx, "t")
		c.must(err)
		sibling := c.describe("u")
		c.db = c.New(c)
		c.session = c.open(connector.ReadWrite, connector.Tag{})
		namesake := c.table("CREATE TABLE t (id INTEGER)")
		equal(c, "the same ID", []bool{again.ID == e.ID, sibling.ID == e.ID, namesake.ID == e.ID}, "[true false false]")
		equal(c, "the same database", []bool{strings.HasPrefix(e.ID, e.Database), sibling.Database == e.Database, namesake.Database == e.Database},
			c.either(Walls, "[true true false]", "[true true true]"))
	},

	"Describe says what a table hides": func(c *check) {
		const odd = "has a partial, expression or exclusion index"
		hidden := map[string]string{
			"CREATE INDEX plain ON t (lower(v)) WHERE id > 0":              "",
			"CREATE UNIQUE INDEX partial ON t (v) WHERE id > 0":            odd,
			"CREATE UNIQUE INDEX computed ON t (lower(v))":                 odd,
			"CREATE UNIQUE INDEX strict ON t (k COLLATE " + c.Binary + ")": odd,
			c.Trigger: "has a trigger",
		}
		if !c.has(OddIndexes) {
			hidden = map[string]string{"CREATE INDEX plain ON t (v(2))": "", "CREATE UNIQUE INDEX prefix ON t (v(2))": odd, c.Trigger: "has a trigger"}
		}
		for more, want := range hidden {
			e := c.table("DROP TABLE IF EXISTS t; " + c.Prelude + "CREATE TABLE t (id INTEGER PRIMARY KEY, up INTEGER REFERENCES t (id), v TEXT UNIQUE, k " + c.Caseless + " UNIQUE); " + more)
			equal(c, more, []any{e.Hides, e.Borrows}, "["+want+" false]")
		}
		c.db.Exec("CREATE VIEW v AS SELECT * FROM t")
		view := c.describe("v")
		equal(c, "a view", []any{view.Hides, view.Borrows}, "[is a view true]")
	},
}

var defining = promises{
	"a created table is marked, and only its key is NOT NULL": func(c *check) {
		text := c.session.Adopt(record.Type{Kind: record.Text})
		c.transact(func() error {
			return c.session.Create(c.ctx, &connector.Entity{
				Name: "t", Key: []string{`q"x`}, Columns: []connector.Column{{Name: "select", Type: text, NotNull: true}, {Name: `q"x`, Type: text}},
			})
		})
		e := c.describe("t")
		empty, err := c.session.IsEmpty(c.ctx, e)
		equal(c, "marked, key, empty", []any{e.Marked, e.Key, empty, err}, `[true [q"x] true <nil>]`)
		c.db.Exec("INSERT INTO t VALUES (NULL, 'k')")
		for _, key := range []string{"'k'", "NULL"} {
			if _, err := c.db.Try("INSERT INTO t VALUES ('v', " + key + ")"); err == nil {
				c.Errorf("the table took the key %s", key)
			}
		}
		empty, err = c.session.IsEmpty(c.ctx, e)
		equal(c, "empty", []any{empty, err}, "[false <nil>]")
	},

	"an adopted type is described as it was declared, and holds its values": func(c *check) {
		e := &connector.Entity{Name: "t"}
		var row string
		tenth := c.either(AnyScale, "0.10", "0.1"+strings.Repeat("0", 29))
		for i, sample := range [][2]string{
			{"boolean", "true"}, {"smallint", "-32768"}, {"bigint", "9007199254740993"}, {"real", "0.1"}, {"float", "1e+300"},
			{"decimal", tenth}, {"decimal(38,18)", "12345678901234567890.123456789012345678"}, {"text", "007"}, {"varchar(2)", "éé"},
			{"bytes", `\x00ff`}, {"date", "0005-01-02"}, {"time", "23:59:59.5"}, {"timestamp(0)", "1969-12-31 23:59:59"},
			{"timestamptz", "2027-03-28 00:30:00.000001+00:00"}, {"json", "1.10"}, {"uuid", "00000000-0000-0000-0000-0000000000e1"},
		} {
			t, err := record.ParseType(sample[0])
			c.must(err)
			e.Columns, row = append(e.Columns, connector.Column{Name: fmt.Sprint("c", i), Type: c.session.Adopt(t)}), row+"|"+sample[1]
		}
		c.transact(func() error { return c.session.Create(c.ctx, e) })
		made := c.describe("t")
		for i, column := range made.Columns {
			if want := e.Columns[i].Type; column.Type != want || c.session.Adopt(want) != want {
				c.Errorf("%+v was declared, and is described as %+v", want, column.Type)
			}
		}
		c.write(connector.Write{Entity: made, Op: connector.Create}, row[1:])
		c.db.Expect("SELECT c2, c5, c6, c7, c14, c15 FROM t", "9007199254740993|"+tenth+"|12345678901234567890.123456789012345678|007|1.10|00000000-0000-0000-0000-0000000000e1")
		read := scanAll(c, c.session, connector.Query{Entity: made, Columns: made.Columns}, 1)
		equal(c, "the row read back", spell(c.batch(made.Columns, read.rows...)), "["+row[1:]+"]")
	},

	"adding and widening columns keeps rows, indexes and the mark": func(c *check) {
		integer, text := c.session.Adopt(record.Type{Kind: record.Int}), c.session.Adopt(record.Type{Kind: record.Text})
		e := &connector.Entity{Name: "t", Key: []string{"id"}, Columns: []connector.Column{{Name: "id", Type: integer}}}
		c.transact(func() error {
			c.must(c.session.Create(c.ctx, e))
			return c.session.AddColumn(c.ctx, e, connector.Column{Name: "v", Type: integer})
		})
		c.db.Exec("INSERT INTO t VALUES (1, 2); CREATE UNIQUE INDEX by_v ON t (v); CREATE VIEW ids AS SELECT id FROM t")
		c.transact(func() error { return c.session.Widen(c.ctx, e, connector.Column{Name: "v", Type: text}) })
		c.db.Exec("INSERT INTO t VALUES (2, '007')")
		c.db.Expect("SELECT id, v FROM t JOIN ids USING (id) ORDER BY id", "1|2", "2|007")
		e = c.describe("t")
		equal(c, "marked, key, unique", []any{e.Marked, e.Key, e.IsUnique([]string{"v"})}, "[true [id] true]")
	},

	"Fold tells which names the system takes for one": func(c *check) {
		long := fmt.Sprintf("%063s", "x")
		for _, names := range [][2]string{{"a", "A"}, {"é", "É"}, {long + "a", long + "b"}} {
			_, err := c.db.Try(fmt.Sprintf(`DROP TABLE IF EXISTS t; CREATE TABLE t ("%s" TEXT, "%s" TEXT)`, names[0], names[1]))
			if same := c.session.Fold(names[0]) == c.session.Fold(names[1]); same != (err != nil) {
				c.Errorf("%q fold alike: %t, but a table with both gives %v", names, same, err)
			}
		}
	},

	"after Settle the database numbers a row past those written": func(c *check) {
		e := c.table("CREATE TABLE t (id " + c.Serial + ", v TEXT)")
		for _, id := range []string{"1", "7"} {
			c.write(connector.Write{Entity: e, Op: connector.Create}, id+"|written")
			c.transact(func() error { return c.session.Settle(c.ctx, e) })
			c.db.Exec("INSERT INTO t (v) VALUES ('numbered')")
		}
		c.db.Expect("SELECT id FROM t WHERE v = 'numbered' ORDER BY id", "2", "8")
	},
}
