package formula

import (
	"fmt"
	"iter"
)

// External holds the items of a list that is too large for memory. It is fastest when read in order.
type External interface {
	Len() int
	// Get returns the item at index. If it cannot, it returns nil, and its owner must discard the result.
	Get(index int) Value
	// ByteCount is the approximate size of all items.
	ByteCount() int
}

// NewExternalList returns a list that reads its items from source as formulas need them.
func NewExternalList(source External) Value {
	return Value{nest: &nest{form: listForm, external: source, size: source.Len()*itemSize + source.ByteCount()}}
}

// iterateItems yields the items of a list, without loading an external one into memory.
func (v Value) iterateItems() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := range v.width() {
			if !yield(v.at(i)) {
				return
			}
		}
	}
}

// loadRange returns the items of a list from index start up to end, which the caller must not change.
func (v Value) loadRange(start, end int) []Value {
	if v.nest.external == nil {
		return v.nest.items[start:end]
	}
	items := make([]Value, end-start)
	for i := range items {
		items[i] = v.at(start + i)
	}
	return items
}

// loadItems is loadRange for the whole list.
func (v Value) loadItems() []Value { return v.loadRange(0, v.width()) }

// Cursor is the items of a list that a loop has yet to visit. The zero Cursor has none.
type Cursor struct {
	list       Value
	next, size int
}

// NewCursor returns a Cursor at the first item of a list or a JSON array. Nil has no items.
func NewCursor(v Value) (Cursor, error) {
	v, err := v.open()
	switch {
	case err != nil || v.IsNil():
		return Cursor{}, err
	case v.form() != listForm:
		return Cursor{}, fmt.Errorf("%s is not a list", v.quoted())
	default:
		return Cursor{list: v, size: v.width()}, nil
	}
}

// Len returns the count of the remaining items.
func (c *Cursor) Len() int { return c.size - c.next }

// Next returns the first remaining item, and moves past it. Len must be positive.
func (c *Cursor) Next() Value {
	c.next++
	return c.list.at(c.next - 1)
}

// LoadRemaining returns the remaining items, which the caller must not change.
func (c *Cursor) LoadRemaining() []Value {
	if c.Len() == 0 {
		return nil
	}
	return c.list.loadRange(c.next, c.size)
}
