package conformance

import "github.com/sluice/sluice/internal/connector"

func (c *check) identify(s session) connector.Identity {
	c.Helper()
	identity, err := s.(connector.Identifier).Identify(c.ctx)
	c.must(err)
	return identity
}

func (c *check) swapLease(previous, next string) bool {
	c.Helper()
	isSwapped, err := c.session.SwapLease(c.ctx, someStep.Solution, []byte(previous), []byte(next))
	c.must(err)
	return isSwapped
}

var identifying = promises{
	"a database has one identity and location under every URL, and no other has them": func(c *check) {
		c.db.Exec("CREATE TABLE t (id INTEGER)")
		original := c.session
		c.db = c.db.ConnectByAlias()
		alias := c.open(connector.Read, connector.Tag{})
		c.db = c.New(c)
		c.db.Exec("CREATE TABLE t (id INTEGER)")
		other := c.open(connector.Read, connector.Tag{})
		for s, expected := range map[session]string{alias: "[true true false]", other: "[false false false]"} {
			equal(c, "equal identity, schema and address", []bool{
				c.identify(s).Matches(c.identify(original)), connector.IsSameSchema(s, original),
				s.Address() == original.Address(),
			}, expected)
		}
	},

	"SwapLease replaces only the value that it is given": func(c *check) {
		c.take(someStep, 1, 1)
		c.must(c.save(1, 1, "checkpoint"))
		c.take(connector.LeaseKey(someStep.Solution), 0, 0)
		swaps := []bool{c.swapLease("", "a"), c.swapLease("", "b"), c.swapLease("A", "b"), c.swapLease("a", "c")}
		equal(c, "the swaps", swaps, "[true false false true]")
		leases, err := c.session.ListLeases(c.ctx)
		c.must(err)
		equal(c, "the leases", []any{len(leases), string(leases[someStep.Solution])}, "[1 c]")
	},

	"RaiseFences fences out every step of one Solution": func(c *check) {
		c.take(someStep, 1, 1)
		c.must(c.save(1, 1, "checkpoint"))
		c.take(connector.CheckpointKey{Store: "later", Solution: someStep.Solution, Step: "step"}, 9, 1)
		c.take(connector.CheckpointKey{Store: "store", Solution: "other", Step: "step"}, 1, 1)
		c.must(c.session.RaiseFences(c.ctx, someStep.Solution, 5))
		c.is(c.save(1, 1, "stale"), connector.ErrFenced)
		expectedFences := map[string]string{
			someStep.Solution: "[{later 9 false} {store 5 true}]", "other": "[{store 1 false}]",
		}
		for solution, expected := range expectedFences {
			fences, err := c.session.ListFences(c.ctx, solution)
			c.must(err)
			equal(c, "the fences of "+solution, fences, expected)
		}
	},
}
