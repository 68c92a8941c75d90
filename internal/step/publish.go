package step

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

// Publish is Commit for a step's last operation, which also publishes its finished drafts.
// That happens once the fence and the run have been checked, and before the checkpoint says so.
func (j *Journal[S]) Publish(ctx context.Context, drafts []connector.Draft, operation func(next *Checkpoint[S]) error) error {
	return j.CommitBeside(ctx, publisher{j.target, drafts}, func() error { return nil }, operation)
}

type publisher struct {
	Target
	drafts []connector.Draft
}

func (p publisher) Transact(ctx context.Context, do func() error) error {
	return p.Target.Transact(ctx, func() error {
		err := do()
		for i := 0; i < len(p.drafts) && err == nil; i++ {
			err = p.drafts[i].Publish()
		}
		return err
	})
}

// Edition is a file as a step published it, which spares the next run counting its rows.
type Edition struct {
	Stamp string `json:"stamp"`
	Rows  int64  `json:"rows"`
}

// PermitReplacing is MayRemove for a file that is to have that many rows.
func PermitReplacing(ctx context.Context, outlet connector.Outlet, known Edition, rows int64, limit *definition.Share) error {
	before := known.Rows
	if stamp := outlet.Stamp(); stamp == "" {
		return nil
	} else if stamp != known.Stamp {
		var err error
		if before, err = countRows(ctx, outlet, rows); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			before = 1 // what is no table at all may be replaced, but not by nothing
		}
	}
	if !MayRemove(connector.Removal{Gone: before - rows, Before: before}, limit) {
		return fmt.Errorf("%s has %d rows and would be left with %d, so it stays as it is: if that is right, allow it with max_deletes, or remove the file", outlet.Path(), before, rows)
	}
	return nil
}

// countRows settles for an estimate that shows that no row would go.
func countRows(ctx context.Context, outlet connector.Outlet, staying int64) (rows int64, err error) {
	file, entity, err := outlet.Read(ctx)
	if err != nil || entity.Rows <= staying {
		return 0, err
	}
	err = EachPage(ctx, file, connector.Query{Entity: entity, Columns: entity.Columns[:1]}, func(page connector.Page) { rows += int64(page.Rows.Len()) })
	return rows, err
}

// SealFile keeps earlier attempts from publishing a file, and reports whether one has. done is its checkpoint's.
func SealFile(outlet connector.Outlet, tag connector.Tag, extent connector.Extent, done bool) (published bool, err error) {
	if !done {
		return outlet.Seal(tag, extent)
	}
	outlet.Clear(tag)
	return true, nil
}

// CheckPass applies max_failed to all the records of a file. A run counts only its own, so a resume could publish what it had refused.
// With no limit, no record may fail where there is an earlier file, since its old row would go with that.
func CheckPass(outlet connector.Outlet, limit *definition.Share, read, failures int64) error {
	if limit == nil && failures > 0 && outlet.Stamp() != "" {
		return fmt.Errorf("%s stays as it is, because %d of the %d records failed and a new file would lack them: "+
			"mend them, or allow it with max_failed (for sluice copy, --max-failed)", outlet.Path(), failures, read)
	}
	return Task{}.CheckFailures(limit, Progress{Processed: read, Failed: failures}, true)
}

// CheckWhole refuses to begin replacing a file from a source of which a part cannot be read yet.
func CheckWhole(outlet connector.Outlet, source *connector.Entity) error {
	if source.Lacks != "" && outlet.Stamp() != "" {
		return fmt.Errorf("%s stays as it is, because %s", outlet.Path(), source.Lacks)
	}
	return nil
}
