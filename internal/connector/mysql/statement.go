package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

var (
	queries = []string{"SELECT", "WITH", "VALUES", "TABLE", "("}
	changes = []string{"INSERT", "UPDATE", "DELETE", "REPLACE"}
	// relied are the words of SET for what Sluice's promises rest on.
	relied = []string{
		"autocommit", "completion_type", "sql_mode", "sql_notes", "max_error_count", "sql_select_limit", "time_zone", "NAMES", "CHARACTER", "CHARSET",
		"character_set_client", "character_set_connection", "character_set_results", "TRANSACTION", "transaction_read_only", "tx_read_only", "PASSWORD", "STATEMENT",
	}
)

func has(tokens []sqldb.Token, words ...string) bool {
	return slices.ContainsFunc(tokens, func(t sqldb.Token) bool { return t.Is(words...) })
}

// permit refuses a statement that would commit by itself, and so part a record's writes from their checkpoint.
func permit(tokens []sqldb.Token) error {
	first := tokens[0]
	switch {
	case slices.ContainsFunc(tokens, func(t sqldb.Token) bool { return strings.Contains(t.Gap, "/*!") || strings.Contains(t.Gap, "/*M!") }):
		return errors.New("a comment that the server would run is not allowed")
	case has(tokens, "?"):
		return errors.New("write placeholders as $1, $2 and so on")
	case first.Is("SET") && has(tokens, relied...):
		return errors.New("that SET is not allowed, since Sluice relies on the setting")
	case first.Is(queries...), first.Is(changes...), first.Is("SET", "CALL", "DO"), first.Is("CREATE", "DROP") && has(tokens[:min(2, len(tokens))], "TEMPORARY"):
		return nil
	default:
		return fmt.Errorf("%s is not allowed on MySQL, where only a query, INSERT, UPDATE, DELETE, REPLACE, CALL, DO, SET "+
			"or a temporary table stays within Sluice's transaction", strings.ToUpper(first.Text))
	}
}

// Prepare implements connector.Executor.
func (s *Session) Prepare(ctx context.Context, statement string) (connector.Statement, error) {
	return s.DB.Prepare(ctx, s.own(statement))
}

func (d sqlDriver) Check(ctx context.Context, tokens []sqldb.Token) (checked connector.Statement, err error) {
	if err := permit(tokens); err != nil {
		return checked, err
	}
	open, blank := slices.Clone(tokens), slices.Clone(tokens)
	for i, token := range tokens {
		if n := placeholder(token); n > 0 {
			checked.Args, open[i].Text, blank[i].Text = max(checked.Args, n), "?", "NULL"
			if has(tokens[max(i-3, 0):i], "LIMIT", "OFFSET") {
				blank[i].Text = "0"
			}
		}
	}
	if err := d.compile(ctx, sqldb.Spell(open)); err != nil {
		return checked, err
	}
	probe := probeOf(blank)
	if probe == "" {
		return checked, nil
	}
	result, err := d.query(ctx, probe, nil, false)
	if err != nil {
		return checked, err
	}
	checked.Columns = result.columns
	_, err = result.all(ctx)
	return checked, err
}

// compile has the server prepare a statement, which it refuses to do for a write in a session that only reads.
func (d sqlDriver) compile(ctx context.Context, sql string) error {
	readOnly := d.readOnly
	if err := d.setReadOnly(ctx, readOnly && d.inTransaction); err != nil {
		return err
	}
	err := d.call(ctx, func() error {
		statement, err := d.PrepareContext(d.life, sql)
		if err != nil {
			return err
		}
		return statement.Close()
	})
	return errors.Join(err, d.setReadOnly(context.WithoutCancel(ctx), readOnly))
}

// probeOf returns a query that has a statement's columns and no rows, or "" if it yields none that can be known.
// The driver does not tell those of a prepared statement.
func probeOf(tokens []sqldb.Token) string {
	var outer []int // the tokens outside brackets
	depth := 0
	for i, token := range tokens {
		if token.Is(")") {
			depth--
		}
		if depth == 0 {
			outer = append(outer, i)
		}
		if token.Is("(") {
			depth++
		}
	}
	find := func(words ...string) int {
		for _, i := range outer {
			if tokens[i].Is(words...) {
				return i
			}
		}
		return len(tokens)
	}
	if verb := find("SELECT", "UPDATE", "DELETE"); tokens[0].Is(queries...) && (verb == len(tokens) || tokens[verb].Is("SELECT")) {
		if find("INTO") < len(tokens) {
			return ""
		}
		return sqldb.Spell(tokens[:find("LIMIT", "FETCH", "FOR", "LOCK")]) + "\nLIMIT 0"
	}
	returning, table := find("RETURNING"), find("INTO", "FROM")+1
	if table >= returning || returning == len(tokens) {
		return ""
	}
	end := table + 1
	if tokens[end].Is(".") {
		end += 2
	}
	return "SELECT " + sqldb.Spell(tokens[returning+1:]) + " FROM " + sqldb.Spell(tokens[table:end]) + " LIMIT 0"
}

// DescribeQuery implements connector.Executor. It adds each column's collation, which a result does not show.
func (s *Session) DescribeQuery(ctx context.Context, statement string) (*connector.Entity, error) {
	e, err := s.DB.DescribeQuery(ctx, statement)
	if err != nil {
		return nil, err
	}
	tokens, err := s.Tokens(s.own(statement))
	if err != nil {
		return nil, err
	}
	names := sqldb.Qualified("t.", e.Columns)
	rows, err := s.rows(ctx, "SELECT COLLATION("+strings.Join(names, "), COLLATION(")+") FROM (SELECT 1) one LEFT JOIN (SELECT * FROM ("+
		sqldb.Spell(tokens)+"\n) q LIMIT 0) t ON TRUE")
	if err != nil {
		return nil, err
	}
	for i := range e.Columns {
		switch c := &e.Columns[i]; c.Type.Kind {
		case record.Text:
			s.setCollation(c, rows.Cell(0, i).Raw())
		case record.Instant:
			c.Base = "timestamp"
		default:
		}
	}
	return e, nil
}

// Execute implements connector.Executor.
func (s *Session) Execute(ctx context.Context, statement string, args ...record.Value) (record.Batch, error) {
	tokens, err := s.Tokens(s.own(statement))
	if err != nil {
		return record.Batch{}, err
	}
	s.soiled = s.soiled || (!tokens[0].Is(queries...) && !tokens[0].Is(changes...)) || has(tokens, "@", "GET_LOCK")
	zoned, known := s.yieldsInstant[statement]
	if !known && !s.isAlwaysUTC() {
		checked, err := sqlDriver{s}.Check(ctx, tokens)
		if err != nil {
			return record.Batch{}, err
		}
		zoned = tokens[0].Is("CALL") || slices.ContainsFunc(checked.Columns, func(c connector.Column) bool { return c.Type.Kind == record.Instant })
		s.yieldsInstant[statement] = zoned
	}
	sql, err := sqlDriver{s}.ready(ctx, sqldb.Request{SQL: sqldb.Spell(tokens), Args: args, Own: !zoned})
	if err != nil {
		return record.Batch{}, err
	}
	result, err := s.query(ctx, sql, nil, !tokens[0].Is(changes...) || has(tokens, "RETURNING")) // binary, for the sake of any FLOAT
	if err != nil {
		return record.Batch{}, err
	}
	s.dropZeroDates(result, nil)
	return result.all(ctx)
}

// resultColumns describes a result by what the server sends with it.
func resultColumns(result driver.Rows) []connector.Column {
	columns := make([]connector.Column, len(result.Columns()))
	for i, name := range result.Columns() {
		declared := strings.ToLower(result.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
		size, scale, _ := result.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		switch signed, unsigned := strings.CutPrefix(declared, "unsigned "); {
		case unsigned:
			declared = signed + " unsigned"
		case declared == "decimal":
			declared = fmt.Sprintf("decimal(%d,%d)", min(max(size, scale, 1), mostDigits), scale)
		case declared == "time" || declared == "datetime" || declared == "timestamp":
			declared = fmt.Sprintf("%s(%d)", declared, min(scale, record.Microseconds))
		case declared == "bit":
			declared = "bit(63)"
		}
		if columns[i] = (connector.Column{Name: name, Type: readType(declared)}); !strings.HasPrefix(declared, "timestamp") {
			columns[i].Base = declared // a TIMESTAMP comes as its text here, not as isZoned would expect
		}
	}
	return columns
}
