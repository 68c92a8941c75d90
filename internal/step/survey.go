package step

import (
	"context"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Survey reads a source that does not enforce its types. For each column of the query, it returns
// the first of its Candidates that every value fits, or the zero Type if there are no values.
func Survey(ctx context.Context, source connector.Scanner, q connector.Query) ([]record.Type, error) {
	ballots := make([]ballot, len(q.Columns))
	for i, column := range q.Columns {
		if ballots[i].left = slices.Clone(column.Candidates); column.Holds.Kind != record.Null && column.Candidates[0].Covers(column.Holds) {
			ballots[i] = ballot{left: column.Candidates[:1], seen: true}
		}
	}
	var err error
	if slices.ContainsFunc(ballots, func(b ballot) bool { return !b.settled() }) {
		pages := make(chan connector.Page, 2)
		var counting sync.WaitGroup
		counting.Go(func() { // beside the reading, which takes about as long
			for page := range pages {
				for column := range ballots {
					ballots[column].count(page.Rows, column, q.Entity.Notation)
				}
			}
		})
		err = eachPage(ctx, source, q, bytesInCache, func(page connector.Page) { pages <- page })
		close(pages)
		counting.Wait()
	}
	types := make([]record.Type, len(ballots))
	for i, b := range ballots {
		if b.seen {
			types[i] = b.left[0]
		}
	}
	return types, err
}

const bytesInCache = 256 << 10

// ballot is the types that all of a column's values so far have fitted.
type ballot struct {
	left []record.Type
	seen bool
}

// settled reports whether no further value could change the outcome.
func (b *ballot) settled() bool {
	return b.seen && (len(b.left) == 1 || (b.left[0].Kind == record.Text && b.left[0].Size == 0 && b.left[len(b.left)-1].Kind == record.Text))
}

func (b *ballot) count(rows record.Batch, column int, notation record.Notation) {
	for i := 0; i < rows.Len() && !b.settled(); {
		// Most values fit the narrowest type, and then need not be tried on those that cover it.
		narrowest := &b.left[0]
		nested := !slices.ContainsFunc(b.left[1:], func(t record.Type) bool { return !t.Covers(*narrowest) })
		for left := len(b.left); i < rows.Len() && len(b.left) == left && !b.settled(); i++ {
			v := rows.Cell(i, column)
			if b.seen = b.seen || !v.IsNull(); !v.IsNull() && (!nested || !record.Spells(v, narrowest, notation)) {
				b.try(v, notation)
			}
		}
	}
}

// try strikes off the types that a value does not fit, but never the last.
func (b *ballot) try(v record.Value, notation record.Notation) {
	for c := 0; c < len(b.left) && len(b.left) > 1; {
		if record.Spells(v, &b.left[c], notation) {
			c++
		} else {
			b.left = slices.Delete(b.left, c, c+1)
		}
	}
}
