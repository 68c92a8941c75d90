package replication

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// maxListedNames limits the names in one note, which is stored in a checkpoint.
const maxListedNames = 200

// noteOmissions lists what the Solution's globs match but a run does not copy. The list concerns the whole Solution,
// so only the plan of the first selected entity gets it.
func (l *link) noteOmissions(ctx context.Context, p *plan) error {
	finder, isDatabase := l.source.(connector.UnlistedFinder)
	if !isDatabase {
		return nil
	}
	names, err := l.getSelectedNames(ctx)
	if err != nil || slices.Index(names, p.spec.Name) != 0 {
		return err
	}
	relations, err := finder.FindUnlisted(ctx)
	if err != nil {
		return fmt.Errorf("list the source: %w", err)
	}
	var sameSchema, otherSchemas []string
	for _, relation := range relations {
		switch qualified := relation.Schema + "." + relation.Name; {
		case relation.Schema == "" && l.matchesGlob(relation.Name):
			sameSchema = append(sameSchema, relation.Kind+" "+relation.Name)
		case relation.Schema != "" && l.matchesGlob(qualified):
			otherSchemas = append(otherSchemas, relation.Kind+" "+qualified)
		}
	}
	orphanedTables, err := l.findOrphanedTables(ctx, names)
	if err != nil {
		return fmt.Errorf("list the target: %w", err)
	}
	p.noteNames("not copied unless named as an entity", sameSchema)
	p.noteNames("not copied unless schema is set on the source connection", otherSchemas)
	p.noteNames("no longer in the source, and left unchanged in the target", orphanedTables)
	return nil
}

// getSelectedNames returns the Solution's entities, which it lists once for each link. Unlike selected, it does not
// fail for a named entity that is missing, since that must not fail the others.
func (l *link) getSelectedNames(ctx context.Context) ([]string, error) {
	if l.selectedNames == nil {
		available, err := l.source.Entities(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the source: %w", err)
		}
		l.selectedNames = l.solution.Select(available)
	}
	return l.selectedNames, nil
}

// matchesGlob reports whether only a glob, or the default of every table, would select name.
func (l *link) matchesGlob(name string) bool {
	_, isNamed := l.solution.Entity(name)
	return !isNamed && slices.Contains(l.solution.Select([]string{name}), name)
}

// findOrphanedTables returns the target tables that an earlier run loaded from a source table that is gone.
func (l *link) findOrphanedTables(ctx context.Context, entities []string) ([]string, error) {
	lister, hasClaims := l.target.(connector.ClaimLister)
	if !hasClaims || l.files != nil {
		return nil, nil
	}
	claimed, err := lister.ListClaimedTables(ctx, l.solution.Name)
	if err != nil {
		return nil, err
	}
	loaded := l.groupEntitiesByTable(entities)
	claimed = slices.DeleteFunc(claimed, func(table string) bool {
		return loaded[l.target.Fold(table)] != nil || !l.matchesGlob(table)
	})
	if len(claimed) == 0 {
		return nil, nil
	}
	existing, err := l.target.Entities(ctx)
	return slices.DeleteFunc(claimed, func(table string) bool { return !slices.Contains(existing, table) }), err
}

func (p *plan) noteNames(heading string, names []string) {
	if excess := len(names) - maxListedNames; excess > 0 {
		names = append(names[:maxListedNames], fmt.Sprintf("and %d more", excess))
	}
	if len(names) > 0 {
		p.note("%s: %s", heading, strings.Join(names, ", "))
	}
}
