package pool

import (
	"errors"
	"testing"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/sluice/sluice/internal/testenv"
)

// promptCases need a process to answer its call in time, so they do not run beside the loads.
var promptCases = map[string]func(*cluster){
	"max_wait 0 fails only when the pool is at work": func(c *cluster) {
		must(c, c.Semaphore.SetLimits(c.Context(), limits(1, 1, 0)))
		c.await("the semaphore", func(s State) bool { return s.MaxActive == 1 })
		a, _ := c.process(limits(1, 1, 0))
		b, _ := c.process(limits(1, 1, 0))
		for range 10 {
			acquire(c, a).Release()
			acquire(c, b).Release()
		}
		defer acquire(c, a).Release()
		is(c, (<-ask(c.Context(), b)).err, ErrTimeout)
	},
	"a run fails after max_wait": func(c *cluster) {
		a, _ := c.process(limits(1, 1, Unlimited))
		acquire(c, a).Release()
		c.run(1, limits(1, 1, 0)) // the idle permit is fetched for it
		c.stands("1|")
		c.fails(c.run(2, limits(1, 1, 0)), "(max_active: 1), and none came free in time (max_wait: 0s)")
		c.fails(c.run(3, limits(1, 1, time.Second)), "(max_wait: 1s)")
		c.await("both to be counted", func(s State) bool { return s.Timeouts == 2 && len(s.Queue) == 0 })
	},
}

var processCases = map[string]func(*cluster){
	"a busy process starves no other": func(c *cluster) {
		a, _ := c.process(limits(1, 1, Unlimited))
		b, _ := c.process(limits(1, 1, Unlimited))
		busy := c.load(a, 8)
		c.serves(10, busy)
		first, _ := c.describe(WorkflowID(c.name))
		other := c.load(b, 1)
		for last := first; last == first; last, _ = c.describe(WorkflowID(c.name)) { // until it has continued as new
			c.serves(40, other, busy)
		}
		c.serves(40, other, busy)
		equal(c, "at work at once", c.work.peak(), 1)
	},
	"limits change under load": func(c *cluster) {
		a, _ := c.process(limits(1, 2, Unlimited))
		b, _ := c.process(limits(1, 2, Unlimited))
		loads := []*load{c.load(a, 4), c.load(b, 4)}
		for revision, maxActive := range []int{2, 6, Unlimited, 3} {
			l := limits(1, maxActive, Unlimited)
			l.Revision = int64(revision)
			must(c, errors.Join(a.SetLimits(l), b.SetLimits(l)))
			c.await("the new limit", func(s State) bool { return s.MaxActive == maxActive && s.Leased() == max(0, maxActive) })
			c.work.peak()
			c.serves(100, loads...)
			if peak := c.work.peak(); maxActive == Unlimited {
				equal(c, "above any limit", peak > 6, true)
			} else {
				equal(c, "at work at once", peak, maxActive)
			}
		}
	},
	"idle permits go back": func(c *cluster) {
		a, _ := c.process(limits(1, 2, Unlimited))
		acquire(c, a).Release()
		c.await("the lease to end", func(s State) bool { return len(s.Processes) == 0 })
		acquire(c, a).Release()
		must(c, a.Close(c.Context()))
		state, err := c.Semaphore.State(c.Context())
		must(c, err)
		equal(c, "leased after Close", state.Leased(), 0)
	},
	"a dead process loses its places": func(c *cluster) {
		a, kill := c.process(limits(1, 1, 100*time.Millisecond))
		b, _ := c.process(limits(1, 1, Unlimited))
		testenv.Await(c, "a request to be served", func() bool {
			lease, err := a.Acquire(c.Context(), time.Second)
			if err == nil {
				kill()
				lease.Release()
			}
			return err == nil
		})
		heir := ask(c.Context(), b)
		// Cut off, it serves for as long as a request ends inside its lease.
		testenv.Await(c, "it to stop serving", func() bool {
			lease, err := a.Acquire(c.Context(), time.Second)
			if err == nil {
				equal(c, "served by both", len(heir), 0)
				lease.Release()
			}
			return errors.Is(err, ErrNoAnswer)
		})
		must(c, (<-heir).err)
	},
	"requests go on while the Cloud is down": func(c *cluster) {
		a, _ := c.process(limits(2, 2, Unlimited))
		l := c.load(a, 4)
		c.await("the lease", func(s State) bool { return s.Leased() == 2 })
		c.serves(10, l)
		c.cloud.Stop()
		c.serves(400, l)
		c.startCloud()
		b, _ := c.process(limits(2, 2, Unlimited))
		c.serves(10, c.load(b, 4), l)
		equal(c, "at work at once", c.work.peak(), 2)
	},
	"the semaphore is terminated": func(c *cluster) { c.survives(func() error { return c.Semaphore.Close(c.Context()) }) },
	"the semaphore is cancelled": func(c *cluster) {
		c.survives(func() error { return c.Semaphore.Client.CancelWorkflow(c.Context(), WorkflowID(c.name), "") })
	},
	"the semaphore is deleted": func(c *cluster) { c.survives(c.deleteSemaphore) },
}

func (c *cluster) deleteSemaphore() error {
	_, err := c.Semaphore.Client.WorkflowService().DeleteWorkflowExecution(c.Context(), &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: "default", WorkflowExecution: &common.WorkflowExecution{WorkflowId: WorkflowID(c.name)},
	})
	return err
}

func (c *cluster) survives(accident func() error) {
	a, _ := c.process(limits(1, 2, Unlimited))
	b, _ := c.process(limits(1, 2, Unlimited))
	loads := []*load{c.load(a, 4), c.load(b, 4)}
	c.serves(20, loads...)
	chain := func() string { // continue-as-new leaves it the same
		description, _ := c.Semaphore.Client.DescribeWorkflowExecution(c.Context(), WorkflowID(c.name), "")
		return description.GetWorkflowExecutionInfo().GetFirstRunId()
	}
	before := chain()
	must(c, accident())
	testenv.Await(c, "a new semaphore", func() bool {
		c.serves(20, loads...)
		now := chain()
		return now != "" && now != before
	})
	c.await("both leases", func(s State) bool { return len(s.Processes) == 2 })
	c.serves(50, loads...)
	equal(c, "at work at once", c.work.peak(), 2)
}

func TestARequestIsAdmittedOnlyIfItsTimeLimitEndsInsideTheLease(t *testing.T) {
	s := &share{usable: 1, until: epoch.Add(10 * time.Second)}
	equal(t, "a short one", s.covers(0, epoch, 9*time.Second), true)
	equal(t, "a long one", s.covers(0, epoch, 10*time.Second), false)
}
