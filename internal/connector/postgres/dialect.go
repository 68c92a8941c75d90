package postgres

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

var dialect = sqldb.Dialect{
	Param: param,
	Typed: func(param string, c connector.Column) string { return cast(param, baseType(c)) },
	Read:  buildReadExpression,
	Rank:  func(value string, _ connector.Column) string { return value },
	Same:  same,
	Image: func(columns []string) string {
		return "sha256(convert_to(ROW(" + strings.Join(columns, ", ") + ")::text, 'UTF8'))"
	},
	Ties: func(columns []string) string { return "ROW(" + strings.Join(columns, ", ") + ") USING *<" },
	Among: func(key []connector.Column, table string) string {
		return "EXISTS (SELECT FROM " + table + " s WHERE " + sqldb.Matching(key) + ")"
	},
	Since:     since,
	Enclosed:  enclosed,
	ForUpdate: " FOR NO KEY UPDATE OF t",
	Begin:     "BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE",
	Truncate:  "TRUNCATE",
	Index:     "INDEX %[2]s ON %[1]s.%[3]s (%[4]s)",
	Override:  "OVERRIDING SYSTEM VALUE",
	Serialize: "SELECT pg_advisory_xact_lock(hashtext('sluice ledger'))",
}

func param(n int) string { return "$" + strconv.Itoa(n) }

func cast(value, typeName string) string { return "CAST(" + value + " AS " + typeName + ")" }

// baseType names a column's type without its modifier or domain, since a cast to those would cut a value short.
func baseType(c connector.Column) string {
	switch {
	case c.Base != "":
		return c.Base
	case c.Type.Opaque:
		return c.Type.Native
	}
	name, _, _ := strings.Cut(c.Type.Native, "(")
	return name
}

// same, unlike =, compares json and tells 1.0 from 1.00. It needs both sides in one type, and padded alike.
func same(columns []connector.Column) string {
	stored, given := sqldb.Stored("t.", columns), sqldb.Qualified("s.", columns)
	for i, c := range columns {
		if c.Base != "" {
			stored[i], given[i] = cast(stored[i], c.Base), cast(given[i], c.Base)
		}
		if c.Type.Size > 0 && (c.Type.Kind == record.Decimal || strings.HasPrefix(c.Type.Native, "bpchar")) {
			given[i] = cast(given[i], c.Type.Native)
		}
	}
	return "record_image_eq(ROW(" + strings.Join(stored, ", ") + "), ROW(" + strings.Join(given, ", ") + "))"
}

func since(value string, c connector.Column, from record.Value, bind func(record.Value) string) string {
	var bound string
	switch day, dated := sqldb.DayBefore(from); {
	case from.Kind() == record.Int && c.Type.Kind == record.Int:
		bound = cast(bind(from), "bigint")
	case dated && from.Kind() == c.Type.Kind:
		bound = cast(bind(from), baseType(c))
	case dated && (c.Type.Kind == record.Date || c.Type.Kind == record.Timestamp || c.Type.Kind == record.Instant):
		bound = cast(bind(day), "date")
	default:
		return ""
	}
	if c.NotNull {
		return value + " >= " + bound
	}
	return value + " >= " + bound + " OR " + value + " IS NULL"
}

var (
	escapeString = regexp.MustCompile(`^(?s)[eE]'(?:[^'\\]|\\.|'')*'?`)
	dollarQuote  = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
)

// enclosed knows escape strings, dollar quotes, and that comments nest.
func enclosed(sql string) int {
	if tag := dollarQuote.FindString(sql); tag != "" {
		return sqldb.Through(sql, len(tag), tag)
	}
	if !strings.HasPrefix(sql, "/*") {
		return len(escapeString.FindString(sql))
	}
	for at, depth := 0, 0; at+1 < len(sql); at++ {
		switch sql[at : at+2] {
		case "/*":
			at, depth = at+1, depth+1
		case "*/":
			if at, depth = at+1, depth-1; depth == 0 {
				return at + 1
			}
		}
	}
	return len(sql)
}
