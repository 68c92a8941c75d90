package parquet

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

var errRowSize = fmt.Errorf("the row is larger than the limit of %d MB", format.MaxRowSize>>20)

// document puts a list, a map or a struct together again from the entries of its leaves, as JSON.
type document struct {
	// chunks are by leaf.
	chunks []chunk
	text   []byte
	// fault is why the value cannot be used. Its entries are read all the same, to reach the next row.
	fault error
}

func (d *document) read(f *field) (record.Value, error) {
	d.text, d.fault = d.text[:0], nil
	if !f.repeated && d.absent(f) {
		return record.Value{}, nil
	}
	d.field(f)
	for i := f.first; i < f.end; i++ {
		if c := &d.chunks[i]; c.repetition() > 0 {
			c.fail(errors.New("its rows do not end where those of the fields beside it do"))
		}
	}
	if d.fault != nil {
		return record.Value{}, d.fault
	}
	return record.NewJSON(string(d.text)), nil
}

// absent passes the one entry that each leaf has for a NULL or an empty list, if that is what comes next.
func (d *document) absent(f *field) bool {
	if d.chunks[f.first].definition() >= f.defined {
		return false
	}
	for i := f.first; i < f.end; i++ {
		_, _ = d.chunks[i].next()
	}
	return true
}

func (d *document) field(f *field) {
	switch {
	case f.repeated:
		d.repeat(f, "[]", func() { d.present(f) })
	case d.absent(f):
		d.text = append(d.text, "null"...)
	default:
		d.present(f)
	}
}

func (d *document) present(f *field) {
	switch f.shape {
	case scalar:
		d.text = d.value(f).AppendJSON(d.text)
	case list:
		inner, element := f.children[0], f.element()
		d.repeat(inner, "[]", func() {
			if element == inner {
				d.present(inner)
			} else {
				d.field(element)
			}
		})
	case mapping:
		entry := f.children[0]
		d.repeat(entry, "{}", func() { d.member(d.value(entry.children[0]).String(), entry.children[1]) })
	case object:
		mark := byte('{')
		for _, child := range f.children {
			d.text, mark = append(d.text, mark), ','
			d.member(child.name, child)
		}
		d.text = append(d.text, '}')
	}
}

func (d *document) repeat(f *field, brackets string, item func()) {
	d.text = append(d.text, brackets[0])
	for more := !d.absent(f); more; {
		if item(); len(d.text) > format.MaxRowSize {
			d.text, d.fault = d.text[:0], errRowSize
		}
		if more = d.chunks[f.first].repetition() >= f.repeats; more {
			d.text = append(d.text, ',')
		}
	}
	d.text = append(d.text, brackets[1])
}

func (d *document) member(name string, value *field) {
	d.text = append(record.NewText(name).AppendJSON(d.text), ':')
	d.field(value)
}

func (d *document) value(leaf *field) record.Value {
	v, err := d.chunks[leaf.first].next()
	d.fault = cmp.Or(d.fault, err)
	return v
}
