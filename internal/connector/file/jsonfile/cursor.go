package jsonfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/connector/file/format"
)

// cursor reads a file in its own order. Its position is the place after a record.
type cursor struct {
	records  entries
	fields   *document.Fields
	encoding string
}

func (t *table) scan(_ context.Context, f format.File, columns []int, after connector.Position) (connector.Cursor, error) {
	from, err := format.PlaceOf(after, t.start)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(columns))
	for i, at := range columns {
		names[i] = t.names[at]
	}
	records, err := t.open(f, from)
	return &cursor{records: records, fields: document.NewFields(names), encoding: t.encoding}, err
}

func (c *cursor) Next(_ context.Context, limit connector.Limit) (connector.Page, error) {
	var texts []string
	var lines []int
	var ends []format.Place
	faults, last := map[int]connector.Fault{}, false
	for size := 0; !limit.Reached(len(ends), size); {
		e, err := c.records.next()
		if last = errors.Is(err, io.EOF); last {
			break
		}
		if err != nil {
			return connector.Page{}, err
		}
		e.fault = cmp.Or(format.CheckDecoded(e.text, c.encoding), e.fault)
		if size += len(e.text) + format.ValueSize*c.fields.Len(); e.fault != nil {
			faults[len(ends)], e.text = connector.Fault{Reason: e.fault.Error(), Text: e.text}, "{}"
		}
		texts, lines, ends = append(texts, e.text), append(lines, e.line), append(ends, e.end)
	}
	page := c.fields.Page(texts)
	maps.Copy(page.Faults, faults)
	page.Lines, page.Last = lines, last
	page.After = func(row int) connector.Position { return ends[row].Position() }
	return page, nil
}

func (c *cursor) Close() error { return nil }
