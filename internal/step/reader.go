package step

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// Reader runs a scan's queries, so that each can overlap the write before it. T is a page, made ready for that write.
type Reader[T any] struct {
	// Whole keeps a slow query from being cut short at OperationTime.
	Whole bool
	// Bytes caps a page. It starts as OperationBytes.
	Bytes int

	cursor  connector.Cursor
	prepare func(context.Context, connector.Page) T
	ctx     context.Context
	abandon context.CancelFunc
	// ahead is not nil while a query is under way, or its page has not been taken.
	ahead chan reading[T]
}

type reading[T any] struct {
	page T
	err  error
}

// NewReader begins a scan. prepare runs beside the caller.
func NewReader[T any](ctx context.Context, source connector.Scanner, q connector.Query, prepare func(context.Context, connector.Page) T) (*Reader[T], error) {
	cursor, err := source.Scan(ctx, q)
	if err != nil {
		return nil, fmt.Errorf("read the source: %w", err)
	}
	r := &Reader[T]{Bytes: OperationBytes, cursor: cursor, prepare: prepare}
	r.ctx, r.abandon = context.WithCancel(ctx)
	return r, nil
}

// Start begins the query for a page of at most that many rows, unless one is under way.
func (r *Reader[T]) Start(rows int) {
	if r.ahead != nil {
		return
	}
	r.ahead = make(chan reading[T], 1)
	go func(result chan<- reading[T]) {
		limit := connector.Limit{Rows: rows, Bytes: r.Bytes, Late: new(atomic.Bool)}
		defer time.AfterFunc(OperationTime, func() { limit.Late.Store(!r.Whole) }).Stop()
		page, err := r.cursor.Next(r.ctx, limit)
		if err != nil {
			result <- reading[T]{err: fmt.Errorf("read the source: %w", err)}
			return
		}
		result <- reading[T]{page: r.prepare(r.ctx, page)}
	}(r.ahead)
}

// Take waits for the next page, and starts its query if Start has not.
func (r *Reader[T]) Take(rows int) (T, error) {
	r.Start(rows)
	next := <-r.ahead
	r.ahead = nil
	return next.page, next.err
}

// Close ends the scan. A stop lets the query under way complete. For any other end, nobody is waiting for it.
func (r *Reader[T]) Close(supervisor Supervisor, entity string) {
	if r.ahead != nil {
		if supervisor.Doing("the query of " + entity); supervisor.Halted().Err() == nil {
			defer time.AfterFunc(OperationTime, r.abandon).Stop()
		}
		<-r.ahead
	}
	r.abandon()
	_ = r.cursor.Close() // all that was wanted of it has been read
}

// ReadPage runs a query that has Most, and leaves the session free. The page is Last if no row lies beyond it.
func ReadPage(ctx context.Context, source connector.Scanner, q connector.Query, bytes int) (connector.Page, error) {
	cursor, err := source.Scan(ctx, q)
	if err != nil {
		return connector.Page{}, err
	}
	defer cursor.Close()
	page, err := cursor.Next(ctx, connector.Limit{Rows: q.Most + 1, Bytes: bytes})
	page.Last = page.Last && page.Rows.Len() < q.Most
	return page, err
}

// EachPage reads a whole query, for what must be known of a source before its first record is written.
func EachPage(ctx context.Context, source connector.Scanner, q connector.Query, visit func(connector.Page)) error {
	return eachPage(ctx, source, q, OperationBytes, visit)
}

func eachPage(ctx context.Context, source connector.Scanner, q connector.Query, bytes int, visit func(connector.Page)) error {
	cursor, err := source.Scan(ctx, q)
	if err != nil {
		return fmt.Errorf("read the source: %w", err)
	}
	defer cursor.Close()
	for {
		page, err := cursor.Next(ctx, connector.Limit{Rows: MostRows, Bytes: bytes})
		if err != nil {
			return fmt.Errorf("read the source: %w", err)
		}
		if visit(page); page.Last {
			return nil
		}
	}
}
