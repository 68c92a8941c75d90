package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// cursor reads some of a table's columns.
type cursor struct {
	table *table
	rows  *reader
	// fields holds the sheet's column for each one asked for.
	fields []int
	// cells is the row by the sheet's columns, and is empty between rows.
	cells []record.Value
}

func (t *table) scan(_ context.Context, _ format.File, columns []int, after connector.Position) (connector.Cursor, error) {
	return format.ScanLines(after, len(columns), func(line int) format.NextRow {
		c := &cursor{table: t, rows: t.store.rowsAfter(max(line, t.header.line)), cells: make([]record.Value, len(t.columns))}
		for _, at := range columns {
			c.fields = append(c.fields, t.places[at])
		}
		return c.next
	})
}

func (c *cursor) next(row []record.Value) (line int, fault string, err error) {
	body := &c.table.body
	hasRow := c.rows.next()
	for hasRow && body.Skipped[c.rows.line] {
		hasRow = c.rows.next()
	}
	if !hasRow || body.IsPastEnd(c.rows.line) {
		return 0, "", cmp.Or(c.rows.err, io.EOF)
	}
	line, fault = c.rows.line, body.Failures[c.rows.line]
	for i, at := range c.rows.columns {
		c.cells[at] = c.rows.values[i]
	}
	for i, at := range c.fields {
		v := c.cells[at]
		if isUnusable(v) {
			fault, v = cmp.Or(fault, fmt.Sprintf("the cell %s %s", cellName(at, line), v.Raw())), record.Value{}
		}
		row[i] = c.table.columns[at].value(v)
	}
	for _, at := range c.rows.columns {
		c.cells[at] = record.Value{}
	}
	return line, fault, nil
}
