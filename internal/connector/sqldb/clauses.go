package sqldb

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/connector"
)

// exact is Qualified for columns that are to be sorted, compared with a bound, or told apart.
func (db *DB) exact(prefix string, columns []connector.Column) []string {
	names := Qualified(prefix, columns)
	if db.dialect.Exact != nil {
		for i, column := range columns {
			names[i] = db.dialect.Exact(names[i], column)
		}
	}
	return names
}

func (db *DB) bound(param string, c connector.Column) string {
	if db.dialect.Bound == nil {
		return param
	}
	return db.dialect.Bound(param, c)
}

func (db *DB) own(sql string) string {
	if db.dialect.Own == nil {
		return sql
	}
	return db.dialect.Own(sql)
}

// nullsLast returns the terms for ORDER BY of a value and its direction, which is empty or " DESC".
func (db *DB) nullsLast(value, direction string) string {
	if db.dialect.NullsFirst {
		return "(" + value + " IS NULL), " + value + direction
	}
	return value + direction + " NULLS LAST"
}

// deleteFrom begins a DELETE that calls its table t.
func (db *DB) deleteFrom(table string) string {
	if db.dialect.Joins {
		return "DELETE t FROM " + table + " AS t"
	}
	return "DELETE FROM " + table + " AS t"
}

// deleteMatching deletes a table's rows that agree with a row of source.
func (db *DB) deleteMatching(table, source string, match []connector.Column) string {
	if db.dialect.Joins {
		return fmt.Sprintf("%s JOIN %s s ON %s", db.deleteFrom(table), source, Matching(match))
	}
	return fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %[2]s FROM %s s)", table, list(match), source)
}

// updateFrom assigns to a table's rows t from the rows s of source that match them. An assignment names its column bare.
func (db *DB) updateFrom(table, source string, match []connector.Column, assignments []string) string {
	if db.dialect.Joins {
		return fmt.Sprintf("UPDATE %s AS t JOIN %s s ON %s SET t.%s", table, source, Matching(match), strings.Join(assignments, ", t."))
	}
	return fmt.Sprintf("UPDATE %s %s AS t SET %s FROM %s s WHERE %s", db.dialect.OrAbort, table, strings.Join(assignments, ", "), source, Matching(match))
}

// ignoring returns what follows an INSERT to leave a row with the same key alone, given one of the key's columns.
func (db *DB) ignoring(column string) string {
	return " " + fmt.Sprintf(cmp.Or(db.dialect.Ignore, "ON CONFLICT DO NOTHING%.0s"), column)
}
