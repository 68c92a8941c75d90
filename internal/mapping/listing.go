package mapping

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/step"
)

// listed gives the query of an API the fields that it names as columns, before the whole record. Formulas find the others in that.
func (s *source) listed(spec definition.Query) {
	e := *s.entity
	e.Notes = step.SinceNotes(&e, spec.NetChange)
	if e.Columns = nil; len(spec.Key) > 0 {
		e.Key = spec.Key
	}
	if s.guessesKey = e.Key == nil; s.guessesKey {
		e.Key = []string{"id"} // a record without one is taken as a whole
	}
	for _, name := range slices.Concat(e.Key, []string{spec.NetChange}, slices.Sorted(maps.Keys(spec.Types))) {
		if name != "" && connector.Index(e.Columns, name) < 0 {
			e.Columns = append(e.Columns, connector.Column{Name: name, Type: record.Type{Kind: record.Any}})
		}
	}
	e.Columns = append(e.Columns, s.entity.Columns...)
	s.rows = newRows(s.name, &e, e.Columns)
}

// document returns an API's record as formulas see it.
func (s *source) document(cells []record.Value) formula.Value {
	var typed map[string]record.Value
	if len(s.declared) > 0 {
		typed = make(map[string]record.Value, len(s.declared))
	}
	for _, at := range s.declared {
		if !cells[at].IsNull() {
			typed[s.names[at]] = cells[at]
		}
	}
	return formula.Document(cells[len(cells)-1].Raw(), typed)
}

// observe notes how far net change has come in an API.
func (r *runner) observe(p *page) (err error) {
	if n, last := r.source.netChange, &r.journal.Last; n != nil && n.Unread {
		last.Mark, err = n.Observe(*last.Mark, p.Rows, r.source.stamp)
	}
	return err
}

// sample reads the first page of an API, and returns a note for each field that the Map reads and none of those records has.
func (p *program) sample(ctx context.Context) (notes []string, err error) {
	s := p.source
	if !s.entity.IsAPI() {
		return nil, nil
	}
	q := s.query
	q.Most = step.MostRows
	page, err := step.ReadPage(ctx, s.session, q, step.OperationBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	var met document.Fields
	for i := range page.Rows.Len() {
		_ = met.Learn(page.Rows.Cell(i, len(s.columns)-1).Raw(), record.Notation{}) // as many as it takes are enough
	}
	names := connector.Names(met.Columns())
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.reads, p.Query.Key, []string{p.Query.NetChange})))) {
		if name != "" && len(names) > 0 && !slices.Contains(names, name) {
			notes = append(notes, fmt.Sprintf("no record on the first page has the field %q%s", name, spelling.Hint(name, names)))
		}
	}
	return notes, nil
}
