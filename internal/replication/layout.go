package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// batch is a page of an API's records, with their fields.
type batch struct {
	connector.Page
	records []string
	columns []connector.Column
	fault   error
}

func newBatch(_ context.Context, page connector.Page) *batch {
	b, fields := &batch{Page: page, records: make([]string, page.Rows.Len())}, document.Fields{}
	for i := 0; i < len(b.records) && b.fault == nil; i++ {
		b.records[i] = page.Rows.Cell(i, 0).Raw()
		b.fault = fields.Learn(b.records[i], record.Notation{})
	}
	b.columns = fields.Columns()
	return b
}

// rows returns the records as rows of some fields.
func (b *batch) rows(names []string) connector.Page {
	page := document.NewFields(names).Page(b.records)
	page.After, page.Last = b.After, b.Last
	return page
}

// isKey reports whether a field tells all the records apart.
func (b *batch) isKey(name string) bool {
	rows, seen := b.rows([]string{name}).Rows, map[record.Value]bool{}
	for i := range rows.Len() {
		if v := rows.Cell(i, 0); !v.IsNull() {
			seen[v] = true
		}
	}
	return len(seen) > 0 && len(seen) == rows.Len()
}

// layout is what is known so far of the fields of an API's entity.
type layout struct {
	spec   definition.Entity
	entity *connector.Entity
	// table is the target's, or nil.
	table *connector.Entity
	// names are those of all the fields, and shown those that are columns. One that has only been null has no type to be given yet.
	names, shown []string
}

func (l *link) newLayout(ctx context.Context, name string, known []string) (y *layout, err error) {
	y = &layout{names: slices.Clone(known)}
	y.spec, _ = l.solution.Entity(name)
	if y.entity, err = l.source.Describe(ctx, name); err == nil {
		err = l.source.Validate(ctx, connector.Query{Entity: y.entity, Where: y.spec.Where})
	}
	if err != nil || l.files != nil {
		return y, err
	}
	if y.table, err = l.target.Describe(ctx, y.spec.Into); err != nil && !errors.Is(err, connector.ErrNoEntity) {
		return nil, fmt.Errorf("describe the target: %w", err)
	}
	return y, nil
}

// inTable reports whether the table has a field's column.
func (y *layout) inTable(name string) bool {
	settings := slices.Sorted(maps.Keys(y.spec.Columns))
	if at := spelling.Locate(settings, name); at >= 0 {
		name = cmp.Or(y.spec.Columns[settings[at]].Into, name)
	}
	return y.table != nil && spelling.Locate(connector.Names(y.table.Columns), name) >= 0
}

// forgetDropped keeps a field that the API may no longer have from bringing back its column.
func (y *layout) forgetDropped() {
	y.names = slices.DeleteFunc(y.names, func(name string) bool { return !y.inTable(name) && spelling.Locate(y.spec.ExcludeColumns, name) < 0 })
}

// learn returns the entity with the fields so far, each with the type of its values in a batch, and whether they are others than before.
func (y *layout) learn(b *batch) (_ *connector.Entity, isNew bool, err error) {
	holds := make(map[string]record.Type, len(b.columns))
	for _, column := range b.columns {
		if holds[column.Name] = column.Holds; !slices.Contains(y.names, column.Name) {
			y.names = append(y.names, column.Name)
		}
	}
	if b.fault != nil || len(y.names) > document.MostFields {
		return nil, false, document.ErrTooManyFields
	}
	e := *y.entity
	e.Notes = step.SinceNotes(&e, y.spec.NetChange)
	if e.Columns = nil; e.Key == nil && y.spec.Key == nil && y.table == nil && b.isKey("id") {
		e.Key, e.Notes = []string{"id"}, append(e.Notes, "the key is taken to be id, so of two records with one id the later wins: if that is wrong, set key")
	}
	needed := slices.Concat(y.spec.Key, e.Key, []string{y.spec.NetChange})
	for _, name := range y.names {
		if holds[name].Kind != record.Null || b.Last || slices.Contains(y.shown, name) || spelling.Locate(needed, name) >= 0 || y.inTable(name) {
			e.Columns = append(e.Columns, document.Column(name, holds[name]))
		}
	}
	if len(y.spec.Key) == 0 {
		for _, name := range e.Key {
			if spelling.Locate(y.names, name) < 0 {
				return nil, false, fmt.Errorf("key names %q, which the API's records do not have%s", name, hint(name, y.names))
			}
		}
	}
	shown := connector.Names(e.Columns)
	isNew, y.shown = !slices.Equal(shown, y.shown), shown
	return &e, isNew, nil
}

// unmet returns a note for each field that the definition names and no record has had.
func (y *layout) unmet() (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(y.spec.Columns)) {
		if spelling.Locate(y.names, name) < 0 && !slices.Contains(y.spec.ExcludeColumns, name) {
			notes = append(notes, fmt.Sprintf("columns names %q, which no record has%s", name, hint(name, y.names)))
		}
	}
	return notes
}

// shown is an API that is described by the fields that have been met.
type shown struct {
	systems.Source
	entity *connector.Entity
}

func (s shown) Describe(context.Context, string) (*connector.Entity, error) { return s.entity, nil }

func (l *link) showing(entity *connector.Entity) *link {
	through := *l
	through.source = shown{l.source, entity}
	return &through
}

// sampled returns the link itself, or for an API one that shows the fields of its first page.
func (l *link) sampled(ctx context.Context, name string) (*link, error) {
	if _, isAPI := l.source.(connector.API); !isAPI {
		return l, nil
	}
	y, err := l.newLayout(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	page, err := step.ReadPage(ctx, l.source, connector.Query{Entity: y.entity, Columns: y.entity.Columns, Most: step.MostRows}, step.OperationBytes)
	if page.Last = true; err != nil {
		return nil, fmt.Errorf("read the source: %w", err)
	}
	if page.Rows.Len() == 0 {
		return nil, fmt.Errorf("the API has no records: %w", step.ErrNoColumns)
	}
	described, _, err := y.learn(newBatch(ctx, page))
	return l.showing(described), err
}

// heldTypes is the survey of an API, whose fields show the types that they hold. A column keeps its type if it can.
func heldTypes(p *plan) map[int]record.Type {
	types := map[int]record.Type{}
	for i, f := range p.fields {
		have, holds := f.to.Type, f.from.Holds
		want := document.Union(record.Type{Kind: have.Kind, Scale: have.Scale}, holds)
		switch {
		case have.Kind != record.Null && (want.Kind == have.Kind || have.Kind == record.Text):
			want = have
		case want.Kind == record.Null, want.Kind == record.JSON && have.Kind != record.Null,
			want.Kind == record.Decimal && slices.Contains(p.key, i): // the keys 1.1 and 1.10
			want = record.Type{Kind: record.Text}
		}
		types[i] = want
	}
	return types
}
