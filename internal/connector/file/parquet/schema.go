package parquet

import (
	"fmt"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// maxDepth counts the levels of the schema, of which a list or a map takes two.
const maxDepth = 200

// shape is what a field is in JSON.
type shape uint8

const (
	scalar shape = iota
	object
	list
	mapping
)

// field is a node of a file's schema.
type field struct {
	name     string
	shape    shape
	repeated bool
	// defined is the definition level at which it is there, and repeats the repetition level at which it comes again.
	defined, repeats int
	children         []*field
	// first and end bound the leaves under it.
	first, end int

	// The rest is set for a leaf.
	as     record.Type
	decode decoder
	// base is connector.Int96Base or "".
	base string

	// rangeIndex is set for a column that has no leaf, and is computed from the row's number.
	rangeIndex *rangeIndex
}

func (f *field) flat() bool { return f.shape == scalar && !f.repeated }

// schema is a file's tree of fields.
type schema struct {
	columns, leaves []*field
	// rest holds the footer's elements for the fields still to come. They say more of a type than parquet-go passes on.
	rest []meta.SchemaElement
}

func (s *schema) readChildren(parent *pq.Column) (children []*field, err error) {
	for _, column := range parent.Columns() {
		e := &s.rest[0]
		s.rest = s.rest[1:]
		f := &field{name: e.Name, repeated: column.Repeated(), defined: column.MaxDefinitionLevel(), repeats: column.MaxRepetitionLevel(), first: len(s.leaves)}
		if column.Depth() > maxDepth {
			return nil, fmt.Errorf("the field %s is nested deeper than the limit of %d levels", column.Path()[0], maxDepth)
		}
		if f.children, err = s.readChildren(column); err != nil {
			return nil, err
		}
		if len(f.children) > 0 {
			f.shape = groupShape(logical(e, column), f.children)
		} else if f.as, f.decode = meaning(e, logical(e, column)); f.decode != nil && e.Type.Valid {
			s.leaves = append(s.leaves, f)
		} else {
			return nil, fmt.Errorf("the field %s has a type that Parquet does not define", f.name)
		}
		if e.Type.Valid && e.Type.V == meta.Int96 {
			f.base = connector.Int96Base
		}
		f.end, children = len(s.leaves), append(children, f)
	}
	return children, nil
}

func groupShape(annotation meta.LogicalTypeValue, children []*field) shape {
	if len(children) == 1 && children[0].repeated {
		switch annotation.(type) {
		case *meta.ListType:
			return list
		case *meta.MapType:
			if entry := children[0].children; len(entry) == 2 && entry[0].flat() {
				return mapping
			}
			return list // JSON has only scalars for keys
		}
	}
	return object
}

// element returns the field that holds a list's elements, by the format's rules for older writers too.
func (f *field) element() *field {
	inner := f.children[0]
	if len(inner.children) != 1 || inner.children[0].repeated || inner.name == "array" || inner.name == f.name+"_tuple" {
		return inner
	}
	return inner.children[0]
}

// logical returns what a field's values mean, or nil. parquet-go translates the annotations that came before logical types.
func logical(e *meta.SchemaElement, column *pq.Column) meta.LogicalTypeValue {
	switch translated := column.Type().LogicalType(); {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.MapKeyValue: // some writers put it where MAP belongs
		return &meta.MapType{}
	case translated != nil:
		return translated.Value
	default:
		return nil
	}
}
