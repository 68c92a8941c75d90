package pool

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/internal/testenv"
)

func flood(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for range 12 {
		workflow.ExecuteActivity(ctx, "hold")
	}
	return workflow.Await(ctx, func() bool { return false })
}

var slotCases = map[string]func(*cluster){
	"task slots follow their limit": func(c *cluster) {
		slots, queue := NewSlots(2), c.name+"-work"
		started, finish := make(chan struct{}, 12), make(chan struct{})
		w := worker.New(c.Semaphore.Client, queue, worker.Options{Tuner: slots.Tuner(), DeadlockDetectionTimeout: time.Minute})
		w.RegisterWorkflow(flood)
		w.RegisterActivityWithOptions(func(context.Context) error {
			c.work.add(1)
			started <- struct{}{}
			<-finish
			return nil
		}, activity.RegisterOptions{Name: "hold"})
		must(c, w.Start())
		defer w.Stop()
		defer close(finish)
		_, err := c.Semaphore.Client.ExecuteWorkflow(c.Context(), client.StartWorkflowOptions{TaskQueue: queue}, flood)
		must(c, err)

		step := func(finished, startedInAll, atOnce int) {
			c.Helper()
			c.work.add(-finished)
			c.work.peak()
			for range finished {
				finish <- struct{}{}
			}
			testenv.Await(c, "activities to start", func() bool { return len(started) >= startedInAll })
			equal(c, "at work at once", c.work.peak(), atOnce)
		}
		step(0, 2, 2)
		step(1, 3, 2)
		slots.SetLimit(4)
		step(0, 5, 4)
		slots.SetLimit(1)
		step(4, 6, 1)
		step(1, 7, 1)
	},
}
