package sqldb

import (
	"errors"
	"slices"
	"strings"
)

// Token is a word, a quoted text or name, or a sign.
type Token struct {
	// Gap is the space and comments before it.
	Gap, Text string
}

// Is reports whether the token is one of the keywords or signs.
func (t Token) Is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.Text, word) })
}

// Spell returns the SQL of tokens.
func Spell(tokens []Token) string {
	var sql strings.Builder
	for _, token := range tokens {
		sql.WriteString(token.Gap)
		sql.WriteString(token.Text)
	}
	return sql.String()
}

// Tokens splits one statement, and leaves out the semicolons and comments after it.
func (db *DB) Tokens(sql string) ([]Token, error) {
	var tokens []Token
	ended := false
	for gap, at := 0, 0; at < len(sql); {
		rest := sql[at:]
		size := db.TokenLength(rest)
		switch {
		case rest[0] <= ' ' || db.isRemark(rest) || strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "/*"):
		case rest[0] == ';':
			ended, gap = len(tokens) > 0, at+size
		case ended:
			return nil, errors.New("the SQL has several statements, and only one is allowed")
		default:
			tokens, gap = append(tokens, Token{Gap: sql[gap:at], Text: rest[:size]}), at+size
		}
		at += size
	}
	if tokens == nil {
		return nil, errors.New("the SQL has no statement")
	}
	return tokens, nil
}

func (db *DB) isRemark(sql string) bool {
	return db.dialect.Remark != "" && strings.HasPrefix(sql, db.dialect.Remark)
}

// TokenLength returns the length of the token, comment or space that starts the SQL.
func (db *DB) TokenLength(sql string) int {
	if db.isRemark(sql) {
		return Through(sql, 1, "\n")
	}
	if size := db.dialect.Enclosed(sql); size > 0 {
		return size
	}
	return standardToken(sql)
}

// standardToken takes a doubled quote as the end of one token and the start of another, which spells the same.
func standardToken(sql string) int {
	switch {
	case strings.HasPrefix(sql, "--"):
		return Through(sql, 2, "\n")
	case strings.HasPrefix(sql, "/*"):
		return Through(sql, 2, "*/")
	case sql[0] == '\'' || sql[0] == '"':
		return Through(sql, 1, sql[:1])
	}
	return max(len(sql)-len(strings.TrimLeftFunc(sql, isWordPart)), 1)
}

func isWordPart(r rune) bool {
	return r >= 0x80 || r == '_' || r == '$' || ('0' <= r && r <= '9') || ('a' <= r|0x20 && r|0x20 <= 'z')
}

// Through returns the length of the SQL up to and including the first end after from, or all of it.
func Through(sql string, from int, end string) int {
	if at := strings.Index(sql[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(sql)
}
