package starter_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"

	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// dial connects to the Temporal that sluice serve prints.
func dial() client.Client {
	temporal, err := client.Dial(client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS")})
	check(err)
	return temporal
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	temporal := dial()
	defer temporal.Close()
	ctx, sluice := context.Background(), starter.New(temporal)

	id, err := sluice.Start(ctx, "shop-replica", starter.By("the nightly job"))
	if errors.Is(err, starter.ErrAlreadyRunning) {
		id, err = sluice.Running(ctx, "shop-replica")
	}
	check(err)
	run, err := sluice.Wait(ctx, "shop-replica", id)
	check(err)
	fmt.Println(run.Result, run.Processed)
}

func ExampleClient_Stop() {
	temporal := dial()
	defer temporal.Close()
	ctx, sluice := context.Background(), starter.New(temporal)

	id, err := sluice.Start(ctx, "invoice-orders")
	check(err)
	// The address gets an email once the run has really ended.
	check(sluice.Stop(ctx, "invoice-orders", wire.Stop{By: "ops@example.com", Reason: "month end"}))
	run, err := sluice.Wait(ctx, "invoice-orders", id)
	check(err)
	fmt.Println(run.Result, "by", run.StoppedBy)
}

func ExampleClient_Watch() {
	temporal := dial()
	defer temporal.Close()
	ctx, sluice := context.Background(), starter.New(temporal)

	id, err := sluice.Resume(ctx, "invoice-orders")
	check(err)
	for run, err := range sluice.Watch(ctx, "invoice-orders", id) {
		check(err)
		fmt.Println(run.Phase(), run.Processed)
	}
}

func ExampleClient_Schedule() {
	temporal := dial()
	defer temporal.Close()
	ctx, sluice := context.Background(), starter.New(temporal)

	check(sluice.Schedule(ctx, "shop-replica", schedule.Spec{Cron: "0 2 1 1 *", Timezone: "Europe/Berlin"}))
	check(sluice.Pause(ctx, "shop-replica"))
	state, err := sluice.ScheduleOf(ctx, "shop-replica")
	check(err)
	fmt.Println(state.Paused, state.Next.UTC().Format("January 2, 15:04 MST"))
}
