package sqldb

import (
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// SetReferences gives a table of a schema its foreign keys, from a row for each of their columns, in order:
// whether it is its key's first, the parent's schema and name, the column, the one that it refers to,
// and whether the key sets ResetsOnParentUpdate and ChangesOnParentDelete.
func (db *DB) SetReferences(e *connector.Entity, schema string, rows record.Batch) {
	for i := range rows.Len() {
		row := rows.Row(i)
		if parentSchema, parent := row[1].Raw(), row[2].Raw(); row[0].Bool() {
			e.References = append(e.References, connector.Reference{Parent: db.ID(Quote(parentSchema), parent)})
			if parentSchema == schema && !slices.Contains(e.Parents, parent) {
				e.Parents = append(e.Parents, parent)
			}
		}
		e.ResetsOnParentUpdate = e.ResetsOnParentUpdate || row[5].Bool()
		e.ChangesOnParentDelete = e.ChangesOnParentDelete || row[6].Bool()
		r := &e.References[len(e.References)-1]
		r.Columns, r.To = append(r.Columns, row[3].Raw()), append(r.To, row[4].Raw())
	}
	slices.Sort(e.Parents)
}
