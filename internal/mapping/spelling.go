package mapping

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// checkSpelling refuses to match times that a database keeps as text in another spelling than ours.
// A lookup would miss them, and an upsert would add their rows again.
func (t *table) checkSpelling(ctx context.Context) (fault error) {
	var places []int
	for at := range t.matched {
		if column := t.columns[at]; column.Candidates != nil && !t.entity.IsFile() && (column.Type.Kind.IsClock() || column.Type.Kind == record.Date) {
			places = append(places, at)
		}
	}
	if places = union(places); len(places) == 0 {
		return nil
	}
	err := step.EachPage(ctx, t.link, connector.Query{Entity: t.entity, Columns: t.pick(places)}, func(page connector.Page) {
		for i := 0; i < page.Rows.Len() && fault == nil; i++ {
			for c, at := range places {
				if stored := page.Rows.Cell(i, c); t.typed(at, stored).String() != stored.String() {
					fault = definition.PartErrorf(t.matched[at], "%s holds %q in %s, and a match would look for %q: respell the column, or match another",
						t.name, stored, t.columns[at].Name, t.typed(at, stored))
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return fault
}
