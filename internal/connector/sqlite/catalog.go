package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// Entities implements connector.Session. It leaves out virtual tables and the tables behind them.
func (s *Session) Entities(ctx context.Context) ([]string, error) {
	return s.names(ctx, `
		SELECT name FROM pragma_table_list
		WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB ?1 || '*'
		ORDER BY name`, connector.Reserved)
}

func (s *Session) names(ctx context.Context, sql, arg string) ([]string, error) {
	rows, err := s.Execute(ctx, sql, record.NewText(arg))
	var names []string
	for i := range rows.Len() {
		names = append(names, rows.Cell(i, 0).Raw())
	}
	return names, err
}

// schemaEntry returns a table's own spelling of its name, and its SQL, in one row or none.
func (s *Session) schemaEntry(ctx context.Context, name string) (record.Batch, error) {
	return s.Execute(ctx, "SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ?1 COLLATE NOCASE", record.NewText(name))
}

// Describe implements connector.Session.
func (s *Session) Describe(ctx context.Context, name string) (*connector.Entity, error) {
	entry, err := s.schemaEntry(ctx, name)
	if err != nil {
		return nil, err
	}
	if entry.Len() == 0 {
		return nil, connector.ErrNoEntity
	}
	e := s.NewEntity(entry.Cell(0, 0).Raw())
	e.ColumnVersion = entry.Cell(0, 1).Raw()
	e.Marked = strings.Contains(entry.Cell(0, 1).Raw(), "CONSTRAINT "+sqldb.Marker)
	columns, err := s.Execute(ctx, `SELECT name, type, "notnull", dflt_value IS NOT NULL, hidden > 1 FROM pragma_table_xinfo(?1) WHERE hidden <> 1`, record.NewText(name))
	if err != nil {
		return nil, err
	}
	for i := range columns.Len() {
		row := columns.Row(i)
		column := declaredColumn(row[0].Raw(), row[1].Raw())
		column.NotNull, column.HasDefault, column.Generated = row[2].Bool(), row[3].Bool(), row[4].Bool()
		e.Columns = append(e.Columns, column)
	}
	if strings.Contains(strings.ToUpper(entry.Cell(0, 1).Raw()), "COLLATE") {
		if err := s.describeCollations(ctx, e); err != nil {
			return nil, err
		}
	}
	if err := s.describeKeys(ctx, e); err != nil {
		return nil, err
	}
	if err := s.describeReferences(ctx, e); err != nil {
		return nil, err
	}
	if err := s.describeReach(ctx, e); err != nil {
		return nil, err
	}
	return e, s.estimateRows(ctx, e)
}

func declaredColumn(name, declared string) connector.Column {
	t := declaredType(declared)
	return connector.Column{Name: name, Type: t, Candidates: candidates(t)}
}

// describeReach finds what a read or a write involves beyond the table's own columns.
func (s *Session) describeReach(ctx context.Context, e *connector.Entity) error {
	rows, err := s.Execute(ctx, `
		SELECT type, EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE),
		       EXISTS (SELECT 1 FROM pragma_index_list(?1) AS list
		               WHERE "unique" AND (partial OR EXISTS (SELECT 1 FROM pragma_index_info(list.name) WHERE cid < 0)))
		FROM pragma_table_list(?1) WHERE schema = 'main'`, record.NewText(e.Name))
	if err != nil || rows.Len() == 0 {
		return err
	}
	switch row := rows.Row(0); {
	case row[0].Raw() == "view":
		e.Hides, e.Borrows = sqldb.IsView, true
	case row[0].Raw() != "table":
		e.Hides, e.Borrows = "is a virtual table, or part of one", true
	case row[1].Bool():
		e.Hides = sqldb.HasTrigger
	case row[2].Bool():
		e.Hides = sqldb.HasOddIndex
	}
	return nil
}

// describeCollations tries each column's collation, since no pragma gives it.
func (s *Session) describeCollations(ctx context.Context, e *connector.Entity) error {
	for i, column := range e.Columns {
		found, err := s.Execute(ctx, fmt.Sprintf(`
			SELECT CASE v WHEN 'A' THEN 'NOCASE' WHEN 'a ' THEN 'RTRIM' END
			FROM (SELECT %s AS v FROM %s WHERE 0 UNION ALL SELECT 'a')`, sqldb.Quote(column.Name), s.Table(e.Name)))
		if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code() == codes.SQLITE_ERROR_MISSING_COLLSEQ {
			continue // another program's own collation matters only if the column is compared, which will then say so
		}
		if err != nil {
			return err
		}
		e.Columns[i].Loose, e.Columns[i].Collation = !found.Cell(0, 0).IsNull(), found.Cell(0, 0).Raw()
	}
	return nil
}

func (s *Session) describeKeys(ctx context.Context, e *connector.Entity) (err error) {
	if e.Key, err = s.names(ctx, "SELECT name FROM pragma_table_xinfo(?1) WHERE pk > 0 ORDER BY pk", e.Name); err != nil {
		return err
	}
	indexes, err := s.Execute(ctx, `
		SELECT name, origin = 'pk' FROM pragma_index_list(?1) AS list
		WHERE "unique" AND NOT partial AND NOT EXISTS (SELECT 1 FROM pragma_index_info(list.name) WHERE cid < 0)`, record.NewText(e.Name))
	if err != nil {
		return err
	}
	isRowID := len(e.Key) == 1
	for i := range indexes.Len() {
		parts, err := s.Execute(ctx, "SELECT name, upper(coll) FROM pragma_index_xinfo(?1) WHERE key ORDER BY seqno", indexes.Cell(i, 0))
		if err != nil {
			return err
		}
		// Under a stricter collation than its column's, an index admits rows that the column takes as equal.
		var index []string
		for part := range parts.Len() {
			column := e.Columns[connector.Index(e.Columns, parts.Cell(part, 0).Raw())]
			own := cmp.Or(column.Collation, "BINARY") == parts.Cell(part, 1).Raw()
			if own || !column.Loose {
				index = append(index, column.Name)
			}
			if !own {
				e.Hides = sqldb.HasOddIndex
			}
		}
		if isRowID = isRowID && !indexes.Cell(i, 1).Bool(); len(index) == parts.Len() {
			e.Unique = append(e.Unique, index)
		}
	}
	if isRowID { // a primary key with no index of its own is the table's row number
		column := &e.Columns[connector.Index(e.Columns, e.Key[0])]
		column.NotNull, column.HasDefault, column.AutoIncrement, column.Candidates = true, true, true, nil
		e.Unique = append(e.Unique, e.Key)
	}
	return nil
}

// estimateRows takes the span of the row numbers, which is found without a scan.
func (s *Session) estimateRows(ctx context.Context, e *connector.Entity) error {
	numbered, err := s.names(ctx, "SELECT name FROM pragma_table_list(?1) WHERE type = 'table' AND NOT wr", e.Name)
	if err != nil || numbered == nil {
		return err
	}
	span, err := s.Execute(ctx, fmt.Sprintf("SELECT (SELECT max(_rowid_) FROM %[1]s) - (SELECT min(_rowid_) FROM %[1]s) + 1", s.Table(e.Name)))
	if err == nil && span.Cell(0, 0).Kind() == record.Int {
		e.Rows = span.Cell(0, 0).Int()
	}
	return err
}

// Fold implements connector.Definer. SQLite ignores the case of ASCII letters only.
func (s *Session) Fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// Settle implements connector.Definer. SQLite numbers a new row past the highest by itself.
func (s *Session) Settle(context.Context, *connector.Entity) error { return nil }
