package mapping

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// extents says how far each of a pass's files has come. Checkpoints share it, so it is replaced and never changed.
type extents map[definition.Ref]connector.Extent

// continueDrafts takes on the files of a pass that is under way.
func (r *runner) continueDrafts() (err error) {
	last := r.journal.Last
	if r.Reprocess && len(r.outputs) > 0 {
		return errors.New("a record cannot be added to a file that has been written: run the Solution again, which writes the file whole")
	}
	if last.State.Files == nil || last.Done {
		return nil
	}
	for _, o := range r.outputs {
		extent := last.State.Files[o.ref]
		if !slices.Equal(extent.Columns, o.columns) {
			return fmt.Errorf("%w: run the Solution again from its start", step.ErrChanged)
		}
		if o.draft, err = o.outlet.Continue(r.Supervisor.Halted(), r.Tag(), extent); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) closeDrafts() {
	for _, o := range r.outputs {
		if o.draft != nil {
			o.draft.Close()
		}
		if r.journal.Last.Done {
			o.outlet.Clear(r.Tag())
		}
	}
}

// deliver adds the rows of settled records to their files. A record that an earlier run kept is finished before the pass
// begins, when there is no draft. The pass then meets it again.
func deliver(frames []*frame) error {
	for _, f := range frames {
		for _, e := range f.emitted {
			if f.status == failed || e.output.draft == nil {
				break
			}
			if err := e.output.draft.Add(e.row); err != nil {
				return err
			}
		}
		f.emitted = nil
	}
	return nil
}

// syncDrafts makes an operation's rows durable before its checkpoint is. The operation that begins a pass begins its files.
func (r *runner) syncDrafts(next *checkpoint) (err error) {
	if r.program == nil || len(r.outputs) == 0 || next.State.Shape == "" {
		return nil
	}
	next.State.Files = extents{}
	for _, o := range r.outputs {
		if o.draft == nil {
			if err := step.CheckWhole(o.outlet, r.source.entity); err != nil {
				return err
			}
			if o.draft, err = o.outlet.Begin(r.Tag(), o.columns); err != nil {
				return err
			}
		}
		if next.State.Files[o.ref], err = o.draft.Flush(); err != nil {
			return err
		}
		if err := o.draft.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// publish is finish for a Map that writes files. None is published until all are finished.
func (r *runner) publish(ctx context.Context, conclude func(next *checkpoint) error) error {
	r.done = false
	halted, drafts := r.Supervisor.Halted(), make([]connector.Draft, len(r.outputs))
	if slices.ContainsFunc(r.outputs, func(o *output) bool { return o.draft.Published() }) {
		halted = ctx // it is too late to leave the earlier files
	} else if err := r.permitReplacing(halted); err != nil || r.gate.Halted() {
		return err
	}
	for i, o := range r.outputs {
		r.Supervisor.Doing("the completion of " + string(o.ref))
		if err := o.draft.Finish(halted); err != nil || halted.Err() != nil {
			return err
		}
		drafts[i] = o.draft
	}
	err := r.journal.Publish(ctx, drafts, conclude)
	r.done = err == nil
	return err
}

func (r *runner) permitReplacing(ctx context.Context) error {
	last := r.journal.Last
	for _, o := range r.outputs {
		if err := step.CheckPass(o.outlet, r.maxFailed, last.State.Read, last.Failures); err != nil {
			return err
		}
		// A Map's rows may rightly be far fewer than the last time, so by default only none at all is taken for an accident.
		if rows := last.State.Files[o.ref].Rows; rows == 0 || r.maxDeletes != nil {
			if err := step.PermitReplacing(ctx, o.outlet, step.Edition{}, rows, r.maxDeletes); err != nil {
				return err
			}
		}
	}
	return nil
}

// sealFiles reports whether an attempt published all of a pass's files, though it may not have lived to say so.
func (j *Job) sealFiles(task step.Task, last checkpoint) (all bool, err error) {
	all = len(last.State.Files) > 0
	for _, ref := range slices.Sorted(maps.Keys(last.State.Files)) {
		outlet, err := j.outlet(ref)
		if err != nil {
			return false, err
		}
		published, err := step.SealFile(outlet, task.Tag(), last.State.Files[ref], last.Done)
		if all = all && published; err != nil {
			return false, err
		}
	}
	return all, nil
}
