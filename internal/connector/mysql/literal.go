package mysql

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// Values travel as literals, which have types. The driver would bind a decimal as text, and MySQL compare that as a float.

// quoteText returns a literal that means the same under every sql_mode.
func quoteText(text string) string { return string(appendQuoted(nil, text)) }

func appendQuoted(b []byte, text string) []byte {
	if strings.ContainsAny(text, "\\\x00") || !utf8.ValidString(text) {
		return appendHex(append(b, "_utf8mb4 "...), text)
	}
	return append(append(append(b, '\''), strings.ReplaceAll(text, "'", "''")...), '\'')
}

func appendHex(b []byte, raw string) []byte {
	return append(hex.AppendEncode(append(b, "X'"...), []byte(raw)), '\'')
}

// The days from 1970 to the years 1 and 10000.
const firstDay, endDay = -719_162, 2_932_897

// holds reports whether MySQL has a value at all.
func holds(v record.Value) bool {
	const secondsPerDay = 24 * 60 * 60
	switch v.Kind() {
	case record.Float:
		return !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	case record.Decimal:
		return !strings.ContainsAny(v.Raw(), "NI")
	case record.Date:
		return v.Int() >= firstDay && v.Int() < endDay
	case record.Timestamp, record.Instant:
		return v.Int() >= firstDay*secondsPerDay && v.Int() < endDay*secondsPerDay
	case record.Text, record.JSON:
		return utf8.ValidString(v.Raw())
	default:
		return true
	}
}

func errNotHeld(v record.Value) error {
	if v.Kind() == record.Text || v.Kind() == record.JSON {
		return errors.New("it is not UTF-8 text")
	}
	return fmt.Errorf("MySQL has no %s %s", v.Kind(), v)
}

// appendBare appends a number or a time that MySQL holds, without quotes. An Instant is in UTC.
func appendBare(b []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.Bool:
		return strconv.AppendInt(b, v.Int(), 10)
	case record.Float:
		return strconv.AppendFloat(b, v.Float(), 'e', -1, 64)
	case record.Instant:
		return record.NewClock(record.Timestamp, v.Int(), v.Nanos()).AppendText(b)
	default:
		return v.AppendText(b)
	}
}

var temporalLiterals = map[record.Kind]string{record.Date: "DATE'", record.Time: "TIME'", record.Timestamp: "TIMESTAMP'", record.Instant: "TIMESTAMP'"}

// appendLiteral appends a value that MySQL holds.
func appendLiteral(b []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.Text, record.JSON, record.UUID:
		return appendQuoted(b, v.Raw())
	case record.Bytes:
		return appendHex(append(b, "_binary "...), v.Raw())
	case record.Date, record.Time, record.Timestamp, record.Instant:
		return append(appendBare(append(b, temporalLiterals[v.Kind()]...), v), '\'')
	default:
		return appendBare(b, v)
	}
}

// placeholder returns the number of a token such as $1, or 0.
func placeholder(token sqldb.Token) int {
	if token.Text[0] != '$' {
		return 0
	}
	n, _ := strconv.Atoi(token.Text[1:])
	return n
}

// fill puts arguments in place of $1, $2 and so on.
func (s *Session) fill(sql string, args []record.Value) (string, error) {
	if len(args) == 0 {
		return sql, nil
	}
	tokens, err := s.Tokens(sql)
	if err != nil {
		return "", err
	}
	b := make([]byte, 0, 2*len(sql))
	for i, token := range tokens {
		switch n := placeholder(token); {
		case n == 0:
			b = append(append(b, token.Gap...), token.Text...)
		case n > len(args):
			return "", fmt.Errorf("the statement has %s, and only %d arguments", token.Text, len(args))
		case holds(args[n-1]):
			b = append(appendLiteral(append(b, token.Gap...), args[n-1]), ' ')
		case i > 0 && strings.HasSuffix(tokens[i-1].Gap, sought):
			b = append(b, "NULL"...)
		default:
			return "", connector.Rejected(errNotHeld(args[n-1]))
		}
	}
	return string(b), nil
}

// sought comes before the bracket of a placeholder that is only looked for. What MySQL cannot hold then matches nothing.
const sought = "/*sought*/"

// Relate needs no temporary table, which a session that only reads cannot have.
func (d sqlDriver) Relate(_ context.Context, columns []connector.Column, rows record.Batch) (sqldb.Relation, error) {
	names, selected := []string{sqldb.NumberColumn}, []string{sqldb.NumberColumn}
	for i, column := range columns {
		names = append(names, fmt.Sprint("c", i))
		selected = append(selected, typed(names[i+1], column)+" AS "+sqldb.Quote(column.Name))
	}
	open := ",ROW("
	if d.isMaria {
		open = ",("
	}
	var relation sqldb.Relation
	var b []byte
	for row := range rows.Len() {
		b = strconv.AppendInt(append(b, open...), sqldb.FromOne(row), 10)
		for _, v := range rows.Row(row) {
			if !holds(v) {
				v = record.Value{}
			}
			if isInstant(v) && relation.Args == nil {
				relation.Args = []record.Value{v} // no placeholder takes it, but the statement then runs in UTC
			}
			b = appendLiteral(append(b, ','), v)
		}
		b = append(b, ')')
	}
	relation.SQL = fmt.Sprintf("(WITH given(%s) AS (VALUES %s) SELECT %s FROM given)", strings.Join(names, ", "), b[1:], strings.Join(selected, ", "))
	return relation, nil
}
