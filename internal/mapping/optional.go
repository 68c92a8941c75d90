package mapping

import (
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// expect adds the fields that the query gives a type, and that no record of a JSON file happens to have.
func (s *source) expect(spec definition.Query) {
	columns := slices.Clip(s.columns)
	for _, name := range slices.Sorted(maps.Keys(spec.Types)) {
		if _, err := s.column("", name); err != nil && name != spec.NetChange && !slices.Contains(spec.Key, name) {
			columns = append(columns, connector.Column{Name: name})
		}
	}
	s.rows = newRows(s.name, s.entity, columns)
}

// padded returns rows with those fields absent.
func (s *source) padded(rows record.Batch) record.Batch {
	lacking := slices.Repeat([]record.Value{record.Absent()}, len(s.columns)-len(s.entity.Columns))
	if len(lacking) == 0 {
		return rows
	}
	cells := make([]record.Value, 0, rows.Len()*len(s.columns))
	for i := range rows.Len() {
		cells = append(append(cells, rows.Row(i)...), lacking...)
	}
	return record.NewBatch(len(s.columns), cells)
}
