package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/sluice/sluice/internal/connector"
)

// story tells what became of each row of a write.
func story(written connector.Written) []string {
	lines := outcomes(written)
	for row, cause := range written.Rejections {
		lines[row] += fmt.Sprint(" ", kind(cause), " ", cause)
	}
	for i, values := range spell(written.Returned.Rows) {
		lines[written.Returned.For[i]] += " " + values
	}
	return lines
}

var errUndo = errors.New("undo")

// undone returns the table t as do leaves it, and rolls back.
func (c *check) undone(do func()) (table []string) {
	c.Helper()
	c.is(c.session.Transact(c.ctx, func() error {
		do()
		rows, err := c.session.Execute(c.ctx, "SELECT * FROM t ORDER BY 1, 2, 3")
		c.must(err)
		table = spell(rows)
		return errUndo
	}), errUndo)
	return table
}

// expectAsSingly compares a write with Salvage to plain writes of one row each.
func (c *check) expectAsSingly(w connector.Write, rows []string) {
	c.Helper()
	var got, want []string
	w.Distinct = true
	wantTable := c.undone(func() {
		for _, row := range rows {
			var written connector.Written
			if err := c.session.Try(c.ctx, func() (err error) {
				written, err = c.put(w, row)
				return err
			}); err != nil {
				written = connector.Written{Outcomes: []connector.Outcome{connector.Refused}, Rejections: map[int]error{0: err}}
			}
			want = append(want, story(written)...)
		}
	})
	w.Salvage = true
	gotTable := c.undone(func() {
		written, err := c.put(w, rows...)
		c.must(err)
		got = story(written)
	})
	for i := range rows {
		if got[i] != want[i] {
			c.Fatalf("operation %d, row %d of %d, %q: got %s, want %s", w.Op, i, len(rows), rows[i], got[i], want[i])
		}
	}
	equal(c, "the table", gotTable, fmt.Sprint(wantTable))
}

// salvages draws writes to a table t of id, u and v, which starts with some rows, and then runs more statements.
func salvages(columns, more string) func(c *check) {
	return func(c *check) {
		const ids = 120
		c.db.Numbers("p", ids)
		e := c.table("CREATE TABLE t (" + columns + ", other TEXT DEFAULT 'default'); INSERT INTO t (id, u, v) SELECT id, id, 'a' FROM p WHERE id % 2 = 0; " + more)
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 32 {
			w := connector.Write{Entity: e, Op: connector.Op(round % 4), Columns: e.Columns[:3], Match: []string{"id"}}
			if random.IntN(3) > 0 {
				w.Return = e.Columns
			}
			var rows []string
			odds := []int{3, 12, 1000}[random.IntN(3)]
			for _, id := range random.Perm(ids)[:[]int{2, 9, 40, ids}[round/8]] {
				u, v := fmt.Sprint(id), []string{"a", "b"}[random.IntN(2)]
				if random.IntN(odds) == 0 {
					u = fmt.Sprint(random.IntN(ids + 10))
				}
				if random.IntN(odds) == 0 {
					v = []string{"bad", "∅", "bad", "∅", "n\x00l"}[random.IntN(5)]
				}
				rows = append(rows, fmt.Sprint(id, "|", u, "|", v))
			}
			c.expectAsSingly(w, rows)
		}
	}
}

const checked = "v TEXT NOT NULL CHECK (v <> 'bad')"

var salvaging = promises{
	"Salvage equals one row at a time under checks and a foreign key": salvages("id INTEGER PRIMARY KEY, u INTEGER REFERENCES p (id), "+checked, ""),
	"Salvage equals one row at a time with a second unique column":    salvages("id INTEGER PRIMARY KEY, u INTEGER UNIQUE, "+checked, ""),
	"Salvage equals one row at a time where rows refer to each other": salvages("id INTEGER PRIMARY KEY, u INTEGER REFERENCES t (id) ON DELETE CASCADE, "+checked, ""),
	"Salvage equals one row at a time where rows are referred to": salvages("id INTEGER PRIMARY KEY, u INTEGER, "+checked,
		"CREATE TABLE child (id INTEGER REFERENCES t (id)); INSERT INTO child SELECT id FROM t WHERE id % 10 = 0"),
	"Salvage equals one row at a time with no index and several matches": salvages("id INTEGER, u INTEGER, "+checked, "INSERT INTO t SELECT * FROM t WHERE id % 10 = 0"),
	"Salvage equals one row at a time under a partial index": func(c *check) {
		salvages("id INTEGER PRIMARY KEY, u INTEGER, "+checked, "CREATE UNIQUE INDEX some_u ON t "+c.either(OddIndexes, "(u) WHERE v = 'a'", "(u, v(1))"))(c)
	},

	"a row cannot take a unique value that only a later row gives up": func(c *check) {
		e := c.table("CREATE TABLE t (id INTEGER PRIMARY KEY, u TEXT UNIQUE); INSERT INTO t VALUES (1, 'x')")
		written := c.write(connector.Write{Entity: e, Op: connector.Upsert, Match: e.Key, Distinct: true, Salvage: true}, "2|x", "1|y", "3|x")
		equal(c, "outcomes", outcomes(written), "[refused updated created]")
		c.db.Expect(allRows, "1|y", "3|x")
	},

	"Salvage numbers new rows in order, and returns each its own": func(c *check) {
		e := c.table("CREATE TABLE t (id " + c.Serial + ", " + checked + ")")
		var rows, want []string
		for i := range 500 {
			if rows = append(rows, fmt.Sprint(i)); i%70 == 69 {
				rows[i] = "bad"
			} else {
				want = append(want, fmt.Sprint(i, ":", i))
			}
		}
		written := c.write(connector.Write{Entity: e, Columns: e.Columns[1:], Return: e.Columns, Distinct: true, Salvage: true}, rows...)
		c.db.Expect(allRows, spell(written.Returned.Rows)...)
		written.Returned.Rows = written.Returned.Rows.Project([]int{1})
		equal(c, "returned", answers(written.Returned), fmt.Sprint(want))
	},

	"Salvage hides no fault that every row would have": func(c *check) {
		e := c.table("CREATE TABLE t (id INTEGER)")
		c.db.Exec("DROP TABLE t")
		equal(c, "the error", kind(c.session.Transact(c.ctx, func() error {
			_, err := c.put(connector.Write{Entity: e, Distinct: true, Salvage: true}, "1", "2")
			return err
		})), "final")
	},
}
