package control

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/pool"
)

// SetLimits is Edit for a change to nothing but the max_idle, max_active and max_wait of a package's revision.
func (c *Control) SetLimits(ctx context.Context, by, name string, revision int64, limits definition.Pool) (Applied, error) {
	if _, err := c.appliedPackage(ctx, name); err != nil {
		return Applied{}, err
	}
	base, err := c.Revision(ctx, name, revision)
	if err != nil {
		return Applied{}, err
	}
	file, err := definition.Parse("", []byte(base.Source))
	if err == nil {
		file, err = file.WithLimits(limits)
	}
	if err != nil {
		return Applied{}, err
	}
	return c.Edit(ctx, by, file, revision)
}

// PackageNames returns those of the applied packages.
func (c *Control) PackageNames(ctx context.Context) ([]string, error) {
	packages, err := c.Store.Packages(ctx)
	names := make([]string, len(packages))
	for i, pkg := range packages {
		names[i] = pkg.Name
	}
	return names, err
}

// PoolsNow is Pools for asking often, and is right only in Active, Idle and Waiting. It asks Temporal about no pool but those that runs are in.
func (c *Control) PoolsNow(ctx context.Context) ([]Pool, error) {
	packages, err := c.packages(ctx)
	if err != nil || len(packages) == 0 {
		return nil, err
	}
	processes, err := c.poolProcesses(ctx)
	if err != nil {
		return nil, err
	}
	running, err := c.Store.PoolsOfRuns(ctx)
	pools := make([]Pool, len(packages))
	for i := 0; i < len(packages) && err == nil; i++ {
		if name := packages[i].Name; slices.Contains(running, name) {
			pools[i], err = c.Pool(ctx, name)
		} else {
			var limits pool.Limits
			limits, err = history.LimitsOf(packages[i])
			pools[i] = describePool(packages[i], limits, pool.State{}, processes[name])
		}
	}
	return pools, err
}
