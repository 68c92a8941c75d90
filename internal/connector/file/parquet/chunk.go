package parquet

import (
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/record"
)

var errCount = errors.New("it does not hold the rows that the footer announces")

// chunk reads one leaf of one row group. Each of its entries is a value, or says at which level there is none.
type chunk struct {
	leaf   *field
	pages  *pq.FilePages
	page   pq.Page
	values pq.ValueReader
	// entries are the next ones. They lie in buffer, and point into page.
	entries, buffer []pq.Value
	// err ends the reading. Entries then read as undefined.
	err error
}

// open moves to a row of a row group.
func (c *chunk) open(file io.ReaderAt, group pq.RowGroup, row int64) {
	stored := group.ColumnChunks()[c.leaf.first].(*pq.FileColumnChunk)
	if c.pages != nil {
		c.pages.Close()
	}
	if c.pages, c.entries, c.values = stored.PagesFrom(file), nil, nil; row > 0 && c.leaf.repeats == 0 {
		_, _ = stored.OffsetIndexFrom(file) // without one, seeking reads the pages on the way
		c.fail(c.pages.SeekToRow(row))
		return
	}
	// Seeking goes astray where a writer has let a list run on into the next page.
	for skips := row > 0; skips && c.ready() && (row > 0 || c.repetition() > 0); {
		if c.repetition() == 0 {
			row--
		}
		c.entries = c.entries[1:]
	}
}

func (c *chunk) fail(err error) {
	if err != nil && c.err == nil {
		c.entries, c.err = nil, damaged("field %s: %w", c.leaf.name, err)
	}
}

// ready reports whether there is a next entry.
func (c *chunk) ready() bool { return len(c.entries) > 0 || c.fill() }

func (c *chunk) fill() bool {
	for len(c.entries) == 0 && c.err == nil {
		if c.values == nil {
			pq.Release(c.page)
			var err error
			if c.page, err = c.pages.ReadPage(); err != nil {
				if err != io.EOF { //nolint:errorlint // a wrapped one is a page that ends early
					c.fail(err)
				}
				return false
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(c.buffer)
		if c.entries = c.buffer[:n]; errors.Is(err, io.EOF) {
			c.values = nil
		} else {
			c.fail(err)
		}
	}
	return c.err == nil
}

// repetition returns the level of the next entry, which is 0 where a row begins or the chunk ends.
func (c *chunk) repetition() int {
	if !c.ready() {
		return 0
	}
	return c.entries[0].RepetitionLevel()
}

func (c *chunk) definition() int {
	if !c.ready() {
		return 0
	}
	return c.entries[0].DefinitionLevel()
}

// next returns an entry, or why its value is not of the leaf's type.
func (c *chunk) next() (record.Value, error) {
	if !c.ready() {
		c.fail(errCount)
		return record.Value{}, nil
	}
	v := &c.entries[0]
	switch c.entries = c.entries[1:]; v.Kind() {
	case pq.Int32:
		return c.leaf.decode(int64(v.Int32()), "")
	case pq.Boolean, pq.Int64, pq.Float, pq.Double:
		return c.leaf.decode(v.Int64(), "")
	case pq.ByteArray, pq.FixedLenByteArray, pq.Int96:
		return c.leaf.decode(0, string(v.ByteArray()))
	default:
		return record.Value{}, nil
	}
}
