package mysql

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

func (s *Session) dialect() sqldb.Dialect {
	d := sqldb.Dialect{
		Database: s.location, Schema: sqldb.Quote(s.schema),
		Param: func(n int) string { return "$" + strconv.Itoa(n) },
		Typed: func(param string, c connector.Column) string { return typed(sought+"("+param+")", c) },
		Read:  read,
		Rank:  func(value string, _ connector.Column) string { return value },
		Same:  same,
		Image: image,
		Ties: func(columns []string) string {
			const few = 4 // each takes room in the sort's buffer
			return strings.Join(columns[:min(len(columns), few)], ", ") + ", " + image(columns)
		},
		Among: func(key []connector.Column, table string) string {
			return "EXISTS (SELECT 1 FROM " + table + " s WHERE " + sqldb.Matching(key) + ")"
		},
		Since: since, Enclosed: s.enclosed, Begin: begin, ForUpdate: " FOR UPDATE", Stages: true,
		Exact: exact, Own: s.own, Remark: "#", NullsFirst: true, Unrolls: true, Joins: true, ChecksEachRow: true,
		Bound: func(param string, c connector.Column) string { return exact(typed(param, c), c) },

		Defaults: "() VALUES ()", Name: "varchar(190)", Document: "longtext", Ignore: "ON DUPLICATE KEY UPDATE %[1]s = %[1]s",
		Options: " ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE " + s.exactCollation(), Mark: " COMMENT '" + sqldb.Marker + "'",
	}
	if !s.isMaria {
		d.Returning = s.insertReturning
	}
	return d
}

// typed returns a literal as a column would have it, so that it compares under the column's collation and uses its index.
func typed(value string, c connector.Column) string {
	charset, _, _ := strings.Cut(c.Collation, "_")
	switch t := c.Type; {
	case isUTF8InLatin1(c):
		return reinterpretBytes(value, charset) + " COLLATE " + c.Collation
	case charset == "utf8mb4":
		return "CONVERT(" + value + " USING utf8mb4) COLLATE " + c.Collation
	case charset != "": // a character that it lacks would become a question mark, and match one
		return fmt.Sprintf("CONVERT(IF(CAST(CONVERT(CONVERT(%[1]s USING %[2]s) USING utf8mb4) AS BINARY) = CAST(%[1]s AS BINARY),"+
			" CONVERT(%[1]s USING %[2]s), NULL) USING %[2]s) COLLATE %[3]s", value, charset, c.Collation)
	case t.Kind == record.Float && t.Size == 32:
		return "CAST(" + value + " AS FLOAT)"
	case t.Kind == record.Decimal && t.Size > 0:
		return fmt.Sprintf("CAST(%s AS DECIMAL(%d,%d))", value, t.Size, t.Scale)
	case t.Kind == record.Timestamp || t.Kind == record.Instant:
		return fmt.Sprintf("CAST(%s AS DATETIME(%d))", value, t.Scale)
	case t.Kind == record.Time:
		return fmt.Sprintf("CAST(%s AS TIME(%d))", value, t.Scale)
	case c.Base == "json":
		return "CAST(" + value + " AS JSON)"
	default:
		return value
	}
}

// read selects a TIMESTAMP as a number, which no time zone changes. A text with bytes that are no character of its set,
// for which the server would send a question mark, comes as what is not UTF-8, so that its record fails.
func read(column string, c connector.Column) string {
	switch {
	case isZoned(c):
		return fmt.Sprintf("IF(%[1]s IS NULL, NULL, COALESCE(UNIX_TIMESTAMP(%[1]s), 0))", column)
	case isUTF8InLatin1(c):
		return "CAST(" + column + " AS BINARY)"
	case c.Collation == "" || strings.HasPrefix(c.Collation, "utf8") || strings.HasPrefix(c.Collation, "latin1_"):
		return column
	default:
		return fmt.Sprintf("IF(CHAR_LENGTH(REPLACE(CONVERT(%[1]s USING utf8mb4), '?', '')) < CHAR_LENGTH(REPLACE(%[1]s, '?', '')),"+
			" CONCAT(X'FF', CAST(%[1]s AS BINARY)), CAST(CONVERT(%[1]s USING utf8mb4) AS BINARY))", column)
	}
}

func exact(value string, c connector.Column) string {
	switch name, _ := splitType(c.Base); name {
	case "enum", "set": // they sort by their numbers, and compare by their labels
		return "CONCAT(" + value + ")"
	case "float":
		return "(" + value + " + 0e0)"
	case "bit":
		return "(" + value + " + 0)"
	default:
		return value
	}
}

func same(columns []connector.Column) string {
	stored, given := sqldb.Stored("t.", columns), sqldb.Qualified("s.", columns)
	for i, c := range columns {
		if c.Collation != "" || c.Type.Kind == record.JSON {
			stored[i], given[i] = "CAST("+stored[i]+" AS BINARY)", "CAST("+given[i]+" AS BINARY)"
		}
		stored[i] += " <=> " + given[i]
	}
	return "(" + strings.Join(stored, " AND ") + ")"
}

// image hashes each value apart, since the server makes NULL of a text that is longer than max_allowed_packet.
func image(columns []string) string {
	return "SHA2(CONCAT(COALESCE(SHA2(CAST(" + strings.Join(columns, " AS BINARY), 256), '-'), COALESCE(SHA2(CAST(") + " AS BINARY), 256), '-')), 256)"
}

// since binds no Instant, which would move the user's filter to UTC.
func since(value string, c connector.Column, from record.Value, bind func(record.Value) string) string {
	const clockChange = 2 * 60 * 60
	var bound string
	switch day, dated := sqldb.DayBefore(from); {
	case from.Kind() == record.Int && c.Type.Kind == record.Int:
		return value + " >= " + bind(from) + " OR " + value + " IS NULL"
	case !dated || (c.Type.Kind != record.Date && c.Type.Kind != record.Timestamp && c.Type.Kind != record.Instant):
		return ""
	case isInstant(from) && isZoned(c) && from.Int() > clockChange && from.Int() < math.MaxInt32-clockChange:
		// The bound is a wall time, so it is put back if the clocks change around it.
		bound = fmt.Sprintf("FROM_UNIXTIME(%d) - INTERVAL IF(TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(%d), FROM_UNIXTIME(%d)) = %d, 0, %[4]d) SECOND",
			from.Int(), from.Int()-clockChange, from.Int()+clockChange, 2*clockChange)
	case isInstant(from) && c.Type.Kind == record.Instant && !isZoned(c):
		bound = bind(record.NewClock(record.Timestamp, from.Int(), 0))
	case from.Kind() == c.Type.Kind && !isInstant(from):
		bound = bind(from)
	default:
		bound = bind(day)
	}
	return fmt.Sprintf("%[1]s >= %[2]s OR %[1]s IS NULL OR %[1]s = 0", value, bound)
}

// enclosed knows backticks, a backslash within a string, and that -- begins a comment only before a space.
func (s *Session) enclosed(sql string) int {
	switch quote := sql[0]; {
	case quote == '`':
		return sqldb.Through(sql, 1, "`")
	case quote == '\'':
		return s.stringLength(sql)
	case len(sql) > 2 && sql[:2] == "--" && sql[2] > ' ':
		return 1
	default:
		return 0
	}
}

func (s *Session) stringLength(sql string) int {
	escapes := !slices.Contains(s.mode, "NO_BACKSLASH_ESCAPES")
	for at := 1; at < len(sql); at++ {
		switch {
		case sql[at] == '\\' && escapes, sql[at] == sql[0] && at+1 < len(sql) && sql[at+1] == sql[0]:
			at++
		case sql[at] == sql[0]:
			return at + 1
		}
	}
	return len(sql)
}

// own turns "text" into 'text', since Sluice's session takes double quotes for names and most servers do not.
func (s *Session) own(sql string) string {
	if !strings.Contains(sql, `"`) || slices.Contains(s.mode, "ANSI_QUOTES") {
		return sql
	}
	respell := strings.NewReplacer(`""`, `"`, `'`, `''`)
	if !slices.Contains(s.mode, "NO_BACKSLASH_ESCAPES") {
		respell = strings.NewReplacer(`\\`, `\\`, `\'`, `\'`, `\"`, `"`, `""`, `"`, `'`, `''`)
	}
	var b strings.Builder
	for sql != "" {
		size := s.TokenLength(sql)
		if sql[0] == '"' {
			size = s.stringLength(sql)
		}
		if token := sql[:size]; token[0] == '"' && size > 1 && token[size-1] == '"' {
			b.WriteString("'" + respell.Replace(token[1:size-1]) + "'")
		} else {
			b.WriteString(token)
		}
		sql = sql[size:]
	}
	return b.String()
}
