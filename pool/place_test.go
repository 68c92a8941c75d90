package pool

import (
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/sdk/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/internal/testenv"
)

// occupy holds a place until it is told what to do next.
func occupy(ctx workflow.Context, place Place) error {
	if err := place.Take(ctx); err != nil {
		return err
	}
	for {
		var order string
		switch workflow.GetSignalChannel(ctx, "next").Receive(ctx, &order); order {
		case "continue":
			return workflow.NewContinueAsNewError(ctx, "occupy", place)
		case "work":
			place.Confirmed = place.Confirmed.Add(-confirmTime)
			place.Confirm(ctx)
		default:
			place.Leave(ctx)
			return nil
		}
	}
}

func (c *cluster) id(run int) string { return fmt.Sprint(c.name, "/", run) }

func (c *cluster) run(n int, l Limits) client.WorkflowRun {
	run, err := c.Semaphore.Client.ExecuteWorkflow(c.Context(), client.StartWorkflowOptions{ID: c.id(n), TaskQueue: c.name}, "occupy", Place{Pool: c.name, Limits: l})
	must(c, err)
	return run
}

func (c *cluster) tell(run int, order string) {
	must(c, c.Semaphore.Client.SignalWorkflow(c.Context(), c.id(run), "", "next", order))
}

// stands waits for the runs to be as in "12|3": the holders, and then the queue.
func (c *cluster) stands(want string) {
	c.Helper()
	c.await("the runs to stand as "+want, func(s State) bool {
		equal(c, "within the limit", s.Leased() <= s.MaxActive, true)
		numbers := func(leases []*WorkflowLease) (text string) {
			for _, w := range leases {
				text += strings.TrimPrefix(w.WorkflowID, c.name+"/")
			}
			return text
		}
		return numbers(s.Holders)+"|"+numbers(s.Queue) == want
	})
}

func (c *cluster) fails(run client.WorkflowRun, want string) {
	c.Helper()
	if err := run.Get(c.Context(), nil); !strings.Contains(fmt.Sprint(err), want) {
		c.Fatalf("got the error %v, want one with %q", err, want)
	}
}

var placeCases = map[string]func(*cluster){
	"six runs share two places in arrival order": func(c *cluster) {
		var runs []client.WorkflowRun
		for n, stand := range []string{"0|", "01|", "01|2", "01|23", "01|234", "01|2345"} {
			runs = append(runs, c.run(n, limits(1, 2, Unlimited)))
			c.stands(stand)
		}
		answer, err := c.Semaphore.Client.QueryWorkflow(c.Context(), WorkflowID(c.name), "", "__temporal_workflow_metadata")
		must(c, err)
		var metadata sdk.WorkflowMetadata
		must(c, answer.Get(&metadata))
		equal(c, "the Web UI's details", strings.Contains(metadata.GetCurrentDetails(), "**2 of 2** places are leased. Queued: **4**."), true)

		must(c, c.Semaphore.Client.CancelWorkflow(c.Context(), c.id(3), ""))
		equal(c, "withdrawn", temporal.IsCanceledError(runs[3].Get(c.Context(), nil)), true)
		c.stands("01|245")
		c.tell(0, "leave")
		c.stands("12|45")
		c.tell(1, "leave")
		c.tell(2, "leave")
		c.stands("45|")
		c.tell(5, "leave")
		must(c, runs[5].Get(c.Context(), nil))
	},
	"a busy process starves no run": func(c *cluster) {
		a, _ := c.process(limits(1, 1, Unlimited))
		l := c.load(a, 8)
		c.serves(10, l)
		c.run(1, limits(1, 1, Unlimited))
		c.stands("1|")
		equal(c, "requests beside it", a.Figures().Active, 0)
		c.tell(1, "leave")
		c.serves(10, l)
	},
	"a place lasts for as long as its workflow": func(c *cluster) {
		c.run(1, limits(1, 1, Unlimited))
		c.stands("1|")
		c.tell(1, "continue")
		c.run(2, limits(1, 1, Unlimited))
		checked := func(times int32) int64 {
			testenv.Await(c, "the holder to be checked", func() bool {
				<-time.After(200 * time.Millisecond)
				description, err := c.Semaphore.Client.DescribeWorkflowExecution(c.Context(), WorkflowID(c.name), "")
				return err == nil && len(description.GetPendingActivities()) == 1 && description.GetPendingActivities()[0].GetAttempt() > times
			})
			_, ours := c.describe(c.id(1))
			_, its := c.describe(WorkflowID(c.name))
			return ours + its
		}
		equal(c, "the events in both histories", checked(1), checked(2))
		c.stands("1|2")
		must(c, c.Semaphore.Client.TerminateWorkflow(c.Context(), c.id(1), "", ""))
		c.stands("2|")
	},
	"a terminated semaphore hands on its holders and its queue": func(c *cluster) {
		for n, stand := range []string{"0|", "0|1", "0|12"} {
			c.run(n, limits(1, 1, Unlimited))
			c.stands(stand)
		}
		must(c, c.Semaphore.Close(c.Context()))
		c.run(3, limits(1, 1, Unlimited))
		c.stands("0|123")
		must(c, c.Semaphore.Client.TerminateWorkflow(c.Context(), c.id(1), "", ""))
		c.tell(0, "leave")
		c.stands("2|3")
	},
	"a holder tells a new semaphore of its place": func(c *cluster) {
		c.run(1, limits(1, 1, Unlimited))
		c.await("the grant", func(s State) bool { return len(s.Holders) == 1 })
		c.tell(1, "continue")
		testenv.Await(c, "the holder to have heard", func() bool {
			description, err := c.Semaphore.Client.DescribeWorkflowExecution(c.Context(), c.id(1), "")
			info := description.GetWorkflowExecutionInfo()
			return err == nil && info.GetFirstRunId() != info.GetExecution().GetRunId()
		})
		must(c, c.deleteSemaphore())
		c.stands("|")
		c.tell(1, "work")
		c.stands("1|")
	},
}
