package conformance

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var executing = promises{
	"Prepare tells what a statement takes and yields, and runs nothing": func(c *check) {
		c.db.Numbers("t", 1)
		source := c.open(connector.Read, connector.Tag{})
		returning := c.either(UpdateReturning, " RETURNING id", "")
		for statement, want := range map[string]string{
			"DELETE FROM t; -- all; of it": "0 []",
			c.either(TransactionalDDL, "DROP TABLE t", "DROP TEMPORARY TABLE IF EXISTS t"): "0 []",
			"UPDATE t SET note = $2 WHERE id = $1 OR id = $1" + returning:                  c.either(UpdateReturning, "2 [id]", "2 []"),
			`SELECT note, '$3; it''s' AS "$4;" /* ; $5 */ FROM t WHERE id = $1`:            "1 [note $4;]",
		} {
			prepared, err := source.Prepare(c.ctx, statement)
			c.must(err)
			equal(c, statement, fmt.Sprint(prepared.Args, connector.Names(prepared.Columns)), want)
			_, err = c.session.Prepare(c.ctx, statement)
			c.must(err)
		}
		for _, statement := range []string{"", "-- nothing", "SELECT 1; DELETE FROM t", "SELECT absent FROM t", "SELECT 'open", "commit", "PRAGMA query_only = off"} {
			_, err := source.Prepare(c.ctx, statement)
			equal(c, statement, kind(err), "final")
		}
		c.db.ExpectExact("t", 1)
	},

	"a query is an entity that can be scanned, resumed and looked up in": func(c *check) {
		c.db.Numbers("t", 4)
		e, err := c.session.DescribeQuery(c.ctx, "WITH u AS (SELECT * FROM t) SELECT id, note, id * 2 AS twice FROM u -- why;\n; /* done */ -- really")
		c.must(err)
		equal(c, "columns, key, first types", []any{connector.Names(e.Columns), e.Key, e.Columns[0].Type.Kind, e.Columns[1].Type.Kind}, "[[id note twice] [] bigint text]")
		equal(c, "its database", e.Database, c.describe("t").Database)
		q := connector.Query{Entity: e, Columns: e.Columns, Key: []string{"id"}, Where: "twice > 2"}
		equal(c, "rows", c.read(q), "[2|row 2|4 3|row 3|6 4|row 4|8]")
		q.After, q.Since = scanAll(c, c.session, q, 1).after[0], &connector.Since{Column: "id", From: record.NewInt(1)}
		equal(c, "the rest", c.read(q), "[3|row 3|6 4|row 4|8]")
		equal(c, "found", c.find(connector.Lookup{Entity: e, Match: e.Columns[:1], Columns: e.Columns[2:]}, "3", "1"), "[0:6 1:2]")
	},

	"DescribeQuery takes only a SELECT whose columns differ in name": func(c *check) {
		c.db.Numbers("t", 1)
		for statement, want := range map[string]string{
			"SELECT id, note AS id FROM t": "two columns named id", "DELETE FROM t": "SELECT",
			c.either(UpdateReturning, "DELETE FROM t RETURNING id", "UPDATE t SET id = 2"): "SELECT",
			"SELECT id FROM t WHERE id = $1":                                               "placeholder", "SELECT 1; SELECT 2": "several",
		} {
			if _, err := c.session.DescribeQuery(c.ctx, statement); err == nil || !strings.Contains(err.Error(), want) {
				c.Errorf("%s gave %v, want %q", statement, err, want)
			}
		}
		c.db.ExpectExact("t", 1)
	},

	"Execute numbers its placeholders, and returns dates as they are": func(c *check) {
		c.db.Exec("CREATE TABLE t (id INTEGER, day DATE, at TIMESTAMP); INSERT INTO t VALUES (1, '2027-01-31', '2027-01-31 10:00:00.5'), (2, NULL, NULL)")
		for statement, want := range map[string]string{
			"SELECT day, at, day FROM t WHERE id <= $2 AND id >= $1 ORDER BY id DESC;":                     "[∅|∅|∅ 2027-01-31|2027-01-31 10:00:00.5|2027-01-31]",
			"UPDATE t SET id = $1 WHERE id < $2 RETURNING coalesce(NULL, id), *, t.day AS again -- stored": "[1|1|2027-01-31|2027-01-31 10:00:00.5|2027-01-31]",
		} {
			if strings.Contains(statement, "RETURNING") && !c.has(UpdateReturning) {
				continue
			}
			rows, err := c.session.Execute(c.ctx, statement, record.NewInt(1), record.NewInt(2))
			c.must(err)
			equal(c, statement, spell(rows), want)
		}
	},

	"a data or constraint error in Execute is a rejection, which Try undoes": func(c *check) {
		c.db.Numbers("t", 1)
		c.transact(func() error {
			for range 2 { // the second time, the statements have been prepared
				for _, statement := range []string{"INSERT INTO t VALUES ($1, 'again')", "SELECT abs(-9223372036854775807 - $1)"} {
					equal(c, statement, kind(c.session.Try(c.ctx, func() error {
						_, err := c.session.Execute(c.ctx, statement, record.NewInt(1))
						return err
					})), "rejected")
				}
			}
			_, err := c.session.Execute(c.ctx, "INSERT INTO t VALUES ($1, 'new')", record.NewInt(2))
			return err
		})
		c.db.ExpectExact("t", 2)
	},
}
