package sqldb

import (
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Pages builds the pages of a Stream with few allocations. The zero Pages is ready.
type Pages struct {
	limit              connector.Limit
	width, rows, bytes int
	cells              []record.Value
	// text holds the texts of many rows.
	text strings.Builder
}

// Begin starts a page, with room for as many rows as the last page suggests.
func (p *Pages) Begin(limit connector.Limit, width int) {
	const likely = 1024
	rows := 1
	if p.rows > 0 {
		rows = min(limit.Rows, limit.Bytes/max(p.bytes/p.rows, 1)+1, max(4*p.rows, likely))
	}
	p.limit, p.width, p.rows, p.bytes, p.cells = limit, max(width, 1), 0, 0, make([]record.Value, 0, rows*width)
}

// Add appends the next value of a row.
func (p *Pages) Add(v record.Value) {
	const overhead = 16
	p.cells, p.bytes = append(p.cells, v), p.bytes+overhead+len(v.Raw())
}

// IsFull reports, between rows, whether the page has reached its limit.
func (p *Pages) IsFull() bool { return p.limit.Reached(len(p.cells)/p.width, p.bytes) }

// End returns the page.
func (p *Pages) End() record.Batch {
	page := record.NewBatch(p.width, p.cells)
	p.rows, p.cells = page.Len(), nil
	return page
}

// Keep returns a copy of a driver's bytes.
func (p *Pages) Keep(b []byte) string {
	const least, most = 128, 32 << 10
	if p.text.Cap()-p.text.Len() < len(b) {
		if len(b) > most/8 {
			return string(b)
		}
		size := min(max(2*p.text.Cap(), least), most)
		p.text.Reset()
		p.text.Grow(max(size, len(b)))
	}
	p.text.Write(b)
	return p.text.String()[p.text.Len()-len(b):]
}
