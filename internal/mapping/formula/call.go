package formula

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// function describes a function or an operator. It has one of run, loop and compile.
type function struct {
	takes       []parameter
	optional    int  // how many of the last parameters may be left out
	variadic    bool // the last parameter repeats
	volatile    bool // the result changes from call to call
	accumulates bool // the body of its loop may name #acc
	gives       func(args []term) Type
	// check refuses, before a run, arguments that do not go together. It may replace literals.
	check func(args []term) error
	// rehearsed has run tried on samples before a run, where it can fail for its arguments' types and literals.
	rehearsed bool

	// run gets arguments that fit the parameters, and must not keep the slice.
	run func(args []Value) (Value, error)
	// loop takes a list, and a second argument that is evaluated for each item.
	loop func(l *loop) (Value, error)
	// compile is for what does not evaluate all of its arguments.
	compile func(node ast.Node, args []term) (term, error)
}

// parameter is what a function takes in one place.
type parameter struct {
	class    class
	nullable bool               // otherwise nil is the result, and the function is not run
	whole    bool               // the function gets an Int
	table    bool               // the function gets the lookup table that is named here
	literal  func(string) error // checks text that is known before a run
}

func (f *function) parameter(i int) *parameter { return &f.takes[min(i, len(f.takes)-1)] }

func (f *function) checkCount(name string, count int) error {
	fewest, most := len(f.takes)-f.optional, len(f.takes)
	if count >= fewest && (count <= most || f.variadic) {
		return nil
	}
	want := fmt.Sprintf("%d arguments", most)
	switch {
	case f.variadic:
		want = fmt.Sprintf("%d or more arguments", fewest)
	case fewest < most:
		want = fmt.Sprintf("%d to %d arguments", fewest, most)
	case most == 1:
		want = "1 argument"
	}
	return fmt.Errorf("%s takes %s, not %d", name, want, count)
}

func (c *compiler) call(node ast.Node, name string, args []ast.Node) (term, error) {
	f, ok := functions[name]
	if !ok {
		return term{}, fmt.Errorf("unknown function %q%s", name, spelling.Suggest(name, slices.Sorted(maps.Keys(functions))))
	}
	if err := f.checkCount(name, len(args)); err != nil {
		return term{}, blame(node, err)
	}
	if f.loop != nil {
		return c.loop(node, f, args)
	}
	c.isVolatile = c.isVolatile || f.volatile
	return c.apply(node, f, args...)
}

func (c *compiler) apply(node ast.Node, f *function, operands ...ast.Node) (term, error) {
	args, err := c.compileAll(operands...)
	if err != nil {
		return term{}, err
	}
	if len(args) > 0 && f.takes[0].table {
		name, ok := args[0].literalText()
		if !ok {
			return term{}, blame(node, errors.New("name the table in quotes"))
		}
		if args[0], err = c.table(args[0].node, name); err != nil {
			return term{}, err
		}
	}
	return f.bind(node, args...)
}

// bind checks the arguments and returns the call.
func (f *function) bind(node ast.Node, args ...term) (term, error) {
	if err := f.checkArguments(args); err != nil {
		return term{}, blame(node, err)
	}
	if f.compile != nil {
		return f.compile(node, args)
	}
	call := term{node: node, typ: f.gives(args), eval: func(e *environment) (Value, error) {
		base := len(e.stack)
		v, err := f.invoke(e, node, args)
		e.stack = e.stack[:base]
		return v, err
	}}
	if f.volatile {
		return call, nil
	}
	return call.folded(args)
}

func (f *function) checkArguments(args []term) error {
	for i := range args {
		p, arg := f.parameter(i), &args[i]
		err := arg.require(p.class)
		if s, ok := arg.literalText(); err == nil && ok && p.literal != nil {
			err = p.literal(s)
		}
		if err == nil && arg.constant {
			_, err = p.accept(arg, arg.value)
		}
		if err != nil {
			return err
		}
	}
	if f.rehearsed {
		return f.rehearse(args)
	}
	if f.check != nil {
		return f.check(args)
	}
	return nil
}

// samples are values that no rehearsed function can object to but for their kind.
var samples = map[record.Kind]record.Value{
	record.Int:       record.NewInt(0),
	record.Date:      record.NewDate(0),
	record.Time:      record.NewClock(record.Time, 0, 0),
	record.Timestamp: record.NewClock(record.Timestamp, 0, 0),
	record.Instant:   record.NewClock(record.Instant, 0, 0),
}

func (f *function) rehearse(args []term) error {
	values := make([]Value, len(args))
	for i := range args {
		if values[i] = args[i].value; !args[i].constant {
			values[i] = Of(samples[args[i].typ.kind])
		}
		if values[i], _ = f.parameter(i).accept(&args[i], values[i]); values[i].IsNil() {
			return nil
		}
	}
	_, err := f.run(values)
	return err
}

func (p *parameter) accept(arg *term, v Value) (Value, error) {
	v, err := arg.accept(v, p.class)
	if err != nil || !p.whole || v.scalar.Kind() == record.Int || v.IsNil() {
		return v, err
	}
	v, err = convert(v, record.Int)
	return v, blame(arg.node, err)
}

// invoke leaves the arguments on the stack.
func (f *function) invoke(e *environment, node ast.Node, args []term) (Value, error) {
	base := len(e.stack)
	for i := range args {
		p := f.parameter(i)
		v, err := args[i].eval(e)
		if err == nil {
			v, err = p.accept(&args[i], v)
		}
		if err != nil || (v.IsNil() && !p.nullable) {
			return v, err
		}
		e.stack = append(e.stack, v)
	}
	v, err := f.run(e.stack[base:])
	if err == nil {
		err = e.admit(v)
	}
	if err != nil {
		return Value{}, blame(node, err, e.stack[base:]...)
	}
	return v, nil
}

// textOr returns an optional argument.
func textOr(args []Value, i int, otherwise string) string {
	if i < len(args) {
		return args[i].raw()
	}
	return otherwise
}

// intOr returns an optional whole argument, cut to a range that is beyond every limit and safe to add within.
func intOr(args []Value, i, otherwise int) int {
	if i < len(args) {
		return int(max(-1<<30, min(args[i].scalar.Int(), 1<<30)))
	}
	return otherwise
}

func fixed(t Type) func([]term) Type { return func([]term) Type { return t } }

func likeFirst(args []term) Type {
	if args[0].typ.isOpen() {
		return dynamic
	}
	return args[0].typ
}

func likeAny(args []term) (t Type) {
	for _, arg := range args {
		t = either(t, arg.typ)
	}
	return t
}

func likeItem(args []term) Type {
	if element, ok := args[0].typ.Element(); ok {
		return element
	}
	return args[0].typ
}

func likeLast(args []term) Type { return args[len(args)-1].typ }

func listOf(item func([]term) Type) func([]term) Type {
	return func(args []term) Type { return List(item(args)) }
}
