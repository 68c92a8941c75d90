package daemon

import (
	"os"
	"sync"
	"uuid"

	"go.uber.org/zap"

	"github.com/sluice/sluice/activities"
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/worker"
)

func (p *Process) startAgent() error {
	self := uuid.New().String()
	if err := p.announce(self, p.Agent); err != nil {
		return err
	}
	agent := &activities.Agent{Store: p.Store, Environment: p.environment(), Ledger: p.Settings.LedgerURL(), Borrow: p.borrow, Observe: p.observe}
	stop, err := worker.NewAgent(p.Temporal, p.Agent, p.Slots, agent).Start()
	if err != nil {
		return err
	}
	queues := &worker.PoolQueues{Temporal: p.Temporal, Agent: p.Agent, Activities: agent}
	p.onStop(func() { // together, so that none takes new work while another waits for an operation
		var stopping sync.WaitGroup
		stopping.Go(stop)
		stopping.Go(queues.Stop)
		stopping.Wait()
		activities.CloseAgent(agent)
	})
	p.startPools(self, queues)
	return nil
}

// environment keeps applied Solutions to the Agent's folder, and from Sluice's own variables and state.
func (p *Process) environment() systems.Environment {
	return systems.Environment{
		Dir: p.Dir, Confine: &connector.Confinement{Root: p.Dir, State: p.Settings.Home},
		Lookup: func(name string) (string, bool) {
			if definition.IsOwnVariable(name) {
				return "", false
			}
			return os.LookupEnv(name)
		},
	}
}

func (p *Process) runLog(solution, run string) *zap.Logger {
	return p.Log.With(zap.String("solution", solution), zap.String("run", run))
}

func (p *Process) observe(o activities.Outcome) {
	p.metrics.ActivityEnded(o.Solution, o.Fault)
	log := p.runLog(o.Solution, o.Run).With(zap.String("agent", p.Agent))
	if o.Step != "" {
		log = log.With(zap.String("step", o.Step), zap.Int64("recordsProcessed", o.Counts.Processed), zap.Int64("recordsFailed", o.Counts.Failed))
	}
	switch {
	case o.Fault != "":
		log.Warn("activity failed; the history has the cause", zap.String("fault", o.Fault))
	case !o.Done:
		log.Debug("activity ended")
	case o.Step == "":
		log.Info("run taken up")
	default:
		log.Info("step completed")
	}
}
