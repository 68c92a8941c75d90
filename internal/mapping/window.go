package mapping

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/step"
)

// window is one try at taking some records through the Blocks together.
type window struct {
	ctx    context.Context
	frames []*frame
	// limit is the first record that has been cut off, and is left for the next window.
	limit int
	// spoilt says that a record which was cut off has written, so that the try must be undone.
	spoilt    bool
	footprint footprint
	// trace is set in a dry run.
	trace       func(label, what string)
	doing       func(what string)
	secondaries []*secondary
	// spools are those that have a file, which runToEnd closes.
	spools []*rowSpool
	// These are for a service, whose guards count the locks that it has taken.
	serves bool
	guards int
	reply  Reply
}

// windowBudget is how much one Block may find or write. A window may have grown large on records that took far less.
var windowBudget = connector.Limit{Rows: 1 << 17, Bytes: 2 * step.OperationBytes}

var errUndo = connector.Rejected(errors.New("the window must be taken again"))

// newWindow starts each of the frames afresh, but for those whose failures are known to stand.
func (p *program) newWindow(ctx context.Context, frames, known []*frame) *window {
	slots, width := make([]formula.Value, len(frames)*len(p.slots)), len(p.slots)
	for i, f := range frames {
		if len(known) > 0 && known[0] == f {
			known, f.wrote = known[1:], false
		} else {
			f.start(i, slots[i*width:(i+1)*width])
		}
	}
	return &window{ctx: ctx, frames: frames, limit: len(frames), doing: p.doing, secondaries: p.secondaries}
}

// play takes records through the Map within the caller's transaction, and returns how many of them it settled: at least one.
func (p *program) play(ctx context.Context, frames []*frame, trace func(label, what string)) (int, error) {
	var known []*frame // their failures stand, so they sit the next try out
	p.asked = nil
	for {
		w := p.newWindow(ctx, frames, known)
		w.trace = trace
		standing := failures(frames)
		err := p.try(w)
		if frames = frames[:w.limit]; !errors.Is(err, errUndo) {
			return len(frames), err
		}
		if known = standing; !w.spoilt {
			known = failures(frames)
		}
	}
}

func failures(frames []*frame) []*frame {
	return where(frames, func(f *frame) bool { return f.status == failed })
}

// where returns the frames themselves if it keeps them all.
func where(frames []*frame, keep func(*frame) bool) []*frame {
	drop := func(f *frame) bool { return !keep(f) }
	if !slices.ContainsFunc(frames, drop) {
		return frames
	}
	var kept []*frame
	for _, f := range frames {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

func (p *program) try(w *window) error {
	if !p.writes {
		return p.runBlocks(w)
	}
	return p.sessions.Try(w.ctx, func() error {
		if err := p.runBlocks(w); err != nil {
			return err
		}
		// A record that fails must leave nothing behind, so the others are taken again without it.
		doomed := slices.IndexFunc(w.frames[:w.limit], func(f *frame) bool { return f.status == failed && f.wrote })
		if !w.spoilt && doomed >= 0 && w.footprint.lastDependent > doomed {
			w.limit = doomed + 1 // what became of those after it may have depended on what it wrote
		}
		if w.spoilt || doomed >= 0 {
			return errUndo
		}
		return nil
	})
}

func (p *program) runBlocks(w *window) error {
	if err := w.run(p.blocks[:p.ahead], where(w.frames, func(f *frame) bool { return f.scouted == nil })); err != nil {
		return err
	}
	return w.runToEnd(p.blocks[p.ahead:])
}

// runToEnd takes every frame through blocks, which are all that a scout does not run.
func (w *window) runToEnd(blocks []block) error {
	w.resetSecondaries()
	err := w.run(blocks, w.frames)
	w.checkReplays()
	for _, spool := range w.spools { // after a read error, a Block has had a nil in place of a row
		err = cmp.Or(spool.closeFile(), err)
	}
	return err
}

func (w *window) run(blocks []block, frames []*frame) error {
	for _, b := range blocks {
		entering := where(frames, func(f *frame) bool { return w.goes(f) && (f.seeking == "" || b.at().holds(f.seeking)) })
		if len(entering) == 0 {
			continue
		}
		w.footprint.turn++
		w.doing(b.at().doing)
		if err := b.run(w, entering); err != nil {
			if _, placed := errors.AsType[blockError](err); !placed {
				err = blockError{b.at().label, err}
			}
			return err
		}
	}
	return w.ctx.Err()
}

// blockError is a fault that is no one record's, and says where it arose.
type blockError struct {
	label string
	cause error
}

func (e blockError) Error() string { return "Block " + e.label + ": " + e.cause.Error() }
func (e blockError) Unwrap() error { return e.cause }

func (w *window) goes(f *frame) bool { return f.status == going && f.index < w.limit && !w.spoilt }

// cut leaves the records from an index on for the next window.
func (w *window) cut(index int) {
	if index < w.limit {
		w.spoilt = w.spoilt || slices.ContainsFunc(w.frames[index:w.limit], func(f *frame) bool { return f.wrote })
		w.limit = index
	}
}

// fault fails a record, unless the Block ignores errors.
func (w *window) fault(at *place, f *frame, cause error) {
	if at.ignores {
		w.note(at, func() string { return "ignored: " + cause.Error() })
		return
	}
	w.note(at, func() string { return "failed: " + cause.Error() })
	f.fail(at.label, cause)
}

func (w *window) note(at *place, what func() string) {
	if w.trace != nil {
		w.trace(at.label, what())
	}
}
