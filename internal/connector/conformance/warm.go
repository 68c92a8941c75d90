package conformance

import (
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

var warmth = promises{
	"a reset leaves no temporary table, or says that it cannot": func(c *check) {
		warm := c.session.(connector.Warm)
		c.must(warm.Ping(c.ctx))
		c.must(warm.Reset(c.ctx))
		_, err := c.session.Execute(c.ctx, "CREATE TEMPORARY TABLE left_over (id INTEGER)")
		if c.must(err); warm.Reset(c.ctx) == nil {
			_, err = c.session.Execute(c.ctx, "SELECT * FROM left_over")
			equal(c, "the table is gone", err != nil, "true")
		}
	},

	"a clash with another row is a conflict, and a bad value is not": func(c *check) {
		c.db.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER UNIQUE CHECK (n > 0)); INSERT INTO t VALUES (1, 1)")
		for row, want := range map[[2]int64]string{{1, 2}: "[true true]", {2, 1}: "[true true]", {2, 0}: "[true false]"} {
			_, err := c.session.Execute(c.ctx, "INSERT INTO t VALUES ($1, $2)", record.NewInt(row[0]), record.NewInt(row[1]))
			equal(c, "rejected, and a conflict", []bool{connector.IsRejected(err), connector.IsConflict(err)}, want)
		}
	},

	"only the attempt that holds a checkpoint can forget it": func(c *check) {
		c.take(someStep, 1, 2)
		c.must(c.session.Forget(c.ctx, someStep, connector.Fence{Run: 1, Attempt: 1}))
		c.db.Expect("SELECT count(*) FROM _sluice_checkpoints", "1")
		c.must(c.session.Forget(c.ctx, someStep, connector.Fence{Run: 1, Attempt: 2}))
		c.db.Expect("SELECT count(*) FROM _sluice_checkpoints", "0")
		c.is(c.save(1, 2, "late"), connector.ErrFenced)
	},
}
