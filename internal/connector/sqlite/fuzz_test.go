package sqlite

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/connector/sqldb/sqlfuzz"
)

func FuzzTokens(f *testing.F) {
	sqlfuzz.Tokens(f, sqldb.New(nil, dialect), func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" })
}
