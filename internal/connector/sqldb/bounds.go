package sqldb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// after compares with the last key as order does. Unless the key is strict, it keeps that key's own rows.
func (c *cursor) after(key []string, bind func(record.Value) string) string {
	last := slices.Clone(key)
	for i, v := range c.last {
		if !v.IsNull() {
			last[i] = c.db.bound(bind(v), c.query.Columns[c.key[i]])
		}
	}
	if c.strict {
		return c.db.compareRows(key, ">", last)
	}
	var condition strings.Builder
	for i, column := range key {
		switch {
		case c.last[i].IsNull():
			fmt.Fprintf(&condition, "((%s IS NULL AND ", column)
		case c.query.Columns[c.key[i]].NotNull: // there, MySQL takes a zero date for NULL
			fmt.Fprintf(&condition, "(%[1]s > %[2]s OR (%[1]s = %[2]s AND ", column, last[i])
		default:
			fmt.Fprintf(&condition, "(%[1]s > %[2]s OR %[1]s IS NULL OR (%[1]s = %[2]s AND ", column, last[i])
		}
	}
	tie := "1 = 1"
	if c.spelt {
		tie = c.db.dialect.Image(key) + " >= " + c.db.dialect.Image(last)
	}
	return condition.String() + tie + strings.Repeat("))", len(key))
}

// until compares with the key of the position at which the scan ends.
func (c *cursor) until(key []string, bind func(record.Value) string) (string, error) {
	values, err := record.Decode(c.query.Until)
	if err != nil || !c.strict || len(values) != len(key)+1 {
		return "", fmt.Errorf("the end of a range of %s: %w", c.query.Entity.Name, record.ErrCorrupt)
	}
	end := make([]string, len(key))
	for i, v := range values[1:] {
		end[i] = c.db.bound(bind(v), c.query.Columns[c.key[i]])
	}
	return c.db.compareRows(key, "<=", end), nil
}

// upTo compares as Lookup orders, so that the highest key that Lookup finds leaves no row out.
// For the same reason it keeps a row that only a NULL puts later.
func (c *cursor) upTo(key []string, bind func(record.Value) string) string {
	var values, ends []string
	for i, end := range c.query.UpTo {
		if end.IsNull() {
			break
		}
		column := c.query.Columns[c.key[i]]
		values, ends = append(values, c.db.dialect.Rank(key[i], column)), append(ends, c.db.dialect.Rank(c.db.bound(bind(end), column), column))
	}
	if values == nil {
		return "1 = 1"
	}
	within := c.db.compareRows(values, "<=", ends)
	if c.strict {
		return within
	}
	return "(" + within + ") IS NOT FALSE"
}

// compareRows compares two rows in the order of their columns, by >, >=, < or <=.
func (db *DB) compareRows(left []string, operator string, right []string) string {
	if !db.dialect.Unrolls || len(left) == 1 {
		return "(" + strings.Join(left, ", ") + ") " + operator + " (" + strings.Join(right, ", ") + ")"
	}
	return fmt.Sprintf("(%[1]s %[3]s %[2]s OR (%[1]s = %[2]s AND %[4]s))", left[0], right[0], operator[:1], db.compareRows(left[1:], operator, right[1:]))
}

// DayBefore returns a Date that began before a point in time, in whichever zones the two are read.
// It returns false for any other value, and for a time too remote for every database to know.
func DayBefore(v record.Value) (record.Value, bool) {
	const secondsPerDay, margin = 24 * 60 * 60, 2
	const firstDay, lastDay = -719_000, 2_932_000 // within the years 1 and 9999
	day := v.Int()
	switch v.Kind() {
	case record.Date:
	case record.Timestamp, record.Instant:
		day = (day - (day%secondsPerDay+secondsPerDay)%secondsPerDay) / secondsPerDay
	default:
		return record.Value{}, false
	}
	return record.NewDate(day - margin), firstDay < day && day < lastDay
}
