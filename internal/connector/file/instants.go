package file

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// instantCursor returns the INT96 timestamps of some columns as instants in UTC.
type instantCursor struct {
	connector.Cursor
	columnIndexes []int
}

// wrapInstantCursor returns rows itself unless connector.Column.AdaptToType has changed one of the columns.
func wrapInstantCursor(rows connector.Cursor, columns []connector.Column) connector.Cursor {
	var columnIndexes []int
	for i, column := range columns {
		if column.Base == connector.Int96Base && column.Type.Kind == record.Instant {
			columnIndexes = append(columnIndexes, i)
		}
	}
	if columnIndexes == nil {
		return rows
	}
	return instantCursor{rows, columnIndexes}
}

func (c instantCursor) Next(ctx context.Context, limit connector.Limit) (connector.Page, error) {
	page, err := c.Cursor.Next(ctx, limit)
	for row := range page.Rows.Len() {
		values := page.Rows.Row(row)
		for _, i := range c.columnIndexes {
			if values[i].Kind() == record.Timestamp {
				values[i] = record.NewClock(record.Instant, values[i].Int(), values[i].Nanos())
			}
		}
	}
	return page, err
}
