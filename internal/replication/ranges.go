package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

const (
	// largeEntity is the fewest rows that are worth a second pair of connections.
	largeEntity = 10_000
	// A range holds about rangeOperations, and at least fewestInRange rows.
	rangeOperations, fewestInRange = 4, 2000
)

// divisible reports whether several lanes may load the entity. The order of its rows must decide nothing.
func (c *copier) divisible() bool {
	p, s := c.plan, c.journal.Last.State
	if c.solution.Parallel == 0 && s.Method == insert && c.passesThrough() {
		return false // one lane already keeps two cores busy, and the servers work a fifth harder when keys do not arrive in order
	}
	key := connector.Names(p.targetKey())
	contested := slices.ContainsFunc(p.target.Unique, func(index []string) bool {
		return slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(index, name) })
	})
	return p.strict() && p.source.Rows >= largeEntity && !s.Guards && c.query.Since == nil &&
		!contested && !p.target.RefersToItself() && p.target.Hides == "" && (s.Method == insert || p.target.IsUnique(key))
}

// passesThrough reports whether rows go from PostgreSQL to PostgreSQL without being decoded.
func (c *copier) passesThrough() bool {
	return len(c.converter.work) == 0 && c.plan.fields[0].from.Type.System == "postgres"
}

// claim gives the lane a range that no other has had in this activity, and reports whether there was one.
// Ranges are split off the scan as they are needed, so any number of lanes can go on from any checkpoint.
func (l *lane) claim(ctx context.Context) (bool, error) {
	l.claiming.Lock()
	defer l.claiming.Unlock()
	s := l.state()
	ranges := append(slices.Clip(s.Ranges), keyRange{After: s.Position})
	l.at = ranges[slices.IndexFunc(ranges, func(r keyRange) bool { return r.Until == nil || !l.claimed[string(r.Until)] })]
	if l.at.Until == nil && (s.Ended || s.Loaded || l.claimed[""] || !l.admits()) {
		return false, nil
	}
	if l.at.Until == nil && l.divided {
		l.doing("the query of " + l.plan.spec.Name)
		q := l.plan.keysOnly().query(l.at.After)
		q.Skip, q.Most = max(rangeOperations*s.Pace.Size(), fewestInRange)-1, 1
		end, err := step.ReadPage(ctx, l.source, q, step.OperationBytes)
		if err != nil {
			return false, fmt.Errorf("read the source: %w", err)
		}
		if end.Rows.Len() > 0 {
			l.at.Until = end.After(0)
			l.journal.Amend(func(last *checkpoint) {
				last.State.Ranges, last.State.Position = append(slices.Clip(last.State.Ranges), l.at), l.at.Until
			})
		}
	}
	l.claimed[string(l.at.Until)] = true
	return true, nil
}
