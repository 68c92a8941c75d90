package replication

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

// A changed key is an insert and a delete in the target. The source's ON UPDATE CASCADE repoints the referencing rows
// without changing their net_change column, so net change would skip them, and the delete would cascade to them.
// This file has those rows read in full before such a delete.

// errNeedsFullRead aborts a delete from a table that references itself, after a pass that skipped unchanged rows.
var errNeedsFullRead = errors.New("rows that net change skipped may reference the rows to delete")

// findAncestors returns the target tables that table references, directly or not, by their folded names.
// It includes table itself only if it is in a cycle with another table.
func (l *link) findAncestors(ctx context.Context, table *connector.Entity) (map[string]*connector.Entity, error) {
	ancestors := map[string]*connector.Entity{}
	for queue := []*connector.Entity{table}; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].Parents {
			if name == queue[0].Name || ancestors[l.target.Fold(name)] != nil {
				continue
			}
			parent, err := l.target.Describe(ctx, name)
			if errors.Is(err, connector.ErrNoEntity) {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("describe %s in the target: %w", name, err)
			}
			ancestors[l.target.Fold(name)], queue = parent, append(queue, parent)
		}
	}
	return ancestors, nil
}

// getCheckpoint returns another entity's checkpoint in this run or the run that it resumes, or the zero checkpoint.
func (c *copier) getCheckpoint(ctx context.Context, entity string) (checkpoint, error) {
	key := c.Key
	key.Step = entity
	last, err := step.Peek[state](ctx, c.target, key)
	if err != nil || last.Origin != c.Origin {
		return checkpoint{}, err
	}
	return last, nil
}

// resetMarkForCascades has the pass under mark read every row, if this run's writes to a table that the entity's table
// references can fire a referential action there.
func (c *copier) resetMarkForCascades(ctx context.Context, mark *step.Mark) error {
	table := c.plan.target
	if !narrows(mark) || table == nil || len(table.Parents) == 0 {
		return nil
	}
	ancestors, err := c.findAncestors(ctx, table)
	if err != nil {
		return err
	}
	names, err := c.getSelectedNames(ctx)
	if err != nil {
		return err
	}
	entitiesByTable, isCyclic := c.groupEntitiesByTable(names), ancestors[c.target.Fold(table.Name)] != nil
	var cause string
	hasFailures := false
	for _, folded := range slices.Sorted(maps.Keys(ancestors)) {
		ancestor := ancestors[folded]
		for _, name := range entitiesByTable[folded] {
			last, err := c.getCheckpoint(ctx, name)
			if err != nil {
				return err
			}
			spec, _ := c.solution.Entity(name)
			isMirrored := spec.Deletes == definition.Mirror || (spec.Deletes == "" && ancestor.Marked)
			// Deletes that are deferred, that replace a keyless table, or that are not known yet.
			mayDelete := (last.State.Loaded && !last.Done) || last.State.Method == stage || (isCyclic && !last.Done)
			if (isMirrored && mayDelete) || mayResetReferences(table, ancestor, spec) {
				cause = ancestor.Name
			}
			hasFailures = hasFailures || last.Failures > 0
		}
	}
	if cause == "" {
		return nil
	}
	mark.Floor = step.Beginning
	if hasFailures { // the cascade may pass through a row that failed to be repointed, so the next run repairs it
		mark.Next = step.Beginning
	}
	c.plan.note("every row is read, because changes to %s can cascade to %s", cause, table.Name)
	return nil
}

// mayResetReferences reports whether an update of parent can fire ON UPDATE SET NULL or SET DEFAULT in table.
// A Replication never updates the key by which it matches rows.
func mayResetReferences(table, parent *connector.Entity, parentSpec definition.Entity) bool {
	return table.ResetsOnParentUpdate && slices.ContainsFunc(table.References, func(r connector.Reference) bool {
		return r.Parent == parent.ID && (len(parentSpec.Key) > 0 || !slices.Equal(r.To, parent.Key))
	})
}

// hasUnreadSelfReferences reports whether net change has skipped rows of a table that references itself.
// A pass over an API has its own start, which restartWithFullRead does not reset.
func (c *copier) hasUnreadSelfReferences() bool {
	return c.plan.target.RefersToItself() && narrows(c.journal.Last.Mark) && !c.plan.source.IsAPI()
}

// restartWithFullRead discards a loaded pass, so that the next activity begins one that reads every row.
func (c *copier) restartWithFullRead(ctx context.Context) error {
	return c.journal.Commit(ctx, func(next *checkpoint) error {
		mark := *next.Mark
		mark.Floor = step.Beginning
		next.Mark, next.State = &mark, state{Notes: next.State.Notes}
		next.State.note("every row is read, because deletes can cascade within " + c.plan.spec.Into)
		return nil
	})
}

// findIncompleteDependent returns a selected entity that this run has not loaded, and whose table a delete from this
// entity's table can cascade to. It returns "" if there is none.
//
// In a cycle of tables, an entity with failed records counts as not loaded. A row there fails to be repointed when its
// new parent is loaded after it, and no later run could insert the rows that the cascade would then remove.
func (c *copier) findIncompleteDependent(ctx context.Context) (string, error) {
	names, err := c.getSelectedNames(ctx)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		last, err := c.getCheckpoint(ctx, name)
		if err != nil {
			return "", err
		}
		isLoaded := last.Done || last.State.Loaded
		if isLoaded && last.Failures == 0 {
			continue
		}
		spec, _ := c.solution.Entity(name)
		table, err := c.target.Describe(ctx, spec.Into)
		if errors.Is(err, connector.ErrNoEntity) || (err == nil && !table.ChangesOnParentDelete) {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("describe %s in the target: %w", spec.Into, err)
		}
		ancestors, err := c.findAncestors(ctx, table)
		if err != nil {
			return "", err
		}
		isCyclic := ancestors[c.target.Fold(table.Name)] != nil
		if ancestors[c.target.Fold(c.plan.target.Name)] != nil && (!isLoaded || isCyclic) {
			return name, nil
		}
	}
	return "", nil
}

// groupEntitiesByTable returns the entities that load each target table, by the table's folded name.
func (l *link) groupEntitiesByTable(names []string) map[string][]string {
	entities := map[string][]string{}
	for _, name := range names {
		spec, _ := l.solution.Entity(name)
		table := l.target.Fold(spec.Into)
		entities[table] = append(entities[table], name)
	}
	return entities
}
