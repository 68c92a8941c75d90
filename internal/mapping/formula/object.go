package formula

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// builder collects the fields of an object. A name keeps its first place and its last value.
type builder struct {
	names  []string
	items  []Value
	places map[string]int
}

func (b *builder) set(name string, v Value) {
	if at, ok := b.places[name]; ok {
		b.items[at] = v
		return
	}
	if b.places == nil {
		b.places = map[string]int{}
	}
	b.places[name], b.names, b.items = len(b.names), append(b.names, name), append(b.items, v)
}

func (b *builder) object() Value {
	v := nested(objectForm, b.names, b.items)
	v.nest.places = b.places
	return v
}

// object compiles {name: value}. Its fields are known before a run unless a name is computed.
func (c *compiler) object(n *ast.MapNode) (term, error) {
	var operands []ast.Node
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		operands = append(operands, pair.Key, pair.Value)
	}
	args, err := c.compileAll(operands...)
	if err != nil {
		return term{}, err
	}
	var fields []Field
	var values []term
	for pair := range slices.Chunk(args, 2) {
		name, ok := pair[0].literalText()
		if !ok {
			return computedObject.bind(n, args...)
		}
		if slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }) {
			return term{}, blame(n, fmt.Errorf("%q is given twice", name))
		}
		fields, values = append(fields, Field{name, pair[1].typ}), append(values, pair[1])
	}
	typ := Object(fields)
	known := function{takes: takes(aValue), gives: fixed(typ), run: func(args []Value) (Value, error) {
		return ObjectOf(typ, slices.Clone(args)), nil
	}}
	return known.bind(n, values...)
}

var computedObject = function{takes: takes(aValue), gives: aJSONResult, run: pairUp}

// pairUp makes an object of names and values in turn.
func pairUp(args []Value) (Value, error) {
	var object builder
	for pair := range slices.Chunk(args, 2) {
		if !aKey.class.has(pair[0].class()) {
			return Value{}, fmt.Errorf("%s cannot name a field", pair[0].quoted())
		}
		object.set(pair[0].String(), pair[1])
	}
	return object.object(), nil
}

func fromPairs(args []Value) (Value, error) {
	var flat []Value
	for pair := range args[0].iterateItems() {
		items, err := pair.Items()
		if err != nil || len(items) != 2 {
			return Value{}, fmt.Errorf("%s is not a list of a name and a value", pair.quoted())
		}
		flat = append(flat, items...)
	}
	return pairUp(flat)
}

// eachField returns a function that lists something for each field of an object.
func eachField(pick func(name string, v Value) Value) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) {
		var items []Value
		for i, name := range args[0].nest.names {
			if v := args[0].at(i); !v.Absent() {
				items = append(items, pick(name, v))
			}
		}
		return ListOf(items), nil
	}
}

func fieldName(name string, _ Value) Value { return text(name) }
func fieldValue(_ string, v Value) Value   { return v }
func fieldPair(name string, v Value) Value { return ListOf([]Value{text(name), v}) }

func merge(args []Value) (Value, error) {
	var merged builder
	for _, object := range args {
		if object.IsNil() {
			continue
		}
		for i, name := range object.nest.names {
			if v := object.at(i); !v.Absent() {
				merged.set(name, v)
			}
		}
	}
	return merged.object(), nil
}
