// Package control is what people can do with Solutions. The command line, the API and the console are its faces.
package control

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
)

// Control is safe for concurrent use if its functions are.
type Control struct {
	Store *store.Store
	// Starter is called only when Temporal is needed, since a command may have to start the embedded server for it.
	Starter func(ctx context.Context) (*starter.Client, error)
	// Warn is told of what went wrong without failing the call.
	Warn func(err error)
}

// Stored finds a Solution, even one that has been removed.
func (c *Control) Stored(ctx context.Context, name string) (store.Solution, error) {
	stored, err := c.Store.Solution(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		names, _ := c.Names(ctx)
		err = Refuse(NotFound, "there is no Solution %.120q in the store%s", name, spelling.Hint(name, names))
	}
	return stored, err
}

// present is Stored for a Solution that has not been removed.
func (c *Control) present(ctx context.Context, name string) (store.Solution, error) {
	stored, err := c.Stored(ctx, name)
	if stored.Removed {
		err = Refuse(NotFound, "%s has been removed: apply it again to bring it back", name)
	}
	return stored, err
}

// applied is Stored for a Solution that runs on an Agent.
func (c *Control) applied(ctx context.Context, name string) (store.Solution, error) {
	stored, err := c.present(ctx, name)
	if err == nil && !stored.IsApplied() {
		err = Refuse(WrongState, "%s has only run in the foreground: to give it to an Agent, apply its file", name)
	}
	return stored, err
}

// inTurn has one caller at a time bring Temporal into line with a Solution, so that it cannot be left with an older state than the store's.
func (c *Control) inTurn(ctx context.Context, name string, act func(*starter.Client, store.Solution) error) error {
	client, err := c.Starter(ctx)
	if err != nil {
		return err
	}
	unlock, err := c.Store.Lock(ctx, name+".temporal")
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := c.Store.Solution(ctx, name)
	if err != nil {
		return err
	}
	return act(client, stored)
}

// Names returns those of the Solutions.
func (c *Control) Names(ctx context.Context) ([]string, error) {
	solutions, err := c.Store.Solutions(ctx, "", math.MaxInt32)
	if err != nil {
		return nil, fmt.Errorf("list the Solutions: %w", err)
	}
	return namesOf(solutions), nil
}

func namesOf(solutions []store.Solution) []string {
	names := make([]string, len(solutions))
	for i, solution := range solutions {
		names[i] = solution.Name
	}
	return names
}
