package compare

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// identity stands for a row. A key meets every other key, so it gets 128 bits. Content meets only that of its key.
type identity struct {
	key     [2]uint64
	content uint64
}

// entry is a row's identity, and how many rows came before it.
type entry struct {
	identity
	place uint64
}

// digester reads one side.
type digester struct {
	Side
	columns []Column
	key     []int
	// form gives a value of this side the form in which it is compared.
	form func(*Column, record.Value, record.Notation) record.Value
	// seeds are random, so no two rows collide in every comparison.
	seeds [2]maphash.Seed
	// verbatim says that both sides' rows have the same columns of the same types.
	verbatim bool
	// oneNull says that the target is a JSON file, which writes NULL and JSON's null alike.
	oneNull bool

	cells  []record.Value
	buffer []byte
}

func (t *Tables) digesters() (source, target *digester) {
	d := digester{columns: t.Columns, key: t.Key, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
	d.verbatim = !t.Source.Marked && !t.Target.Marked && !slices.ContainsFunc(t.Columns, func(c Column) bool { return !c.identical })
	d.oneNull = t.Target.Notation.JSON
	other := d
	d.Side, d.form = t.Source, (*Column).sourceForm
	other.Side, other.form = t.Target, (*Column).targetForm
	return &d, &other
}

// each visits every row that counts.
func (d *digester) each(ctx context.Context, visit func(e entry, page *connector.Page, row int) error) error {
	var place uint64
	return d.Read(ctx, func(page connector.Page) error {
		for row := range page.Rows.Len() {
			id, counts := d.identify(&page, row)
			if !counts {
				continue
			}
			if err := visit(entry{id, place}, &page, row); err != nil {
				return err
			}
			place++
		}
		return nil
	})
}

func (d *digester) identify(page *connector.Page, row int) (id identity, counts bool) {
	if _, faulty := page.Faults[row]; faulty && page.Lines != nil {
		// No encoded value starts so, and the row therefore matches none.
		return identity{key: d.wide(binary.AppendVarint([]byte{byte(record.Any)}, int64(page.Lines[row])))}, true
	}
	var content []byte
	b := d.buffer[:0]
	if wire, ok := page.Rows.Packed().(record.Wire); ok && d.verbatim {
		for _, at := range d.key {
			b = record.Encode(b, page.Rows.Cell(row, d.Places[at]))
		}
		content = wire.Bytes(page.Rows.Origin(row))
	} else {
		cells := d.row(page.Rows, row)
		if d.Marked && !cells[len(cells)-1].IsNull() {
			return id, false
		}
		for _, at := range d.key {
			b = record.Encode(b, d.value(cells, at))
		}
		end := len(b)
		for at := range d.columns {
			b = record.Encode(b, d.value(cells, at))
		}
		b, content = b[:end], b[end:]
	}
	if d.buffer = b; len(d.key) == 0 {
		return identity{key: d.wide(content)}, true
	}
	return identity{key: d.wide(b), content: maphash.Bytes(d.seeds[0], content)}, true
}

func (d *digester) wide(b []byte) [2]uint64 {
	return [2]uint64{maphash.Bytes(d.seeds[0], b), maphash.Bytes(d.seeds[1], b)}
}

// row is Batch.Row without an allocation. The result lasts until the next call.
func (d *digester) row(rows record.Batch, row int) []record.Value {
	switch packed := rows.Packed(); {
	case packed == nil:
		return rows.Row(row)
	case d.cells == nil:
		d.cells = rows.Row(row)
	default:
		packed.Unpack(rows.Origin(row), d.cells)
	}
	return d.cells
}

// stored returns a column's value as this side has it.
func (d *digester) stored(cells []record.Value, column int) record.Value {
	if at := d.Places[column]; at >= 0 {
		return cells[at]
	}
	return record.Value{}
}

// value returns a column's value as it is compared.
func (d *digester) value(cells []record.Value, column int) record.Value {
	v, c := d.stored(cells, column), &d.columns[column]
	switch {
	case v.IsNull(): // it may be absent
		return record.Value{}
	case c.identical:
		return v
	}
	if v = d.form(c, v, d.Notation); d.oneNull && v == record.NewJSON("null") {
		return record.Value{}
	}
	return v
}
