package formula

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// term is a compiled part of a formula.
type term struct {
	node ast.Node
	typ  Type
	eval func(*environment) (Value, error)

	constant bool
	value    Value // if constant
}

func constant(node ast.Node, typ Type, v Value) term {
	return term{node: node, typ: typ, constant: true, value: v, eval: func(*environment) (Value, error) { return v, nil }}
}

func literal(node ast.Node, v Value) term { return constant(node, Scalar(v.scalar.Kind()), v) }

// folded evaluates the term now if its operands are constant, so that its errors come before a run.
func (t term) folded(operands []term) (term, error) {
	for _, operand := range operands {
		if !operand.constant {
			return t, nil
		}
	}
	v, err := t.eval(new(environment))
	if v.size() > maxFolded {
		return t, err
	}
	return constant(t.node, t.typ, v), err
}

// literalText returns the term's value if that is constant text.
func (t *term) literalText() (string, bool) {
	return t.value.raw(), t.constant && texts.has(t.value.class())
}

// require checks the term's type before a run.
func (t *term) require(want class) error {
	if got := t.typ.class(); got&want == 0 {
		return mismatch(quote(t.node), got, want)
	}
	return nil
}

// accept checks a value of the term during a run, and opens a JSON document that is not wanted as such.
func (t *term) accept(v Value, want class) (Value, error) {
	if want.has(v.class()) {
		return v, nil
	}
	v, err := v.open()
	if err == nil && !v.IsNil() && !want.has(v.class()) {
		err = mismatch(v.quoted(), v.class(), want)
	}
	return v, blame(t.node, err)
}

// truth reads a result of the term as a condition.
func (t *term) truth(v Value, err error) (bool, error) {
	if err == nil {
		v, err = t.accept(v, booleans)
	}
	return err == nil && v.scalar.Bool(), err
}

func (t *term) test(e *environment) (bool, error) { return t.truth(t.eval(e)) }

func mismatch(what string, got, want class) error {
	return fmt.Errorf("%s is %s, not %s%s", what, got, want, got.advice(want))
}

func quote(node ast.Node) string { return oneLine(node.String()) }

// partError is an error that names the part of the formula that it came from.
type partError struct{ error }

func (e partError) Unwrap() error { return e.error }

// blame adds the part and its values to an error, unless a smaller part has the blame.
func blame(node ast.Node, err error, values ...Value) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[partError](err); ok {
		return err
	}
	given := make([]string, len(values))
	for i, v := range values {
		given[i] = v.quoted()
	}
	if len(given) > 0 {
		err = fmt.Errorf("%w (given %s)", err, strings.Join(given, ", "))
	}
	return partError{fmt.Errorf("%s: %w", quote(node), err)}
}
