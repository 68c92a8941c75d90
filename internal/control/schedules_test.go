package control

import (
	"context"
	"errors"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/cluster"
	"github.com/sluice/sluice/starter"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shopFile(t *testing.T, more string) *definition.File {
	t.Helper()
	file, err := definition.Parse("shop.yaml", []byte("name: shop\ntype: replication\nsource: a\ntarget: a\nconnections: {a: {url: 'sqlite:a.db'}}\n"+more))
	must(t, err)
	return file
}

func TestSchedulesAreKeptInLineWithTheStore(t *testing.T) {
	temporal, _ := cluster.Start(t)
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	defer s.Close()
	ctx, client, outage := t.Context(), starter.New(temporal), error(nil)
	c := &Control{Store: s, Starter: func(context.Context) (*starter.Client, error) { return client, outage }}
	apply := func(more string) error {
		_, err := c.Apply(ctx, "", shopFile(t, more))
		return err
	}
	// settles syncs until Temporal and the store both have that, since Temporal's list lags.
	settles := func(what string, paused bool, month int) {
		t.Helper()
		testenv.Await(t, what, func() bool {
			must(t, c.SyncSchedules(ctx))
			state, _ := client.ScheduleOf(ctx, "shop")
			solution, err := c.Solution(ctx, "shop")
			must(t, err)
			return state.Paused == paused && solution.Paused == paused && int(state.Next.Month()) == month && solution.NextRunAt.IsZero() == paused
		})
	}
	must(t, apply("schedule: {cron: 0 0 1 2 *}"))
	_, err = c.SetPaused(ctx, "shop", true)
	must(t, err)
	must(t, apply("schedule: {cron: 0 0 1 3 *}"))
	settles("a new schedule to stay paused", true, 3)
	must(t, client.Unschedule(ctx, "shop"))
	settles("a lost schedule to come back as it was", true, 3)
	must(t, client.Unpause(ctx, "shop"))
	settles("the store to learn what was done in Temporal", false, 3)

	if outage = errors.New("no answer"); !errors.Is(apply("schedule: {cron: 0 0 1 4 *}"), outage) {
		t.Error("apply did not tell of the outage")
	}
	outage = nil
	settles("what was applied in an outage", false, 4)

	outage = errors.New("no answer")
	if _, err := c.Remove(ctx, "shop"); !errors.Is(err, outage) {
		t.Errorf("got %v", err)
	}
	outage = nil
	must(t, c.SyncSchedules(ctx))
	if _, err := client.ScheduleOf(ctx, "shop"); !errors.Is(err, starter.ErrNoSchedule) {
		t.Errorf("a removed Solution's schedule: %v", err)
	}
}
