package conformance

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
)

// Sample is an entity for Scan to read.
type Sample struct {
	Config connector.Config
	Entity string
	Key    []string
	Where  string
	// Rows is what the scan must give, spelt as testenv spells rows. A faulty row is "!".
	Rows []string
}

// Scan is the part of the suite that any source can run. It reads a sample in pages of every kind of limit,
// and again after each of its positions in a later session.
func Scan(t *testing.T, sample Sample) {
	t.Helper()
	open := func() (systems.Source, connector.Query) {
		source, err := systems.OpenSource(t.Context(), sample.Config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = source.Close() })
		e, err := source.Describe(t.Context(), sample.Entity)
		if err != nil {
			t.Fatal(err)
		}
		return source, connector.Query{Entity: e, Columns: e.Columns, Key: sample.Key, Where: sample.Where}
	}
	source, q := open()
	if err := source.Validate(t.Context(), q); err != nil {
		t.Fatal(err)
	}
	late := new(atomic.Bool)
	late.Store(true)
	for _, limit := range []connector.Limit{{Rows: 1, Bytes: math.MaxInt}, {Rows: 1000, Bytes: 1}, {Rows: 1000, Bytes: 1 << 20, Late: late}} {
		got := scanPages(t, source, q, limit)
		equal(t, "rows, one to a page", []any{got.rows, got.largest}, fmt.Sprint([]any{sample.Rows, min(len(sample.Rows), 1)}))
	}
	whole := scanAll(t, source, q, 3)
	equal(t, "rows and positions", []any{whole.rows, len(whole.after)}, fmt.Sprint([]any{sample.Rows, len(sample.Rows)}))

	source, q = open()
	for i, position := range whole.after {
		q.After = position
		rest := scanAll(t, source, q, 2)
		equal(t, fmt.Sprintf("after row %d", i), rest.rows, fmt.Sprint(sample.Rows[i+1:]))
		equal(t, fmt.Sprintf("positions after row %d", i), rest.after, fmt.Sprint(whole.after[i+1:]))
	}
	q.After = connector.Position("\xff")
	if _, err := source.Scan(t.Context(), q); err == nil {
		t.Error("a corrupt position was accepted")
	}
}

type scanned struct {
	rows  []string
	after []connector.Position
	// largest is the rows of the largest page.
	largest int
}

func scanAll(t testing.TB, source connector.Scanner, q connector.Query, pageRows int) scanned {
	t.Helper()
	return scanPages(t, source, q, connector.Limit{Rows: pageRows, Bytes: 1 << 20})
}

// scanPages looks at no page until it has them all, since the caller owns each.
func scanPages(t testing.TB, source connector.Scanner, q connector.Query, limit connector.Limit) (s scanned) {
	t.Helper()
	cursor, err := source.Scan(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	defer cursor.Close()
	var pages []connector.Page
	for last := false; !last; {
		page, err := cursor.Next(t.Context(), limit)
		if err != nil || (page.Rows.Len() == 0 && !page.Last) {
			t.Fatalf("a page has %d rows and the error %v", page.Rows.Len(), err)
		}
		pages, last = append(pages, page), page.Last
	}
	for _, page := range pages {
		for i, row := range spell(page.Rows) {
			if _, faulty := page.Faults[i]; faulty {
				row = "!"
			}
			clear(page.Rows.Row(i)) // as the engine's conversions may
			if s.rows = append(s.rows, row); page.After != nil {
				s.after = append(s.after, page.After(i))
			}
		}
		s.largest = max(s.largest, page.Rows.Len())
	}
	return s
}

func (c *check) scan(key []string, where string, rows ...string) {
	c.Helper()
	Scan(c.T, Sample{Config: connector.Config{URL: c.db.URL}, Entity: "t", Key: key, Where: where, Rows: rows})
}

var scanning = promises{
	"a scan goes on after any position of a primary key": func(c *check) {
		c.db.Exec("CREATE TABLE t (a INTEGER NOT NULL, b TEXT NOT NULL, v TEXT, PRIMARY KEY (b, a))")
		c.scan([]string{"b", "a"}, "")
		c.db.Exec("INSERT INTO t VALUES (10, 'x', NULL), (9, 'x', ''), (0, '', 'NULL'), (-1, 'y', 'v'), (9, 'x''', 'v')")
		c.scan([]string{"b", "a"}, "", "0||NULL", "9|x|", "10|x|∅", "9|x'|v", "-1|y|v")
		c.scan([]string{"b", "a"}, "a < 1 OR a > 9 -- a comment", "0||NULL", "10|x|∅", "-1|y|v")
	},

	"a scan goes on after any position of a key that repeats or is NULL": func(c *check) {
		c.db.Exec(`CREATE TABLE t (a INTEGER, b TEXT, v TEXT); INSERT INTO t VALUES
			(NULL, NULL, '2'), (1, 'x', '3'), (NULL, 'x', '1'), (1, 'x', '1'), (1, NULL, '1'), (NULL, NULL, '1'), (1, 'x', '2'), (0, 'y', '1'), (2, '', '1')`)
		c.scan([]string{"a", "b"}, "", "0|y|1", "1|x|1", "!", "!", "1|∅|1", "2||1", "∅|x|1", "∅|∅|1", "∅|∅|2")
	},

	"a scan misses none of the keys that only their index tells apart": func(c *check) {
		c.db.Exec(c.Prelude + "CREATE TABLE t (k " + c.Caseless + " NOT NULL);" + c.either(OddIndexes, "CREATE UNIQUE INDEX exact ON t (k COLLATE "+c.Binary+");", "") +
			"INSERT INTO t VALUES ('a'), ('B'), ('A'), ('b')")
		e := c.describe("t")
		rows := scanAll(c, c.session, connector.Query{Entity: e, Columns: e.Columns, Key: []string{"k"}}, 4).rows
		equal(c, "rows", slices.Sorted(slices.Values(rows)), "[A B a b]")
		c.scan([]string{"k"}, "", rows...)
	},

	"a position outlives its row, and misses no later one": func(c *check) {
		c.db.Numbers("t", 4)
		e := c.describe("t")
		q := connector.Query{Entity: e, Columns: e.Columns, Key: e.Key}
		q.After = scanAll(c, c.session, q, 4).after[1]
		c.db.Exec("DELETE FROM t WHERE id < 3; INSERT INTO t VALUES (0, 'early'), (5, 'late')")
		equal(c, "rows", scanAll(c, c.session, q, 4).rows, "[3|row 3 4|row 4 5|late]")
	},

	"a scan with no key gives every row and no position": func(c *check) {
		e := c.table("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('x'), (NULL), ('x')")
		got := scanAll(c, c.session, connector.Query{Entity: e, Columns: e.Columns}, 2)
		equal(c, "rows and positions", []any{slices.Sorted(slices.Values(got.rows)), got.after}, "[[x x ∅] []]")
	},

	"closing a scan early frees the session": func(c *check) {
		c.db.Numbers("t", 50_000)
		e := c.describe("t")
		cursor, err := c.session.Scan(c.ctx, connector.Query{Entity: e, Columns: e.Columns})
		c.must(err)
		_, err = cursor.Next(c.ctx, connector.Limit{Rows: 1, Bytes: 1})
		c.must(err)
		c.must(cursor.Close())
		rows, err := c.session.Execute(c.ctx, "SELECT count(*) FROM t")
		equal(c, "the next statement", []any{spell(rows), err}, "[[50000] <nil>]")
	},

	"Validate refuses a bad filter, and runs nothing": func(c *check) {
		c.db.Exec("CREATE VIEW endless AS " + c.Endless)
		e := c.describe("endless")
		for where, want := range map[string]string{"id > 0": "none", "absent > 0": "final", "id >": "final"} {
			equal(c, where, kind(c.session.Validate(c.ctx, connector.Query{Entity: e, Columns: e.Columns, Key: []string{"id"}, Where: where})), want)
		}
	},

	"cancelling a scan ends its statement": func(c *check) {
		c.db.Exec("CREATE VIEW endless AS " + c.Endless)
		e := c.describe("endless")
		c.cancel(func(ctx context.Context) error {
			cursor, err := c.session.Scan(ctx, connector.Query{Entity: e, Columns: e.Columns})
			if err != nil {
				return err
			}
			defer cursor.Close()
			_, err = cursor.Next(ctx, connector.Limit{Rows: 1, Bytes: 1})
			return err
		})
	},
}

// cancel cancels a call that reads the view endless, once the server is running it.
func (c *check) cancel(call func(ctx context.Context) error) {
	c.Helper()
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	began, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		close(began)
		ended <- call(ctx)
	}()
	if <-began; c.Running != "" {
		c.db.Await(c.Running, "1")
		defer c.db.Await(c.Running, "0")
	}
	cancel()
	c.is(<-ended, context.Canceled)
}
