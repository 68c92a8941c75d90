package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/pool"
)

var (
	// ErrNoPackage says that no Service package of some name is applied.
	ErrNoPackage = errors.New("no such Service package has been applied")
	// ErrIsPackage says that a package was asked to do what only a Solution can.
	ErrIsPackage = errors.New("it is a Service package, which has no runs")
)

// LimitsOf returns the limits of an applied package's pool, or ErrNoPackage.
func LimitsOf(stored store.Solution) (pool.Limits, error) {
	if !stored.Package || !stored.IsApplied() {
		return pool.Limits{}, ErrNoPackage
	}
	pkg, err := definition.Decode(stored.Applied.Definition)
	return PoolLimits(pkg, stored.Applied.Number), err
}

// PoolLimits returns those of a revision of a package.
func PoolLimits(pkg definition.Solution, revision int64) pool.Limits {
	l := pkg.Limits()
	l.Revision = revision
	return l
}

// Limits is LimitsOf by name.
func Limits(ctx context.Context, s *store.Store, name string) (pool.Limits, error) {
	stored, err := s.Solution(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return pool.Limits{}, err
	}
	return LimitsOf(stored)
}

// PlaceOf returns the place that a Solution's run must take, whose Pool is empty if there is none.
func PlaceOf(ctx context.Context, s *store.Store, solution definition.Solution) (pool.Place, error) {
	if solution.ServicePackage == "" {
		return pool.Place{}, nil
	}
	limits, err := Limits(ctx, s, solution.ServicePackage)
	if err != nil {
		return pool.Place{}, fmt.Errorf("%s: %w", solution.ServicePackage, err)
	}
	if solution.MaxWait != nil {
		limits.MaxWait = time.Duration(*solution.MaxWait)
	}
	return pool.Place{Pool: solution.ServicePackage, Limits: limits}, nil
}
