package workflows

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

func TestTheStatusFollowsTheRunAndSaysWhatItWaitsFor(t *testing.T) {
	var got []string
	look := func(h *harness) {
		run := h.status()
		got = append(got, outline(run)+"|"+run.StoppedBy+"|"+run.Details)
	}
	lookSoon := func(h *harness) { h.env.RegisterDelayedCallback(func() { look(h) }, firstBackOff/2) }
	writing := func(h *harness) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.progress = wire.Progress{Doing: "a write to b", Processed: 5}
	}
	slowly := func(next turn) turn { return takes(time.Minute, after(look, next)) }
	h := newHarness(t, script{
		"prepare": {slowly(plans)},
		"a":       {after(lookSoon, refused)},
		"b":       {after(writing, slowly(stopped(wire.Stop{By: dana}, slowly(silent))))},
		"seal b":  {after(lookSoon, refused)},
	})
	h.finish("shop")
	look(h)
	want := []string{
		"Queued 0||",
		"Running 0, a InProgress 0||Waiting for the next attempt after a passing fault.",
		"Running 15, a OK 10, b InProgress 5||Waiting for a write to b.",
		"Stopping 15, a OK 10, b InProgress 5|dana@example.com|Waiting for a write to b.",
		"Stopping 15, a OK 10, b InProgress 5|dana@example.com|Waiting for an Agent to seal b.",
		"Stopped 17, a OK 10, b Stopped 7|dana@example.com|",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestALongWaitAddsLittleToTheWorkflowsHistory(t *testing.T) {
	h, readings := newHarness(t, script{"a": {takes(24*time.Hour, done(0))}}), 0
	h.inCloud = func(activity string) error {
		if activity == wire.ReadProgress {
			readings++
		}
		return nil
	}
	if h.finish("shop"); readings == 0 || readings > 40 {
		t.Errorf("%d readings in a day", readings)
	}
}
