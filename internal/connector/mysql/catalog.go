package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// catalog reads one table's rows of a view of information_schema. With both names as constants, MariaDB opens only that table.
func (s *Session) catalog(ctx context.Context, columns, view, table, rest string) (record.Batch, error) {
	return s.rows(ctx, "SELECT "+columns+" FROM information_schema."+view+
		" WHERE table_schema = "+quoteText(s.schema)+" AND table_name = "+quoteText(table)+" "+rest)
}

func firstColumn(rows record.Batch) []string {
	var names []string
	for i := range rows.Len() {
		names = append(names, rows.Cell(i, 0).Raw())
	}
	return names
}

// Entities implements connector.Session.
func (s *Session) Entities(ctx context.Context) ([]string, error) {
	rows, err := s.rows(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = "+quoteText(s.schema)+
		" AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')")
	names := slices.DeleteFunc(firstColumn(rows), func(name string) bool { return strings.HasPrefix(name, connector.Reserved) })
	slices.Sort(names)
	return names, err
}

// Describe implements connector.Session.
func (s *Session) Describe(ctx context.Context, name string) (*connector.Entity, error) {
	rows, err := s.catalog(ctx, "table_type, engine, table_rows, table_comment,"+
		" (SELECT e.transactions FROM information_schema.engines e WHERE e.engine = t.engine)", "tables t", name, "")
	if err != nil {
		return nil, err
	}
	if rows.Len() == 0 {
		return nil, connector.ErrNoEntity
	}
	row, e := rows.Row(0), s.NewEntity(name)
	e.Rows, e.Marked = number(row[2]), strings.HasPrefix(row[3].Raw(), sqldb.Marker)
	if delete(s.engines, name); row[4].Raw() == "NO" {
		s.engines[name] = row[1].Raw()
	}
	if e.ColumnVersion, err = s.ReadColumnVersion(ctx, name); err != nil {
		return nil, err
	}
	if err := s.describeColumns(ctx, e); err != nil {
		return nil, err
	}
	if strings.HasSuffix(row[0].Raw(), "VIEW") {
		e.Hides, e.Borrows, s.hides[s.Table(name)] = sqldb.IsView, true, true
		return e, nil
	}
	e.Referred = s.mayBeReferred(ctx, name, row[1].Raw())
	for _, describe := range []func(context.Context, *connector.Entity) error{s.describeKeys, s.describeReferences, s.describeTriggers} {
		if err := describe(ctx, e); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (s *Session) describeColumns(ctx context.Context, e *connector.Entity) error {
	rows, err := s.catalog(ctx, "column_name, column_type, collation_name, column_comment, is_nullable, column_default, extra",
		"columns", e.Name, "ORDER BY ordinal_position")
	if err != nil {
		return err
	}
	documents, err := s.documents(ctx, e.Name, rows)
	for i := range rows.Len() {
		row := rows.Row(i)
		c := connector.Column{Name: row[0].Raw(), Base: row[1].Raw(), NotNull: row[4].Raw() == "NO"}
		if c.Type = columnType(c.Base, row[3].Raw()); slices.Contains(documents, "json_valid("+strings.ToLower(sqldb.Quote(c.Name))+")") {
			c.Type = readType("json_text")
		}
		c.Loose = c.Type.Kind == record.Float || c.Base == "json"
		s.setCollation(&c, row[2].Raw())
		extra := row[6].Raw()
		c.Generated = strings.Contains(extra, " GENERATED")
		c.AutoIncrement = strings.Contains(extra, "auto_increment")
		c.HasDefault = (!row[5].IsNull() && (!s.isMaria || row[5].Raw() != "NULL")) || c.AutoIncrement
		if c.Name != surrogateKey { // describeKeys then leaves out its index too
			e.Columns = append(e.Columns, c)
		}
	}
	return err
}

// documents returns the checks of a table's columns in MariaDB, whose JSON is a longtext with a check.
func (s *Session) documents(ctx context.Context, table string, columns record.Batch) ([]string, error) {
	if !s.isMaria || columns.Pick(func(i int) bool {
		return columns.Cell(i, 1).Raw() == "longtext" && columns.Cell(i, 2).Raw() == "utf8mb4_bin"
	}).Len() == 0 {
		return nil, nil
	}
	rows, err := s.rows(ctx, "SELECT LOWER(REPLACE(check_clause, '`', '\"')) FROM information_schema.check_constraints"+
		" WHERE constraint_schema = "+quoteText(s.schema)+" AND table_name = "+quoteText(table))
	return firstColumn(rows), err
}

// describeKeys takes a unique index on the first characters of a column as unique on the whole, which it is, and as odd.
func (s *Session) describeKeys(ctx context.Context, e *connector.Entity) error {
	rows, err := s.catalog(ctx, "index_name, column_name, sub_part, non_unique, seq_in_index", "statistics", e.Name, "ORDER BY index_name, seq_in_index")
	s.leading[e.Name] = firstColumn(rows.Pick(func(i int) bool { return number(rows.Cell(i, 4)) == 1 }).Project([]int{1}))
	rows = rows.Pick(func(i int) bool { return number(rows.Cell(i, 3)) == 0 })
	var index []string
	for i := range rows.Len() {
		row := rows.Row(i)
		if index = append(index, row[1].Raw()); row[1].IsNull() || !row[2].IsNull() {
			e.Hides = sqldb.HasOddIndex
		}
		if i+1 < rows.Len() && rows.Cell(i+1, 0) == row[0] {
			continue
		}
		// An expression has no name, and the end of a versioned row is no column of the entity.
		if !slices.Contains(index, "") {
			index = slices.DeleteFunc(index, func(name string) bool { return name == "row_end" && connector.Index(e.Columns, name) < 0 })
			if !slices.Contains(connector.Indexes(e.Columns, index), -1) {
				if e.Unique = append(e.Unique, index); row[0].Raw() == "PRIMARY" {
					e.Key = index
				}
			}
		}
		index = nil
	}
	return err
}

func (s *Session) describeTriggers(ctx context.Context, e *connector.Entity) error {
	rows, err := s.rows(ctx, "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = "+quoteText(s.schema)+
		" AND event_object_table = "+quoteText(e.Name))
	if rows.Len() > 0 {
		e.Hides, s.hides[s.Table(e.Name)] = sqldb.HasTrigger, true
	}
	return err
}
