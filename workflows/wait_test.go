package workflows

import (
	"testing"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// waits leaves records waiting, with nothing else to do for that long.
func waits(records int, pause time.Duration) turn {
	report := counted(3)
	report.Waits = wire.Waits{Records: records, Pause: pause, Until: wire.Time{Time: time.Unix(86400, 0)}}
	return answers(report, nil)
}

func later(d time.Duration, event func(*harness)) func(*harness) {
	return func(h *harness) { h.env.RegisterDelayedCallback(func() { event(h) }, d) }
}

func keeps(kept ...string) turn {
	return answers(wire.Report{Planned: true, Steps: []string{"a", "b", "c"}, Maps: true, Kept: kept}, nil)
}

func TestAStopLetsWaitingRecordsFinishAndStartsNothingElse(t *testing.T) {
	force := wire.Stop{Force: true}
	play(t, map[string]scenario{
		"no stop":             {script{"a": {waits(1, time.Hour)}}, "prepare, a, a, b, c", allDone, ""},
		"during the Wait":     {script{"a": {after(later(time.Minute, stop(nil)), waits(1, time.Hour))}}, "prepare, a, drain a", "Stopped 10, a Stopped 10", ""},
		"during the activity": {script{"a": {stopped(nil, waits(2, 0))}, "drain a": {waits(1, time.Hour)}}, "prepare, a, drain a, drain a", "Stopped 10, a Stopped 10", ""},
		"with force":          {script{"a": {after(later(time.Minute, stop(force)), waits(1, time.Hour))}}, "prepare, a", "Stopped 3, a Stopped 3", ""},
		"with force while draining": {
			script{"a": {stopped(nil, waits(1, 0))}, "drain a": {stopped(force, waits(1, 0))}}, "prepare, a, drain a", "Stopped 3, a Stopped 3", "",
		},
		"found by the seal": {script{"a": {stopped(nil, silent)}, "seal a": {waits(1, 0)}}, "prepare, a, seal a, drain a", "Stopped 10, a Stopped 10", ""},
		"through a passing fault": {
			script{"a": {stopped(nil, waits(1, 0))}, "drain a": {refused}}, "prepare, a, drain a, drain a", "Stopped 10, a Stopped 10", "",
		},
	})
}

func TestAStopDoesNotShortenAWaitAndTheStatusSaysUntilWhen(t *testing.T) {
	var status wire.Run
	h := newHarness(t, script{"a": {after(later(time.Minute, stop(nil)), after(later(time.Hour/2, func(h *harness) { status = h.status() }), waits(1, time.Hour)))}})
	h.finish("shop")
	if waited := h.times[2].Sub(h.times[1]); waited != time.Hour {
		t.Errorf("the Wait took %s", waited)
	}
	if status.Status != wire.Stopping || status.Details != "Waiting for a record's Wait in a, until 1970-01-02 00:00:00 UTC." {
		t.Errorf("the status is %+v", status)
	}
}

func TestKeptRecordsComeBeforeAllElse(t *testing.T) {
	play(t, map[string]scenario{
		"of a later Map": {
			script{"prepare": {keeps("b")}, "drain b": {waits(1, time.Hour)}},
			"prepare, drain b, drain b, a, b, c", "OK 30, b OK 10, a OK 10, c OK 10", "",
		},
		"of a Map that has gone": {script{"prepare": {keeps("z")}}, "prepare, drain z, a, b, c", "OK 40, z OK 10, a OK 10, b OK 10, c OK 10", ""},
		"with a stop meanwhile": {
			script{"prepare": {keeps("b")}, "drain b": {after(later(time.Minute, stop(nil)), waits(1, time.Hour))}},
			"prepare, drain b, drain b", "Stopped 10, b Stopped 10", "",
		},
	})
}
