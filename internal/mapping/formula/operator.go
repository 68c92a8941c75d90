package formula

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice/sluice/internal/record"
)

var unaryOperators = map[string]*function{
	"-":   {takes: takes(aNumber), gives: numberType, run: negate},
	"+":   {takes: takes(aNumber), gives: numberType, run: func(args []Value) (Value, error) { return args[0], nil }},
	"not": {takes: takes(aCondition), gives: aBoolResult, run: func(args []Value) (Value, error) { return boolean(!args[0].scalar.Bool()), nil }},
}

var binaryOperators = map[string]*function{
	"+":  {takes: takes(anAddend, anAddend), check: checkPlus, gives: plusType, run: plus},
	"-":  {takes: takes(aNumber, aNumber), gives: numberType, run: subtraction.run},
	"*":  {takes: takes(aNumber, aNumber), gives: numberType, run: multiplication.run},
	"%":  {takes: takes(aNumber, aNumber), gives: numberType, run: remainder.run},
	"/":  {takes: takes(aNumber, aNumber), gives: aDecimalResult, run: division.run},
	"**": {takes: takes(aNumber, aNumber), gives: aDecimalResult, run: exponentiation.run},
	"..": {takes: takes(aWhole, aWhole), gives: listOf(anIntResult), run: span},

	"==": equality(true),
	"!=": equality(false),
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"in": {takes: takes(aValue, orNil(parameter{class: lists | objects})), check: checkIn, gives: aBoolResult, run: in},

	"contains":   textTest(strings.Contains),
	"startsWith": textTest(strings.HasPrefix),
	"endsWith":   textTest(strings.HasSuffix),
	"matches":    {takes: takes(orNil(aText), orNil(aPattern)), gives: aBoolResult, run: falseForNil(matches)},

	"and": {takes: takes(aCondition, aCondition), compile: shortCircuit(false)},
	"or":  {takes: takes(aCondition, aCondition), compile: shortCircuit(true)},
	"??":  {takes: takes(aValue, aValue), compile: coalesce},
}

var synonyms = map[string]string{"!": "not", "&&": "and", "||": "or", "^": "**"}

func (c *compiler) operator(node ast.Node, operators map[string]*function, symbol string, operands ...ast.Node) (term, error) {
	if synonym, ok := synonyms[symbol]; ok {
		symbol = synonym
	}
	f, ok := operators[symbol]
	if !ok {
		return term{}, blame(node, fmt.Errorf("unknown operator %s", symbol))
	}
	return c.apply(node, f, operands...)
}

func (c *compiler) unary(n *ast.UnaryNode) (term, error) {
	return c.operator(n, unaryOperators, n.Operator, n.Node)
}

func (c *compiler) binary(n *ast.BinaryNode) (term, error) {
	if n.Operator == "==" || n.Operator == "!=" {
		if isNilLiteral(n.Right) {
			return c.nilTest(n, n.Left)
		}
		if isNilLiteral(n.Left) {
			return c.nilTest(n, n.Right)
		}
	}
	return c.operator(n, binaryOperators, n.Operator, n.Left, n.Right)
}

func isNilLiteral(node ast.Node) bool {
	_, isNil := node.(*ast.NilNode)
	name, isName := node.(*ast.IdentifierNode)
	return isNil || (isName && name.Value == "null")
}

func (c *compiler) nilTest(n *ast.BinaryNode, operand ast.Node) (term, error) {
	subject, err := c.peek(operand)
	want := n.Operator == "=="
	return term{node: n, typ: Scalar(record.Bool), eval: func(e *environment) (Value, error) {
		v, err := subject.eval(e)
		return boolean(v.isNull() == want), err
	}}, err
}

// shortCircuit compiles and, which the first false decides, and or, which the first true does.
func shortCircuit(decisive bool) func(ast.Node, []term) (term, error) {
	return func(node ast.Node, args []term) (term, error) {
		return term{node: node, typ: Scalar(record.Bool), eval: func(e *environment) (Value, error) {
			holds, err := args[0].test(e)
			if err == nil && holds != decisive {
				holds, err = args[1].test(e)
			}
			return boolean(holds), err
		}}.folded(args)
	}
}

func coalesce(node ast.Node, args []term) (term, error) {
	return term{node: node, typ: likeAny(args), eval: func(e *environment) (v Value, err error) {
		for i := range args {
			if v, err = args[i].eval(e); err != nil || !v.isNull() {
				break
			}
		}
		return v, err
	}}.folded(args)
}

func falseForNil(run func([]Value) (Value, error)) func([]Value) (Value, error) {
	return func(args []Value) (Value, error) {
		if args[0].IsNil() || args[1].IsNil() {
			return boolean(false), nil
		}
		return run(args)
	}
}

func textTest(test func(s, part string) bool) *function {
	return &function{takes: takes(orNil(aText), orNil(aText)), gives: aBoolResult, run: falseForNil(func(args []Value) (Value, error) {
		return boolean(test(args[0].raw(), args[1].raw())), nil
	})}
}

var errPlus = errors.New("+ takes two numbers or two texts; use decimal(x) to add, or text(x) to join")

func checkPlus(args []term) error {
	if args[0].typ.class().family()&args[1].typ.class() == 0 {
		return errPlus
	}
	return nil
}

func plusType(args []term) Type {
	switch both := args[0].typ.class().family() & args[1].typ.class().family(); both {
	case texts:
		return Scalar(record.Text)
	case numbers:
		return numberType(args)
	default:
		return dynamic
	}
}

func plus(args []Value) (Value, error) {
	switch both := args[0].class() | args[1].class(); {
	case numbers.has(both):
		return addition.run(args)
	case texts.has(both):
		return text(args[0].raw() + args[1].raw()), nil
	default:
		return Value{}, errPlus
	}
}
