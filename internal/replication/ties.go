package replication

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// ties is what decides whether two entities may be copied at once. Names are as the target compares them.
type ties struct {
	table string
	// needs holds the tables that its foreign keys point to.
	needs []string
	// opaque says that its writes or reads may reach any table, as through a trigger, or a source in the target's own schema.
	opaque bool
}

// tiesOf takes an entity that cannot be described as opaque. It will fail by itself, and say why.
func (l *link) tiesOf(ctx context.Context, name string) *ties {
	if l.files != nil {
		return &ties{table: name}
	}
	spec, _ := l.solution.Entity(name)
	t := &ties{table: l.target.Fold(spec.Into), opaque: connector.IsSameSchema(l.source, l.target)}
	switch table, err := l.target.Describe(ctx, spec.Into); {
	case err == nil:
		t.opaque = t.opaque || table.Hides != ""
		for _, parent := range table.Parents {
			t.needs = append(t.needs, l.target.Fold(parent))
		}
	case !errors.Is(err, connector.ErrNoEntity):
		t.opaque = true
	}
	return t
}

// binds reports whether the order of the two entities may matter.
func (t *ties) binds(other *ties) bool {
	return t.opaque || other.opaque || t.table == other.table || slices.Contains(t.needs, other.table) || slices.Contains(other.needs, t.table)
}

// free returns the first entity that no earlier one holds back, or else the first whose ties must be read to tell.
func (w *crew) free() (free, unread *shift) {
	for i, s := range w.shifts {
		switch earlier := w.shifts[:i]; {
		case s.started && s.over:
		case s.ties == nil && w.most > 1 && len(w.shifts) > 1:
			return nil, s
		case !s.started && !slices.ContainsFunc(earlier, func(e *shift) bool { return (!e.over || e.stalled) && (w.most == 1 || e.ties.binds(s.ties)) }):
			return s, nil
		}
	}
	return nil, nil
}

// look reads an entity's ties, unless another lane has meanwhile.
func (w *crew) look(ctx context.Context, l *link, s *shift) {
	w.looking.Lock()
	defer w.looking.Unlock()
	if s.ties == nil {
		ties := l.tiesOf(ctx, s.Key.Step)
		w.announce(func() { s.ties = ties })
	}
}
