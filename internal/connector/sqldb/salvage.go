package sqldb

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// worthSifting is the fewest rows for which a Sifter's set-up costs less than the round trips that it saves.
const worthSifting = 16

// salvage classifies all the rows at once, unless one row's write may change what another matches.
// It must sieve even so, since a value that its column cannot hold fails the whole classification.
func (w *writing) salvage(ctx context.Context) error {
	singly := w.Entity.Hides != "" || (w.Op == connector.Delete && w.dependsOnItself())
	return w.sieve(ctx, singly, (*writing).run)
}

func (w *writing) dependsOnItself() bool {
	return slices.ContainsFunc(w.Entity.References, func(r connector.Reference) bool { return r.Parent == w.Entity.ID })
}

// sieve does a step for all the rows but those that are rejected.
func (w *writing) sieve(ctx context.Context, singly bool, step func(*writing, context.Context) error) error {
	sieve := connector.Sieve{
		Within: w.db,
		Write:  func(lo, hi int) error { return step(w.part(lo, hi), ctx) },
		Reject: w.refuse,
	}
	size := w.Rows.Len()
	if singly {
		size = 1
	}
	for lo := 0; lo < w.Rows.Len(); lo += size {
		if _, err := sieve.Sift(ctx, lo, lo+size); err != nil {
			return err
		}
	}
	return nil
}

// refuse returns the cause, unless the other rows are to be salvaged.
func (w *writing) refuse(row int, cause error) error {
	if !w.Salvage {
		return cause
	}
	w.outcomes[row], w.causes[row] = connector.Refused, cause
	return nil
}

// sift applies the classified rows that can be.
func (w *writing) sift(ctx context.Context) error {
	// In one statement, a row could pass its constraints thanks to a later row.
	singly := w.frees || w.dependsOnItself() || (w.Op == connector.Delete && w.Entity.Referred)
	if sifter, ok := w.db.driver.(Sifter); ok && w.Rows.Len() >= worthSifting && len(w.Columns) > 0 {
		if !singly {
			if err := w.db.Try(ctx, func() error { return w.apply(ctx) }); !connector.IsRejected(err) {
				return err
			}
		}
		if err := w.siftWith(ctx, sifter, singly); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return w.sieve(ctx, singly, (*writing).apply)
}

func (w *writing) siftWith(ctx context.Context, sifter Sifter, singly bool) error {
	rows, places := w.having(connector.Created, connector.Updated, connector.Deleted)
	if rows.Len() == 0 {
		return nil
	}
	s := Sifting{
		Columns: w.Columns, Rows: rows, Creates: make([]bool, len(places)), Create: w.createStatement, Change: w.changeStatement,
		Return: w.Return, Singly: singly, Plan: joining(Relation{}, rows.Len(), w.Entity.IsUnique(w.Match)),
	}
	for i, row := range places {
		s.Creates[i] = w.outcomes[row] == connector.Created
	}
	sifted, err := sifter.Sift(ctx, s)
	if err != nil {
		return err
	}
	for i, cause := range sifted.Rejections {
		w.outcomes[places[i]], w.causes[places[i]] = connector.Refused, cause
	}
	_, created := w.having(connector.Created)
	for i, values := range sifted.Returned {
		w.returned[created[i]] = values
	}
	return nil
}
