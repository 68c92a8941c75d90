package mapping

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
)

// findHiddenDependencies has the Map take one record at a time if a write to one of its tables may depend on other
// rows in a way that the footprint cannot show.
func (p *program) findHiddenDependencies(ctx context.Context) error {
	for _, t := range p.tables {
		finder, isDatabase := t.link.Source.(connector.DependencyFinder)
		if !isDatabase || !t.writes || p.way.single != "" {
			continue
		}
		dependency, err := finder.FindHiddenDependency(ctx, t.entity, connector.Names(t.pick(t.changed)))
		if err != nil {
			return fmt.Errorf("describe %s: %w", t.name, err)
		}
		if dependency != "" {
			p.way.singly(t.name + " " + dependency)
		}
	}
	return nil
}
