package worker

import (
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// PoolQueues is the workers of an Agent's process for the runs that go through pools, one for each pool.
// It is for one goroutine at a time.
type PoolQueues struct {
	Temporal   client.Client
	Agent      string
	Activities *activities.Agent

	serving  map[string]poolQueue
	stopping sync.WaitGroup
}

type poolQueue struct {
	worker.Worker
	slots *pool.Slots
}

// Serve starts, resizes and stops workers, until there is one for each of these pools with that many task slots.
func (q *PoolQueues) Serve(slots map[string]int) error {
	for name, queue := range q.serving {
		if _, wanted := slots[name]; !wanted {
			delete(q.serving, name)
			q.stopping.Go(queue.Stop)
		}
	}
	for name, limit := range slots {
		if queue, serving := q.serving[name]; serving {
			queue.slots.SetLimit(limit)
			continue
		}
		queue := poolQueue{slots: pool.NewSlots(limit)}
		queue.Worker = newDataWorker(q.Temporal, wire.PoolQueue(q.Agent, name), q.Activities, worker.Options{WorkerStopTimeout: forever, Tuner: queue.slots.Tuner()})
		if err := queue.Start(); err != nil {
			return err
		}
		if q.serving == nil {
			q.serving = map[string]poolQueue{}
		}
		q.serving[name] = queue
	}
	return nil
}

// Stop hands each run over, as stopping the workers of NewAgent does.
func (q *PoolQueues) Stop() {
	_ = q.Serve(nil) // only a start can fail
	q.stopping.Wait()
}
