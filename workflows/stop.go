package workflows

import (
	"strings"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/sluice/sluice/workflows/wire"
)

// grace is how long a forced run waits for its Agent to roll back, before it ends without an answer.
const grace = 3 * time.Second

const longestAddress, longestReason = 320, 2000

// stops hears the stop signal and Cancel.
type stops struct {
	signals workflow.ReceiveChannel
	// cancellable is the workflow's own context.
	cancellable workflow.Context
	graceEnds   time.Time
}

func newStops(ctx workflow.Context) stops {
	return stops{signals: workflow.GetSignalChannel(ctx, wire.StopSignal), cancellable: ctx}
}

func (r *run) stopPending() bool {
	return r.stops.signals.Len() > 0 || (!r.Stopping && r.stops.cancellable.Err() != nil)
}

// stopping takes in any stops that have arrived, and reports whether there has been one.
// The first is credited, and a later one can only add force.
func (r *run) stopping() bool {
	for r.stopPending() {
		// A payload that did not decode would be dropped while its sender saw success.
		var raw converter.RawValue
		r.stops.signals.ReceiveAsync(&raw)
		stop := decodeStop(raw) //workflowcheck:ignore all that it finds is the lock on encoding/json's cache of types
		forces := stop.Force && !r.Run.Forced
		if forces {
			r.Run.Forced, r.stops.graceEnds = true, workflow.Now(r.ctx).Add(grace)
		}
		if !r.Stopping {
			r.Run.Reason = stop.Reason
		} else if !forces {
			continue
		}
		r.Stopping = true
		if stopper, err := keep[wire.Stopper](r.ctx, wire.NoteStop, "Enter the stop in the history", wire.StopNote{Run: r.Run.ID, Stop: stop}); err == nil {
			r.Run.StoppedBy, r.Run.StopRequestedAt = stopper.By, stopper.At
			r.Run.ForcedBy, r.Run.ForcedAt = stopper.ForcedBy, stopper.ForcedAt
		}
		r.show()
	}
	return r.Stopping
}

// over reports whether a stop has left the run nothing more to do. Short of force, it lets waiting records finish.
func (r *run) over() bool { return r.stopping() && (r.Run.Forced || r.Waiting == 0) }

func (r *run) outOfGrace() bool {
	return r.Run.Forced && !workflow.Now(r.ctx).Before(r.stops.graceEnds)
}

// decodeStop is wire.DecodeStop with the text fields truncated.
func decodeStop(raw converter.RawValue) wire.Stop {
	stop := wire.DecodeStop(raw.Payload().GetData())
	stop.By, stop.Reason = clip(stop.By, longestAddress), clip(stop.Reason, longestReason)
	return stop
}

func clip(text string, most int) string {
	return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), most)], "\x00", ""), ""))
}
