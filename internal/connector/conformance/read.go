package conformance

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// answers spells each found row after the number of the row that it answers.
func answers(found connector.Found) []string {
	lines := spell(found.Rows)
	for i := range lines {
		lines[i] = fmt.Sprint(found.For[i], ":", lines[i])
	}
	return lines
}

func (c *check) lookup(e *connector.Entity, match []string, column string, values ...string) (found connector.Found) {
	c.Helper()
	source := c.open(connector.Read, connector.Tag{})
	l := connector.Lookup{Entity: e, Match: connector.Select(e.Columns, match), Columns: connector.Select(e.Columns, []string{column})}
	l.Values = c.batch(l.Match, values...)
	c.must(source.Transact(c.ctx, func() (err error) {
		found, err = source.Lookup(c.ctx, l)
		return err
	}))
	return found
}

var reading = promises{
	"Lookup answers in order, with 0 and empty text as values and NULL matching nothing": func(c *check) {
		e := c.table(`CREATE TABLE t (a INTEGER, b TEXT, day DATE, v TEXT);
			INSERT INTO t VALUES (0, '', '2027-01-31', 'zero'), (1, 'x', NULL, 'twice'), (1, 'x', NULL, 'twice'), (NULL, 'x', NULL, 'null')`)
		found := c.lookup(e, []string{"a", "b"}, "v", "1|x", "∅|x", "0|", "0|x", "0|")
		equal(c, "found", answers(found), "[0:twice 0:twice 2:zero 4:zero]")
		equal(c, "by date", answers(c.lookup(e, []string{"day"}, "v", "2027-01-31")), "[0:zero]")
		equal(c, "for no values", answers(c.lookup(e, []string{"a"}, "v")), "[]")
	},

	"Lookup takes more values than one statement can": func(c *check) {
		const rows = 12_000
		c.db.Numbers("t", rows)
		var ids, want []string
		for i := range rows {
			ids, want = append(ids, fmt.Sprint(rows-i)), append(want, fmt.Sprint(i, ":row ", rows-i))
		}
		if got := answers(c.lookup(c.describe("t"), []string{"id"}, "note", ids...)); !slices.Equal(got, want) {
			c.Errorf("%d rows were found, or not in order", len(got))
		}
	},

	"Execute binds its arguments and returns rows": func(c *check) {
		c.db.Numbers("t", 2)
		const text = "'; DROP TABLE t; --"
		rows, err := c.session.Execute(c.ctx, "UPDATE t SET note = $1 WHERE id = 1", record.NewText(text))
		equal(c, "an update's rows", []any{rows.Len(), err}, "[0 <nil>]")
		rows, err = c.session.Execute(c.ctx, "UPDATE t SET note = $1 WHERE id = 2"+c.either(UpdateReturning, " RETURNING id, note", ""), record.Value{})
		equal(c, "returned rows", []any{spell(rows), err}, c.either(UpdateReturning, "[[2|∅] <nil>]", "[[] <nil>]"))
		c.db.Expect("SELECT note FROM t ORDER BY id", text, "∅")
	},

	"only a session opened to write can write": func(c *check) {
		c.db.Numbers("t", 1)
		for _, access := range []connector.Access{connector.Read, connector.Inspect} {
			_, err := c.open(access, connector.Tag{}).Execute(c.ctx, "DELETE FROM t")
			equal(c, "the error", kind(err), "final")
		}
		c.db.ExpectExact("t", 1)
	},
}
