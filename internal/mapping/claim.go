package mapping

import (
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// claim notes in the footprint each row as it is, and as it would become.
func (b *write) claim(w *window, changes []change) error {
	t := b.table
	before := make([][][]record.Value, len(changes))
	if b.op != connector.Create && len(union(t.watched, placesOf(b.match))) > len(b.match) {
		var cells []record.Value
		for _, c := range changes {
			cells = append(cells, c.cells[:len(b.match)]...)
		}
		l := connector.Lookup{Match: columnsOf(b.match), Values: record.NewCountedBatch(len(b.match), len(changes), cells), Columns: t.pick(t.watched), Most: 2}
		// The write itself reports a value that is rejected.
		if _, err := t.lookUp(w, l, func(i int, row []record.Value) { before[i] = append(before[i], row) }, func(int, error) {}); err != nil {
			return err
		}
	}
	image := make([]record.Value, len(t.columns))
	for i, c := range changes {
		given := b.columns
		if clear(image); b.op != connector.Create {
			overlay(image, b.match, c.cells)
			if len(before[i]) == 1 {
				scatter(image, t.watched, before[i][0])
				given = given[:len(b.match)+len(b.set)]
			}
			w.touchRow(c.frame, t, image)
		}
		for column, a := range given {
			if !c.leaves(column) {
				image[a.at] = c.cells[column]
			}
		}
		w.touchRow(c.frame, t, image)
	}
	return nil
}

func scatter(image []record.Value, places []int, values []record.Value) {
	for i, at := range places {
		image[at] = values[i]
	}
}

// unforeseen returns the watched columns whose values only the database knows.
func (b *write) unforeseen(given []int) []connector.Column {
	var columns []connector.Column
	for _, at := range b.table.watched {
		if column := b.table.columns[at]; column.Generated || (b.creates() && column.HasDefault && !slices.Contains(given, at)) {
			columns = append(columns, column)
		}
	}
	return columns
}

// isID reports whether a column's default is new each time. Such values are no part of what a window promises to keep the same.
func (t *table) isID(c connector.Column) bool {
	return !c.Generated && (c.Type.Kind == record.Int || c.Type.Kind == record.UUID) && t.entity.IsUnique([]string{c.Name})
}
