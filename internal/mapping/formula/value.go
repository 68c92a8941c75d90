package formula

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/record"
)

// Value is a scalar, an object or a list. The zero Value is nil. A Value never changes.
type Value struct {
	scalar record.Value
	cells  []record.Value // of a Row
	nest   *nest          // nil for a scalar
}

// form is what a Value is made of. The numbers are part of the stored encoding: add, never renumber.
type form uint8

const (
	scalarForm form = iota
	absentForm
	listForm
	objectForm
)

// nest is what a Value holds beyond a scalar.
type nest struct {
	form   form
	names  []string
	items  []Value        // of a list, or of an object that is not a Row
	places map[string]int // of the names, in an object that may be wide
	size   int            // of the names and items, by Value.size
	// external, if not nil, holds the items of a list in place of items.
	external External
}

func (n *nest) place(name string) int {
	if n.places == nil {
		return slices.Index(n.names, name)
	}
	if at, ok := n.places[name]; ok {
		return at
	}
	return -1
}

var absent = Value{nest: &nest{form: absentForm}}

// Missing returns the Value that is Absent.
func Missing() Value { return absent }

// Of returns a scalar.
func Of(v record.Value) Value { return Value{scalar: v} }

// Row returns an object that shares the cells. The type is an Object with a scalar field for each cell.
func Row(t Type, cells []record.Value) Value {
	return Value{cells: cells[:min(len(cells), len(t.object.types))], nest: &t.object.layout}
}

// ObjectOf returns an object that shares the items. The type is an Object with a field for each item.
func ObjectOf(t Type, items []Value) Value { return nested(objectForm, t.object.layout.names, items) }

// ListOf returns a list that shares the items.
func ListOf(items []Value) Value { return nested(listForm, nil, items) }

func nested(form form, names []string, items []Value) Value {
	n := &nest{form: form, names: names, items: items}
	for _, name := range names {
		n.size += len(name)
	}
	for _, item := range items {
		n.size += item.size()
	}
	return Value{nest: n}
}

func text(s string) Value   { return Of(record.NewText(s)) }
func integer(n int) Value   { return Of(record.NewInt(int64(n))) }
func boolean(b bool) Value  { return Of(record.NewBool(b)) }
func (v Value) raw() string { return v.scalar.Raw() }

func (v Value) form() form {
	if v.nest == nil {
		return scalarForm
	}
	return v.nest.form
}

// IsNil reports whether the value is nil, which is SQL's NULL.
func (v Value) IsNil() bool { return v.scalar.IsNull() && v.form() <= absentForm }

// isNull is IsNil for the tests within a formula, which a JSON document of just null passes too.
func (v Value) isNull() bool {
	return v.IsNil() || (v.scalar.Kind() == record.JSON && record.TrimJSON(v.raw()) == "null")
}

// Absent reports whether the value is nil because a JSON document lacks the member.
func (v Value) Absent() bool { return v.form() == absentForm || v.scalar.IsAbsent() }

// Record returns what is written to a column: objects and lists as exact JSON.
func (v Value) Record() record.Value {
	if v.form() <= absentForm {
		return v.scalar
	}
	return record.NewJSON(string(appendJSON(nil, v)))
}

// Items returns the items of a list or a JSON array, which the caller must not change. Nil has none.
func (v Value) Items() ([]Value, error) {
	cursor, err := NewCursor(v)
	return cursor.LoadRemaining(), err
}

// Member returns a field of an object or a JSON document. It is Absent if there is none of that name.
func (v Value) Member(name string) (Value, error) {
	if v.scalar.Kind() == record.JSON {
		return jsonMember(v.raw(), name)
	}
	if v.IsNil() {
		return v, nil
	}
	if v.form() != objectForm {
		return Value{}, fmt.Errorf("%s has no fields", v.quoted())
	}
	if i := v.nest.place(name); i >= 0 {
		return v.at(i), nil
	}
	return absent, nil
}

// at returns a field or an item by position.
func (v Value) at(i int) Value {
	switch {
	case i < len(v.cells):
		return Of(v.cells[i])
	case i < len(v.nest.items):
		return v.nest.items[i]
	case v.nest.external != nil:
		return v.nest.external.Get(i)
	default: // a Row with too few cells
		return absent
	}
}

// width is the number of fields or items.
func (v Value) width() int {
	if v.nest.external != nil {
		return v.nest.external.Len()
	}
	return len(v.cells) + len(v.nest.items)
}

// String returns the value for people: text as it is, objects and lists as JSON.
func (v Value) String() string {
	if v.IsNil() {
		return "nil"
	}
	return v.Record().String()
}

// quoted returns the start of the value for an error message.
func (v Value) quoted() string {
	if v.scalar.Kind() == record.Text {
		return fmt.Sprintf("%q", shorten(v.raw()))
	}
	return oneLine(v.String())
}
