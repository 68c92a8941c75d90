package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/connector/sqldb/sqlfuzz"
	"github.com/sluice/sluice/internal/record"
)

func offline() *Session {
	s := &Session{link: new(link)}
	s.DB = sqldb.New(nil, sqldb.Dialect{Enclosed: s.enclosed, Remark: "#"})
	return s
}

func FuzzTokens(f *testing.F) {
	s := offline()
	sqlfuzz.Tokens(f, s.DB, func(text string) string {
		typed := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
		return quoteText(text) + " " + s.own(typed)
	})
}

// The quick reading of dates must agree with record.Convert on all that a server can send, and keep the rest as text.
func FuzzDate(f *testing.F) {
	f.Add(uint16(2028), uint8(2), uint8(29), uint32(86399), uint32(123456), uint8(6))
	f.Add(uint16(0), uint8(0), uint8(0), uint32(0), uint32(0), uint8(7))
	f.Fuzz(func(t *testing.T, year uint16, month, day uint8, seconds, micros uint32, scale uint8) {
		column := connector.Column{Type: record.Type{Kind: record.Date}}
		text := fmt.Sprintf("%04d-%02d-%02d", year%10000, month%13, day%32)
		if scale %= 8; scale <= record.Microseconds {
			column.Type = record.Type{Kind: record.Timestamp, Scale: int(scale)}
			text += fmt.Sprintf(" %02d:%02d:%02d", seconds/3600%24, seconds/60%60, seconds%60)
			text += strings.TrimSuffix(fmt.Sprintf(".%06d", micros%1e6)[:1+scale], ".")
		}
		want, err := record.Convert(record.NewText(text), &column.Type, record.Notation{})
		if err != nil {
			want = record.NewText(text)
		}
		if got := readerOf(column)(new(stream), []byte(text)); got != want {
			t.Fatalf("%s is read as the %s %s", text, got.Kind(), got)
		}
		if got := zeroAsNull(column, readerOf(column))(new(stream), []byte(text)); got.IsNull() != (month%13 == 0 || day%32 == 0) {
			t.Fatalf("with zero dates as NULL, %s is read as %s", text, got)
		}
	})
}
