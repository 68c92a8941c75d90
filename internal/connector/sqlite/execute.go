package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// Execute implements connector.Executor. The driver would parse the text of a column that is declared as a date,
// so a statement that yields one is rewritten to yield an expression.
func (s *Session) Execute(ctx context.Context, statement string, args ...record.Value) (record.Batch, error) {
	tokens, err := s.Tokens(statement)
	if err != nil {
		return s.DB.Execute(ctx, statement, args...)
	}
	statement = sqldb.Spell(tokens)
	columns, err := s.columnInfo(ctx, statement)
	if err != nil {
		return record.Batch{}, err
	}
	if slices.ContainsFunc(columns, isParsed) {
		statement = undeclared(tokens, columns)
	}
	return s.DB.Execute(ctx, statement, args...)
}

func isParsed(c sqlite.ColumnInfo) bool {
	return slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, strings.ToUpper(c.DeclType))
}

// undeclared returns a statement that yields the same values, in columns with no declared type.
func undeclared(tokens []sqldb.Token, columns []sqlite.ColumnInfo) string {
	if at := slices.IndexFunc(tokens, func(t sqldb.Token) bool { return t.Is("RETURNING") }); at >= 0 {
		return sqldb.Spell(tokens[:at+1]) + " " + undeclaredList(splitList(tokens[at+1:]), columns)
	}
	names := make([]string, len(columns))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return fmt.Sprintf("WITH %sresult(%s) AS (%s) SELECT +%s FROM %[1]sresult",
		connector.Reserved, strings.Join(names, ", "), sqldb.Spell(tokens), strings.Join(names, ", +"))
}

// undeclaredList rewrites the items after RETURNING, since a statement that writes cannot be a subquery.
func undeclaredList(items [][]sqldb.Token, columns []sqlite.ColumnInfo) string {
	isStar := func(item []sqldb.Token) bool { return len(item) == 1 && item[0].Is("*") }
	named := len(slices.DeleteFunc(slices.Clone(items), isStar))
	var list []string
	for _, item := range items {
		switch {
		case isStar(item):
			for range (len(columns) - named) / (len(items) - named) {
				list = append(list, "+"+sqldb.Quote(columns[len(list)].Name))
			}
		case isParsed(columns[len(list)]):
			list = append(list, "+"+sqldb.Spell(item))
		default:
			list = append(list, sqldb.Spell(item))
		}
	}
	return strings.Join(list, ", ")
}

// splitList splits at the commas outside brackets.
func splitList(tokens []sqldb.Token) (items [][]sqldb.Token) {
	start, depth := 0, 0
	for i, token := range tokens {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case token.Is(",") && depth == 0:
			items, start = append(items, tokens[start:i]), i+1
		}
	}
	return append(items, tokens[start:])
}
