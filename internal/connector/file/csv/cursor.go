package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// cursor reads a file in its own order. Its position is an offset in the file's text, and that line's number.
type cursor struct {
	table *table
	rows  *tokenizer
	// fields holds, for each column asked for, its place in a row.
	fields []int
	// rowSize is the mean memory of a row so far, to allocate a page at once.
	rowSize int
}

func (t *table) scan(_ context.Context, f format.File, columns []int, after connector.Position) (connector.Cursor, error) {
	from, err := format.PlaceOf(after, t.start)
	if err != nil {
		return nil, err
	}
	rows, err := t.rows(f, from)
	return &cursor{table: t, rows: rows, fields: columns}, err
}

func (c *cursor) Next(_ context.Context, limit connector.Limit) (page connector.Page, err error) {
	expected := 0
	if c.rowSize > 0 {
		expected = min(limit.Rows, limit.Bytes/c.rowSize*9/8)
	}
	cells, ends, size := make([]record.Value, 0, expected*len(c.fields)), make([]format.Place, 0, expected), 0
	page.Lines = make([]int, 0, expected)
	for !limit.Reached(len(ends), size) {
		r, err := c.rows.next()
		if page.Last = errors.Is(err, io.EOF) || c.table.body.IsPastEnd(r.line); page.Last {
			break
		}
		if err != nil {
			return page, err
		}
		if c.table.skips(r) || c.table.body.Skipped[r.line] {
			continue
		}
		if c.table.quotesAll {
			for i, field := range r.fields {
				if field.Raw() == "" {
					r.fields[i] = record.Value{}
				}
			}
		}
		if c.table.settings.Spreadsheet {
			unshield(r.fields, c.table.separator)
		}
		r.fault = cmp.Or(r.fault, c.doubt(r))
		if r.fits(len(c.table.columns)) {
			for _, at := range c.fields {
				cells = append(cells, r.fields[at])
			}
		} else {
			if page.Faults == nil {
				page.Faults = map[int]connector.Fault{}
			}
			page.Faults[len(ends)] = c.fault(r)
			cells = append(cells, slices.Repeat([]record.Value{{}}, len(c.fields))...)
		}
		page.Lines, ends, size = append(page.Lines, r.line), append(ends, c.rows.at), size+len(r.text)+format.ValueSize*len(c.fields)
	}
	c.rowSize = size / max(len(ends), 1)
	page.Rows = record.NewBatch(len(c.fields), cells)
	page.After = func(row int) connector.Position { return ends[row].Position() }
	return page, nil
}

// doubt says why a row that could be split is still not to be trusted, or returns "".
func (c *cursor) doubt(r row) string {
	t := c.table
	switch err := format.CheckDecoded(r.text, t.settings.Encoding); {
	case err != nil:
		return err.Error()
	case len(t.columns) > 1 && !t.exact && strings.TrimPrefix(r.text, "\ufeff") == t.header:
		return format.RepeatedHeaderReason
	default:
		return t.body.Failures[r.line]
	}
}

func (c *cursor) fault(r row) connector.Fault {
	if r.fault == "" {
		r.fault = fmt.Sprintf("the row has %d fields, and the header has %d", len(r.fields), len(c.table.columns))
	}
	return connector.Fault{Reason: r.fault, Text: r.text}
}

func (c *cursor) Close() error { return nil }
