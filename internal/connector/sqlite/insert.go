package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"math"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// argsPerStatement is enough that starting a statement costs little beside its rows.
const argsPerStatement = 256

// Insert reuses one prepared statement of several rows, and one of a single row for the rest.
func (d sqlDriver) Insert(ctx context.Context, in sqldb.Insert) error {
	if err := in.RejectNullAutoIncrement(); err != nil {
		return err
	}
	defer d.bulk.watch(ctx)()
	width := len(in.Columns)
	if in.Number != nil {
		width++
	}
	perStatement := max(argsPerStatement/width, 1)
	most := in.Rows.Len() - in.Rows.Len()%perStatement
	if err := d.insert(ctx, in, width, 0, most, perStatement); err != nil {
		return err
	}
	if err := d.insert(ctx, in, width, most, in.Rows.Len(), 1); err != nil {
		return err
	}
	return d.checkDeferredForeignKeys()
}

func (d sqlDriver) insert(ctx context.Context, in sqldb.Insert, width, lo, hi, perStatement int) error {
	if lo == hi {
		return nil
	}
	// Either word overrides a table's ON CONFLICT clause, which could drop a row unseen or end the transaction.
	// FAIL spares a journal for each statement. The caller must undo many rows anyway, since they take many statements.
	row, conflict := ",(?"+strings.Repeat(",?", width-1)+")", "FAIL"
	if perStatement == 1 {
		conflict = "ABORT"
	}
	sql := fmt.Sprintf("INSERT OR %s INTO %s (%s) VALUES %s", conflict, in.Table, in.ColumnList(), strings.Repeat(row, perStatement)[1:])
	statement, err := patiently(ctx, func() (uintptr, error) { return d.bulk.prepare(sql) })
	if err != nil {
		return err
	}
	var coerced []int
	for i, column := range in.Columns {
		if coercesText(column.Type.Native) {
			coerced = append(coerced, i)
		}
	}
	args := make([]record.Value, 0, width*perStatement)
	for i := lo; i < hi; i++ {
		at := len(args)
		args = append(args, in.Rows.Row(i)...)
		for _, c := range coerced {
			if v := &args[at+c]; v.Kind() != record.Bytes && mayBeNumber(v.Raw()) {
				if *v, err = asNumber(*v); err != nil {
					return connector.Rejected(fmt.Errorf("%s: %w", in.Columns[c].Name, err))
				}
			}
		}
		if in.Number != nil {
			args = append(args, record.NewInt(in.Number(i)))
		}
		if len(args) == cap(args) {
			if err := d.bulk.run(statement, args); err != nil || ctx.Err() != nil {
				return cmp.Or(ctx.Err(), classify(err))
			}
			args = args[:0]
		}
	}
	return nil
}

var (
	anyDecimal = record.Type{Kind: record.Decimal}
	integer    = record.Type{Kind: record.Int}
	double     = record.Type{Kind: record.Float}
)

// mayBeNumber quickly rules out dates, times and UUIDs, whose columns have numeric affinity.
func mayBeNumber(text string) bool {
	return text != "" && strings.IndexByte(text, ':') < 0 && (strings.Count(text[1:], "-") < 2 || strings.TrimSpace(text) != text)
}

// asNumber does what a column of numeric affinity would do to text that looks like a number, unless that changes it.
func asNumber(v record.Value) (record.Value, error) {
	if number, ok := parseShortDecimal(v); ok {
		return number, nil
	}
	decimal, ok := record.Reads(v, &anyDecimal, record.Notation{})
	if !ok || strings.ContainsAny(decimal.Raw(), "NI") { // SQLite leaves words, NaN and Infinity as they are
		return v, nil
	}
	for _, t := range []*record.Type{&integer, &double} {
		if number, ok := record.Reads(decimal, t, record.Notation{}); ok && (v.Kind() == record.Decimal || number.String() == v.Raw()) {
			return number, nil
		}
	}
	return v, fmt.Errorf("SQLite would change %.80q to store it in a numeric column: declare the column TEXT", v.Raw())
}

func bind(v record.Value) driver.Value {
	switch v.Kind() {
	case record.Null:
		return nil
	case record.Bool, record.Int:
		return v.Int()
	case record.Float:
		if math.IsNaN(v.Float()) {
			return v.String() // SQLite would store NULL
		}
		return v.Float()
	case record.Bytes:
		return []byte(v.Raw())
	default:
		return v.String()
	}
}

func bindAll(values []record.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: bind(v)}
	}
	return args
}
