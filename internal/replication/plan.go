package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// plan is how one entity gets to its table. Making one writes nothing.
type plan struct {
	spec definition.Entity
	// named is false for an entity that a glob selected, whose settings may name columns that it lacks.
	named  bool
	source *connector.Entity
	// sourceAddress is the link's.
	sourceAddress string
	// target is nil while the table does not exist.
	target *connector.Entity
	export
	fields []field
	// key holds the places in fields of the columns that identify a row. It is empty if none do.
	key []int
	// owned says that this Solution created the table, or will.
	owned bool
	// siblings says that another entity of this Solution loads the same table.
	siblings bool
	// shared says that it, or another Solution, writes there too.
	shared  bool
	deletes definition.Deletes
	// netChange is nil where every run reads every row.
	netChange *step.NetChange
	// drop is nil unless a pass has chosen the source's files, and byFile says that net change has it read each once.
	drop   *step.Drop
	byFile bool
	// notes are what the user should know although nothing failed.
	notes []string
}

func (l *link) draft(ctx context.Context, name string, drop *step.Drop) (*plan, error) {
	p := &plan{drop: drop, sourceAddress: l.sourceAddress}
	if p.spec, p.named = l.solution.Entity(name); l.files != nil {
		return p, l.draftExport(ctx, p)
	}
	if err := l.describe(ctx, p); err != nil {
		return nil, err
	}
	others, err := l.ownership(ctx, p)
	if err != nil {
		return nil, err
	}
	p.shared = len(others) > 0
	if err := p.mapColumns(l.target); err != nil {
		return nil, err
	}
	if err := p.chooseKey(); err != nil {
		return nil, err
	}
	if err := p.chooseDeletes(others); err != nil {
		return nil, err
	}
	if err := l.checkOverlap(ctx, p); err != nil {
		return nil, err
	}
	if err := p.followChanges(l.source); err != nil {
		return nil, err
	}
	if err := l.source.Validate(ctx, p.query(nil)); err != nil {
		return nil, fmt.Errorf("query the source: %w", err)
	}
	return p, nil
}

func (l *link) describe(ctx context.Context, p *plan) (err error) {
	into := p.spec.Into
	switch {
	case connector.IsSameSchema(l.source, l.target) && l.target.Fold(p.spec.Name) == l.target.Fold(into):
		return errSameTable
	case strings.HasPrefix(into, connector.Reserved):
		return fmt.Errorf("names that start with %s are Sluice's own: choose another with into", connector.Reserved)
	case len(l.target.Fold(into)) < len(into):
		return fmt.Errorf("the table name %q is too long for the target: choose another with into", into)
	}
	if err := l.describeSource(ctx, p); err != nil {
		return err
	}
	if p.target, err = l.target.Describe(ctx, into); err != nil && !errors.Is(err, connector.ErrNoEntity) {
		return fmt.Errorf("describe the target: %w", err)
	}
	return nil
}

// ownership decides whether the table is ours to alter, and returns who else writes to it.
func (l *link) ownership(ctx context.Context, p *plan) (others []string, err error) {
	if p.owned = p.target == nil; !p.owned {
		var created bool
		if created, others, err = l.claims(ctx, p.target); err != nil {
			return nil, err
		}
		p.owned = created && p.target.Marked
	}
	if !slices.ContainsFunc(l.solution.Entities, func(e definition.Entity) bool { return e.Into == p.spec.Into }) {
		return others, nil
	}
	names, err := l.selected(ctx)
	for _, name := range names {
		if sibling, _ := l.solution.Entity(name); name != p.spec.Name && sibling.Into == p.spec.Into {
			others, p.siblings = append(others, "the entity "+name), true
		}
	}
	return others, err
}

// claims returns whether the ledger has this Solution as a table's creator, and the other Solutions that write to it.
func (l *link) claims(ctx context.Context, table *connector.Entity) (created bool, others []string, err error) {
	claims, err := l.target.Claims(ctx, table.Name)
	if err != nil {
		return false, nil, fmt.Errorf("read the ledger: %w", err)
	}
	for _, claim := range claims {
		if claim.Solution == l.solution.Name {
			created = claim.Created
		} else {
			others = append(others, "the Solution "+claim.Solution)
		}
	}
	return created, others, nil
}

func (p *plan) chooseKey() error {
	names, side := p.spec.Key, func(f field) string { return f.from.Name }
	switch {
	case len(names) > 0:
	case len(p.source.Key) > 0:
		names = p.source.Key
	case p.target != nil:
		names, side = p.target.Key, func(f field) string { return f.to.Name }
	}
	copied := make([]string, len(p.fields))
	for i, f := range p.fields {
		copied[i] = side(f)
	}
	for _, name := range names {
		at := spelling.Locate(copied, name)
		switch {
		case at >= 0:
			p.key = append(p.key, at)
		case len(p.spec.Key) > 0:
			return fmt.Errorf("key names %q, which is not a column that is copied%s", name, hint(name, copied))
		case len(p.source.Key) > 0:
			return fmt.Errorf("the primary key's column %q is not copied: set key to columns that are", name)
		default:
			p.key = nil // the target makes up its own key
			return nil
		}
	}
	return nil
}

func (p *plan) chooseDeletes(others []string) error {
	p.deletes = cmp.Or(p.spec.Deletes, definition.Keep)
	if p.spec.Deletes == "" && p.owned && !p.source.IsListing() {
		p.deletes = definition.Mirror
	}
	soft := p.deletes == definition.Soft
	switch p.spareUnread(); {
	case len(p.key) == 0 && p.siblings:
		return fmt.Errorf("several entities load %s, so their rows need a key to be told apart: set key", p.spec.Into)
	case soft && len(p.key) == 0:
		return errors.New("deletes: soft needs a key: set key")
	case p.deletes != definition.Keep && len(others) > 0:
		p.share(others[0])
	}
	return p.checkOwnColumns()
}

func (p *plan) share(other string) {
	p.deletes = definition.Keep
	p.note("nothing is deleted from %s, because %s writes to it too", p.spec.Into, other)
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func (p *plan) sourceColumns() []connector.Column {
	columns := make([]connector.Column, len(p.fields))
	for i, f := range p.fields {
		columns[i] = f.from
	}
	return columns
}

func (p *plan) targetColumns() []connector.Column {
	columns := make([]connector.Column, len(p.fields))
	for i, f := range p.fields {
		columns[i] = f.to
	}
	return columns
}

// keyNames returns the names of the key among columns, which are the source's or the target's.
func (p *plan) keyNames(columns []connector.Column) []string {
	var names []string
	for _, at := range p.key {
		names = append(names, columns[at].Name)
	}
	return names
}

func (p *plan) query(after connector.Position) connector.Query {
	columns := p.sourceColumns()
	return connector.Query{Entity: p.source, Columns: columns, Where: p.spec.Where, Key: p.keyNames(columns), After: after}
}

// shape changes with anything that would make a position in the source mean something else.
// A file is known by its content, wherever it lies.
func (p *plan) shape(source connector.Session) string {
	if p.source.IsAPI() {
		return p.source.ID
	}
	parts := []string{cmp.Or(p.source.Fingerprint, p.sourceAddress, source.Address())}
	for _, f := range p.fields {
		parts = append(parts, f.from.Name, f.from.Type.String())
	}
	return fmt.Sprintf("%x", xxhash.Sum64String(fmt.Sprintf("%q %d", parts, p.key)))
}
