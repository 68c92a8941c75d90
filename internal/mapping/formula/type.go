package formula

import (
	"strings"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// Type is what is known of a value before a run. The zero Type is that of nil.
// It is an expectation, not a guarantee: a SQLite column may hold anything, and a bigint that overflows is a decimal.
type Type struct {
	kind    record.Kind
	object  *objectType
	element *Type
}

// Field is one member of an Object.
type Field struct {
	Name string
	Type Type
}

type objectType struct {
	layout nest // shared by every Row of the type, so that a field is found by position
	types  []Type
	loose  bool
}

// dynamic is the type of a value that is known only at run time.
var dynamic = Scalar(record.Any)

// Scalar returns the type of a column. record.Any is known only at run time, as are the members of a record.JSON.
func Scalar(kind record.Kind) Type { return Type{kind: kind} }

// Object returns the type of a row.
func Object(fields []Field) Type {
	object := &objectType{layout: nest{form: objectForm}}
	for _, field := range fields {
		object.layout.names = append(object.layout.names, field.Name)
		object.types = append(object.types, field.Type)
	}
	return Type{kind: record.JSON, object: object}
}

// LooseObject is Object for a row whose fields a formula may name in another case or spacing.
func LooseObject(fields []Field) Type {
	t := Object(fields)
	t.object.loose = true
	return t
}

// spelt returns the name that the type has for the field which a formula names.
func (t Type) spelt(name string) string {
	if t.object != nil && t.object.loose {
		if at := spelling.Locate(t.object.layout.names, name); at >= 0 {
			return t.object.layout.names[at]
		}
	}
	return name
}

// List returns the type of a list.
func List(element Type) Type { return Type{kind: record.JSON, element: &element} }

// Kind returns the kind that the type's values are written as: record.JSON for objects and lists.
func (t Type) Kind() record.Kind { return t.kind }

// Element returns the type of the items, if a value of the type may be a list.
func (t Type) Element() (Type, bool) {
	if t.element != nil {
		return *t.element, true
	}
	if t.isOpen() {
		return dynamic, true
	}
	return Type{}, false
}

// Fields returns the fields of an Object, and none for any other type.
func (t Type) Fields() []Field {
	if t.object == nil {
		return nil
	}
	fields := make([]Field, len(t.object.types))
	for i, name := range t.object.layout.names {
		fields[i] = Field{name, t.object.types[i]}
	}
	return fields
}

func (t Type) String() string {
	switch {
	case t.object != nil:
		return "{" + strings.Join(t.object.layout.names, ", ") + "}"
	case t.element != nil:
		return "list of " + t.element.String()
	case t.kind == record.Null:
		return "nil"
	default:
		return t.kind.String()
	}
}

// isOpen reports whether the type rules nothing out.
func (t Type) isOpen() bool {
	return t.object == nil && t.element == nil && (t.kind == record.Any || t.kind == record.JSON || t.kind == record.Null)
}

// Unify returns a type through which values of both types can be read as they are.
// It fails for rows with different fields, and for a row or a list against something that cannot be one.
func Unify(a, b Type) (Type, bool) {
	switch {
	case a == b, b.kind == record.Null:
		return a, true
	case a.kind == record.Null:
		return b, true
	case a.object != nil && b.object != nil:
		return unifyObjects(a, b)
	case a.element != nil && b.element != nil:
		element, ok := Unify(*a.element, *b.element)
		return List(element), ok
	default:
		return dynamic, a.isOpen() || b.isOpen() || (a.kind != record.JSON && b.kind != record.JSON)
	}
}

func unifyObjects(a, b Type) (Type, bool) {
	fields := a.Fields()
	ok := len(fields) == len(b.object.types)
	for i := 0; ok && i < len(fields); i++ {
		at := b.object.layout.place(fields[i].Name)
		if ok = at >= 0; ok {
			fields[i].Type, ok = Unify(fields[i].Type, b.object.types[at])
		}
	}
	return Object(fields), ok
}

// either is the type of a value that has one of two types.
func either(a, b Type) Type {
	if a.kind != b.kind && numbers.has(a.class()) && numbers.has(b.class()) {
		return Scalar(record.Decimal)
	}
	if t, ok := Unify(a, b); ok {
		return t
	}
	return dynamic
}
