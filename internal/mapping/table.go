package mapping

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// rows is an entity as formulas see it.
type rows struct {
	name   string
	entity *connector.Entity
	// columns are the entity's, with the types that have been found for a file's.
	columns []connector.Column
	rowType formula.Type
}

func newRows(name string, entity *connector.Entity, columns []connector.Column) rows {
	if entity.IsAPI() {
		return rows{name: name, entity: entity, columns: columns, rowType: dynamic}
	}
	fields := make([]formula.Field, len(columns))
	for i, column := range columns {
		fields[i] = formula.Field{Name: column.Name, Type: formula.Scalar(column.Type.Kind)}
		if column.Lists != nil {
			fields[i].Type = formula.Scalar(record.JSON)
		}
	}
	r := rows{name: name, entity: entity, columns: columns, rowType: formula.Object(fields)}
	if entity.IsFile() {
		r.rowType = formula.LooseObject(fields)
	}
	return r
}

// describe finds an entity, and for a file reads it to find its types.
func describe(ctx context.Context, session systems.Source, path string, ref definition.Ref) (rows, error) {
	_, name := ref.Split()
	entity, err := session.Describe(ctx, name)
	if errors.Is(err, connector.ErrNoEntity) {
		names, _ := session.Entities(ctx)
		return rows{}, definition.PartErrorf(path, "%s has no table or file %q%s", session.Address(), name, cmp.Or(spelling.Hint(name, names), schemaHint(name)))
	}
	if err != nil {
		return rows{}, err
	}
	columns := entity.Columns
	if entity.IsFile() {
		file, err := surveyFile(ctx, session, entity)
		if err != nil {
			return rows{}, err
		}
		columns = file.columns
	}
	return newRows(string(ref), entity, columns), nil
}

func schemaHint(name string) string {
	if !strings.Contains(name, ".") {
		return ""
	}
	return " (for another schema, set schema on a connection)"
}

// column finds a name exactly, or else the one name that differs only in case, or in a file's header in spacing too.
func (r *rows) column(path, name string) (int, error) {
	if at := connector.Index(r.columns, name); at >= 0 {
		return at, nil
	}
	if at := spelling.Locate(connector.Names(r.columns), name); at >= 0 && r.entity.IsFile() {
		return at, nil
	}
	alike := func(c connector.Column) bool { return strings.EqualFold(c.Name, name) }
	if at := slices.IndexFunc(r.columns, alike); at >= 0 && !slices.ContainsFunc(r.columns[at+1:], alike) {
		return at, nil
	}
	return 0, definition.PartErrorf(path, "%s has no column %q%s", r.name, name, spelling.Suggest(name, connector.Names(r.columns)))
}

func (r *rows) pick(places []int) []connector.Column {
	columns := make([]connector.Column, len(places))
	for i, at := range places {
		columns[i] = r.columns[at]
	}
	return columns
}

// typed gives a stored value its column's type. One that does not fit stays as it is, and fails a formula that minds.
func (r *rows) typed(at int, v record.Value) record.Value {
	if lists := r.columns[at].Lists; lists != nil {
		if document, ok := lists.ToJSON(v.Raw()); ok {
			return record.NewJSON(document)
		}
	}
	if t := &r.columns[at].Type; v.Kind() != t.Kind && !v.IsNull() {
		if converted, err := record.Convert(v, t, r.entity.Notation); err == nil {
			return converted
		}
	}
	return v
}

// row returns some of a row's columns as the whole row, with the others NULL.
func (r *rows) row(places []int, values []record.Value) formula.Value {
	cells := make([]record.Value, len(r.columns))
	for i, at := range places {
		cells[at] = r.typed(at, values[i])
	}
	return formula.Row(r.rowType, cells)
}

func (r *rows) everyColumn() []int {
	places := make([]int, len(r.columns))
	for at := range places {
		places[at] = at
	}
	return places
}

// table is an entity that Blocks read or write.
type table struct {
	rows
	link *link
	// What the Map does to it:
	reads, writes, deletes bool
	// renames says that an update changes a column that it matches.
	// unrepeatable says that some write, if done again, would have another effect or give another row.
	renames, unrepeatable bool
	// set holds the columns that it gives values to, and changed those of them that it updates.
	set, changed []int
	// matched leads from each column that it matches to one place in the definition where it does.
	matched map[int]string
	reach
	// updates says that Blocks change its rows, and comeAndGo that they add or remove some. A service reads it locked if it may change them.
	updates, comeAndGo, locked bool
	// needsVerification says that it has been written since verifyWrittenTables last ran.
	needsVerification bool
	sequences         []tableSequence
}

// table returns the same table for every name of one.
func (c *compiler) table(path string, ref definition.Ref) (*table, error) {
	if at := slices.IndexFunc(c.tables, func(t *table) bool { return t.name == string(ref) }); at >= 0 {
		return c.tables[at], nil
	}
	connection, _ := ref.Split()
	t := &table{link: c.sessions.links[connection], matched: map[int]string{}}
	var err error
	if t.rows, err = describe(c.ctx, t.link, path, ref); err != nil {
		return nil, err
	}
	if err := step.CheckColumns(t.entity); err != nil {
		return nil, definition.PartErrorf(path, "%s: %v", ref, err)
	}
	for _, known := range c.tables {
		switch {
		case known.entity.ID != t.entity.ID || t.entity.IsFile():
		case known.link.within != t.link.within:
			return nil, definition.PartErrorf(path, "%s is the same table as %s, and one connection would not see what the other writes: use one", ref, known.name)
		default:
			return known, nil
		}
	}
	c.tables = append(c.tables, t)
	return t, nil
}

// result is a row that a Block names.
type result struct {
	table *table
	slot  int
	// places holds the columns that formulas read of it.
	places  []int
	columns []connector.Column
}

func (c *compiler) result(path, name string, t *table, as formula.Type) (*result, error) {
	slot, err := c.give(path, name, as)
	c.results[path] = &result{table: t, slot: slot}
	return c.results[path], err
}

func (r *result) choose(formulas []*formula.Formula, all bool) {
	if r.slot == noSlot {
		return
	}
	for _, f := range formulas {
		fields, whole := f.Uses(r.slot)
		all, r.places = all || whole, append(r.places, connector.Indexes(r.table.columns, fields)...)
	}
	if r.places = union(r.places); all {
		r.places = r.table.everyColumn()
	}
	r.columns = r.table.pick(r.places)
}

// union returns the places of columns in order, each once.
func union(places ...[]int) []int {
	all := slices.Concat(places...)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(at int) bool { return at < 0 })
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(at int) bool { return slices.Contains(b, at) })
}
