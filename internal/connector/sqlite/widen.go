package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// Widen implements connector.Definer. SQLite cannot alter a column, so the table is made again from its own SQL,
// with its indexes and triggers.
func (s *Session) Widen(ctx context.Context, e *connector.Entity, c connector.Column) error {
	entries, err := s.names(ctx, "SELECT sql FROM sqlite_schema WHERE tbl_name = ?1 AND sql IS NOT NULL ORDER BY type <> 'table'", e.Name)
	if err != nil {
		return err
	}
	current, err := s.Describe(ctx, e.Name)
	if err != nil {
		return err
	}
	columns := slices.DeleteFunc(current.Columns, func(c connector.Column) bool { return c.Generated })
	at := connector.Index(columns, c.Name)
	before, after, found := strings.Cut(entries[0], " "+sqldb.Declare(columns[at]))
	if !found {
		return fmt.Errorf("column %s of %s is not as Sluice declared it, so it must be widened by hand", c.Name, e.Name)
	}
	names, values := sqldb.Qualified("", columns), sqldb.Qualified("", columns)
	values[at] = respelt(names[at], columns[at].Type, c.Type)
	const old = connector.Reserved + "narrow"
	table := s.Table(e.Name)
	// With enforcement on, RENAME would redirect other tables' foreign keys, and DROP would cascade to their rows.
	s.enforceForeignKeys(false)
	defer s.enforceForeignKeys(true)
	for _, sql := range append([]string{
		"ALTER TABLE " + table + " RENAME TO " + old, // with legacy_alter_table on, views keep pointing at the name
		before + " " + sqldb.Declare(c) + after,
		fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s", table, strings.Join(names, ", "), strings.Join(values, ", "), old),
		"DROP TABLE " + old,
	}, entries[1:]...) {
		if _, err := (sqlDriver{s}).Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// respelt returns a column's values as Sluice would write them under the wider type, so that a key still finds its row.
func respelt(column string, from, to record.Type) string {
	format := "%[1]s"
	if from.Kind == record.Decimal && from.Scale > 0 && !isTextDecimal(from) { // a stored number has no trailing zeros
		column = fmt.Sprintf("iif(typeof(%[1]s) IN ('integer', 'real'), format('%%.%[2]df', %[1]s), %[1]s)",
			column, from.Scale)
	}
	switch added := to.Scale - max(from.Scale, 0); {
	case from.Kind == record.Bool && to.Kind == record.Text:
		format = "CASE %[1]s WHEN 1 THEN 'true' WHEN 0 THEN 'false' ELSE %[1]s END"
	case from.Kind == record.Float: // a cast would keep only 15 digits
		format = "CASE typeof(%[1]s) WHEN 'real' THEN quote(%[1]s) ELSE %[1]s END"
	case from.Kind == record.Date && to.Kind == record.Timestamp:
		format = "CASE WHEN %[1]s GLOB '*-[0-9][0-9]' THEN %[1]s || ' 00:00:00' ELSE replace(%[1]s, ' BC', ' 00:00:00 BC') END"
	case to.Kind == record.Decimal && added > 0:
		format = "CASE WHEN %[1]s GLOB '*[^-.0-9]*' THEN %[1]s ELSE %[1]s || iif(instr(%[1]s, '.'), '', '.') || '" + strings.Repeat("0", added) + "' END"
	}
	return fmt.Sprintf(format, column)
}
