package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// runner runs statements on a database or in a transaction.
type runner struct {
	on interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	file *storeFile
}

// storable mends the text among a statement's arguments. An error may quote any bytes, and PostgreSQL would refuse some.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
		}
	}
	return args
}

// exec returns how many rows the statement changed.
func (r runner) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := r.on.ExecContext(ctx, statement, storable(args)...)
	if err != nil {
		return 0, r.file.explain(err)
	}
	return result.RowsAffected()
}

// change is exec for a statement that must find a row.
func (r runner) change(ctx context.Context, statement string, args ...any) error {
	changed, err := r.exec(ctx, statement, args...)
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

// each visits every row of a query. fields gives the places that a row's columns go to.
func each[T any](ctx context.Context, r runner, fields func(*T) []any, visit func(T) error, query string, args ...any) error {
	rows, err := r.on.QueryContext(ctx, query, storable(args)...)
	if err != nil {
		return r.file.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return r.file.explain(rows.Err())
}

func collect[T any](ctx context.Context, r runner, fields func(*T) []any, query string, args ...any) ([]T, error) {
	all := []T{}
	err := each(ctx, r, fields, func(item T) error {
		all = append(all, item)
		return nil
	}, query, args...)
	return all, err
}

func one[T any](all []T, err error) (item T, _ error) {
	switch {
	case err != nil:
		return item, err
	case len(all) == 0:
		return item, ErrNotFound
	default:
		return all[0], nil
	}
}

// itself gives the fields of a query of one column.
func itself[T any](column *T) []any { return []any{column} }

// tally returns a query's counts by the text beside them.
func tally(ctx context.Context, r runner, query string) (map[string]int64, error) {
	type row struct {
		name  string
		count int64
	}
	counts := map[string]int64{}
	return counts, each(ctx, r, func(r *row) []any { return []any{&r.name, &r.count} }, func(r row) error {
		counts[r.name] = r.count
		return nil
	}, query)
}

// instant scans a stored time, in which 0 is none.
type instant struct{ into *time.Time }

func (i instant) Scan(stored any) error {
	if millis, _ := stored.(int64); millis != 0 {
		*i.into = time.UnixMilli(millis).UTC()
	}
	return nil
}

// millis is the inverse of instant.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// asJSON is a column that holds a value as JSON.
type asJSON[T any] struct{ into *T }

func (j asJSON[T]) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("the store has %T where it should have JSON", stored)
	}
	return json.Unmarshal([]byte(text), j.into)
}

func toJSON[T any](value T) string {
	text, _ := json.Marshal(value) // the store's types are strings, numbers and bytes, which always encode
	return string(text)
}
