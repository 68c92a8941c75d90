package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/metrics"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/worker"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	// handBackLimit is how long a stopping process tries to give its places in the pools back.
	handBackLimit = 5 * time.Second
	// dispatchLease is how long a process has to start the workflows of the messages that it has taken from the store.
	dispatchLease = 10 * time.Second
	// dispatchAgain is when an open message's workflow is started again, in case it was terminated or Temporal lost it.
	dispatchAgain                 = 5 * time.Minute
	dispatchBatch, dispatchAtOnce = 64, 4
	// mostMessageSlots bounds the messages at work in one process, for a pool with no limit or a high one.
	mostMessageSlots = 64
	// mostOpenMessages bounds what one package can leave in the store and in Temporal while its database is down.
	mostOpenMessages = 100_000
	// keepMessages is how long an Idempotency-Key is remembered.
	keepMessages = 7 * 24 * time.Hour
)

// accept leaves the workflow to dispatch, so that a message needs only the store to be accepted.
func (p *Process) accept(ctx context.Context, m service.Message, accepted chan<- struct{}) (string, error) {
	if open := p.openMessages.Load(); open != nil && (*open)[m.Package] >= mostOpenMessages {
		full := problem.New(http.StatusServiceUnavailable, "The package %s has its limit of %d messages that are still to run. This one was not accepted.", m.Package, mostOpenMessages)
		full.Package, full.RetryAfter = m.Package, time.Minute
		return "", full
	}
	id, err := p.Store.AcceptMessage(ctx, m.Package, m.Service, m.Key, m.Kept)
	if err != nil && !errors.Is(err, store.ErrKeyReused) {
		return "", connector.Passing(fmt.Errorf("keep the message: %w", err))
	}
	select {
	case accepted <- struct{}{}:
	default:
	}
	return id, err
}

func (p *Process) startMessages(counts *metrics.Services, accepted <-chan struct{}) {
	workers := &messageWorkers{process: p, running: map[string]messageWorker{}, activities: &activities.Messages{Inbox: &service.Inbox{
		Store: p.Store, Host: p.host,
		Ended: func(ctx context.Context, m wire.Message, failed bool) {
			if counts.MessageEnded(m.Package, m.Service, failed); failed {
				if err := p.Store.HoldNotice(ctx, notice.MessagesFailed, m.Package, m.WorkflowID()); err != nil {
					p.warn(fmt.Errorf("give notice of a failed message: %w", err))
				}
			}
		},
	}}}
	p.onStop(workers.stop)
	p.every(2*time.Second, "count the open messages", func(ctx context.Context) error {
		open, err := p.Store.OpenMessageCounts(ctx)
		if err == nil {
			p.openMessages.Store(&open)
		}
		return err
	})
	p.every(glance, "start the packages' workers", workers.follow)
	p.every(0, "start the messages' workflows", func(ctx context.Context) error {
		started, err := p.dispatch(ctx)
		if started < dispatchBatch {
			select {
			case <-accepted:
			case <-time.After(glance):
			case <-ctx.Done():
			}
		}
		return err
	})
	if p.Cloud {
		p.every(time.Hour, "prune the messages", func(ctx context.Context) error { return p.Store.PruneMessages(ctx, time.Now().Add(-keepMessages)) })
	}
}

// dispatch starts the workflows of any Agent's messages, whichever process accepted them. Starting one twice does nothing.
func (p *Process) dispatch(ctx context.Context) (int, error) {
	messages, err := p.Store.Undispatched(ctx, dispatchLease, dispatchBatch)
	if len(messages) == 0 {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, dispatchLease)
	defer cancel()
	var starts errgroup.Group
	starts.SetLimit(dispatchAtOnce)
	ids := make([]string, len(messages))
	for i, stored := range messages {
		ids[i] = stored.ID
		m := wire.Message{Package: stored.Package, Service: stored.Service, ID: stored.ID, Round: stored.Round}
		starts.Go(func() error {
			_, err := p.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
				ID: m.WorkflowID(), TaskQueue: wire.TaskQueue, WorkflowTaskTimeout: wire.TaskTimeout,
				WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
			}, wire.DeliverMessage, m)
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return 0, err
	}
	return len(ids), p.Store.Dispatched(ctx, ids, dispatchAgain)
}

// messageWorkers has one for each package that is hosted and not paused. Only one goroutine at a time may use it.
type messageWorkers struct {
	process    *Process
	activities *activities.Messages
	running    map[string]messageWorker
	stopping   sync.WaitGroup
}

type messageWorker struct {
	slots *pool.Slots
	stop  func()
}

func (ws *messageWorkers) follow(context.Context) (faults error) {
	unwanted := maps.Clone(ws.running)
	for _, p := range ws.process.host.Packages() {
		name, limit := p.Definition.Name, p.Limits().MaxActive
		if p.Paused {
			continue
		}
		if delete(unwanted, name); limit == pool.Unlimited || limit > mostMessageSlots || ws.process.Settings.PoolsOff {
			limit = mostMessageSlots
		}
		if w, runs := ws.running[name]; runs {
			w.slots.SetLimit(limit)
			continue
		}
		slots := pool.NewSlots(limit)
		stop, err := worker.Group{worker.NewMessages(ws.process.Temporal, name, slots, ws.activities)}.Start()
		if faults = errors.Join(faults, err); err == nil {
			ws.running[name] = messageWorker{slots, stop}
		}
	}
	for name, w := range unwanted {
		delete(ws.running, name)
		ws.stopping.Go(w.stop)
	}
	return faults
}

func (ws *messageWorkers) stop() {
	for _, w := range ws.running {
		ws.stopping.Go(w.stop)
	}
	ws.stopping.Wait()
}
