package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/sluice/sluice/schedule"
	"github.com/sluice/sluice/workflows/wire"
)

// ErrNoSchedule says that the Solution has no schedule.
var ErrNoSchedule = errors.New("it has no schedule")

// Schedule gives a Solution a schedule, in place of any that it has. A tick is skipped while the Solution is running.
//
// It is for a Solution whose definition has none: sluice apply does this for one that has.
// sluice list, pause and remove know only of a definition's schedule.
// Call it again within schedule.PlanYears, for the offset transitions of spec.Timezone after those years.
func (c *Client) Schedule(ctx context.Context, solution string, spec schedule.Spec) error {
	return c.setSchedule(ctx, solution, spec, false)
}

// SchedulePaused is Schedule and Pause, with no tick between them.
func (c *Client) SchedulePaused(ctx context.Context, solution string, spec schedule.Spec) error {
	return c.setSchedule(ctx, solution, spec, true)
}

func (c *Client) setSchedule(ctx context.Context, solution string, spec schedule.Spec, paused bool) error {
	if err := spec.Check(); err != nil {
		return fmt.Errorf("schedule %s: %w", solution, err)
	}
	options := client.ScheduleOptions{
		ID: wire.ScheduleID(solution), Spec: temporalSpec(spec), Paused: paused,
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: spec.CatchUp(),
		Action: &client.ScheduleWorkflowAction{
			ID: "tick-" + solution, Workflow: wire.TickSchedule, TaskQueue: wire.TaskQueue, WorkflowTaskTimeout: wire.TaskTimeout,
			Args: []any{wire.Tick{Solution: solution, CatchUp: spec.CatchUp()}},
		},
	}
	_, err := c.temporal.ScheduleClient().Create(ctx, options)
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		err = c.schedule(ctx, solution).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			return &client.ScheduleUpdate{Schedule: &client.Schedule{
				Action: options.Action, Spec: &options.Spec, State: &client.ScheduleState{Paused: paused},
				Policy: &client.SchedulePolicies{Overlap: options.Overlap, CatchupWindow: options.CatchupWindow},
			}}, nil
		}})
	}
	return scheduleError("schedule", solution, err)
}

// Unschedule removes a Solution's schedule, or returns ErrNoSchedule. It leaves a run under way alone.
func (c *Client) Unschedule(ctx context.Context, solution string) error {
	return scheduleError("unschedule", solution, c.schedule(ctx, solution).Delete(ctx))
}

// Pause keeps a Solution's schedule from starting runs, or returns ErrNoSchedule.
func (c *Client) Pause(ctx context.Context, solution string) error {
	err := c.schedule(ctx, solution).Pause(ctx, client.SchedulePauseOptions{Note: "Paused through Sluice"})
	if err == nil {
		err = c.dropTicks(ctx, solution)
	}
	return scheduleError("pause", solution, err)
}

// dropTicks ends a tick that is waiting for a Cloud. A run that one has started goes on.
func (c *Client) dropTicks(ctx context.Context, solution string) error {
	description, err := c.schedule(ctx, solution).Describe(ctx)
	if err != nil {
		return err
	}
	for _, tick := range description.Info.RunningWorkflows {
		if err := c.temporal.TerminateWorkflow(ctx, tick.WorkflowID, "", "the schedule was paused"); err != nil && !errors.As(err, new(*serviceerror.NotFound)) {
			return err
		}
	}
	return nil
}

// Unpause undoes Pause. The ticks that were missed meanwhile are dropped.
func (c *Client) Unpause(ctx context.Context, solution string) error {
	return scheduleError("unpause", solution, c.schedule(ctx, solution).Unpause(ctx, client.ScheduleUnpauseOptions{Note: "Unpaused through Sluice"}))
}

// ScheduleState is how a schedule stands.
type ScheduleState struct {
	Paused bool
	// Next is the time of its next tick, were it not paused. It is zero if there is none.
	Next wire.Time
}

// ScheduleOf returns the state of a Solution's schedule, or ErrNoSchedule.
func (c *Client) ScheduleOf(ctx context.Context, solution string) (ScheduleState, error) {
	description, err := c.schedule(ctx, solution).Describe(ctx)
	if err != nil {
		return ScheduleState{}, scheduleError("describe the schedule of", solution, err)
	}
	return scheduleState(description.Schedule.State.Paused, description.Info.NextActionTimes), nil
}

// Schedules returns the state of every schedule, by Solution. Unlike ScheduleOf, it may be some seconds behind.
func (c *Client) Schedules(ctx context.Context) (map[string]ScheduleState, error) {
	entries, err := c.temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	states := map[string]ScheduleState{}
	for err == nil && entries.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = entries.Next(); err != nil {
			break
		}
		if solution, ours := wire.SolutionOfSchedule(entry.ID); ours {
			states[solution] = scheduleState(entry.Paused, entry.NextActionTimes)
		}
	}
	return states, scheduleError("list", "the schedules", err)
}

func scheduleState(paused bool, ticks []time.Time) ScheduleState {
	state := ScheduleState{Paused: paused}
	if len(ticks) > 0 {
		state.Next.Time = ticks[0]
	}
	return state
}

func (c *Client) schedule(ctx context.Context, solution string) client.ScheduleHandle {
	return c.temporal.ScheduleClient().GetHandle(ctx, wire.ScheduleID(solution))
}

func scheduleError(doing, solution string, err error) error {
	if err == nil {
		return nil
	}
	if errors.As(err, new(*serviceerror.NotFound)) {
		err = ErrNoSchedule
	}
	return fmt.Errorf("%s %s: %w", doing, solution, err)
}

func temporalSpec(spec schedule.Spec) client.ScheduleSpec {
	if spec.Every != 0 {
		return client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: spec.Every}}}
	}
	plan := spec.Plan(time.Now())
	result := client.ScheduleSpec{
		TimeZoneName: plan.Timezone, Calendars: convertCalendars(plan.Calendars), Skip: convertCalendars(plan.Excluded),
	}
	// Only an interval can name one of two equal wall-clock times. Its second multiple is after the year 2080.
	for _, instant := range plan.Instants {
		result.Intervals = append(result.Intervals, client.ScheduleIntervalSpec{Every: instant.Sub(time.Unix(0, 0))})
	}
	return result
}

func convertCalendars(calendars []schedule.Calendar) (converted []client.ScheduleCalendarSpec) {
	for _, c := range calendars {
		converted = append(converted, client.ScheduleCalendarSpec{
			Second: ranges(c.Seconds), Minute: ranges(c.Minutes), Hour: ranges(c.Hours),
			DayOfMonth: ranges(c.Days), Month: ranges(c.Months), DayOfWeek: ranges(c.Weekdays), Year: ranges(c.Years),
		})
	}
	return converted
}

func ranges(values []int) (all []client.ScheduleRange) {
	for _, value := range values {
		if last := len(all) - 1; last >= 0 && all[last].End == value-1 {
			all[last].End = value
		} else {
			all = append(all, client.ScheduleRange{Start: value, End: value})
		}
	}
	return all
}
