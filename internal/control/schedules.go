package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/starter"
)

// The store says what a schedule is, and Temporal whether it is paused, since its own tools can pause it too.
// The store keeps a copy of that, so that a schedule which Temporal has lost comes back as it was.

// SetPaused pauses or unpauses a Solution's schedule, or a package's services. It leaves a run under way alone.
func (c *Control) SetPaused(ctx context.Context, name string, paused bool) (Solution, error) {
	stored, err := c.applied(ctx, name)
	if err != nil {
		return Solution{}, err
	}
	if isPackage(stored) {
		return c.pausePackage(ctx, name, paused)
	}
	if spec, err := wantedSchedule(stored); err != nil || spec.String() == "" {
		return Solution{}, fmt.Errorf("%s: %w", name, cmp.Or(err, starter.ErrNoSchedule))
	}
	err = c.inTurn(ctx, name, func(client *starter.Client, stored store.Solution) error {
		if err := c.recordDroppedTicks(ctx, stored); err != nil {
			return err
		}
		change := client.Unpause
		if paused {
			change = client.Pause
		}
		// One that Temporal lacks is made anew from the store.
		if err := change(ctx, name); err != nil && !errors.Is(err, starter.ErrNoSchedule) {
			return err
		}
		return c.Store.SetPaused(ctx, name, paused)
	})
	if err != nil {
		return Solution{}, err
	}
	return c.Solution(ctx, name)
}

// wantedSchedule returns the zero Spec for a Solution that is to have none.
func wantedSchedule(stored store.Solution) (schedule.Spec, error) {
	if !stored.IsApplied() {
		return schedule.Spec{}, nil
	}
	solution, err := definition.Decode(stored.Applied.Definition)
	if err != nil {
		return schedule.Spec{}, err
	}
	return solution.Schedule.Spec()
}

// getScheduleVersion identifies what Temporal is given for spec. It includes the year,
// so that the range of offset transitions in a schedule.Plan is renewed.
func getScheduleVersion(spec schedule.Spec) string {
	if spec.String() == "" || !spec.At.IsZero() {
		return spec.String()
	}
	return fmt.Sprintf("%s, planned in %d", spec, time.Now().UTC().Year())
}

// syncSchedule gives Temporal a Solution's schedule. Unless in doubt, it takes the store's word for what Temporal has.
func (c *Control) syncSchedule(ctx context.Context, name string, inDoubt bool) error {
	stored, err := c.Store.Solution(ctx, name)
	if err != nil {
		return err
	}
	if spec, err := wantedSchedule(stored); err != nil || (!inDoubt && getScheduleVersion(spec) == stored.Scheduled) {
		return err
	}
	return c.inTurn(ctx, name, func(client *starter.Client, stored store.Solution) error {
		spec, err := wantedSchedule(stored)
		if err != nil {
			return err
		}
		state, err := client.ScheduleOf(ctx, name)
		exists := err == nil
		switch {
		case errors.Is(err, starter.ErrNoSchedule):
			state.Paused, err = stored.Paused, nil
		case err != nil:
			return err
		}
		switch wanted := getScheduleVersion(spec); {
		case wanted == "" && exists:
			state.Paused, err = false, client.Unschedule(ctx, name)
		case wanted != "" && (!exists || wanted != stored.Scheduled):
			// Entered first, so that a crash just after Temporal has it cannot leave it there unknown.
			if err = c.Store.SetScheduled(ctx, name, "under way"); err == nil && state.Paused {
				err = client.SchedulePaused(ctx, name, spec)
			} else if err == nil {
				err = client.Schedule(ctx, name, spec)
			}
		}
		if err != nil {
			return err
		}
		if err := history.TrackSchedule(ctx, c.Store, name, spec, time.Now()); err != nil {
			return err
		}
		return errors.Join(
			c.Store.SetScheduled(ctx, name, getScheduleVersion(spec)), c.Store.SetPaused(ctx, name, state.Paused))
	})
}

// SyncSchedules mends every difference between the store's schedules and Temporal's.
func (c *Control) SyncSchedules(ctx context.Context) error {
	solutions, err := c.Store.Solutions(ctx, "", math.MaxInt32)
	if err != nil {
		return err
	}
	differing, err := c.Store.StraySchedules(ctx)
	if err != nil {
		return err
	}
	states := sync.OnceValues(func() (map[string]starter.ScheduleState, error) {
		client, err := c.Starter(ctx)
		if err != nil {
			return nil, err
		}
		return client.Schedules(ctx)
	})
	for _, stored := range solutions {
		spec, err := wantedSchedule(stored)
		if err != nil {
			return err
		}
		differs := getScheduleVersion(spec) != stored.Scheduled
		if !differs && !spec.Next(time.Now()).IsZero() {
			listed, err := states()
			if err != nil {
				return err
			}
			state, exists := listed[stored.Name]
			differs = !exists || state.Paused != stored.Paused
		}
		if differs {
			differing = append(differing, stored.Name)
		}
	}
	for _, name := range differing {
		err = errors.Join(err, c.syncSchedule(ctx, name, true))
	}
	return err
}
