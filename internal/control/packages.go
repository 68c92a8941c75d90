package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// enterPool records that a new revision has a pool, or uses one.
func enterPool(ctx context.Context, tx *store.Store, file *definition.File, revision int64) error {
	switch {
	case file.Type == definition.TypePackage:
		return tx.AddPool(ctx, file.Name)
	case file.ServicePackage != "":
		return tx.AddPoolUse(ctx, store.PoolUse{Solution: file.Name, Agent: file.AgentName(), Pool: file.ServicePackage}, revision)
	default:
		return nil
	}
}

// checkPools sees a file together with all that was applied with it, so that their order does not matter.
func checkPools(ctx context.Context, tx *store.Store, file *definition.File) error {
	if err := CheckPackage(ctx, tx, file); err != nil {
		return err
	}
	if file.Type != definition.TypePackage {
		return unused(ctx, tx, file.Name)
	}
	if last, _ := tx.LastRun(ctx, file.Name); last.Result == wire.InProgress {
		return Refuse(WrongState, "%s is a Solution that is running: stop it before a package takes its name", file.Name)
	}
	return nil
}

// CheckPackage refuses a Solution whose service_package has not been applied.
func CheckPackage(ctx context.Context, s *store.Store, file *definition.File) error {
	_, err := history.PlaceOf(ctx, s, file.Solution)
	if errors.Is(err, history.ErrNoPackage) {
		return file.Errorf("service_package", "%v: apply its file first", err)
	}
	return err
}

// unused refuses to take away a package while Solutions go through its pool.
func unused(ctx context.Context, tx *store.Store, name string) error {
	uses, err := tx.PoolUses(ctx)
	var users []string
	for _, use := range uses {
		if use.Pool == name {
			users = append(users, use.Solution)
		}
	}
	if len(users) == 0 {
		return err
	}
	return Refuse(WrongState, "%s is the service_package of %s: change or remove those first, and let their runs end", name, strings.Join(slices.Compact(users), ", "))
}

// SyncPools gives each pool's semaphore its package's limits, and ends it once the package has gone.
// It needs Temporal only where the store says that they differ.
func (c *Control) SyncPools(ctx context.Context) error {
	pools, err := c.Store.Pools(ctx)
	for _, p := range pools {
		if p.Told != p.Revision {
			err = errors.Join(err, c.inTurn(ctx, p.Name, func(client *starter.Client, stored store.Solution) error { return c.syncPool(ctx, client, stored) }))
		}
	}
	return err
}

func (c *Control) syncPool(ctx context.Context, client *starter.Client, stored store.Solution) error {
	name := stored.Name
	limits, err := history.LimitsOf(stored)
	if errors.Is(err, history.ErrNoPackage) {
		err = client.Semaphore(name).Close(ctx)
	} else if err == nil {
		err = client.Semaphore(name).SetLimits(ctx, limits)
	}
	if err != nil {
		return fmt.Errorf("bring the pool of %s into line: %w", name, err)
	}
	return c.Store.SetPoolTold(ctx, name, stored.Applied.Number)
}

// pausePackage makes a package's services turn callers away, or answer again. Runs through its pool go on.
func (c *Control) pausePackage(ctx context.Context, name string, paused bool) (Solution, error) {
	if err := c.Store.SetPaused(ctx, name, paused); err != nil {
		return Solution{}, err
	}
	c.awaitServices()
	return c.Solution(ctx, name)
}
