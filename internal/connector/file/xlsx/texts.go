package xlsx

import (
	"context"
	"encoding/binary"
	"errors"
)

const (
	cachePage  = 4 << 10
	cachePages = 4096
)

// texts are those that a workbook's cells share, by number. They may be far larger than memory.
type texts struct {
	// bounds holds, in eight bytes each, where each text begins in content and where the last ends.
	content, bounds cached
	count           int
}

func (b *book) readTexts(ctx context.Context, t *texts) error {
	if b.textsPart == "" {
		return nil
	}
	m, err := b.markup(ctx, b.textsPart)
	if err != nil {
		return err
	}
	t.bounds.tail = make([]byte, 8)
	for err == nil && m.next() {
		if m.opens("si") {
			t.content.tail = m.content(t.content.tail, "si")
			t.bounds.tail = binary.LittleEndian.AppendUint64(t.bounds.tail, uint64(t.content.size()))
			t.count, err = t.count+1, errors.Join(t.content.spill(), t.bounds.spill())
		}
	}
	return errors.Join(err, m.failure())
}

func (t *texts) appendText(b []byte, i int) ([]byte, error) {
	if i < 0 || i >= t.count {
		return nil, damaged("a cell points to a text that is not there")
	}
	bounds, err := t.bounds.appendRange(b, int64(8*i), int64(8*i+16))
	if err != nil {
		return nil, err
	}
	bounds = bounds[len(b):]
	return t.content.appendRange(b, int64(binary.LittleEndian.Uint64(bounds)), int64(binary.LittleEndian.Uint64(bounds[8:])))
}

func (t *texts) close() {
	t.content.close()
	t.bounds.close()
}

// cached is a finished spool that keeps the pages last read.
type cached struct {
	spool
	pages [cachePages]struct {
		start int64
		bytes []byte
	}
}

func (c *cached) appendRange(b []byte, from, to int64) ([]byte, error) {
	for from < to {
		start, page := from-from%cachePage, &c.pages[from/cachePage%cachePages]
		if page.bytes == nil || page.start != start {
			if page.bytes == nil {
				page.bytes = make([]byte, cachePage)
			}
			page.start = start
			if err := c.read(page.bytes[:min(cachePage, c.size()-start)], start); err != nil {
				return nil, err
			}
		}
		end := min(to, start+cachePage)
		b, from = append(b, page.bytes[from-start:end-start]...), end
	}
	return b, nil
}
