package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/pool"
)

func (a *app) poolCommand() *cobra.Command {
	return group("pool", "Show or clear a Service package's pool",
		a.solutionCommand("show NAME", "Show a pool's limits and figures, across all processes", func(ctx context.Context, name string) error {
			p, err := a.onPool(ctx, name, a.control.FreshPool)
			if err != nil {
				return err
			}
			return a.printPool(p)
		}),
		a.solutionCommand("clear NAME", "Discard a pool's requestors, without failing a request", func(ctx context.Context, name string) error {
			p, err := a.onPool(ctx, name, a.control.ClearPool)
			if err != nil {
				return err
			}
			return a.result(p, "Cleared the pool of %s. Its idle requestors are destroyed, and each busy one will be when it comes back.", name)
		}))
}

// onPool stands in for a Cloud that is down, since only a worker can answer for the pool's workflow.
func (a *app) onPool(ctx context.Context, name string, act func(context.Context, string) (control.Pool, error)) (control.Pool, error) {
	presence, err := history.Look(ctx, a.store)
	if err != nil {
		return control.Pool{}, err
	}
	if _, err := history.Limits(ctx, a.store, name); err == nil && !presence.HasCloud() {
		if err := a.connect(ctx); err != nil {
			return control.Pool{}, err
		}
		stop, err := a.startWorkers(name, nil)
		if err != nil {
			return control.Pool{}, err
		}
		defer stop()
	}
	return act(ctx, name)
}

func (a *app) printPool(p control.Pool) error {
	if a.json {
		return a.printJSON(p)
	}
	sayTo(a.stdout, "%s: max_idle %d, max_active %d, max_wait %s, idle_timeout %s. Places leased: %d.",
		p.Name, p.MaxIdle, p.MaxActive, patience(p.MaxWaitMs), patience(p.IdleTimeoutMs), p.Leased)
	t := a.table("PROCESS", "IDLE", "ACTIVE", "WAITING", "MOST IDLE", "MOST ACTIVE", "CREATED", "DESTROYED", "TIMEOUTS", "LONGEST WAIT")
	row := func(name string, f pool.Figures) {
		t.row(name, strconv.Itoa(f.Idle), strconv.Itoa(f.Active), strconv.Itoa(f.Waiting), strconv.Itoa(f.MostIdle), strconv.Itoa(f.MostActive),
			count(f.Created), count(f.Destroyed), count(f.Timeouts), (time.Duration(f.LongestWaitMs) * time.Millisecond).String())
	}
	for _, process := range p.Processes {
		row(fmt.Sprintf("%d on %s", process.PID, process.Host), process.Figures)
	}
	row("all, with runs", p.Figures)
	err := t.flush()
	if len(p.Running) > 0 {
		sayTo(a.stdout, "Running: %s", strings.Join(p.Running, ", "))
	}
	if len(p.Queued) > 0 {
		sayTo(a.stdout, "Queued: %s", strings.Join(p.Queued, ", "))
	}
	if p.Details != "" {
		a.say("%s", p.Details)
	}
	return err
}

func patience(ms int64) definition.Patience {
	if ms == definition.Unlimited {
		return definition.Unlimited
	}
	return definition.Patience(time.Duration(ms) * time.Millisecond)
}
