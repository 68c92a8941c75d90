package formula

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// compiler turns a syntax tree into terms.
type compiler struct {
	source     string
	scope      Scope
	uses       map[int]use
	locals     []Field // those in sight, from let and from loops; each lives at its position on the stack
	mostLocals int
	isVolatile bool
}

func (c *compiler) compile(node ast.Node) (term, error) {
	switch n := node.(type) {
	case *ast.NilNode:
		return literal(n, Value{}), nil
	case *ast.BoolNode:
		return literal(n, boolean(n.Value)), nil
	case *ast.StringNode:
		return literal(n, text(n.Value)), nil
	case *ast.BytesNode:
		return literal(n, Of(record.NewBytes(n.Value))), nil
	case *ast.IdentifierNode:
		return c.name(n, n.Value)
	case *ast.PointerNode:
		return c.name(n, "#"+n.Name)
	case *ast.ChainNode: // a member of nil is nil, with or without ?.
		return c.compile(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.ArrayNode:
		return c.apply(n, &listLiteral, n.Nodes...)
	case *ast.MapNode:
		return c.object(n)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			return term{}, fmt.Errorf("%s: values have no methods; pass %s to a function", quote(n), quote(method.Node))
		}
		return c.call(n, n.Callee.String(), n.Arguments)
	default:
		return term{}, fmt.Errorf("%s: a formula is one expression, and only let ends with a semicolon", quote(n))
	}
}

func (c *compiler) compileAll(nodes ...ast.Node) ([]term, error) {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		var err error
		if terms[i], err = c.compile(node); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (c *compiler) name(node ast.Node, name string) (term, error) {
	if isNumberLiteral(name) {
		v, err := numberLiteral(name)
		return literal(node, v), err
	}
	if name == "null" {
		return literal(node, Value{}), nil
	}
	if at := c.local(name); at >= 0 {
		return term{node: node, typ: c.locals[at].Type, eval: func(e *environment) (Value, error) { return e.stack[at], nil }}, nil
	}
	if v := c.variable(node); v != nil {
		c.uses[v.Slot] = use{fields: c.uses[v.Slot].fields, whole: true}
		return read(node, v), nil
	}
	if c.isTable(node) {
		return c.table(node, name)
	}
	known := slices.Sorted(maps.Keys(c.scope.Tables))
	for _, v := range c.scope.Variables {
		known = append(known, v.Name)
		if v.Type.object != nil && v.Type.object.layout.place(name) >= 0 {
			return term{}, fmt.Errorf("unknown name %q (did you mean %s.%s?); %s", name, v.Name, name, asText(name))
		}
	}
	for _, local := range c.locals {
		known = append(known, local.Name)
	}
	meant := name
	if strings.HasPrefix(c.source, name) && prose.MatchString(c.source) { // such as N/A
		meant = c.source
	}
	return term{}, fmt.Errorf("unknown name %q%s; %s", name, spelling.Hint(name, append(known, "true", "false", "nil")), asText(meant))
}

func (c *compiler) local(name string) int {
	for at, local := range slices.Backward(c.locals) {
		if local.Name == name {
			return at
		}
	}
	return -1
}

// variable returns the variable of the scope that a node names, or nil.
func (c *compiler) variable(node ast.Node) *Variable {
	if n, ok := node.(*ast.IdentifierNode); ok && c.local(n.Value) < 0 {
		for _, v := range slices.Backward(c.scope.Variables) {
			if v.Name == n.Value {
				return &v
			}
		}
	}
	return nil
}

func read(node ast.Node, v *Variable) term {
	return term{node: node, typ: v.Type, eval: func(e *environment) (Value, error) { return e.slot(v) }}
}

// peek compiles a node without counting it as a use of a whole row.
func (c *compiler) peek(node ast.Node) (term, error) {
	if v := c.variable(node); v != nil {
		return read(node, v), nil
	}
	return c.compile(node)
}

// within compiles a node with more locals in sight, and returns the position of the first.
func (c *compiler) within(node ast.Node, locals ...Field) (body term, at int, err error) {
	at = len(c.locals)
	c.locals = append(c.locals, locals...)
	c.mostLocals = max(c.mostLocals, len(c.locals))
	body, err = c.compile(node)
	c.locals = c.locals[:at]
	return body, at, err
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) (term, error) {
	if Reserved(n.Name) {
		return term{}, fmt.Errorf("%q is a reserved word", n.Name)
	}
	value, err := c.compile(n.Value)
	if err != nil {
		return term{}, err
	}
	body, at, err := c.within(n.Expr, Field{n.Name, value.typ})
	return term{node: n, typ: body.typ, eval: func(e *environment) (Value, error) {
		v, err := value.eval(e)
		if err != nil {
			return Value{}, err
		}
		e.stack[at] = v
		return body.eval(e)
	}}, err
}

func (c *compiler) conditional(n *ast.ConditionalNode) (term, error) {
	parts, err := c.compileAll(n.Cond, n.Exp1, n.Exp2)
	if err != nil {
		return term{}, err
	}
	return term{node: n, typ: either(parts[1].typ, parts[2].typ), eval: func(e *environment) (Value, error) {
		switch holds, err := parts[0].test(e); {
		case err != nil:
			return Value{}, err
		case holds:
			return parts[1].eval(e)
		default:
			return parts[2].eval(e)
		}
	}}, parts[0].require(booleans)
}
