package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"math"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// stream is the result of a query.
type stream struct {
	*link
	result driver.Rows
	// statement is nil unless the result is in the binary protocol.
	statement driver.Stmt
	columns   []connector.Column
	readers   []reader
	fields    []driver.Value
	done      bool
	pages     sqldb.Pages
}

// query starts a statement. Without the columns that it yields, they are what the server says of them.
func (l *link) query(ctx context.Context, sql string, yields []connector.Column, binary bool) (*stream, error) {
	s := &stream{link: l, columns: yields}
	err := l.call(ctx, func() (err error) {
		if !binary {
			s.result, err = l.QueryContext(l.life, sql, nil)
		} else if s.statement, err = l.PrepareContext(l.life, sql); err == nil {
			s.result, err = s.statement.(driver.StmtQueryContext).QueryContext(l.life, nil)
		}
		return err
	})
	if err != nil {
		_ = s.release()
		return nil, err
	}
	if yields == nil {
		s.columns = resultColumns(s.result)
	}
	s.fields, s.readers = make([]driver.Value, len(s.columns)), make([]reader, len(s.columns))
	for i, column := range s.columns {
		s.readers[i] = readerOf(column)
	}
	return s, nil
}

// rows returns all that one of Sluice's own statements yields.
func (l *link) rows(ctx context.Context, sql string) (record.Batch, error) {
	s, err := l.query(ctx, sql, nil, false)
	if err != nil {
		return record.Batch{}, err
	}
	return s.all(ctx)
}

func (s *stream) all(ctx context.Context) (record.Batch, error) {
	rows, _, err := s.Next(ctx, connector.Limit{Rows: math.MaxInt, Bytes: math.MaxInt})
	return rows, cmp.Or(err, s.Close())
}

func (s *stream) Next(ctx context.Context, limit connector.Limit) (record.Batch, bool, error) {
	s.pages.Begin(limit, len(s.fields))
	err := s.call(ctx, func() error {
		for !s.done && !s.pages.IsFull() {
			if err := s.result.Next(s.fields); err != nil {
				if s.done = true; errors.Is(err, io.EOF) {
					return s.release() // a procedure's error may come after its rows
				}
				return err
			}
			for i, field := range s.fields {
				var v record.Value
				if field != nil {
					v = s.readers[i](s, field)
				}
				s.pages.Add(v)
			}
		}
		return nil
	})
	if err != nil {
		return record.Batch{}, false, err
	}
	return s.pages.End(), s.done, nil
}

// release reads what is left of the result.
func (s *stream) release() (err error) {
	if s.result != nil {
		err, s.result = s.result.Close(), nil
	}
	if s.statement != nil {
		_ = s.statement.Close() // it gets no answer
		s.statement = nil
	}
	return err
}

// Close reads on for a moment before it ends the query, since most have little left and a KILL needs a new connection.
func (s *stream) Close() error {
	if s.result == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), pause)
	defer cancel()
	_ = s.watch(ctx, s.release) // it reports the KILL
	return nil
}
