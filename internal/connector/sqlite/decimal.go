package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// decimalCollation orders text by its exact numeric value. It is used only in queries, never in a file's schema,
// where other programs would need it.
const decimalCollation = connector.Reserved + "decimal"

// collatingDriver opens connections that have decimalCollation.
var collatingDriver = func() *sqlite.Driver {
	d := new(sqlite.Driver)
	d.MustRegisterCollationUtf8(decimalCollation, compareDecimalTexts)
	return d
}()

// isTextDecimal reports whether t is a decimal that SQLite stores, and would compare, as text.
func isTextDecimal(t record.Type) bool {
	return t.Kind == record.Decimal && affinity(t.Native) == record.Text
}

// compareDecimalTexts orders -Infinity first, then finite numbers, and then Infinity, NaN and any other text bytewise.
func compareDecimalTexts(left, right string) int {
	leftClass, leftNumber := parseDecimalText(left)
	rightClass, rightNumber := parseDecimalText(right)
	if leftNumber != nil && rightNumber != nil {
		return leftNumber.Cmp(rightNumber)
	}
	return cmp.Or(cmp.Compare(leftClass, rightClass), strings.Compare(left, right))
}

// parseDecimalText returns class 0 and the value of a finite number, -1 for -Infinity, and 1 for any other text.
func parseDecimalText(text string) (class int, number *big.Rat) {
	decimal, _ := record.Reads(record.NewText(text), &anyDecimal, record.Notation{})
	if decimal.Raw() == "-Infinity" {
		return -1, nil
	}
	number, isFinite := new(big.Rat).SetString(decimal.Raw())
	if !isFinite {
		return 1, nil
	}
	return 0, number
}

// parseShortDecimal is the fast path of asNumber, for a Decimal of up to 15 digits. Its digits and its power of ten
// are both exact as floats, so their quotient is correctly rounded.
func parseShortDecimal(v record.Value) (record.Value, bool) {
	const maxDigits = 15
	text, isNegative := strings.CutPrefix(v.Raw(), "-")
	if v.Kind() != record.Decimal || len(text) > maxDigits {
		return v, false
	}
	digits, scale := 0, 0
	for i, c := range []byte(text) {
		switch {
		case c == '.':
			scale = len(text) - i - 1
		case c > '9':
			return v, false
		default:
			digits = digits*10 + int(c-'0')
		}
	}
	if isNegative {
		digits = -digits
	}
	if scale == 0 {
		return record.NewInt(int64(digits)), true
	}
	return record.NewFloat(float64(digits) / math.Pow10(scale)), true
}

// Scan implements connector.Scanner.
func (s *Session) Scan(ctx context.Context, q connector.Query) (connector.Cursor, error) {
	var err error
	if q.Entity, q.Where, err = s.collateDecimals(ctx, q.Entity, q.Where); err != nil {
		return nil, err
	}
	return s.DB.Scan(ctx, q)
}

// Lookup implements connector.Finder.
func (s *Session) Lookup(ctx context.Context, l connector.Lookup) (connector.Found, error) {
	var err error
	if l.Entity, l.Where, err = s.collateDecimals(ctx, l.Entity, l.Where); err != nil {
		return connector.Found{}, err
	}
	return s.DB.Lookup(ctx, l)
}

// collateDecimals returns e and where rewritten so that the user's SQL in them compares text decimals numerically.
// It encloses that SQL in a scope where collated columns shadow the stored ones.
func (s *Session) collateDecimals(
	ctx context.Context, e *connector.Entity, where string,
) (*connector.Entity, string, error) {
	with, query, err := s.rewriteDecimals(ctx, e.SQL, nil)
	if err != nil {
		return nil, "", err
	}
	if with != "" {
		e = new(*e)
		e.SQL = with + "SELECT * FROM (" + query + ")"
	}
	decimals := s.findTextDecimals(e.Columns, where)
	with, where, err = s.rewriteDecimals(ctx, where, decimals)
	if err != nil {
		return nil, "", err
	}
	alias, from := sqldb.Quote(e.Name), ""
	if len(decimals) > 0 {
		from = fmt.Sprintf("FROM (SELECT %s) AS %s ", buildCollatedList(alias+".", decimals), alias)
	}
	if with != "" || from != "" {
		where = fmt.Sprintf("EXISTS (%sSELECT 1 %sWHERE (%s\n))", with, from, where)
	}
	return e, where, nil
}

// rewriteDecimals returns a WITH clause that shadows each table whose text decimals sql names, or "". It also returns
// sql with castDecimalExpressions applied, for those columns and for decimals.
func (s *Session) rewriteDecimals(
	ctx context.Context, sql string, decimals []connector.Column,
) (with, rewritten string, err error) {
	if sql == "" {
		return "", "", nil
	}
	tables, err := s.names(ctx,
		"SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND instr(lower(?1), lower(name)) AND "+
			"EXISTS (SELECT 1 FROM sqlite_schema WHERE instr(upper(sql), 'DECIMAL_TEXT'))", sql)
	if err != nil {
		return "", "", err
	}
	var definitions []string
	for _, table := range tables {
		e, err := s.Describe(ctx, table)
		if err != nil {
			return "", "", err
		}
		if named := s.findTextDecimals(e.Columns, sql); len(named) > 0 {
			decimals = slices.Concat(decimals, named)
			definitions = append(definitions, fmt.Sprintf("%s AS NOT MATERIALIZED (SELECT %s FROM %s)",
				sqldb.Quote(table), buildCollatedList("", e.Columns), s.Table(table)))
		}
	}
	if len(decimals) == 0 {
		return "", sql, nil
	}
	if definitions != nil {
		with = "WITH " + strings.Join(definitions, ", ") + " "
	}
	tokens, err := s.Tokens(sql)
	return with, castDecimalExpressions(tokens, decimals), err
}

// findTextDecimals returns the text decimals among columns whose names occur in sql.
func (s *Session) findTextDecimals(columns []connector.Column, sql string) []connector.Column {
	if sql == "" {
		return nil
	}
	sql = s.Fold(sql)
	return slices.DeleteFunc(slices.Clone(columns), func(c connector.Column) bool {
		return !isTextDecimal(c.Type) || !strings.Contains(sql, s.Fold(c.Name))
	})
}

// buildCollatedList returns a select list of columns, in which the text decimals have decimalCollation.
func buildCollatedList(prefix string, columns []connector.Column) string {
	items := sqldb.Qualified(prefix, columns)
	for i, column := range columns {
		if isTextDecimal(column.Type) {
			items[i] += " COLLATE " + decimalCollation + " AS " + sqldb.Quote(column.Name)
		}
	}
	return strings.Join(items, ", ")
}
