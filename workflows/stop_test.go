package workflows

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"

	"github.com/sluice/sluice/workflows/wire"
)

var force = wire.Stop{Force: true}

func raw(encoding, data string) converter.RawValue {
	return converter.NewRawValue(&common.Payload{Metadata: map[string][]byte{"encoding": []byte(encoding)}, Data: []byte(data)})
}

func TestAnyPayloadStopsTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		payload any
		want    wire.Stop
	}{
		"none":           {nil, wire.Stop{}},
		"null":           {raw("json/plain", "null"), wire.Stop{}},
		"string":         {"month end", wire.Stop{Reason: "month end"}},
		"object":         {wire.Stop{By: dana, Reason: "month end", Force: true}, wire.Stop{By: dana, Reason: "month end", Force: true}},
		"mistyped":       {map[string]any{"by": 7, "force": "yes", "reason": "month end"}, wire.Stop{Reason: "month end"}},
		"unknown fields": {map[string]any{"why": "month end"}, wire.Stop{}},
		"number":         {42, wire.Stop{Reason: "42"}},
		"list":           {[]int{1}, wire.Stop{Reason: "[1]"}},
		"not JSON":       {raw("json/plain", "month end"), wire.Stop{Reason: "month end"}},
		"binary":         {[]byte("\xff\x00ok"), wire.Stop{Reason: "ok"}},
		"encrypted":      {raw("binary/encrypted", "\xfe\xff"), wire.Stop{}},
		"too long":       {"a" + strings.Repeat("é", 5000), wire.Stop{Reason: "a" + strings.Repeat("é", 999)}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, script{"b": {stopped(c.payload, more(3))}})
			run := h.finish("shop")
			h.expect(run, "prepare, a, b", "Stopped 13, a OK 10, b Stopped 3")
			if !slices.Equal(h.notes, []wire.Stop{c.want}) || run.Reason != c.want.Reason || run.Forced != c.want.Force || run.StopRequestedAt.IsZero() {
				t.Errorf("noted %+v, and ended as %+v", h.notes, run)
			}
		})
	}
}

func TestCancelIsAStop(t *testing.T) {
	h := newHarness(t, script{"a": {after(func(h *harness) { h.env.CancelWorkflow() }, onceCancelled(takes(time.Hour, more(3))))}})
	run := h.finish("shop")
	if h.expect(run, "prepare, a", "Stopped 3, a Stopped 3"); run.StoppedBy != identity || len(h.notes) != 1 {
		t.Errorf("noted %+v, and ended as %+v", h.notes, run)
	}
}

func TestTwoStopsAreOneAndTheSecondCanOnlyAddForce(t *testing.T) {
	for _, forced := range []bool{false, true} {
		second := stop(wire.Stop{By: "eli@example.com", Reason: "hurry", Force: forced})
		h := newHarness(t, script{"a": {stopped(wire.Stop{By: dana, Reason: "month end"}, after(second, after(second, takes(time.Second, more(3)))))}})
		run := h.finish("shop")
		h.expect(run, "prepare, a", "Stopped 3, a Stopped 3")
		if run.StoppedBy != dana || run.Reason != "month end" || run.Forced != forced || h.notes[len(h.notes)-1].Force != forced || len(h.notes) > 2 || len(h.ends) != 1 {
			t.Errorf("noted %+v, and ended as %+v", h.notes, h.ends)
		}
	}
}

func TestAStopInAnyPhaseLetsTheOperationFinishAndStartsNoOther(t *testing.T) {
	soon := func(h *harness) { h.env.RegisterDelayedCallback(func() { stop(nil)(h) }, firstBackOff/2) }
	play(t, map[string]scenario{
		"queued":           {script{"prepare": {stopped(nil, neverStarted)}}, "prepare", "Stopped 0", ""},
		"preparing":        {script{"prepare": {stopped(nil, answers(wire.Report{}, nil))}}, "prepare", "Stopped 0", ""},
		"just prepared":    {script{"prepare": {stopped(nil, plans)}}, "prepare", "Stopped 0", ""},
		"a first back-off": {script{"prepare": {after(soon, refused)}}, "prepare", "Stopped 0", ""},
		"a later back-off": {script{"a": {more(3), after(soon, refused)}}, "prepare, a, a", "Stopped 3, a Stopped 3", ""},
		"a passing fault":  {script{"a": {stopped(nil, refused)}}, "prepare, a", "Stopped 0, a Stopped 0", ""},
		"a queued step":    {script{"a": {more(3), stopped(nil, neverStarted)}}, "prepare, a, a", "Stopped 3, a Stopped 3", ""},
		"a long operation": {script{"a": {stopped(nil, takes(48*time.Hour, more(3)))}}, "prepare, a", "Stopped 3, a Stopped 3", ""},
		"a step's end":     {script{"a": {stopped(nil, done(0))}}, "prepare, a", "Stopped 10, a OK 10", ""},
		"a step's failure": {script{"a": {stopped(nil, fails(wire.StepFailed, counted(3)))}}, "prepare, a", "Stopped 3, a Fatal 3", ""},
		"a deferred step":  {script{"a": {defers}, "c": {stopped(nil, done(0))}}, "prepare, a, b, c", "Stopped 24, a Stopped 4, b OK 10, c OK 10", ""},
	})
}

func TestAStopCutsTheBackOffShort(t *testing.T) {
	soon := func(h *harness) { h.env.RegisterDelayedCallback(func() { stop(nil)(h) }, time.Second) }
	h := newHarness(t, script{"a": append(slices.Repeat([]turn{refused}, 8), after(soon, refused))})
	run := h.finish("shop")
	if waited := h.env.Now().Sub(h.times[len(h.times)-1]); run.Result != wire.Stopped || waited != time.Second {
		t.Errorf("%s after %s on the workflow's clock", run.Result, waited)
	}
}

// stopWithin sends a stop from inside the first of the Cloud's activities of that name.
func (h *harness) stopWithin(name string) {
	h.inCloud = func(activity string) error {
		if activity == name {
			name = ""
			stop(wire.Stop{By: dana})(h)
		}
		return nil
	}
}

func TestAStopBeforeTheRunHasBegunNeverReachesTheAgent(t *testing.T) {
	h := newHarness(t, nil)
	h.stopWithin(wire.BeginRun)
	h.expect(h.finish("shop"), "", "Stopped 0")
}

func TestALateStopLeavesTheResultAndIsStillEntered(t *testing.T) {
	lastOperation, lastMoment := newHarness(t, script{"c": {stopped(wire.Stop{By: dana}, done(0))}}), newHarness(t, nil)
	lastMoment.stopWithin(wire.EndRun)
	for _, h := range []*harness{lastOperation, lastMoment} {
		h.expect(h.finish("shop"), "prepare, a, b, c", allDone)
		if last := h.ends[len(h.ends)-1]; last.StoppedBy != dana {
			t.Errorf("no end came after the stop: %+v", h.ends)
		}
	}
}

func TestAStoppedRunWaitsForTheSealOfAnAttemptInDoubt(t *testing.T) {
	lost := []turn{stopped(nil, silent)}
	play(t, map[string]scenario{
		"silence":             {script{"a": lost}, "prepare, a, seal a", "Stopped 7, a Stopped 7", ""},
		"earlier silence":     {script{"a": {silent, stopped(nil, neverStarted)}}, "prepare, a, a, seal a", "Stopped 7, a Stopped 7", ""},
		"silence made good":   {script{"a": {silent, stopped(nil, more(3))}}, "prepare, a, a", "Stopped 3, a Stopped 3", ""},
		"a lost commit":       {script{"a": {stopped(nil, fails(wire.PassingFault, unsure))}}, "prepare, a, seal a", "Stopped 7, a Stopped 7", ""},
		"no Agent for a week": {script{"a": lost, "seal a": {takes(7*24*time.Hour, more(8))}}, "prepare, a, seal a", "Stopped 8, a Stopped 8", ""},
		"seals that fail": {
			script{"a": lost, "seal a": {refused, silent, fails(wire.RunFailed, wire.Report{})}},
			"prepare, a" + strings.Repeat(", seal a", 4), "Stopped 7, a Stopped 7", "",
		},
		"the work was done": {script{"c": lost, "seal c": {done(0)}}, "prepare, a, b, c, seal c", allDone, ""},
	})
}

func TestForceWaitsOnlyForItsGrace(t *testing.T) {
	const note = "The work in flight on a is unconfirmed"
	inTime, tooLate := takes(grace-time.Millisecond, more(3)), takes(grace+time.Millisecond, more(3))
	play(t, map[string]scenario{
		"rolled back in time": {script{"a": {stopped(force, inTime)}}, "prepare, a", "Stopped 3, a Stopped 3", ""},
		"no answer":           {script{"a": {stopped(force, tooLate)}}, "prepare, a", "Stopped 0, a Stopped 0", note},
		"after a plain stop":  {script{"a": {stopped(nil, takes(time.Hour, after(stop(force), inTime)))}}, "prepare, a", "Stopped 3, a Stopped 3", ""},
		"forced again":        {script{"a": {stopped(force, takes(time.Second, after(stop(force), inTime)))}}, "prepare, a", "Stopped 0, a Stopped 0", note},
		"sealed in time":      {script{"a": {stopped(force, silent)}, "seal a": {inTime}}, "prepare, a, seal a", "Stopped 3, a Stopped 3", ""},
		"during the seal":     {script{"a": {stopped(nil, silent)}, "seal a": {after(stop(force), tooLate)}}, "prepare, a, seal a", "Stopped 0, a Stopped 0", note},
		"nothing in flight":   {script{"prepare": {stopped(force, takes(time.Hour, plans))}}, "prepare", "Stopped 0", ""},
	})
}
