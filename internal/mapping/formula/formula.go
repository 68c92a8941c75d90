// Package formula compiles the formulas of a Map. They have expr's syntax, and run as closures over exact record values.
package formula

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Variable is a name for one of the slots that a formula is evaluated on.
type Variable struct {
	Name string
	Slot int
	Type Type
}

// Scope is what a formula may name.
type Scope struct {
	// Variables shadow those before them, and Tables.
	Variables []Variable
	// Tables are the lookup tables, by name.
	Tables map[string]map[string]string
}

// Formula is a compiled formula. It is safe for concurrent use.
type Formula struct {
	root       term
	locals     int
	uses       map[int]use
	isVolatile bool
}

// use is what a formula reads of one slot.
type use struct {
	fields []string
	whole  bool
}

// Compile checks a formula against the scope. The error is one line.
func Compile(source string, scope Scope) (*Formula, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	c := compiler{source: strings.TrimSpace(source), scope: scope, uses: map[int]use{}}
	root, err := c.compile(tree)
	if err != nil {
		return nil, err
	}
	return &Formula{root: root, locals: c.mostLocals, uses: c.uses, isVolatile: c.isVolatile}, nil
}

// Type returns what is known of the result.
func (f *Formula) Type() Type { return f.root.typ }

// Constant returns the result of a formula that is known to give the same one every time.
func (f *Formula) Constant() (Value, bool) { return f.root.value, f.root.constant }

// IsVolatile reports whether the formula calls a function such as now or uuid, whose result changes from call to call.
func (f *Formula) IsVolatile() bool { return f.isVolatile }

// CheckCondition says why Test could never succeed.
func (f *Formula) CheckCondition() error { return f.root.require(booleans) }

// Uses returns the fields that the formula reads of the row in a slot.
// Whole means that it uses the row otherwise than by a field or a nil test.
func (f *Formula) Uses(slot int) (fields []string, whole bool) {
	return slices.Clone(f.uses[slot].fields), f.uses[slot].whole
}

// Eval returns the result. It does not change the slots. An error quotes the part that failed, and its values.
func (f *Formula) Eval(slots []Value) (Value, error) {
	e := environments.Get().(*environment)
	*e = environment{slots: slots, stack: slices.Grow(e.stack[:0], f.locals)[:f.locals]}
	v, err := f.root.eval(e)
	e.slots = nil
	environments.Put(e)
	if err != nil {
		return Value{}, err
	}
	return v, nil
}

// Test evaluates the formula as a condition, in which nil is false.
func (f *Formula) Test(slots []Value) (bool, error) { return f.root.truth(f.Eval(slots)) }

// Reserved reports whether a word cannot name a variable. The names of functions can.
func Reserved(name string) bool { return slices.Contains(reserved, name) }

var reserved = strings.Fields("nil null true false and or not in if else let matches contains startsWith endsWith")

// environment is the state of one evaluation.
type environment struct {
	slots []Value
	stack []Value // the locals, then the arguments of the calls under way
	turns int
	built int // by Value.size
}

var environments = sync.Pool{New: func() any { return new(environment) }}

func (e *environment) slot(v *Variable) (Value, error) {
	if v.Slot < 0 || v.Slot >= len(e.slots) {
		return Value{}, fmt.Errorf("%s has no value", v.Name)
	}
	return e.slots[v.Slot], nil
}
