package conformance

import (
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// read validates a query, and scans it a row at a time.
func (c *check) read(q connector.Query) []string {
	c.Helper()
	c.must(c.session.Validate(c.ctx, q))
	return scanAll(c, c.session, q, 1).rows
}

func (c *check) value(typeName, text string) record.Value {
	c.Helper()
	t, err := record.ParseType(typeName)
	c.must(err)
	return c.batch([]connector.Column{{Type: t}}, text).Cell(0, 0)
}

var bounding = promises{
	"Since keeps what is as late or NULL, and drops what is far older": func(c *check) {
		e := c.table(`CREATE TABLE t (id INTEGER PRIMARY KEY, n SMALLINT, d DATE, ts TIMESTAMP, tz TIMESTAMPTZ);
			INSERT INTO t VALUES (1, 9, '2026-01-01', '2026-01-01 00:00:00', '2026-01-01T00:00:00'), (2, NULL, NULL, NULL, NULL),` +
			c.either(Infinity, "(3, 10, '2027-03-10', '2027-03-10T00:00:00', '2027-03-09 12:00:00-12:00'), (4, 11, 'infinity', 'infinity', 'infinity')",
				"(3, 10, '2027-03-10', '2027-03-10', '2027-03-10'), (4, 11, '0000-00-00', '0000-00-00', '0000-00-00')"))
		q := connector.Query{Entity: e, Columns: e.Columns[:1], Key: e.Key, Since: &connector.Since{Column: "n", From: record.NewInt(10)}}
		equal(c, "since a number", c.read(q), "[2 3 4]")
		q.Since.From = record.NewInt(1 << 40)
		equal(c, "since a number that the column cannot hold", c.read(q), "[2]")
		for _, q.Since.Column = range []string{"d", "ts", "tz"} {
			for _, q.Since.From = range []record.Value{
				c.value("date", "2027-03-10"), c.value("timestamp", "2027-03-10 00:00:00"), c.value("timestamptz", "2027-03-10 00:00:00+00:00"),
			} {
				equal(c, q.Since.Column+" since "+q.Since.From.String(), c.read(q), "[2 3 4]")
			}
			q.Since.From = record.NewDate(record.NegativeInfinity)
			equal(c, "since ever", c.read(q), "[1 2 3 4]")
		}
	},

	"Since keeps text that is no time": func(c *check) {
		e := c.table("CREATE TABLE t (v TEXT PRIMARY KEY); INSERT INTO t VALUES ('10:00'), ('12345'), ('2020-02-30'), ('soon')")
		for _, from := range []record.Value{c.value("date", "2027-03-10"), record.NewInt(99)} {
			equal(c, "rows", len(c.read(connector.Query{Entity: e, Columns: e.Columns, Since: &connector.Since{Column: "v", From: from}})), "4")
		}
	},

	"UpTo ends a scan after its key, but loses no row to a NULL": func(c *check) {
		for declared, want := range map[string]string{
			"a INTEGER NOT NULL, b TEXT NOT NULL, PRIMARY KEY (a, b)); INSERT INTO t VALUES": "[1|z 2|a 2|b]",
			"a INTEGER, b TEXT); INSERT INTO t VALUES (NULL, 'a'), (2, NULL), (3, NULL),":    "[1|z 2|a 2|b 2|∅ ∅|a]",
		} {
			e := c.table("DROP TABLE IF EXISTS t; CREATE TABLE t (" + declared + " (1, 'z'), (2, 'a'), (2, 'b'), (2, 'c'), (3, 'a')")
			equal(c, "rows", c.read(connector.Query{Entity: e, Columns: e.Columns, Key: []string{"a", "b"}, UpTo: c.batch(e.Columns, "2|b").Row(0)}), want)
		}
	},

	"Prune deletes a range with both its ends": func(c *check) {
		c.db.Numbers("t", 5)
		e := c.describe("t")
		c.transact(func() error {
			c.must(c.session.Prune(c.ctx, e, "id", 6, 1<<62))
			return c.session.Prune(c.ctx, e, "id", 2, 4)
		})
		c.db.Expect("SELECT id FROM t ORDER BY id", "1", "5")
	},
}
