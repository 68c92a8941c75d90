package daemon

import (
	"context"
	"errors"
	"time"
	"uuid"

	"go.uber.org/zap"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/mail"
	"github.com/sluice/sluice/internal/metrics"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/worker"
)

// glance is the pause of the chores that somebody may be waiting for. With nothing to do, each is one read of an index.
const glance = 200 * time.Millisecond

// startCloud starts chores that any number of Clouds may do at once.
func (p *Process) startCloud() error {
	if !p.Cloud {
		return nil
	}
	sender, err := mail.NewSender(p.Settings.Mail)
	if err != nil {
		return control.Refuse(control.Invalid, "%w", err)
	}
	if err := p.announce(uuid.New().String(), ""); err != nil {
		return err
	}
	p.deliver("send mail", sender)
	if p.Settings.WebhookURL != "" {
		p.deliver("post to the webhook", mail.NewWebhook(p.Settings.WebhookURL, p.Settings.WebhookSecret))
	}
	p.notify()
	p.every(5*time.Second, "look for lost runs", p.control.ReconcileAll)
	p.every(30*time.Second, "bring the schedules into line", p.control.SyncSchedules)
	p.every(30*time.Second, "record dropped ticks", p.recordDroppedTicks)
	p.every(5*time.Second, "bring the pools into line", p.control.SyncPools)
	p.every(time.Hour, "prune the history", p.prune)

	p.metrics.MustRegister(metrics.State{Control: p.control})
	p.mux.Handle(api.Prefix+"/", p.metrics.CountAPI(p.guard.Protect(api.New(p.control, p.Version))))
	stop, err := worker.Group{worker.NewCloud(p.Temporal, p.Store, p.Settings.PoolsOff)}.Start()
	if err == nil {
		p.onStop(stop)
	}
	return err
}

func (p *Process) deliver(name string, sender mail.Sender) {
	p.every(glance, name, mail.Courier{Store: p.Store, Sender: sender, Say: func(line string) { p.Log.Info(line) }}.Round)
}

func (p *Process) notify() {
	notifier := notice.Notifier{Control: p.control, Settings: p.Settings.Cloud}
	p.every(glance, "give notice", func(ctx context.Context) error {
		ended, err := notifier.GatherRuns(ctx)
		for _, run := range ended {
			p.metrics.RunEnded(run.Run)
			p.runLog(run.Solution, run.ID).Info("run ended", zap.String("result", string(run.Result)), zap.String("agent", run.Agent),
				zap.Int64("recordsProcessed", run.Processed), zap.Int64("recordsFailed", run.Failed))
		}
		return errors.Join(err, notifier.Tell(ctx, time.Now()))
	})
	// After an outage of its own, or of what all processes share, the Cloud gives the Agents their full time to come back.
	p.every(time.Second, "look for silent Agents", func(ctx context.Context) error {
		if !p.attendance.hasLasted(p.Settings.AgentSilence) {
			return nil
		}
		return notifier.GatherAgents(ctx)
	})
}

// recordDroppedTicks waits after an outage, so that the tick workflows that it interrupted report first.
func (p *Process) recordDroppedTicks(ctx context.Context) error {
	if !p.attendance.hasLasted(20 * time.Second) {
		return nil
	}
	return p.control.RecordDroppedTicks(ctx)
}

func (p *Process) prune(ctx context.Context) error {
	const forgetProcesses = 24 * time.Hour
	if err := p.Store.PruneProcesses(ctx, forgetProcesses); err != nil || p.Settings.KeepHistory == 0 {
		return err
	}
	cutoff := time.Now().Add(-p.Settings.KeepHistory)
	if err := p.Store.PruneSkippedTicks(ctx, cutoff); err != nil {
		return err
	}
	pruned, err := p.Store.PruneHistory(ctx, cutoff)
	if pruned > 0 {
		p.Log.Info("history pruned", zap.Int("runs", pruned))
	}
	return err
}
