package sqlite

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

var dialect = sqldb.Dialect{
	Schema: `"main"`,
	Param:  func(n int) string { return "?" + strconv.Itoa(n) },
	Typed:  func(param string, _ connector.Column) string { return param },
	// An expression has no declared type, so the driver does not turn its text into a time.
	Read: func(column string, _ connector.Column) string { return "+" + column },
	// As text, 10 would come before 9.
	Rank: func(value string, c connector.Column) string {
		if isTextDecimal(c.Type) {
			return value + " COLLATE " + decimalCollation
		}
		return value
	},
	Same: func(columns []connector.Column) string {
		return "((" + exactly(sqldb.Stored("t.", columns)) + ") IS (" + strings.Join(sqldb.Qualified("s.", columns), ", ") + "))"
	},
	Image: func(columns []string) string {
		images := make([]string, len(columns))
		for i, column := range columns { // quote would end a text at its first NUL
			images[i] = fmt.Sprintf("CASE typeof(%[1]s) WHEN 'text' THEN 't' || hex(%[1]s) ELSE quote(%[1]s) END", column)
		}
		return "concat_ws(',', " + strings.Join(images, ", ") + ")"
	},
	Ties: exactly,
	// To tell NULL from false, NOT IN would read the whole table again for every absent key.
	Among: func(key []connector.Column, table string) string {
		return fmt.Sprintf("CASE WHEN (%s) IN (SELECT %s FROM %s) THEN 1 ELSE 0 END",
			strings.Join(sqldb.Qualified("t.", key), ", "), strings.Join(sqldb.Qualified("", key), ", "), table)
	},
	Since:    since,
	Enclosed: enclosed,
	Begin:    "BEGIN IMMEDIATE",
	Truncate: "DELETE FROM",
	Index:    "INDEX %s.%s ON %s (%s)",
	OrAbort:  "OR ABORT",
	Stages:   true,
}

func exactly(columns []string) string {
	return strings.Join(columns, " COLLATE BINARY, ") + " COLLATE BINARY"
}

// since drops only what is surely a time. By itself, julianday would also read a number, a bare clock or 30 February.
func since(value string, _ connector.Column, from record.Value, bind func(record.Value) string) string {
	if from.Kind() == record.Int {
		return fmt.Sprintf("typeof(%[1]s) <> 'integer' OR %[1]s >= %s", value, bind(from))
	}
	day, dated := sqldb.DayBefore(from)
	if !dated {
		return ""
	}
	return fmt.Sprintf("(julianday(%[1]s) < julianday(%s) AND date(substr(%[1]s, 1, 10), '+0 days') = substr(%[1]s, 1, 10)) IS NOT 1", value, bind(day))
}

// enclosed knows the names in brackets and backticks that SQLite takes from other systems.
func enclosed(sql string) int {
	switch sql[0] {
	case '[':
		return sqldb.Through(sql, 1, "]")
	case '`':
		return sqldb.Through(sql, 1, "`")
	default:
		return 0
	}
}
