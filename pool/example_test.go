package pool_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/pool"
)

// buffers stands in for something dearer, such as database sessions.
type buffers struct{}

func (buffers) Create(context.Context) (*bytes.Buffer, error)             { return new(bytes.Buffer), nil }
func (buffers) Check(context.Context, *bytes.Buffer, time.Duration) error { return nil }
func (buffers) Reset(b *bytes.Buffer) error                               { b.Reset(); return nil }
func (buffers) Destroy(*bytes.Buffer)                                     {}

func Example() {
	ctx := context.Background()
	p, err := pool.New(pool.Config[*bytes.Buffer]{
		Name: "crm", Life: buffers{},
		Limits: pool.Limits{MaxIdle: 1, MaxActive: 1, MaxWait: 10 * time.Millisecond, IdleTimeout: time.Minute},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close(ctx)

	lease, _ := p.Acquire(ctx, time.Second)
	lease.Requestor().WriteString("at work")
	_, err = p.Acquire(ctx, time.Second)
	fmt.Println(err)
	lease.Release()

	lease, _ = p.Acquire(ctx, time.Second)
	defer lease.Release()
	fmt.Println("created:", p.Figures().Created)
	// Output:
	// crm is busy: every requestor is in use (max_active: 1), and none came free in time (max_wait: 10ms)
	// created: 1
}

func ExampleLimits_Validate() {
	fmt.Println(pool.Limits{MaxIdle: 5, MaxActive: 2}.Validate())
	// Output: max_idle (5) may not exceed max_active (2)
}

// However many copies of this program run, ten requestors at most are in use.
func ExampleSemaphore() {
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	w := worker.New(c, "pools", worker.Options{})
	pool.RegisterWorkflow(w)
	pool.RegisterActivities(w, c)
	if err := w.Start(); err != nil {
		log.Fatal(err)
	}
	p, err := pool.New(pool.Config[*bytes.Buffer]{
		Name: "crm", Life: buffers{},
		Limits:    pool.Limits{MaxIdle: 5, MaxActive: 10, MaxWait: time.Second, IdleTimeout: time.Minute},
		Semaphore: &pool.Semaphore{Client: c, TaskQueue: "pools", Name: "crm"},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close(context.Background())
}

// A workflow counts towards the same limit, on a worker that was given to RegisterActivities.
func ExamplePlace() {
	export := func(ctx workflow.Context) error {
		place := pool.Place{Pool: "crm", Limits: pool.Limits{MaxActive: 10, MaxWait: time.Hour}}
		if err := place.Take(ctx); err != nil {
			return err
		}
		defer place.Leave(ctx)
		ctx = workflow.WithStartToCloseTimeout(ctx, time.Minute)
		return workflow.ExecuteActivity(ctx, "Export").Get(ctx, nil)
	}
	_ = export
}
