package mapping

import (
	"fmt"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// fetch is the Block that finds every match, and names the list or runs Blocks for each.
type fetch struct {
	place
	*finder
	// loop is nil if it names the list.
	loop *loop
}

func (c *compiler) fetch(at place, spec *definition.Fetch) (_ block, err error) {
	at.label += " " + string(spec.From)
	b, path := &fetch{place: at}, at.path+"/fetch"
	if b.finder, err = c.finder(&b.place, path, spec.From, spec.Match, spec.OrderBy); err != nil {
		return nil, err
	}
	b.isFetch, b.loops = true, len(spec.Blocks) > 0
	if b.most = spec.Limit; len(spec.Blocks) == 0 {
		b.result, err = c.result(path+"/as", spec.As, b.table, formula.List(b.table.rowType))
		return b, err
	}
	if b.loop, err = c.loop(at, path, spec.As, b.table.rowType, spec.Blocks); err != nil {
		return nil, err
	}
	b.result = &result{table: b.table, slot: b.loop.slot}
	c.results[path] = b.result
	return b, nil
}

func (b *fetch) run(w *window, frames []*frame) error {
	entering := where(frames, func(f *frame) bool { return f.seeking == "" })
	answers, err := b.find(w, entering)
	if err != nil {
		return err
	}
	for i, f := range entering {
		a := answers[i]
		list := a.getList()
		cursor, _ := formula.NewCursor(list) // it is a list
		if a.err != nil {
			w.fault(&b.place, f, a.err)
		} else {
			w.note(&b.place, func() string { return fmt.Sprintf("found %d", cursor.Len()) })
		}
		if b.loop != nil {
			f.loops = append(f.loops, cursor)
		} else {
			f.name(b.result.slot, list)
		}
	}
	if b.loop == nil {
		return nil
	}
	return b.loop.run(w, frames)
}
