package mapping

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

// write is the Blocks create, update, upsert and delete: one bulk write for all the records of a window.
type write struct {
	place
	op    connector.Op
	table *table
	// columns holds match, then set, then set_on_create.
	columns    []assignment
	match, set []assignment
	result     *result
}

func writeOf(b definition.Block) (connector.Op, *definition.Write) {
	switch {
	case b.Create != nil:
		return connector.Create, b.Create
	case b.Update != nil:
		return connector.Update, b.Update
	case b.Upsert != nil:
		return connector.Upsert, b.Upsert
	default:
		return connector.Delete, b.Delete
	}
}

func (c *compiler) write(at place, path string, op connector.Op, spec *definition.Write) (_ block, err error) {
	at.label += " " + string(spec.Into)
	b := &write{place: at, op: op}
	if b.table, err = c.table(path+"/into", spec.Into); err != nil {
		return nil, err
	}
	if b.match, err = c.matching(path+"/match", b.table, spec.Match); err != nil {
		return nil, err
	}
	if b.set, err = c.assignments(path+"/set", b.table, spec.Set); err != nil {
		return nil, err
	}
	onCreate, err := c.assignments(path+"/set_on_create", b.table, spec.SetOnCreate)
	if err != nil {
		return nil, err
	}
	b.columns = slices.Concat(b.match, b.set, onCreate)
	if err := b.check(path); err != nil {
		return nil, err
	}
	c.writes, c.namesWrites = true, c.namesWrites || spec.As != ""
	b.register(spec.As != "")
	if err := b.table.loadSequences(c.ctx); err != nil {
		return nil, err
	}
	b.result, err = c.result(path+"/as", spec.As, b.table, b.table.rowType)
	return b, err
}

func (b *write) creates() bool { return b.op == connector.Create || b.op == connector.Upsert }

// given returns the columns that the Block can put a value in.
func (b *write) given() []assignment {
	if b.creates() {
		return b.columns
	}
	return b.set
}

// check finds the faults that would fail every record.
func (b *write) check(path string) error {
	for _, a := range b.given() {
		if a.column.Generated {
			return definition.PartErrorf(path, "%s computes its column %s, which cannot be written", b.table.name, a.column.Name)
		}
	}
	for at, column := range b.table.columns {
		// A trigger may supply it, and an upsert may never need to create.
		needed := b.op == connector.Create && b.table.entity.Hides == "" && column.NotNull && !column.HasDefault && !column.Generated
		if needed && !slices.Contains(placesOf(b.columns), at) {
			return definition.PartErrorf(path+"/set", "%s needs a value for %s", b.table.name, column.Name)
		}
	}
	return nil
}

func (b *write) register(named bool) {
	t := b.table
	t.writes, t.set = true, union(t.set, placesOf(b.given()))
	t.updates, t.comeAndGo = t.updates || b.op == connector.Update || b.op == connector.Upsert, t.comeAndGo || b.op != connector.Update
	if b.op == connector.Create {
		t.unrepeatable = true
		return
	}
	t.deletes = t.deletes || b.op == connector.Delete
	t.renames = t.renames || overlap(placesOf(b.match), placesOf(b.set))
	t.unrepeatable = t.unrepeatable || t.renames || (b.op == connector.Delete && named)
	t.changed = union(t.changed, placesOf(b.set))
	t.route(placesOf(b.match), true)
}

// change is one record's row.
type change struct {
	*frame
	cells []record.Value
	// absent has a byte for each column, which is 1 if it is to be left alone. It is empty if none is.
	absent string
}

func (b *write) run(w *window, frames []*frame) error {
	changes, cells := make([]change, 0, len(frames)), make([]record.Value, len(frames)*len(b.columns))
	bytes := 0
	for _, f := range frames {
		if bytes > windowBudget.Bytes { // records may share one large value
			w.cut(f.index)
			break
		}
		c := change{frame: f, cells: cells[len(changes)*len(b.columns):][:len(b.columns)]}
		err := b.evaluate(&c)
		if f.name(b.result.slot, formula.Value{}); err != nil {
			w.fault(&b.place, f, err)
			continue
		}
		if changes = append(changes, c); b.op != connector.Create {
			if err := w.guard(b.table, b.match, c.cells); err != nil {
				return err
			}
		}
		for _, cell := range c.cells {
			bytes += len(cell.Raw())
		}
	}
	if w.shares() {
		if err := b.claim(w, changes); err != nil {
			return err
		}
	}
	// Rows that are left in the window do not meet, so those that leave the same columns alone can go together.
	groups, order := map[string][]change{}, []string{}
	for _, c := range changes {
		if groups[c.absent] == nil {
			order = append(order, c.absent)
		}
		groups[c.absent] = append(groups[c.absent], c)
	}
	for _, absent := range order {
		if err := b.apply(w, slices.DeleteFunc(groups[absent], func(c change) bool { return !w.goes(c.frame) })); err != nil {
			return err
		}
	}
	return nil
}

func (b *write) evaluate(c *change) error {
	var mask []byte
	for i := range b.columns {
		value, absent, err := b.columns[i].value(c.frame)
		switch c.cells[i] = value; {
		case err != nil:
			return err
		case i < len(b.match) && value.IsNull():
			return fmt.Errorf("%s: a value to match cannot be NULL", b.columns[i].column.Name)
		case absent:
			if mask == nil {
				mask = make([]byte, len(b.columns))
			}
			mask[i] = 1
		}
	}
	c.absent = string(mask)
	return nil
}

func (c *change) leaves(column int) bool { return c.absent != "" && c.absent[column] == 1 }

// request returns the Write for changes that leave the same columns alone, and the columns that it gives a value.
func (b *write) request(changes []change) (request connector.Write, given []int) {
	request = connector.Write{Op: b.op, Entity: b.table.entity, Match: connector.Names(columnsOf(b.match)), Distinct: true, Salvage: true}
	var present []int
	for i, a := range b.columns {
		if changes[0].leaves(i) {
			continue
		}
		if i >= len(b.match) && slices.Contains(placesOf(b.match), a.at) {
			a.column.Name, a.column.Replaces = connector.Reserved+strconv.Itoa(i), a.column.Name
		}
		present, given, request.Columns = append(present, i), append(given, a.at), append(request.Columns, a.column)
		if i >= len(b.match)+len(b.set) {
			request.CreateOnly = append(request.CreateOnly, a.column.Name)
		}
	}
	cells := make([]record.Value, 0, len(changes)*len(present))
	for _, c := range changes {
		for _, i := range present {
			cells = append(cells, c.cells[i])
		}
	}
	request.Rows = record.NewCountedBatch(len(present), len(changes), cells)
	return request, given
}

func (b *write) apply(w *window, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	t := b.table
	t.needsVerification = true
	request, given := b.request(changes)
	returned, unforeseen := b.result.places, b.unforeseen(given)
	if len(unforeseen) > 0 && w.shares() {
		returned = union(returned, t.watched)
	}
	if request.Rehearsal = w.trace != nil; len(returned) > 0 {
		request.Return = t.pick(returned)
	}
	written, err := b.writeRows(w, request, changes)
	if err != nil {
		return err
	}
	if w.serves {
		t.recordSequenceValues(request, written.Outcomes)
	}
	for i, c := range changes {
		b.conclude(w, c.frame, written.Outcomes[i], written.Rejections[i], func() string { return spell(request.Columns, request.Rows.Row(i)) })
	}
	image := make([]record.Value, len(t.columns))
	for i, of := range written.Returned.For {
		row, f := written.Returned.Rows.Row(i), changes[of].frame
		if b.result.slot != noSlot {
			f.slots[b.result.slot] = t.row(returned, row)
		}
		if len(unforeseen) > 0 && w.shares() {
			scatter(image, returned, row)
			w.touchRow(f, t, image)
		}
	}
	// A refused row shows none of the values that the database made up for it, which may be why it was refused.
	if slices.ContainsFunc(unforeseen, func(c connector.Column) bool { return !t.isID(c) }) {
		if first := slices.Index(written.Outcomes, connector.Refused); first >= 0 {
			w.cut(max(changes[first].index, 1))
		}
	}
	return nil
}

var outcomeWords = map[connector.Outcome]string{
	connector.Unchanged: "unchanged", connector.Created: "would create", connector.Updated: "would update",
	connector.Deleted: "would delete", connector.Missed: "no row has",
}

func (b *write) conclude(w *window, f *frame, outcome connector.Outcome, rejection error, values func() string) {
	if outcome == connector.Refused {
		w.fault(&b.place, f, rejection)
		return
	}
	f.reached, f.wrote = true, f.wrote || (outcome != connector.Unchanged && outcome != connector.Missed)
	if outcome != connector.Missed && b.result.slot != noSlot {
		f.slots[b.result.slot] = b.table.row(nil, nil) // no formula may read a column of it
	}
	w.note(&b.place, func() string { return outcomeWords[outcome] + " " + values() })
}
