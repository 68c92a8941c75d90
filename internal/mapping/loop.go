package mapping

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// loop runs Blocks for each item of a list, which the Block that owns it has pushed onto each frame's loops.
type loop struct {
	depth, slot int
	item        formula.Type
	body        []block
	// own holds the slots of the names that last for one turn.
	own []int
}

// loop compiles the body until the types of the outer names that it gives again have settled, as a running total's does.
func (c *compiler) loop(at place, path, as string, item formula.Type, specs []definition.Block) (l *loop, err error) {
	l = &loop{depth: len(c.loops), item: item}
	c.loops = append(c.loops, l)
	defer func() { c.loops = c.loops[:len(c.loops)-1] }()
	const mostTries = 5
	for range mostTries {
		outer := c.scope
		if l.slot, err = c.give(path+"/as", as, item); err != nil {
			return nil, err
		}
		if l.body, err = c.list(path+"/blocks", at.number+".", specs); err != nil {
			return nil, err
		}
		l.own = nil
		for slot, name := range c.slots {
			if outer.find(name) < 0 {
				l.own = append(l.own, slot)
			}
		}
		c.scope = c.scope[:len(outer)]
		if slices.EqualFunc(outer, c.scope, func(a, b variable) bool { return a.Type.String() == b.Type.String() }) {
			return l, nil
		}
	}
	return nil, definition.PartErrorf(path, "a name that the loop gives again becomes another kind of value with each turn")
}

// run takes all the records through their first turns together, then through their second, and so on.
func (l *loop) run(w *window, frames []*frame) error {
	for len(frames) > 0 {
		var turning []*frame
		for _, f := range frames {
			if w.goes(f) && (f.seeking != "" || l.advance(f)) {
				turning = append(turning, f)
			}
		}
		if err := w.run(l.body, turning); err != nil {
			return err
		}
		for _, f := range turning {
			if f.status == broke {
				f.loops[l.depth] = formula.Cursor{}
			}
			if f.status == broke || f.status == continued {
				f.status = going
			}
		}
		frames = turning
	}
	return nil
}

// advance begins a record's next turn, or else takes it out of the loop.
func (l *loop) advance(f *frame) bool {
	for _, slot := range l.own {
		f.slots[slot] = formula.Value{}
	}
	items := &f.loops[l.depth]
	if items.Len() == 0 {
		f.loops = f.loops[:l.depth]
		return false
	}
	f.slots[l.slot] = items.Next()
	return true
}

// forEach is the Block that loops over a formula's list.
type forEach struct {
	place
	list *formula.Formula
	loop *loop
}

func (c *compiler) forEach(at place, spec *definition.ForEach) (_ block, err error) {
	b, path := &forEach{place: at}, at.path+"/for_each"
	if b.list, err = c.formula(path+"/in", spec.In); err != nil {
		return nil, err
	}
	item, isList := b.list.Type().Element()
	if !isList {
		return nil, definition.PartErrorf(path+"/in", "for_each needs a list, and the formula gives %s", b.list.Type())
	}
	b.loop, err = c.loop(at, path, spec.As, item, spec.Blocks)
	return b, err
}

func (b *forEach) run(w *window, frames []*frame) error {
	for _, f := range frames {
		if f.seeking != "" {
			continue
		}
		var items formula.Cursor
		list, err := b.list.Eval(f.slots)
		if err == nil {
			items, err = formula.NewCursor(list)
		}
		if f.loops = append(f.loops, items); err != nil {
			w.fault(&b.place, f, err)
		} else {
			w.note(&b.place, func() string { return fmt.Sprintf("%d to go through", items.Len()) })
		}
	}
	return b.loop.run(w, frames)
}
