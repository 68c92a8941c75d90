package formula

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice/sluice/internal/spelling"
)

// isTable reports whether a node names a lookup table that nothing shadows.
func (c *compiler) isTable(node ast.Node) bool {
	n, ok := node.(*ast.IdentifierNode)
	if ok {
		_, ok = c.scope.Tables[n.Value]
	}
	return ok && !isNumberLiteral(n.Value) && c.local(n.Value) < 0 && c.variable(n) == nil
}

// table returns a lookup table as a constant object.
func (c *compiler) table(node ast.Node, name string) (term, error) {
	entries, ok := c.scope.Tables[name]
	if !ok {
		return term{}, fmt.Errorf("lookup_tables has no %q%s", name, spelling.Suggest(name, slices.Sorted(maps.Keys(c.scope.Tables))))
	}
	var table builder
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		table.set(key, text(entries[key]))
	}
	return constant(node, dynamic, table.object()), nil
}

func lookupType(args []term) Type { return either(aTextResult(nil), likeAny(args[2:])) }

func lookup(args []Value) (Value, error) {
	if at := args[0].nest.place(args[1].String()); at >= 0 && !args[1].IsNil() {
		return args[0].at(at), nil
	}
	if len(args) > 2 {
		return args[2], nil
	}
	if args[1].IsNil() {
		return args[1], nil
	}
	return Value{}, nil
}
