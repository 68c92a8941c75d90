package formula

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

var (
	indexing = function{takes: takes(aContainer, aKey), check: checkIndex, gives: indexType, run: index}
	slicing  = function{takes: takes(aSequence, aWhole, aWhole), optional: 1, gives: sequenceType, run: slice}
)

func (c *compiler) member(n *ast.MemberNode) (term, error) {
	if c.isTable(n.Node) {
		return c.apply(n, functions["lookup"], &ast.StringNode{Value: n.Node.String()}, n.Property)
	}
	name, ok := n.Property.(*ast.StringNode)
	if !ok {
		return c.apply(n, &indexing, n.Node, n.Property)
	}
	owner, err := c.peek(n.Node)
	if err != nil {
		return term{}, err
	}
	spelt := owner.typ.spelt(name.Value)
	if v := c.variable(n.Node); v != nil {
		if used := c.uses[v.Slot]; !slices.Contains(used.fields, spelt) {
			c.uses[v.Slot] = use{fields: append(used.fields, spelt), whole: used.whole}
		}
	}
	return field(n, owner, spelt)
}

func field(node ast.Node, owner term, name string) (term, error) {
	if err := owner.require(objects); err != nil {
		return term{}, blame(node, err)
	}
	typ, at := dynamic, 0
	var layout *nest
	if object := owner.typ.object; object != nil {
		if layout, at = &object.layout, object.layout.place(name); at < 0 {
			return term{}, fmt.Errorf("%s has no field %q%s", quote(owner.node), name, spelling.Suggest(name, layout.names))
		}
		typ = object.types[at]
	}
	return term{node: node, typ: typ, eval: func(e *environment) (Value, error) {
		v, err := owner.eval(e)
		switch {
		case err != nil:
			return Value{}, err
		case v.nest == layout && at < len(v.cells):
			return Of(v.cells[at]), nil
		}
		v, err = v.Member(name)
		return v, blame(node, err)
	}}, nil
}

func checkIndex(args []term) error {
	if args[0].typ.class()&objects == 0 {
		return args[1].require(numbers)
	}
	return nil
}

func indexType(args []term) Type {
	if args[0].typ.object != nil {
		return dynamic
	}
	if texts.has(args[0].typ.class()) {
		return Scalar(record.Text)
	}
	return likeItem(args)
}

// index counts from 0, or back from -1. Beyond either end it gives nil.
func index(args []Value) (Value, error) {
	if args[0].form() == objectForm {
		return args[0].Member(args[1].String())
	}
	if !numbers.has(args[1].class()) {
		return Value{}, errors.New("the index of a list or of text is a number")
	}
	at, err := convert(args[1], record.Int)
	if err != nil {
		return Value{}, err
	}
	return item(args[0], at.scalar.Int()), nil
}

func item(sequence Value, at int64) Value {
	count := int64(length(sequence))
	if at < 0 {
		at += count
	}
	switch {
	case at < 0 || at >= count:
		return Value{}
	case sequence.form() == listForm:
		return sequence.at(int(at))
	default:
		return cut(sequence, int(at), int(at)+1)
	}
}

func (c *compiler) slice(n *ast.SliceNode) (term, error) {
	operands := []ast.Node{n.Node, n.From}
	if n.From == nil {
		operands[1] = &ast.IdentifierNode{Value: "0"}
	}
	if n.To != nil {
		operands = append(operands, n.To)
	}
	return c.apply(n, &slicing, operands...)
}

func sequenceType(args []term) Type {
	if args[0].typ.kind == record.UUID {
		return Scalar(record.Text)
	}
	return likeFirst(args)
}

func slice(args []Value) (Value, error) {
	count := length(args[0])
	return cut(args[0], position(intOr(args, 1, 0), count), position(intOr(args, 2, count), count)), nil
}

// position resolves a bound that may count from the end, or lie beyond it.
func position(at, count int) int {
	if at < 0 {
		at += count
	}
	return max(0, min(at, count))
}

// cut returns the items or characters between two positions.
func cut(sequence Value, from, to int) Value {
	to = max(from, to)
	if sequence.form() == listForm {
		return ListOf(sequence.loadRange(from, to))
	}
	s := sequence.raw()
	s = s[offset(s, from):]
	return text(s[:offset(s, to-from)])
}

// offset returns the bytes that the first characters of s take.
func offset(s string, characters int) int {
	for at := range s {
		if characters == 0 {
			return at
		}
		characters--
	}
	return len(s)
}
