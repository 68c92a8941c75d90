package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// awaitTicks returns once a Solution's schedule has ticked n more times, whatever became of those ticks.
func (u *user) awaitTicks(solution string, n int) {
	u.t.Helper()
	handle, until := u.client().ScheduleClient().GetHandle(u.t.Context(), wire.ScheduleID(solution)), 0
	testenv.Await(u.t, "ticks of "+solution, func() bool {
		state, err := handle.Describe(u.t.Context())
		must(u.t, err)
		ticks := state.Info.NumActions + state.Info.NumActionsSkippedOverlap
		if until == 0 {
			until = ticks + n
		}
		return ticks >= until
	})
}

func (c cloud) countSkippedTicks(solution string) map[wire.SkipReason]int64 {
	counts := map[wire.SkipReason]int64{}
	for _, ticks := range get[[]wire.SkippedTicks](c.api, "/solutions/"+solution+"/skipped-ticks") {
		counts[ticks.Reason] += ticks.Count
	}
	return counts
}

// withClock applies a Solution that ticks each second, by which a test can tell that another's time has passed.
func (u *user) withClock() {
	u.t.Helper()
	u.define("clock", "file:.", "sqlite:clock.db", "agent: nowhere\nschedule: {every: 1s}")
	u.sluice(exitCompleted, "apply", "clock.yaml")
}

func TestATickNeverOverlapsARunAndAStopLeavesTheScheduleGoing(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "")
	c := s.serve()
	manual := s.startHeldOn(c)
	s.apply("schedule: {every: 1s}")
	s.awaitTicks("shop", 3)
	equal(t, "the runs", len(c.runs("shop")), 1)
	contains(t, s.temporal("schedule", "list").stdout.String(), wire.ScheduleID("shop"))

	c.stop("shop", `{"force": true}`)
	manual = c.ends(manual.ID, wire.Stopped)
	testenv.Await(t, "the next tick's run", func() bool { return len(c.runs("shop")) > 1 })
	next := c.runs("shop")[0]
	equal(t, "who started the next", next.StartedBy, wire.BySchedule)
	if next.StartedAt.Before(manual.EndedAt.Time) {
		t.Errorf("%+v overlaps %+v", next, manual)
	}

	s.sluice(exitCompleted, "pause", "shop")
	paused := s.apply("schedule: {every: 1s}\n# another revision")
	if !paused.Paused || !paused.NextRunAt.IsZero() {
		t.Errorf("applying has undone the pause: %+v", paused)
	}
	s.withClock()
	s.awaitTicks("clock", 1) // a tick from just before the pause has met the run by now
	s.release()
	c.ends(next.ID, wire.CompletedSuccessfully)
	s.expectComplete()
	s.awaitTicks("clock", 2)
	equal(t, "the runs while paused", len(c.runs("shop")), 2)
	c.expect(http.StatusOK, "POST /solutions/shop/unpause", "")
	testenv.Await(t, "a run after the pause", func() bool { return len(c.runs("shop")) > 2 })

	skippedCounts := c.countSkippedTicks("shop")
	if skippedCounts[wire.SkipOverlap] == 0 || skippedCounts[wire.SkipPaused] == 0 {
		t.Errorf("skipped ticks by reason are %v, expected some for overlap and for paused", skippedCounts)
	}
	contains(t, s.sluice(exitCompleted, "history", "shop").stdout.String(),
		"Skipped", "the Solution was running", "the schedule was paused")
}

func TestAnOutageReleasesNoBacklog(t *testing.T) {
	t.Parallel()
	for name, temporalToo := range map[string]bool{"of the Cloud": false, "of Temporal too": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.write("in/a.csv", "id\n1\n")
			u.define("shop", "file:in", "sqlite:out.db", "schedule: {every: 1s}")
			c := u.serve()
			u.sluice(exitCompleted, "apply", "shop.yaml")
			testenv.Await(t, "a run", func() bool { return len(c.runs("shop")) > 0 })
			if c.terminate(); temporalToo {
				u.awaitNoServer()
				down := time.Now()
				testenv.Await(t, "ticks to be missed", func() bool { return time.Since(down) > 4*time.Second })
			} else {
				defer u.keepServer()()
				u.awaitTicks("shop", 5)
			}

			back := time.Now()
			c = u.serve()
			u.awaitTicks("shop", 1)
			var since int
			testenv.Await(t, "three more runs", func() bool {
				since = len(get[[]wire.Run](c.api, "/runs?from="+back.UTC().Format(time.RFC3339Nano)))
				return since >= 3
			})
			// One run may make up for the outage. Each of the others has a second of its own.
			if due := time.Now().Unix() - back.Unix(); int64(since) > due+1 {
				t.Errorf("%d runs have started in %d ticks", since, due)
			}
			if c.countSkippedTicks("shop")[wire.SkipMissed] == 0 {
				t.Error("the history has no missed tick")
			}
		})
	}
}

func TestACronScheduleKeepsItsZoneAndOneThatIsOnceRunsOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("in/a.csv", "id\n1\n")
	c := u.serve()
	at := time.Now().Add(3 * time.Second).Truncate(time.Second)
	u.define("once", "file:in", "sqlite:once.db", "schedule: {at: "+at.UTC().Format(time.RFC3339)+"}")
	u.define("shop", "file:in", "sqlite:out.db", `schedule: {cron: "30 9 1 7 *", timezone: Asia/Kathmandu}`)
	u.sluice(exitCompleted, "apply", "once.yaml", "shop.yaml")

	next := get[control.Solution](c.api, "/solutions/shop").NextRunAt
	equal(t, "the next run", next.UTC().Format("2 January 15:04"), "1 July 03:45")
	described := u.temporal("schedule", "describe", "--schedule-id", wire.ScheduleID("shop"), "--output", "json")
	equal(t, "Temporal's next run", decode[struct {
		Info struct{ FutureActionTimes []time.Time }
	}](described).Info.FutureActionTimes[0].Unix(), next.Unix())

	testenv.Await(t, "the one run", func() bool { return len(c.runs("once")) > 0 })
	if run := c.ends(c.runs("once")[0].ID, wire.CompletedSuccessfully); run.StartedAt.Before(at) {
		t.Errorf("it ran early: %+v", run)
	}
	equal(t, "its next run", get[control.Solution](c.api, "/solutions/once").NextRunAt.IsZero(), true)
	u.sluice(exitCompleted, "apply", "once.yaml")
	u.sluice(exitCompleted, "remove", "shop")
	testenv.Await(t, "the schedule to go", func() bool {
		return !strings.Contains(u.temporal("schedule", "list").stdout.String(), wire.ScheduleID("shop"))
	})
	equal(t, "its runs", len(c.runs("once")), 1)
}
