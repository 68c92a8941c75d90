package conformance

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
)

var outcomeNames = map[connector.Outcome]string{
	connector.Unchanged: "unchanged", connector.Created: "created", connector.Updated: "updated",
	connector.Deleted: "deleted", connector.Missed: "missed", connector.Superseded: "superseded", connector.Refused: "refused",
}

func outcomes(written connector.Written) (names []string) {
	for _, outcome := range written.Outcomes {
		names = append(names, outcomeNames[outcome])
	}
	return names
}

// put writes rows within the caller's transaction, by default to every column.
func (c *check) put(w connector.Write, rows ...string) (connector.Written, error) {
	if w.Columns == nil {
		w.Columns = w.Entity.Columns
	}
	w.Rows = c.batch(w.Columns, rows...)
	return c.session.Write(c.ctx, w)
}

// write is put in a transaction of its own.
func (c *check) write(w connector.Write, rows ...string) (written connector.Written) {
	c.Helper()
	c.transact(func() (err error) {
		written, err = c.put(w, rows...)
		return err
	})
	return written
}

// indexedOrNot runs a test on a table t that matches on a and b, with a unique index on those and without.
func indexedOrNot(test func(c *check, w connector.Write)) func(c *check) {
	return func(c *check) {
		for _, index := range []string{"", ", UNIQUE (a, b)"} {
			c.Log("the table has the index", index)
			e := c.table(`DROP TABLE IF EXISTS t; CREATE TABLE t (a INTEGER, b TEXT, v TEXT, other TEXT DEFAULT 'default'` + index + `);
				INSERT INTO t VALUES (0, '', 'old', 'kept'), (1, 'x', NULL, 'kept'), (2, 'x', '', 'kept')`)
			test(c, connector.Write{Entity: e, Columns: e.Columns[:3], Match: []string{"a", "b"}, Return: e.Columns[2:]})
		}
	}
}

const allRows = "SELECT * FROM t ORDER BY 1, 2"

var writing = promises{
	"Create adds rows, and returns what the database gave them": func(c *check) {
		e := c.table("CREATE TABLE t (id " + c.Serial + ", v TEXT, other TEXT DEFAULT 'default')")
		w := connector.Write{Entity: e, Op: connector.Create, Columns: e.Columns[1:2]}
		equal(c, "outcomes", outcomes(c.write(w, "", "∅")), "[created created]")
		w.Return = e.Columns
		equal(c, "returned", answers(c.write(w, "z", "a", "z").Returned), "[0:3|z|default 1:4|a|default 2:5|z|default]")
		c.db.Expect("SELECT id, v FROM t ORDER BY id", "1|", "2|∅", "3|z", "4|a", "5|z")
	},

	"Update changes only the rows that match and differ": indexedOrNot(func(c *check, w connector.Write) {
		w.Op = connector.Update
		written := c.write(w, "0||∅", "1|x|∅", "2|x|∅", "3|x|new")
		equal(c, "outcomes", outcomes(written), "[updated unchanged updated missed]")
		equal(c, "returned", answers(written.Returned), "[0:∅|kept 1:∅|kept 2:∅|kept]")
		c.db.Expect(allRows, "0||∅|kept", "1|x|∅|kept", "2|x|∅|kept")
	}),

	"Upsert creates what is absent, and the last row of a key wins": indexedOrNot(func(c *check, w connector.Write) {
		w.Op = connector.Upsert
		written := c.write(w, "3||first", "0||first", "1|x|", "2|x|first", "0||last", "3||last", "2|x|")
		equal(c, "outcomes", outcomes(written), "[superseded superseded updated superseded updated created unchanged]")
		equal(c, "returned", answers(written.Returned)[4:], "[4:last|kept 5:last|default 6:|kept]")
		c.db.Expect(allRows, "0||last|kept", "1|x||kept", "2|x||kept", "3||last|default")
	}),

	"Upsert of nothing but the key creates or leaves alone": indexedOrNot(func(c *check, w connector.Write) {
		w.Op, w.Columns = connector.Upsert, w.Columns[:2]
		equal(c, "outcomes", outcomes(c.write(w, "0|", "0|x")), "[unchanged created]")
		c.db.Expect("SELECT * FROM t WHERE a = 0 ORDER BY b", "0||old|kept", "0|x|∅|default")
	}),

	"Delete removes what matches, and returns it as it was": indexedOrNot(func(c *check, w connector.Write) {
		w.Op, w.Columns = connector.Delete, w.Columns[:2]
		written := c.write(w, "1|", "0|", "2|x")
		equal(c, "outcomes", outcomes(written), "[missed deleted deleted]")
		equal(c, "returned", answers(written.Returned), "[1:old|kept 2:|kept]")
		c.db.Expect(allRows, "1|x|∅|kept")
	}),

	"a write of no rows does nothing": indexedOrNot(func(c *check, w connector.Write) {
		for w.Op = range connector.Delete + 1 {
			written := c.write(w)
			equal(c, "outcomes and returned", []any{outcomes(written), answers(written.Returned)}, "[[] []]")
		}
		c.db.Expect("SELECT count(*) FROM t", "3")
	}),

	"a NULL match value, or several matches, is a rejection": func(c *check) {
		e := c.table("CREATE TABLE t (id INTEGER, v TEXT); INSERT INTO t VALUES (1, 'same'), (1, 'same'), (NULL, 'same')")
		for _, op := range []connector.Op{connector.Update, connector.Upsert, connector.Delete} {
			for _, row := range []string{"1|same", "1|new", "∅|new"} {
				err := c.session.Transact(c.ctx, func() error {
					_, err := c.put(connector.Write{Entity: e, Op: op, Match: []string{"id"}}, "2|sound", row)
					return err
				})
				equal(c, fmt.Sprint("operation ", op, " of ", row), kind(err), "rejected")
			}
		}
		c.db.Expect("SELECT v FROM t", "same", "same", "same")
	},

	"of keys that the database takes as equal, the last wins": func(c *check) {
		e := c.table(c.Prelude + "CREATE TABLE t (k " + c.Caseless + ", v TEXT); INSERT INTO t VALUES ('aa', 'old')")
		written := c.write(connector.Write{Entity: e, Op: connector.Upsert, Match: []string{"k"}}, "AA|first", "b|first", "aA|last", "B|last")
		equal(c, "outcomes", outcomes(written), "[superseded superseded updated created]")
		c.db.Expect(allRows, "aA|last", "B|last")
		equal(c, "found", answers(c.lookup(e, []string{"k"}, "k", "b")), "[0:B]")
	},

	"a large write lands whole": func(c *check) {
		const n = 5003
		c.db.Numbers("t", n/2)
		rows := make([]string, n)
		for i := range rows {
			rows[i] = fmt.Sprintf("%d|%0100d", i+1, i+1)
		}
		c.write(connector.Write{Entity: c.describe("t"), Op: connector.Upsert, Match: []string{"id"}, Distinct: true}, rows...)
		c.db.ExpectExact("t", n)
		c.db.Expect("SELECT id FROM t WHERE length(note) <> 100 OR CAST(note AS DECIMAL) <> id")
	},
}

var transacting = promises{
	"a transaction shows nothing until it commits, and nothing if it fails": func(c *check) {
		w := connector.Write{Entity: c.table("CREATE TABLE t (id INTEGER)"), Op: connector.Create}
		refusal := errors.New("no")
		for _, result := range []error{refusal, nil} {
			c.is(c.session.Transact(c.ctx, func() error {
				_, err := c.put(w, "1")
				c.must(err)
				c.db.Expect("SELECT id FROM t")
				return result
			}), result)
		}
		c.db.Expect("SELECT id FROM t", "1")
	},

	"Try undoes a rejected write, and the transaction goes on": func(c *check) {
		e := c.table("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT NOT NULL UNIQUE CHECK (v <> 'bad'))")
		w := connector.Write{Entity: e, Op: connector.Upsert, Match: e.Key}
		try := func(rows ...string) string {
			return kind(c.session.Try(c.ctx, func() error {
				_, err := c.put(w, rows...)
				return err
			}))
		}
		c.transact(func() error {
			kinds := []string{try("1|a", "2|b"), try("1|lost", "3|bad"), try("1|lost", "3|∅"), try("1|lost", "3|b"), try("3|c")}
			equal(c, "errors", kinds, "[none rejected rejected rejected none]")
			return nil
		})
		c.db.Expect(allRows, "1|a", "2|b", "3|c")
	},

	"a fault that no record caused is final": func(c *check) {
		e := c.table("CREATE TABLE t (id INTEGER)")
		c.db.Exec("DROP TABLE t")
		for op := range connector.Delete + 1 {
			equal(c, "the error", kind(c.session.Transact(c.ctx, func() error {
				_, err := c.put(connector.Write{Entity: e, Op: op, Match: []string{"id"}}, "1")
				return err
			})), "final")
		}
	},

	"cancelling a transaction ends its statement and commits nothing": func(c *check) {
		c.db.Exec("CREATE TABLE t (id INTEGER); CREATE VIEW endless AS " + c.Endless)
		c.cancel(func(ctx context.Context) error {
			return c.session.Transact(ctx, func() error {
				if _, err := c.session.Execute(ctx, "INSERT INTO t VALUES (1)"); err != nil {
					return err
				}
				_, err := c.session.Execute(ctx, "INSERT INTO t SELECT id FROM endless")
				return err
			})
		})
		c.must(c.session.Close())
		c.db.Expect("INSERT INTO t VALUES (2); SELECT id FROM t", "2")
	},

	"a transaction that is cancelled before its commit commits nothing": func(c *check) {
		w := connector.Write{Entity: c.table("CREATE TABLE t (id INTEGER)"), Op: connector.Create}
		ctx, cancel := context.WithCancel(c.ctx)
		c.is(c.session.Transact(ctx, func() error {
			defer cancel()
			_, err := c.put(w, "1")
			return err
		}), context.Canceled)
		c.must(c.session.Close())
		c.db.Expect("SELECT id FROM t")
	},
}
