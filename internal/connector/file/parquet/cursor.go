package parquet

import (
	"context"
	"fmt"
	"io"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// readAhead is how many entries of a leaf are decoded at a time.
const readAhead = 128

// cursor reads some columns, row by row. A row's line is its number.
type cursor struct {
	table  *table
	file   io.ReaderAt
	fields []*field
	// chunks holds one for each of the file's leaves, and reading those of the fields.
	chunks   []chunk
	reading  []*chunk
	document document
	// group is the next row group, which begins at the row groupEnd.
	group         int
	row, groupEnd int64
}

func (t *table) scan(_ context.Context, f format.File, columns []int, after connector.Position) (connector.Cursor, error) {
	return format.ScanLines(after, len(columns), func(line int) format.NextRow {
		c := &cursor{table: t, file: f.Bytes(), chunks: make([]chunk, len(t.leaves)), row: int64(line)}
		c.document.chunks = c.chunks
		for _, at := range columns {
			field := t.columns[at]
			c.fields = append(c.fields, field)
			for i := field.first; i < field.end; i++ {
				c.chunks[i] = chunk{leaf: t.leaves[i], buffer: make([]pq.Value, readAhead)}
				c.reading = append(c.reading, &c.chunks[i])
			}
		}
		return c.next
	})
}

func (c *cursor) next(row []record.Value) (line int, fault string, err error) {
	defer survive(&err)
	if c.row >= c.table.rows {
		return 0, "", io.EOF
	}
	if c.row >= c.groupEnd {
		c.enterGroup()
	}
	for i, f := range c.fields {
		if row[i], err = c.value(f); err != nil && fault == "" {
			fault = fmt.Sprintf("%s: %v", f.name, err)
		}
	}
	c.row++
	return int(c.row), fault, c.check()
}

func (c *cursor) value(f *field) (record.Value, error) {
	if f.rangeIndex != nil {
		return record.NewInt(f.rangeIndex.Start + c.row*f.rangeIndex.Step), nil
	}
	if !f.flat() {
		return c.document.read(f)
	}
	v, err := c.chunks[f.first].next()
	if len(v.Raw()) > format.MaxRowSize {
		return record.Value{}, errRowSize
	}
	return v, err
}

// enterGroup moves to the row, in whichever row group holds it.
func (c *cursor) enterGroup() {
	for ; c.row >= c.groupEnd; c.group++ {
		c.groupEnd += c.table.groups[c.group].NumRows()
	}
	group := c.table.groups[c.group-1]
	for _, chunk := range c.reading {
		chunk.open(c.file, group, c.row-(c.groupEnd-group.NumRows()))
	}
}

// check returns what went wrong with the rows read so far.
func (c *cursor) check() error {
	for _, chunk := range c.reading {
		if c.row == c.groupEnd && chunk.ready() {
			chunk.fail(errCount)
		}
		if chunk.err != nil {
			return fmt.Errorf("row group %d: %w", c.group, chunk.err)
		}
	}
	return nil
}
