package mapping

import (
	"errors"
	"fmt"
	"math"

	"github.com/sluice/sluice/internal/step"
)

// hopeless is how many records may fail before any has landed, until the fault is taken to be the Map's.
const hopeless = 100

// tally is what decides whether one run must end early. It is in the checkpoint, so that a crash cannot lose the decision.
type tally struct {
	Run string `json:"run"`
	// Landed says that some record has finished after getting through a write.
	Landed bool `json:"landed,omitempty"`
	// Faults counts the failures that the Map did not ask for, and Fault is the last of them.
	Faults int64            `json:"faults,omitempty"`
	Fault  step.PrivateText `json:"fault,omitempty"`
	// Ended is the error of an exit.
	Ended step.PrivateText `json:"ended,omitempty"`
}

// fail counts a failed record, and reports whether it ends the run.
func (t *tally) fail(f *frame) bool {
	switch verdict, asked := errors.AsType[verdictError](f.cause); {
	case !asked && !t.Landed:
		t.Faults, t.Fault = t.Faults+1, step.PrivateText(fmt.Sprintf("Block %s: %.300s", f.block, f.cause))
	case verdict.endsRun:
		t.Ended = step.PrivateText(fmt.Sprintf("Block %s: %s", f.block, verdict.message))
	}
	return t.Ended != ""
}

// patience returns how many more records may be taken before the run would be hopeless, if all of them failed.
func (r *runner) patience(c *checkpoint) int {
	t := c.State.Tally
	switch {
	case r.maxFailed != nil || r.Reprocess || r.Drain || t.Run != r.Run || t.Landed || t.Faults == 0:
		return math.MaxInt
	case t.Faults < hopeless:
		return int(hopeless - t.Faults)
	default:
		return int(max(c.Processed-2*t.Faults+1, 0)) // most records are filtered out, so the failures may be the odd ones
	}
}

// verdict returns why the run must end, if it must.
func (r *runner) verdict(last *checkpoint, progress step.Progress, exhausted bool) error {
	switch t := last.State.Tally; {
	case t.Run == r.Run && t.Ended != "":
		return errors.New(string(t.Ended))
	case r.patience(last) == 0 && !exhausted:
		return fmt.Errorf("%d records failed before any got through, so the run ends here (to go on regardless, set max_failed). The last: %s", t.Faults, t.Fault)
	default:
		return r.CheckFailures(r.maxFailed, progress, exhausted && !r.Drain)
	}
}
