package mapping

import (
	"slices"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// scope is the names that have been given at one point of a Map. It is copied before it is changed.
type scope []variable

type variable struct {
	formula.Variable
	// depth counts the loops around the place where it was first given.
	depth int
	// ambiguous says that two branches gave it rows of different shapes, so that it cannot be used until it is given again.
	ambiguous bool
}

func (s scope) find(name string) int {
	return slices.IndexFunc(s, func(v variable) bool { return v.Name == name })
}

func (s scope) usable() []formula.Variable {
	var variables []formula.Variable
	for _, v := range s {
		if !v.ambiguous {
			variables = append(variables, v.Variable)
		}
	}
	return variables
}

const (
	// noSlot is that of a result which is not named.
	noSlot = -1
	// recordSlot is that of the query's name, which is the first to be given.
	recordSlot = 0
)

// give names a value, and returns its slot. Within a loop, giving a name from outside it changes that one.
func (c *compiler) give(path, name string, t formula.Type) (int, error) {
	if name == "" {
		return noSlot, nil
	}
	if formula.Reserved(name) {
		return 0, definition.PartErrorf(path, "%s is a word of the formula language: choose another name", name)
	}
	if !slices.Contains(c.slots, name) {
		c.slots = append(c.slots, name)
	}
	given := variable{Name: name, Slot: slices.Index(c.slots, name), Type: t, depth: len(c.loops)}
	c.scope = slices.Clone(c.scope)
	at := c.scope.find(name)
	if at < 0 {
		c.scope = append(c.scope, given)
		return given.Slot, nil
	}
	c.renames = c.renames || given.Slot == recordSlot
	if earlier := c.scope[at]; earlier.depth < given.depth { // the loop may run any number of times
		var alike bool
		if given.Type, alike = formula.Unify(earlier.Type, t); !alike || earlier.ambiguous {
			return 0, definition.PartErrorf(path, "%s is another kind of value outside the loop: choose another name", name)
		}
		given.depth = earlier.depth
	}
	c.scope[at] = given
	return given.Slot, nil
}

// merge returns the scope after two branches. A name that only one of them gives is nil after the other.
func (s scope) merge(other scope) scope {
	merged := slices.Clone(s)
	for _, v := range other {
		at := merged.find(v.Name)
		if at < 0 {
			merged = append(merged, v)
			continue
		}
		var alike bool
		merged[at].Type, alike = formula.Unify(merged[at].Type, v.Type)
		merged[at].ambiguous = merged[at].ambiguous || v.ambiguous || !alike
	}
	return merged
}
