package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// Order returns the entities to copy, each after those that its target's foreign keys point to. It writes nothing.
// It returns step.ErrOwnership if installation may not write to the target.
func (j *Job) Order(ctx context.Context, installation step.Installation) ([]string, error) {
	l, err := j.connect(ctx, connector.Inspect, connector.Tag{})
	if err != nil {
		return nil, err
	}
	defer l.close()
	names, err := l.order(ctx)
	if err == nil {
		err = j.checkEntrySettings(ctx, l)
	}
	if err == nil {
		err = l.checkOwnership(ctx, installation, names)
	}
	if err != nil {
		return nil, err
	}
	return names, nil
}

// path leads to an entity's entry in the definition.
func (l *link) path(name string) string {
	return fmt.Sprintf("entities/%d", slices.IndexFunc(l.solution.Entities, func(e definition.Entity) bool { return e.Name == name }))
}

func (l *link) selected(ctx context.Context) ([]string, error) {
	available, err := l.source.Entities(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the source: %w", err)
	}
	names := l.solution.Select(available)
	for _, name := range names {
		if _, listed := slices.BinarySearch(available, name); listed {
			continue
		}
		if _, err := l.source.Describe(ctx, name); errors.Is(err, connector.ErrNoEntity) {
			return nil, definition.PartErrorf(l.path(name), "%s has no table or file %q%s", l.source.Address(), name, spelling.Hint(name, available))
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("there is nothing to copy: none of the %d tables or files in %s is selected", len(available), l.source.Address())
	}
	return names, nil
}

func (l *link) order(ctx context.Context) ([]string, error) {
	names, err := l.selected(ctx)
	if err != nil {
		return nil, err
	}
	if l.files != nil {
		return l.checkOutlets(names)
	}
	spelt := map[string]string{}     // by the target's form of a table's name
	writers := map[string][]string{} // the same
	parents := map[string][]string{} // by entity
	for _, name := range names {
		spec, _ := l.solution.Entity(name)
		table := l.target.Fold(spec.Into)
		if other, ok := spelt[table]; ok && other != spec.Into {
			return nil, fmt.Errorf("the target cannot tell the tables %q and %q apart: give one another name with into", other, spec.Into)
		}
		spelt[table], writers[table] = spec.Into, append(writers[table], name)
		switch existing, err := l.target.Describe(ctx, spec.Into); {
		case err == nil:
			parents[name] = existing.Parents
		case !errors.Is(err, connector.ErrNoEntity):
			return nil, fmt.Errorf("describe %s in the target: %w", spec.Into, err)
		}
	}

	var ordered []string
	visited := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if visited[name] {
			return
		}
		visited[name] = true
		for _, parent := range parents[name] {
			for _, writer := range writers[l.target.Fold(parent)] {
				visit(writer)
			}
		}
		ordered = append(ordered, name)
	}
	for _, name := range names {
		visit(name)
	}
	return ordered, nil
}
