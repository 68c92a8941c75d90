package replication

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/definition"
)

// With no key, a corrected row cannot be told from a new one. Adding it would leave both versions in the table, so
// that is refused unless the definition sets deletes.

// keepsRowsByDefault reports whether the entity has no key, and keeps old rows only because deletes is not set.
func (p *plan) keepsRowsByDefault() bool {
	return len(p.key) == 0 && p.spec.Deletes == "" && p.deletes == definition.Keep
}

// mayCorrectRows reports whether a pass may bring new versions of rows that an earlier pass loaded.
func (p *plan) mayCorrectRows(current *checkpoint) bool {
	if p.drop.Once() && !current.Folder.MayDiffer {
		return false // a rewind over unchanged files, where the table also has the rows of files since removed
	}
	return p.owned || current.WasDone
}

// checkAmbiguousReload runs once the rows that the table already has are subtracted from the staged rows. It fails
// if rows remain on both sides.
func (c *copier) checkAmbiguousReload(ctx context.Context, next *checkpoint) error {
	if !c.plan.keepsRowsByDefault() || !c.plan.mayCorrectRows(next) {
		return nil
	}
	newRowCount, tableRowCount, err := c.target.CountRows(ctx, c.scratch())
	if err != nil {
		return err
	}
	matchedRowCount := next.State.Read - next.Failures - newRowCount
	if newRowCount == 0 || matchedRowCount >= tableRowCount {
		return nil
	}
	remedy := "deletes: mirror to replace the table's rows, or deletes: keep to add to them"
	if c.plan.byFile || c.plan.shared {
		remedy = "or deletes: keep to add to the table's rows" // mirror would delete nothing
	}
	return fmt.Errorf("with no key it is ambiguous whether the source's new rows (%d) correct the table's rows "+
		"that the source lacks (%d), so no row was added: set key to update rows, %s",
		newRowCount, tableRowCount-matchedRowCount, remedy)
}

// checkRewrittenFiles fails if net change by file would add a file's rows beside those of its earlier content.
func (p *plan) checkRewrittenFiles(isTableEmpty bool) error {
	rewritten := p.drop.ListRewrittenFiles()
	if len(rewritten) == 0 || isTableEmpty || len(p.key) > 0 || p.spec.Deletes == definition.Keep {
		return nil
	}
	return fmt.Errorf("%s has changed since it was loaded, and with no key it is ambiguous whether its rows correct "+
		"those in %s, so no row was added: set key to update rows, or deletes: keep to add to them",
		rewritten[0], p.spec.Into)
}

// allowsTargetOnlyRows reports whether verify counts a row that only the target has as kept, not as a difference.
// In a keyless table that only this entity fills, such a row may be the old version of a corrected one.
func (p *plan) allowsTargetOnlyRows() bool {
	mayBeStale := p.keepsRowsByDefault() && p.owned && !p.shared && !p.byFile
	return p.deletes == definition.Keep && !mayBeStale
}
