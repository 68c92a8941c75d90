package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// insertReturning serves MySQL, which has no RETURNING. It finds the new rows by a unique index, where there is one.
func (s *Session) insertReturning(ctx context.Context, e *connector.Entity, in sqldb.Insert, columns []connector.Column) (record.Batch, error) {
	key, serial, err := s.finder(ctx, e, in)
	switch {
	case err != nil:
		return record.Batch{}, err
	case key == nil:
		return s.insertUnkeyed(ctx, e, in, columns)
	}
	var keys record.Batch
	if serial {
		keys, err = s.insertSingly(ctx, in, key[0])
	} else {
		keys, err = in.Rows.Project(connector.Indexes(in.Columns, connector.Names(key))), sqlDriver{s}.Insert(ctx, in)
	}
	if err != nil {
		return record.Batch{}, err
	}
	found, err := s.Lookup(ctx, connector.Lookup{Entity: e, Match: key, Values: keys, Columns: columns})
	return found.Rows, err
}

// finder returns a key that every row gives in full, or else the AUTO_INCREMENT column, or else nothing.
func (s *Session) finder(ctx context.Context, e *connector.Entity, in sqldb.Insert) (key []connector.Column, serial bool, err error) {
	lacking := func(name string) bool {
		at := connector.Index(in.Columns, name)
		return at < 0 || in.Rows.Pick(func(row int) bool { return in.Rows.Cell(row, at).IsNull() }).Len() > 0
	}
	for _, index := range e.Unique {
		if !slices.ContainsFunc(index, lacking) {
			return connector.Select(e.Columns, index), false, nil
		}
	}
	rows, err := s.catalog(ctx, "column_name", "columns", e.Name, "AND extra LIKE '%auto_increment%'")
	if rows.Len() == 0 {
		return nil, false, err
	}
	return connector.Select(e.Columns, firstColumn(rows)), true, nil
}

// insertSingly returns each row's number. Those of one statement need not be consecutive.
func (s *Session) insertSingly(ctx context.Context, in sqldb.Insert, serial connector.Column) (record.Batch, error) {
	all, numbers := in.Rows, make([]record.Value, in.Rows.Len())
	for row := range numbers {
		in.Rows = all.Slice(row, row+1)
		id, err := s.insert(ctx, in)
		if err == nil {
			numbers[row], err = record.Convert(record.NewDecimal(fmt.Sprint(uint64(id))), &serial.Type, record.Notation{})
		}
		if err != nil {
			return record.Batch{}, err
		}
	}
	return record.NewBatch(1, numbers), nil
}

// insertUnkeyed finds each new row as the one more that has its values once it has been inserted.
func (s *Session) insertUnkeyed(ctx context.Context, e *connector.Entity, in sqldb.Insert, columns []connector.Column) (record.Batch, error) {
	if places := connector.Indexes(in.Columns, connector.Names(columns)); !slices.Contains(places, -1) && e.Hides == "" {
		return in.Rows.Project(places), sqlDriver{s}.Insert(ctx, in)
	}
	var cells []record.Value
	for all, row := in.Rows, 0; row < all.Len(); row++ {
		in.Rows = all.Slice(row, row+1)
		l := connector.Lookup{Entity: e, Columns: columns}
		var values []record.Value
		for i, v := range in.Rows.Row(0) {
			if !v.IsNull() {
				l.Match, values = append(l.Match, in.Columns[i]), append(values, v)
			}
		}
		l.Values = record.NewCountedBatch(len(values), 1, values)
		before, err := s.Lookup(ctx, l)
		if err == nil {
			_, err = s.insert(ctx, in)
		}
		if err != nil {
			return record.Batch{}, err
		}
		after, err := s.Lookup(ctx, l)
		if err != nil {
			return record.Batch{}, err
		}
		if after.Rows.Len() != before.Rows.Len()+1 {
			return record.Batch{}, connector.Rejected(fmt.Errorf("MySQL cannot tell which row of %s is the new one: give the table a primary key", e.Name))
		}
		at := 0 // both answers are in one order
		for at < before.Rows.Len() && slices.Equal(before.Rows.Row(at), after.Rows.Row(at)) {
			at++
		}
		cells = append(cells, after.Rows.Row(at)...)
	}
	return record.NewBatch(len(columns), cells), nil
}
