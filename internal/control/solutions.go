package control

import (
	"cmp"
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// Solution is how one stands.
type Solution struct {
	Name   string      `json:"name"`
	Type   string      `json:"type"`
	Status wire.Status `json:"status"`
	// Details says what a Solution that is not idle is waiting for.
	Details string `json:"details"`
	Owner   string `json:"owner,omitempty"`
	// Agent and Revision are absent from one that has only run in the foreground.
	Agent     string    `json:"agent,omitempty"`
	Revision  int64     `json:"revision,omitempty"`
	Schedule  string    `json:"schedule,omitempty"`
	Paused    bool      `json:"paused"`
	NextRunAt wire.Time `json:"nextRunAt"`
	Waiting   int64     `json:"recordsWaiting"`
	LastRun   *wire.Run `json:"lastRun"`
}

// Solutions lists them by name.
func (c *Control) Solutions(ctx context.Context, page Page) (List[Solution], error) {
	stored, err := paged(page, func(s store.Solution) string { return s.Name }, func(after string, most int) ([]store.Solution, error) {
		return c.Store.Solutions(ctx, after, most)
	})
	if err != nil {
		return List[Solution]{}, err
	}
	solutions, err := c.describe(ctx, stored.Items...)
	return List[Solution]{Items: solutions, Next: stored.Next}, err
}

// Solution returns one.
func (c *Control) Solution(ctx context.Context, name string) (Solution, error) {
	stored, err := c.present(ctx, name)
	if err != nil {
		return Solution{}, err
	}
	solutions, err := c.describe(ctx, stored)
	if err != nil {
		return Solution{}, err
	}
	return solutions[0], nil
}

func (c *Control) describe(ctx context.Context, stored ...store.Solution) ([]Solution, error) {
	last, err := c.Store.LastRuns(ctx, namesOf(stored))
	if err != nil {
		return nil, err
	}
	runs, err := c.show(ctx, last...)
	if err != nil {
		return nil, err
	}
	lastRuns := map[string]*wire.Run{}
	for i := range runs {
		lastRuns[runs[i].Solution] = &runs[i]
	}
	waiting, err := c.Store.WaitingCounts(ctx)
	if err != nil {
		return nil, err
	}
	solutions := make([]Solution, len(stored))
	for i, s := range stored {
		if solutions[i], err = describe(s, lastRuns[s.Name], waiting[s.Name]); err != nil {
			return nil, err
		}
	}
	return solutions, nil
}

func describe(stored store.Solution, last *wire.Run, waiting int64) (Solution, error) {
	defined, err := definition.Decode(stored.Current())
	if err != nil {
		return Solution{}, err
	}
	s := Solution{
		Name: stored.Name, Type: defined.Type, Status: wire.Idle, Owner: defined.Owner,
		Agent: stored.Applied.Agent, Revision: stored.Applied.Number, Paused: stored.Paused, Waiting: waiting, LastRun: last,
	}
	if last != nil {
		s.Status = cmp.Or(last.Status, wire.Idle)
	}
	if s.Status != wire.Idle {
		s.Details = last.Details
	} else if waiting > 0 {
		s.Details = humanize.Comma(waiting) + " " + english.PluralWord(int(waiting), "record", "") + " kept in a Wait"
	}
	if !stored.IsApplied() {
		return s, nil
	}
	spec, err := defined.Schedule.Spec()
	if s.Schedule = spec.String(); !s.Paused {
		s.NextRunAt.Time = spec.Next(time.Now())
	}
	return s, err
}
