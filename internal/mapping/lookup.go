package mapping

import (
	"fmt"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
)

// lookup is the Block that finds one record.
type lookup struct {
	place
	*finder
	as       string
	optional bool
}

func (c *compiler) lookup(at place, spec *definition.Lookup) (_ block, err error) {
	at.label += " " + string(spec.From)
	b, path := &lookup{place: at, as: spec.As, optional: spec.Optional}, at.path+"/lookup"
	if b.finder, err = c.finder(&b.place, path, spec.From, spec.Match, spec.OrderBy); err != nil {
		return nil, err
	}
	if b.most = 2; len(b.order) > 0 {
		b.most = 1
	}
	b.result, err = c.result(path+"/as", spec.As, b.table, b.table.rowType)
	return b, err
}

func (b *lookup) run(w *window, frames []*frame) error {
	answers, err := b.find(w, frames)
	if err != nil {
		return err
	}
	for i, f := range frames {
		a := answers[i]
		match := func() string { return spell(b.matched, a.values) }
		switch f.name(b.result.slot, formula.Value{}); {
		case a.err != nil:
			w.fault(&b.place, f, a.err)
		case len(a.rows) == 1:
			f.name(b.result.slot, a.rows[0])
			w.note(&b.place, func() string { return "found " + match() })
		case len(a.rows) > 1:
			w.fault(&b.place, f, fmt.Errorf("several rows have %s: match more columns, or set order_by to take the first", match()))
		case b.optional:
			w.note(&b.place, func() string { return "no row has " + match() })
		default:
			w.fault(&b.place, f, noMatchError{b, a})
		}
	}
	return nil
}
