package formula

import (
	"github.com/expr-lang/expr/ast"
)

var emptyList = ListOf(nil)

// loop is one pass of a function such as map over a list.
type loop struct {
	env       *environment
	body      *term
	at        int // of the locals #, #index and #acc
	list      Value
	itemCount int
	extra     []Value // the argument after the body, if there is one
}

func (c *compiler) loop(node ast.Node, f *function, operands []ast.Node) (term, error) {
	var body ast.Node = &ast.PointerNode{}
	outer := operands[:1:1]
	if len(operands) > 1 {
		body, outer = operands[1].(*ast.PredicateNode).Node, append(outer, operands[2:]...)
	}
	terms, err := c.compileAll(outer...)
	if err != nil {
		return term{}, err
	}
	if err := terms[0].require(lists); err != nil {
		return term{}, blame(node, err)
	}
	locals := []Field{{"#", likeItem(terms)}, {"#index", anIntResult(nil)}}
	if f.accumulates {
		locals = append(locals, Field{"#acc", dynamic})
	}
	each, at, err := c.within(body, locals...)
	if err != nil {
		return term{}, err
	}
	args := append([]term{terms[0], each}, terms[1:]...)
	return term{node: node, typ: f.gives(args), eval: func(e *environment) (Value, error) {
		l := loop{env: e, body: &args[1], at: at, list: emptyList}
		v, err := l.run(f, args)
		return v, blame(node, err)
	}}, blame(node, f.checkArguments(args))
}

func (l *loop) run(f *function, args []term) (Value, error) {
	for i := 0; i < len(args); i += 2 { // all but the body
		v, err := args[i].eval(l.env)
		if err == nil {
			v, err = f.takes[i].accept(&args[i], v)
		}
		switch {
		case err != nil || (v.IsNil() && !f.takes[i].nullable):
			return v, err
		case i > 0:
			l.extra = []Value{v}
		case !v.IsNil():
			l.list, l.itemCount = v, v.width()
		}
	}
	return f.loop(l)
}

// eval evaluates the body for one item.
func (l *loop) eval(i int) (Value, error) {
	if l.env.turns++; l.env.turns > maxTurns {
		return Value{}, errTurns
	}
	l.env.stack[l.at], l.env.stack[l.at+1] = l.list.at(i), integer(i)
	return l.body.eval(l.env)
}

func (l *loop) evalAll() ([]Value, error) {
	results, size := make([]Value, l.itemCount), 0
	for i := range l.itemCount {
		var err error
		if results[i], err = l.eval(i); err != nil {
			return nil, err
		}
		if size += results[i].size(); size > maxSize {
			return nil, errSize
		}
	}
	return results, nil
}

// search returns the positions of the first items for which the body is as wanted, up to a number of them or -1 for all.
func (l *loop) search(want bool, most int) (found []int, err error) {
	for i := 0; i < l.itemCount && len(found) != most; i++ {
		holds, err := l.body.truth(l.eval(i))
		if err != nil {
			return nil, err
		}
		if holds == want {
			found = append(found, i)
		}
	}
	return found, nil
}

// quantifier returns a function that tests how many items, of the first most, give what is wanted.
func quantifier(want bool, most, needed int) *function {
	return &function{takes: takes(orNil(aList), aCondition), gives: aBoolResult, loop: func(l *loop) (Value, error) {
		found, err := l.search(want, most)
		return boolean(len(found) == needed), err
	}}
}

func (l *loop) count() (Value, error) {
	found, err := l.search(true, -1)
	return integer(len(found)), err
}

func (l *loop) filter() (Value, error) {
	found, err := l.search(true, -1)
	kept := make([]Value, len(found))
	for i, at := range found {
		kept[i] = l.list.at(at)
	}
	return ListOf(kept), err
}

func (l *loop) find() (Value, error) {
	found, err := l.search(true, 1)
	if len(found) == 0 {
		return Value{}, err
	}
	return l.list.at(found[0]), nil
}

func (l *loop) findLast() (Value, error) {
	kept, err := l.filter()
	return item(kept, -1), err
}

func (l *loop) findIndex() (Value, error) {
	found, err := l.search(true, 1)
	return integer(append(found, -1)[0]), err
}

func (l *loop) transform() (Value, error) {
	results, err := l.evalAll()
	return ListOf(results), err
}

func (l *loop) sum() (Value, error) {
	sum := integer(0)
	for i := range l.itemCount {
		v, err := l.eval(i)
		if err == nil && !v.IsNil() {
			sum, err = addNumber(sum, v)
		}
		if err != nil {
			return Value{}, err
		}
	}
	return sum, nil
}

func (l *loop) sortBy() (Value, error) {
	keys, err := l.evalAll()
	if err != nil {
		return Value{}, err
	}
	return sorted(l.list.loadItems(), keys, textOr(l.extra, 0, "asc"))
}

func (l *loop) groupBy() (Value, error) {
	keys, err := l.evalAll()
	var groups builder
	members := map[string][]Value{}
	for i, key := range keys {
		name := key.String()
		members[name] = append(members[name], l.list.at(i))
		groups.set(name, Value{})
	}
	for i, name := range groups.names {
		groups.items[i] = ListOf(members[name])
	}
	return groups.object(), err
}

func (l *loop) reduce() (result Value, err error) {
	start := 0
	if len(l.extra) > 0 {
		result = l.extra[0]
	} else if l.itemCount > 0 {
		result, start = l.list.at(0), 1
	}
	for i := start; i < l.itemCount && err == nil; i++ {
		l.env.stack[l.at+2] = result
		result, err = l.eval(i)
	}
	return result, err
}

func sumType(args []term) Type { return numberType(args[1:]) }
