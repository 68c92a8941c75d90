package mapping

import (
	"slices"
	"time"

	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// frame is one record, on its way from the top of the Map or from a Wait.
type frame struct {
	// values are as the source gave them, and record is what formulas see.
	values []record.Value
	record formula.Value
	kept   step.Kept
	// row is its place in its page, if it comes from the query.
	row   int
	stamp step.Stamp
	// from is its last Wait, or nil.
	from *resumption
	// scouted holds its slots after the Blocks that a scout has taken it through, or a message's at its start, or is nil.
	scouted []formula.Value
	// decided says that it has failed or been filtered out before any window.
	decided bool
	// calls is nil unless the Map writes to an API. It outlasts a window that is undone.
	calls *step.Calls
	// saveCalls is nil unless a later attempt may take the record again.
	saveCalls saveCallsFunc

	progress
}

// progress is what a window does to a frame. A window that is undone starts it again.
type progress struct {
	// index is its place in the window.
	index  int
	status status
	slots  []formula.Value
	// loops holds the items that are still to come in each loop that it is within.
	loops []formula.Cursor
	// seeking is the path of the Wait that it is making its way back to.
	seeking string

	// reached says that it has got through a Block that writes, and wrote that something changed.
	reached, wrote bool
	// emitted are its rows for files.
	emitted []emission

	// turns counts its writes to APIs, by sender.
	turns map[string]int

	// block and cause say where and why it failed.
	block string
	cause error
	// due and bookmark say until when and where it waits.
	due      time.Time
	bookmark []byte
}

type status uint8

const (
	going status = iota
	// continued and broke are on their way to the end of a loop's turn, or of the record.
	continued
	broke
	exited
	waiting
	failed
)

func (f *frame) fail(block string, cause error) { f.status, f.block, f.cause = failed, block, cause }

func (f *frame) refuse(block string, cause error) {
	f.fail(block, cause)
	f.decided = true
}

func (f *frame) start(index int, slots []formula.Value) {
	if f.decided {
		f.index = index
		return
	}
	f.progress = progress{index: index, slots: slots}
	slots[recordSlot] = f.record
	if copy(slots, f.scouted); f.from != nil {
		for slot, value := range f.from.slots {
			slots[slot] = value
		}
		f.loops, f.seeking = slices.Clone(f.from.loops), f.from.wait.path
	}
}

// name puts a value in a slot, which may be noSlot.
func (f *frame) name(slot int, v formula.Value) {
	if slot != noSlot {
		f.slots[slot] = v
	}
}
