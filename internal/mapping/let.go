package mapping

import (
	"fmt"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// let is the Block that names values. Each formula sees the names before it.
type let struct {
	place
	names    []string
	slots    []int
	formulas []*formula.Formula
}

func (c *compiler) let(at place, specs definition.Assignments) (block, error) {
	b := &let{place: at}
	for _, spec := range specs {
		path := at.path + "/let/" + spec.Name
		f, err := c.formula(path, spec.Formula)
		if err != nil {
			return nil, err
		}
		slot, err := c.give(path, spec.Name, f.Type())
		if err != nil {
			return nil, err
		}
		b.names, b.slots, b.formulas = append(b.names, spec.Name), append(b.slots, slot), append(b.formulas, f)
	}
	return b, nil
}

func (b *let) run(w *window, frames []*frame) error {
	for _, f := range frames {
		for i := 0; i < len(b.formulas) && f.status == going; i++ {
			value, err := b.formulas[i].Eval(f.slots)
			if f.slots[b.slots[i]] = value; err != nil {
				w.fault(&b.place, f, fmt.Errorf("%s: %w", b.names[i], err))
			} else {
				w.note(&b.place, func() string { return b.names[i] + "=" + brief(value.String()) })
			}
		}
	}
	return nil
}
