package conformance

import (
	"errors"
	"sync"

	"github.com/sluice/sluice/internal/connector"
)

var someStep = connector.CheckpointKey{Store: "store", Solution: "solution", Step: "step"}

func (c *check) take(key connector.CheckpointKey, run, attempt int64) string {
	c.Helper()
	state, err := c.session.Take(c.ctx, key, connector.Fence{Run: run, Attempt: attempt})
	c.must(err)
	return string(state)
}

func (c *check) save(run, attempt int64, state string) error {
	return c.session.Transact(c.ctx, func() error {
		return c.session.Save(c.ctx, someStep, connector.Fence{Run: run, Attempt: attempt}, []byte(state))
	})
}

var ledger = promises{
	"an earlier attempt can neither save nor take over": func(c *check) {
		equal(c, "a new checkpoint", c.take(someStep, 1, 9), "")
		c.must(c.save(1, 9, "first"))
		equal(c, "taken again", c.take(someStep, 1, 9), "first")
		equal(c, "taken by a later run", c.take(someStep, 2, 2), "first")
		for _, fence := range []connector.Fence{{Run: 1, Attempt: 9}, {Run: 2, Attempt: 1}} {
			c.is(c.save(fence.Run, fence.Attempt, "stale"), connector.ErrFenced)
			_, err := c.session.Take(c.ctx, someStep, fence)
			c.is(err, connector.ErrFenced)
		}
		c.db.Expect("SELECT fence_run, fence_attempt, state FROM _sluice_checkpoints", "2|2|first")
	},

	"a checkpoint commits with its transaction, and belongs to one step": func(c *check) {
		c.take(someStep, 5, 5)
		c.must(c.save(5, 5, "kept"))
		refusal := errors.New("no")
		c.is(c.session.Transact(c.ctx, func() error {
			c.must(c.session.Save(c.ctx, someStep, connector.Fence{Run: 5, Attempt: 5}, []byte("lost")))
			return refusal
		}), refusal)
		for _, change := range []func(*connector.CheckpointKey){
			func(k *connector.CheckpointKey) { k.Store = "other" },
			func(k *connector.CheckpointKey) { k.Solution = "other" },
			func(k *connector.CheckpointKey) { k.Step = "Step" },
		} {
			other := someStep
			change(&other)
			equal(c, "another's checkpoint", c.take(other, 1, 1), "")
		}
		state, err := c.open(connector.Inspect, connector.Tag{}).Peek(c.ctx, someStep)
		equal(c, "the state", []any{string(state), err}, "[kept <nil>]")
	},

	"looking creates no ledger": func(c *check) {
		state, err := c.session.Peek(c.ctx, someStep)
		c.must(err)
		claims, err := c.session.Claims(c.ctx, "t")
		equal(c, "state and claims", []any{state == nil, claims, err}, "[true [] <nil>]")
		if _, err := c.db.Try("SELECT * FROM _sluice_checkpoints"); err == nil {
			c.Error("there is a ledger")
		}
	},

	"several sessions can set the ledger up at once": func(c *check) {
		var sessions []session
		for range 4 {
			sessions = append(sessions, c.open(connector.ReadWrite, connector.Tag{}))
		}
		var taking sync.WaitGroup
		for i, s := range sessions {
			taking.Go(func() {
				_, err := s.Take(c.ctx, connector.CheckpointKey{Step: "abcd"[i:]}, connector.Fence{})
				c.is(err, nil)
			})
		}
		taking.Wait()
		c.db.Expect("SELECT count(*) FROM _sluice_checkpoints", "4")
	},

	"a creator's claim replaces the others, and lasts": func(c *check) {
		c.take(someStep, 1, 1)
		for _, claim := range []connector.Claim{{Solution: "old"}, {Solution: "b", Created: true}, {Solution: "a"}, {Solution: "b"}} {
			c.transact(func() error { return c.session.Claim(c.ctx, "t", claim) })
		}
		c.transact(func() error { return c.session.Claim(c.ctx, "u", connector.Claim{Solution: "c", Created: true}) })
		claims, err := c.session.Claims(c.ctx, "t")
		equal(c, "claims", []any{claims, err}, "[[{a false} {b true}] <nil>]")
	},

	"Evict ends only earlier attempts at the same work": func(c *check) {
		tagged := func(work string, run, attempt int64) session {
			return c.open(connector.ReadWrite, connector.Tag{Work: work, Fence: connector.Fence{Run: run, Attempt: attempt}})
		}
		earlier := []session{tagged("work", 9, 99), tagged("work", 10, 9)}
		spared := []session{tagged("work", 10, 10), tagged("work", 10, 11), tagged("other", 1, 1), c.session}
		c.must(c.session.Evict(c.ctx))
		c.must(spared[0].Evict(c.ctx))
		for _, s := range spared {
			_, err := s.Execute(c.ctx, "SELECT 1")
			c.is(err, nil)
		}
		if c.Running == "" {
			return // with no server, only its own process can end a session
		}
		for _, s := range earlier {
			_, err := s.Execute(c.ctx, c.Endless)
			equal(c, "an evicted session's error", kind(err), "passing")
		}
	},
}
