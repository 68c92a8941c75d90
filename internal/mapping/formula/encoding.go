package formula

import "github.com/sluice/sluice/internal/record"

// Encode appends the stored form of v to b. It loses nothing, and is a series of record values: the form, then
// a scalar itself, or the number of items and each item, which in an object follows its name.
func Encode(b []byte, v Value) []byte {
	b = record.Encode(b, record.NewInt(int64(v.form())))
	switch v.form() {
	case scalarForm:
		b = record.Encode(b, v.scalar)
	case absentForm:
	case listForm, objectForm:
		b = record.Encode(b, record.NewInt(int64(v.width())))
		for i := range v.width() {
			if v.form() == objectForm {
				b = record.Encode(b, record.NewText(v.nest.names[i]))
			}
			b = Encode(b, v.at(i))
		}
	}
	return b
}

// Decode reads what one call of Encode wrote, under a type that may have changed since.
// An Object takes its fields by name, and those that were not stored are nil.
func Decode(b []byte, t Type) (Value, error) {
	values, err := record.Decode(b)
	if err != nil {
		return Value{}, err
	}
	d := decoder{rest: values}
	v := d.value()
	if d.failed || len(d.rest) > 0 {
		return Value{}, record.ErrCorrupt
	}
	return conform(v, t), nil
}

// decoder reads stored values and remembers whether any was malformed.
type decoder struct {
	rest   []record.Value
	failed bool
}

func (d *decoder) next(want record.Kind) (v record.Value) {
	if d.failed = d.failed || len(d.rest) == 0 || (want != record.Any && d.rest[0].Kind() != want); !d.failed {
		v, d.rest = d.rest[0], d.rest[1:]
	}
	return v
}

func (d *decoder) value() Value {
	tag := d.next(record.Int).Int()
	switch tag {
	case int64(scalarForm):
		return Of(d.next(record.Any))
	case int64(absentForm):
		return absent
	case int64(listForm), int64(objectForm):
		var names []string
		var items []Value
		for n := d.next(record.Int).Int(); n != 0 && !d.failed; n-- {
			if form(tag) == objectForm {
				names = append(names, d.next(record.Text).Raw())
			}
			items = append(items, d.value())
		}
		return nested(form(tag), names, items)
	default:
		d.failed = true
		return Value{}
	}
}

// conform gives the objects within a decoded value the fields of the type.
func conform(v Value, t Type) Value {
	switch {
	case t.object != nil && v.form() == objectForm:
		items := make([]Value, len(t.object.types))
		for i, name := range t.object.layout.names {
			if at := v.nest.place(name); at >= 0 {
				items[i] = conform(v.at(at), t.object.types[i])
			}
		}
		return ObjectOf(t, items)
	case t.element != nil && v.form() == listForm:
		for i, item := range v.nest.items {
			v.nest.items[i] = conform(item, *t.element)
		}
	}
	return v
}
