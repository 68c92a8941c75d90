package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// Relate passes each column as one array, so the statement is the same for any number of rows.
func (d driver) Relate(_ context.Context, columns []connector.Column, rows record.Batch) (sqldb.Relation, error) {
	params, names, selected := make([]string, len(columns)), make([]string, len(columns)), make([]string, len(columns))
	var fence string
	for i, column := range columns {
		element := baseType(column)
		names[i] = fmt.Sprint("c", i)
		selected[i] = cast(names[i], element) + " AS " + sqldb.Quote(column.Name)
		// An array of arrays or of rows would not unnest as one column. The fence has every value cast, used or not.
		if column.Type.Opaque || isMoney(&column.Type) {
			element, fence = textType.Native, " OFFSET 0"
		}
		params[i] = cast(param(i+1), element+"[]")
	}
	rows, err := d.money.formatRows(columns, rows)
	if err != nil {
		return sqldb.Relation{}, err
	}
	args, err := arrays(rows)
	return sqldb.Relation{Args: args, SQL: fmt.Sprintf("(SELECT %s, %s FROM unnest(%s) WITH ORDINALITY AS given(%s, %[2]s)%[5]s)",
		strings.Join(selected, ", "), sqldb.NumberColumn, strings.Join(params, ", "), strings.Join(names, ", "), fence)}, err
}

// arrays returns the text of an array for each column of some rows.
func arrays(rows record.Batch) ([]record.Value, error) {
	rows = rows.Unpacked()
	args := make([]record.Value, len(rows.Row(0)))
	var b []byte
	for column := range args {
		b = b[:0]
		for row := range rows.Len() {
			var err error
			if b, err = appendElement(append(b, ','), rows.Cell(row, column)); err != nil {
				return nil, err
			}
		}
		b[0] = '{'
		args[column] = record.NewText(string(append(b, '}')))
	}
	return args, nil
}

func appendElement(b []byte, v record.Value) ([]byte, error) {
	switch v.Kind() {
	case record.Null:
		return append(b, "NULL"...), nil
	case record.Bytes:
		return v.AppendText(append(b, '\\')), nil
	case record.Text, record.JSON:
		b = append(b, '"')
		for _, c := range []byte(v.Raw()) {
			switch c {
			case 0:
				return b, errNUL
			case '"', '\\':
				b = append(b, '\\')
			}
			b = append(b, c)
		}
		return append(b, '"'), nil
	default:
		return v.AppendText(b), nil
	}
}
