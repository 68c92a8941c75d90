package pool

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/internal/testenv"
	stock "github.com/sluice/sluice/internal/testenv/cluster"
)

// TestOnTemporal runs its cases side by side on one stock server, whose histories are short so that each continues as new.
func TestOnTemporal(t *testing.T) {
	_, address := stock.Start(t, "limit.historyCount.suggestContinueAsNew=100")
	sideBySide(t, address, promptCases)
	sideBySide(t, address, processCases, placeCases, slotCases)
}

// sideBySide is not held to -parallel, since its cases mostly wait.
func sideBySide(t *testing.T, address string, groups ...map[string]func(*cluster)) {
	var cases sync.WaitGroup
	for _, group := range groups {
		for name, test := range group {
			cases.Go(func() {
				t.Run(name, func(t *testing.T) {
					c := &cluster{T: t, address: address, name: strings.ReplaceAll(name, " ", "-")}
					c.Semaphore = c.dial()
					c.startCloud()
					t.Cleanup(func() { c.cloud.Stop() })
					test(c)
					equal(t, "a panic", c.panics.last.Load(), nil)
				})
			})
		}
	}
	cases.Wait()
}

// A cluster is one case's semaphore, with its own task queue.
type cluster struct {
	*testing.T
	Semaphore     *Semaphore
	address, name string
	cloud         worker.Worker
	work          gauge
	panics        panics
}

// panics keeps those that a worker logs. They would otherwise pass unseen, since a broken semaphore is replaced.
type panics struct{ last atomic.Value }

func (p *panics) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("panic")) {
		p.last.Store(string(line))
	}
	return len(line), nil
}

func (c *cluster) dial() *Semaphore {
	connection, err := client.Dial(client.Options{HostPort: c.address, Logger: log.NewStructuredLogger(slog.New(slog.NewTextHandler(&c.panics, nil)))})
	must(c, err)
	c.Cleanup(connection.Close)
	return &Semaphore{Client: connection, TaskQueue: c.name, Name: c.name}
}

func (c *cluster) startCloud() {
	c.cloud = worker.New(c.Semaphore.Client, c.name, worker.Options{StickyScheduleToStartTimeout: time.Second, DeadlockDetectionTimeout: time.Minute})
	RegisterWorkflow(c.cloud)
	RegisterActivities(c.cloud, c.Semaphore.Client)
	c.cloud.RegisterWorkflowWithOptions(occupy, workflow.RegisterOptions{Name: "occupy"})
	must(c, c.cloud.Start())
}

// process returns a pool with a connection of its own. Closing that is as good as killing it.
func (c *cluster) process(l Limits) (p *Pool[*session], kill func()) {
	s := c.dial()
	p, _ = open(c, Config[*session]{Limits: l, Semaphore: s})
	return p, s.Client.Close
}

func (c *cluster) await(what string, happened func(State) bool) {
	c.Helper()
	testenv.Await(c, what, func() bool {
		<-time.After(100 * time.Millisecond) // a query is a task for the worker
		state, err := c.Semaphore.State(c.Context())
		return err == nil && happened(state)
	})
}

// A load is callers who ask again as soon as they are answered.
type load struct {
	served, refused atomic.Int64
	stop            func()
}

func (c *cluster) load(p *Pool[*session], callers int) *load {
	ctx, cancel := context.WithCancel(c.Context())
	var running sync.WaitGroup
	l := &load{stop: func() { cancel(); running.Wait() }}
	c.Cleanup(l.stop)
	for range callers {
		running.Go(func() {
			for ctx.Err() == nil {
				lease, err := p.Acquire(ctx, time.Second)
				if err != nil {
					if !errors.Is(err, context.Canceled) {
						l.refused.Add(1)
					}
					continue
				}
				c.work.add(1)
				<-time.After(10 * time.Millisecond)
				c.work.add(-1)
				lease.Release()
				l.served.Add(1)
			}
		})
	}
	return l
}

// serves waits until each load has had that many more requests served.
func (c *cluster) serves(n int64, loads ...*load) {
	c.Helper()
	for _, l := range loads {
		goal := l.served.Load() + n
		testenv.Await(c, "requests to be served", func() bool { return l.served.Load() >= goal })
		equal(c, "refused", l.refused.Load(), 0)
	}
}

func (c *cluster) describe(id string) (runID string, events int64) {
	description, err := c.Semaphore.Client.DescribeWorkflowExecution(c.Context(), id, "")
	must(c, err)
	return description.GetWorkflowExecutionInfo().GetExecution().GetRunId(), description.GetWorkflowExecutionInfo().GetHistoryLength()
}
