// Package notice tells owners, and a webhook, of failed runs, failed records and silent Agents.
//
// The first such event of a Solution or an Agent is told at once. Those that follow are held through a quiet time,
// and then told together. The quiet time doubles while they keep coming.
package notice

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/settings"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// The events.
const (
	RunFailed     = "run.failed"
	RecordsFailed = "records.failed"
	AgentSilent   = "agent.silent"
)

const firstQuiet, lastQuiet = time.Hour, 24 * time.Hour

// transaction names the one in which notices change, so that several Clouds tell each once.
const transaction = "_notices"

// Notifier puts notices in the store's outbox.
type Notifier struct {
	Control  *control.Control
	Settings settings.Cloud
}

// GatherRuns takes in the runs on Agents that have ended, and returns them. Of all Notifiers, one gets each run.
func (n Notifier) GatherRuns(ctx context.Context) (ended []store.Run, err error) {
	if some, err := n.Control.Store.HasUnreported(ctx); !some {
		return nil, err
	}
	err = n.Control.Store.Atomically(ctx, transaction, func(tx *store.Store) (err error) {
		ended, err = tx.TakeUnreported(ctx)
		for i := 0; i < len(ended) && err == nil; i++ {
			switch run := ended[i]; {
			case run.Result == wire.FatalError:
				err = tx.HoldNotice(ctx, RunFailed, run.Solution, run.ID)
			case run.Failed > 0:
				err = tx.HoldNotice(ctx, RecordsFailed, run.Solution, run.ID)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return ended, nil
}

// GatherAgents takes in the Agents that Solutions need and that have been silent for too long, once for each silence.
func (n Notifier) GatherAgents(ctx context.Context) error {
	agents, err := n.Control.Agents(ctx)
	for i := 0; i < len(agents) && err == nil; i++ {
		agent := agents[i]
		if agent.Up || agent.Solutions == 0 {
			continue
		}
		if agent.LastSeenAt.IsZero() { // it is missed only once a run waits for it
			agent.Silence, err = n.longestWait(ctx, agent.Name)
		}
		if agent.Silence > n.Settings.AgentSilence {
			err = n.Control.Store.HoldNotice(ctx, AgentSilent, agent.Name, strconv.FormatInt(agent.LastSeenAt.UnixMilli(), 10))
		}
	}
	return err
}

func (n Notifier) longestWait(ctx context.Context, agent string) (longest time.Duration, err error) {
	open, err := n.Control.Store.Runs(ctx, store.RunFilter{Result: wire.InProgress}, math.MaxInt32)
	for _, run := range open {
		if run.Agent == agent {
			longest = max(longest, time.Since(run.StartedAt.Time))
		}
	}
	return longest, err
}

// Tell queues a notice for whatever has been gathered and is not in its quiet time.
func (n Notifier) Tell(ctx context.Context, now time.Time) error {
	if due, err := n.Control.Store.DueNotices(ctx, now); len(due) == 0 {
		return err
	}
	return n.Control.Store.Atomically(ctx, transaction, func(tx *store.Store) error {
		due, err := tx.DueNotices(ctx, now)
		for i := 0; i < len(due) && err == nil; i++ {
			notice := due[i]
			notice.SentAt, notice.QuietUntil = now, now.Add(nextQuiet(notice, now))
			if err = n.queue(ctx, tx, notice); err == nil {
				err = tx.NoticeSent(ctx, notice)
			}
		}
		return err
	})
}

func nextQuiet(notice store.Notice, now time.Time) time.Duration {
	if last := notice.QuietUntil.Sub(notice.SentAt); now.Sub(notice.QuietUntil) < last {
		return min(2*last, lastQuiet)
	}
	return firstQuiet
}
