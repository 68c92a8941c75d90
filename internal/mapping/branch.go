package mapping

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// branch is the if Block.
type branch struct {
	place
	condition       *formula.Formula
	then, otherwise []block
}

func (c *compiler) branch(at place, spec definition.Block) (_ block, err error) {
	b := &branch{place: at}
	if b.condition, err = c.formula(at.path+"/if", spec.If); err != nil {
		return nil, err
	}
	if err := b.condition.CheckCondition(); err != nil {
		return nil, &definition.PartError{Path: at.path + "/if", Err: err}
	}
	before := c.scope
	if b.then, err = c.list(at.path+"/then", at.number+".", spec.Then); err != nil {
		return nil, err
	}
	after := c.scope
	c.scope = before
	b.otherwise, err = c.list(at.path+"/else", at.number+".else.", spec.Else)
	if c.scope = after.merge(c.scope); at.ignores { // a condition that fails takes neither branch
		c.scope = c.scope.merge(before)
	}
	return b, err
}

func (b *branch) run(w *window, frames []*frame) error {
	var then, otherwise []*frame
	for _, f := range frames {
		holds := strings.HasPrefix(f.seeking, b.path+"/then/")
		if f.seeking == "" {
			var err error
			if holds, err = b.condition.Test(f.slots); err != nil {
				w.fault(&b.place, f, err)
				continue
			}
			w.note(&b.place, func() string { return strconv.FormatBool(holds) })
		}
		if holds {
			then = append(then, f)
		} else {
			otherwise = append(otherwise, f)
		}
	}
	if err := w.run(b.then, then); err != nil {
		return err
	}
	return w.run(b.otherwise, otherwise)
}
