package httpapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/record"
)

const (
	// gathering is how long an eager cursor that has records waits for further pages, so that they can be written together.
	gathering = 50 * time.Millisecond
	// lingering is how long a closing cursor waits for the page that it has asked for, which the next activity will want.
	lingering = 2 * time.Second
	// shelfLife is how long that is kept for it.
	shelfLife = 2 * time.Minute
)

// reading is a stream, and the runs of it that may not have been committed yet.
type reading struct {
	*stream
	runs []run
	// expiry takes it off the shelf.
	expiry *time.Timer
}

// shelved holds the readings that activities have left, so that the run's next activity in this process asks for no page again.
var shelved sync.Map

// cursor gives a reading's records in pages of the caller's size.
type cursor struct {
	*reading
	ctx    context.Context
	cancel context.CancelFunc
	// shelfKey is empty for a scan that is no step's.
	shelfKey string
	eager    bool
	fields   *document.Fields
	whole    int
	// given counts the records that have been given, and marks holds what it was before each of the latest pages.
	given int64
	marks []int64
	// asked is not nil while a page is being read, and only that goroutine may then touch the stream.
	asked chan fetched
	// fault is one that came after records which had yet to be given.
	fault error
}

type fetched struct {
	run run
	err error
}

// Scan implements connector.Scanner. The pages are read under its context.
func (s *Session) Scan(ctx context.Context, q connector.Query) (connector.Cursor, error) {
	collection, err := s.collection(q.Entity.Name)
	if err != nil {
		return nil, err
	}
	if len(q.Key) > 0 {
		collection.Key = q.Key
	}
	g, err := s.pager(collection, nil, q.Since)
	if err != nil {
		return nil, err
	}
	c := &cursor{
		reading: &reading{stream: newStream(g)}, eager: q.Eager,
		fields: document.NewFields(connector.Names(q.Columns)), whole: connector.Index(q.Columns, connector.Whole),
	}
	c.listID = g.computeListID()
	if s.tag.Work != "" {
		c.shelfKey = fingerprint(s.tag.Work, s.tag.Fence.Run, q.Entity.Name, g.first.String())
	}
	found, wasLeft := shelved.LoadAndDelete(c.shelfKey)
	left, _ := found.(*reading)
	if wasLeft {
		left.expiry.Stop()
	}
	if q.After != nil {
		at, err := decodePosition(q.After)
		if err != nil {
			return nil, err
		}
		if at.ListID != "" && at.ListID != c.listID {
			return nil, fmt.Errorf("the url or path of %s has changed since its position was saved: "+
				"run the Solution again from its start", collection.name)
		}
		c.given, c.count, c.trail, c.recent, c.lost = at.Count, at.Count, at.Trail, at.recent, true
		if wasLeft && left.holds(at.Count, q.After) {
			c.reading, left.pager = left, g
		}
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c, nil
}

func newStream(g pager) *stream {
	return &stream{pager: g, next: &place{}, tokens: map[uint64]bool{}}
}

// holds reports whether a position is one of the reading's own.
func (r *reading) holds(count int64, at connector.Position) bool {
	return slices.ContainsFunc(r.runs, func(r run) bool {
		return r.before < count && count <= r.end() && slices.Equal(r.after(int(count-r.before)-1), at)
	})
}

// waiting returns how many records have been read and not given, and about their size.
func (c *cursor) waiting() (rows, bytes int) {
	for _, r := range c.runs {
		if n := int(r.end() - max(r.before, c.given)); n > 0 {
			rows, bytes = rows+n, bytes+n*(r.bytes/len(r.records))
		}
	}
	return rows, bytes
}

func (c *cursor) Next(ctx context.Context, limit connector.Limit) (connector.Page, error) {
	var enough <-chan time.Time
	for c.fault == nil && (c.asked != nil || !c.ended()) {
		rows, bytes := c.waiting()
		if rows > 0 && (!c.eager || limit.Reached(rows, bytes) || c.halted()) {
			break
		}
		if c.asked == nil {
			if c.halted() {
				return connector.Page{}, connector.ErrInterrupted
			}
			c.ask()
		}
		if rows > 0 && enough == nil {
			enough = time.After(gathering)
		}
		select {
		case f := <-c.asked:
			c.receive(f)
		case <-enough:
			return c.give(limit), nil
		case <-ctx.Done():
			return connector.Page{}, ctx.Err()
		}
	}
	if rows, _ := c.waiting(); rows == 0 && c.fault != nil {
		return connector.Page{}, c.fault
	}
	return c.give(limit), nil
}

func (c *cursor) halted() bool {
	select {
	case <-connector.PatienceOf(c.ctx).Halt:
		return true
	default:
		return false
	}
}

func (c *cursor) ask() {
	c.asked = make(chan fetched, 1)
	go func(result chan<- fetched) {
		r, err := c.advance(c.ctx)
		if connector.IsRejected(err) { // no one record is at fault
			err = errors.New(err.Error())
		}
		result <- fetched{r, err}
	}(c.asked)
}

func (c *cursor) receive(f fetched) {
	if c.asked, c.fault = nil, f.err; len(f.run.records) > 0 {
		c.runs = append(c.runs, f.run)
	}
}

// give returns the next of the records that have been read.
func (c *cursor) give(limit connector.Limit) connector.Page {
	// The caller may be writing one page and holding the next, and its position lies just before the first.
	const uncommitted = 3
	c.marks = append(c.marks[max(len(c.marks)+1-uncommitted, 0):], c.given)
	c.runs = c.runs[max(slices.IndexFunc(c.runs, func(r run) bool { return r.end() >= c.marks[0] }), 0):]

	var records []string
	runs, first, size := slices.Clone(c.runs), c.given, 0
	limit.Late = nil // they are at hand
	for _, r := range runs {
		for ; c.given < r.end() && !limit.Reached(len(records), size); c.given++ {
			records, size = append(records, r.records[c.given-r.before]), size+len(r.records[c.given-r.before])
		}
	}
	page := c.rows(records)
	left, _ := c.waiting()
	page.Last = left == 0 && c.asked == nil && c.fault == nil && c.ended()
	page.After = func(row int) connector.Position {
		at := first + int64(row)
		r := runs[slices.IndexFunc(runs, func(r run) bool { return at < r.end() })]
		return r.after(int(at - r.before))
	}
	return page
}

func (c *cursor) rows(records []string) connector.Page {
	page := connector.Page{Rows: record.NewBatch(1, make([]record.Value, len(records)))}
	if c.whole < 0 || c.fields.Len() > 1 {
		page = c.fields.Page(records)
	}
	for i := 0; i < len(records) && c.whole >= 0; i++ {
		page.Rows.Row(i)[c.whole] = record.NewJSON(records[i])
	}
	return page
}

func (c *cursor) Close() error {
	if c.asked != nil {
		if c.halted() || c.shelfKey == "" {
			c.cancel()
		}
		defer time.AfterFunc(lingering, c.cancel).Stop()
		c.receive(<-c.asked)
	}
	if c.cancel(); c.shelfKey != "" {
		c.expiry = time.AfterFunc(shelfLife, func() { shelved.CompareAndDelete(c.shelfKey, c.reading) })
		shelved.Store(c.shelfKey, c.reading)
	}
	return nil
}
