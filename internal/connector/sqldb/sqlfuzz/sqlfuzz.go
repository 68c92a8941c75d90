// Package sqlfuzz is the fuzz test that every dialect shares.
package sqlfuzz

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector/sqldb"
)

// Tokens checks a dialect's scanning of SQL, which needs no connection. literal spells text as the dialect does.
func Tokens(f *testing.F, db *sqldb.DB, literal func(text string) string) {
	f.Add("; SELECT \"a;\", 'b'';', `c`, [d], $1 /* e /* f */ ; */ -- g\n# h\n FROM t; -- i")
	f.Add(`DO $x$ ; $x$, E'\';', '\', 1--1`)
	f.Fuzz(func(t *testing.T, sql string) {
		if quoted, err := db.Tokens("SELECT " + literal(sql) + " AS " + sqldb.Quote(sql) + ", last"); err != nil || quoted[len(quoted)-1].Text != "last" ||
			slices.IndexFunc(quoted, func(t sqldb.Token) bool { return t.Text == "," }) != len(quoted)-2 {
			t.Fatalf("quoted text does not stay in its quotes: %q, %v", quoted, err)
		}
		tokens, err := db.Tokens(sql)
		if err != nil {
			return
		}
		spelt := sqldb.Spell(tokens)
		if strings.HasSuffix(spelt, "--") { // to MySQL two signs or a comment, by what follows
			return
		}
		if again, err := db.Tokens(spelt); err != nil || !slices.Equal(again, tokens) || !strings.Contains(sql, spelt) {
			t.Fatalf("%q scans as %q, and then as %q, %v", sql, tokens, again, err)
		}
	})
}
