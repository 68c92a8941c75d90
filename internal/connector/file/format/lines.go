package format

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// NextRow fills a row, and returns its line and why it cannot be used, if so. After the last it gives io.EOF.
type NextRow func(row []record.Value) (line int, fault string, err error)

// ScanLines returns the cursor of a format that can begin after any line, so that a line's number is a position.
func ScanLines(after connector.Position, width int, open func(afterLine int) NextRow) (connector.Cursor, error) {
	line := 0
	if after != nil {
		values, err := record.Decode(after)
		if err != nil || len(values) != 1 || values[0].Int() < 0 {
			return nil, fmt.Errorf("read the position: %w", record.ErrCorrupt)
		}
		line = int(values[0].Int())
	}
	return &lineCursor{next: open(line), width: width}, nil
}

type lineCursor struct {
	next  NextRow
	width int
	// rowSize is the mean memory of a row so far, to allocate a page at once.
	rowSize int
}

func (c *lineCursor) Next(_ context.Context, limit connector.Limit) (page connector.Page, _ error) {
	size, expected := 0, 0
	if c.rowSize > 0 {
		expected = min(limit.Rows, limit.Bytes/c.rowSize*9/8)
	}
	cells, lines := make([]record.Value, 0, expected*c.width), make([]int, 0, expected)
	page.Faults = map[int]connector.Fault{}
	for !limit.Reached(len(lines), size) {
		cells = slices.Grow(cells, c.width)
		row := cells[len(cells):][:c.width]
		line, fault, err := c.next(row)
		if page.Last = err == io.EOF; page.Last { //nolint:errorlint // a wrapped one is a file that ends early
			break
		}
		if err != nil {
			return connector.Page{}, err
		}
		if fault != "" {
			page.Faults[len(lines)] = connector.Fault{Reason: fault}
		}
		for i := range row {
			size += len(row[i].Raw()) + ValueSize
		}
		cells, lines = cells[:len(cells)+c.width], append(lines, line)
	}
	c.rowSize = size / max(len(lines), 1)
	page.Rows, page.Lines = record.NewCountedBatch(c.width, len(lines), cells), slices.Clone(lines)
	page.After = func(row int) connector.Position { return record.Encode(nil, record.NewInt(int64(lines[row]))) }
	return page, nil
}

func (c *lineCursor) Close() error { return nil }
