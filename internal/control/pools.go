package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
	"github.com/sluice/sluice/workflows/wire"
)

// PoolGlance is how often each process saves its pools' figures, and looks for a request to clear one.
const PoolGlance = 200 * time.Millisecond

// semaphorePatience is how long the figures wait for the semaphore's part of them.
const semaphorePatience = 3 * time.Second

// Pool is how a package's pool stands, across all processes.
type Pool struct {
	Name     string `json:"name"`
	Agent    string `json:"agent"`
	Revision int64  `json:"revision"`
	Paused   bool   `json:"paused"`

	// The limits are each -1 for none.
	MaxIdle       int   `json:"maxIdle"`
	MaxActive     int   `json:"maxActive"`
	MaxWaitMs     int64 `json:"maxWaitMs"`
	IdleTimeoutMs int64 `json:"idleTimeoutMs"`

	// Figures cover the runs, and the processes that are up.
	pool.Figures
	// Leased counts the places that are out, those that a process holds ready or that a dead one has yet to lose included.
	Leased int `json:"leased"`
	// Running and Queued name the Solutions whose runs have a place, and those that wait for one in arrival order.
	Running   []string      `json:"running" nullable:"false"`
	Queued    []string      `json:"queued" nullable:"false"`
	Processes []PoolProcess `json:"processes" nullable:"false"`
	// Details says what the figures lack, if anything.
	Details string `json:"details"`
}

// PoolProcess is one process's part of a pool.
type PoolProcess struct {
	Host string `json:"host"`
	PID  int    `json:"pid"`
	pool.Figures
}

// Pools lists those of the applied packages by name, with figures that are up to PoolGlance old.
func (c *Control) Pools(ctx context.Context) ([]Pool, error) {
	stored, err := c.packages(ctx)
	if err != nil {
		return nil, err
	}
	return c.describePools(ctx, stored...)
}

// Pool returns one of Pools.
func (c *Control) Pool(ctx context.Context, name string) (Pool, error) {
	stored, err := c.appliedPackage(ctx, name)
	if err != nil {
		return Pool{}, err
	}
	pools, err := c.describePools(ctx, stored)
	if err != nil {
		return Pool{}, err
	}
	return pools[0], nil
}

// FreshPool is Pool once every process has had the time to save what it did before the call.
func (c *Control) FreshPool(ctx context.Context, name string) (Pool, error) {
	time.Sleep(PoolGlance * 3 / 2)
	return c.Pool(ctx, name)
}

// ClearPool has every process destroy its idle requestors, and its busy ones as they come back. No request fails.
func (c *Control) ClearPool(ctx context.Context, name string) (Pool, error) {
	if _, err := c.appliedPackage(ctx, name); err != nil {
		return Pool{}, err
	}
	if err := c.Store.ClearPool(ctx, name); err != nil {
		return Pool{}, err
	}
	return c.FreshPool(ctx, name)
}

func isPackage(stored store.Solution) bool { return stored.Package && stored.IsApplied() }

func (c *Control) packages(ctx context.Context) ([]store.Solution, error) {
	listed, err := c.Store.Packages(ctx)
	var packages []store.Solution
	for i := 0; i < len(listed) && err == nil; i++ {
		var stored store.Solution
		if stored, err = c.Store.Solution(ctx, listed[i].Name); isPackage(stored) {
			packages = append(packages, stored)
		}
	}
	return packages, err
}

func (c *Control) appliedPackage(ctx context.Context, name string) (store.Solution, error) {
	stored, err := c.Store.Solution(ctx, name)
	if isPackage(stored) || err != nil && !errors.Is(err, store.ErrNotFound) {
		return stored, err
	}
	if solution, err := definition.Decode(stored.Current()); err == nil && solution.ServicePackage != "" {
		return stored, Refuse(NotFound, "%s is a Solution, whose runs go through the pool of %s", name, solution.ServicePackage)
	}
	packages, _ := c.packages(ctx)
	return stored, Refuse(NotFound, "there is no Service package %.120q in the store%s", name, spelling.Hint(name, namesOf(packages)))
}

func (c *Control) describePools(ctx context.Context, stored ...store.Solution) ([]Pool, error) {
	processes, err := c.poolProcesses(ctx)
	if err != nil {
		return nil, err
	}
	client, err := c.Starter(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, semaphorePatience)
	defer cancel()
	pools := make([]Pool, len(stored))
	var asking errgroup.Group
	asking.SetLimit(8)
	for i, pkg := range stored {
		asking.Go(func() error {
			limits, err := history.LimitsOf(pkg)
			state, unanswered := client.Semaphore(pkg.Name).State(ctx)
			if pools[i] = describePool(pkg, limits, state, processes[pkg.Name]); unanswered != nil {
				pools[i].Details = "The pool's workflow did not answer, so these figures leave out the runs."
			}
			return err
		})
	}
	return pools, asking.Wait()
}

// poolProcesses returns the processes that are up, by the pools that they have.
func (c *Control) poolProcesses(ctx context.Context) (map[string][]PoolProcess, error) {
	figures, err := c.Store.PoolFigures(ctx)
	if err != nil {
		return nil, err
	}
	processes, err := c.Store.Processes(ctx)
	slices.SortFunc(processes, func(a, b store.Process) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID)) })
	byPool := map[string][]PoolProcess{}
	for _, p := range processes {
		for _, f := range figures {
			if f.Process == p.ID && history.IsUp(p) {
				byPool[f.Pool] = append(byPool[f.Pool], PoolProcess{Host: p.Host, PID: p.PID, Figures: f.Figures})
			}
		}
	}
	return byPool, err
}

func describePool(stored store.Solution, limits pool.Limits, state pool.State, processes []PoolProcess) Pool {
	p := Pool{
		Name: stored.Name, Agent: stored.Applied.Agent, Revision: stored.Applied.Number, Paused: stored.Paused,
		MaxIdle: limits.MaxIdle, MaxActive: limits.MaxActive, MaxWaitMs: limitMs(limits.MaxWait), IdleTimeoutMs: limitMs(limits.IdleTimeout),
		Leased: state.Leased(), Running: solutionsOf(state.Holders), Queued: solutionsOf(state.Queue), Processes: append([]PoolProcess{}, processes...),
	}
	figures := make([]pool.Figures, len(processes))
	for i, process := range processes {
		figures[i] = process.Figures
	}
	p.Figures = state.Total(figures...)
	return p
}

func limitMs(d time.Duration) int64 {
	if d == pool.Unlimited {
		return pool.Unlimited
	}
	return d.Milliseconds()
}

func solutionsOf(leases []*pool.WorkflowLease) []string {
	names := make([]string, len(leases))
	for i, lease := range leases {
		names[i], _ = wire.SolutionOf(lease.WorkflowID)
	}
	return names
}
