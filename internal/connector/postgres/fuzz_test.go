package postgres

import (
	"maps"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/connector/sqldb/sqlfuzz"
	"github.com/sluice/sluice/internal/libpq"
	"github.com/sluice/sluice/internal/record"
)

func FuzzTokens(f *testing.F) { sqlfuzz.Tokens(f, sqldb.New(nil, dialect), libpq.QuoteLiteral) }

// The server sends only what it could take in, so the decoder is given what the encoder makes of any value.
func FuzzCodec(f *testing.F) {
	oids := slices.Sorted(maps.Keys(binaryTypes))
	for i := range oids {
		for _, seed := range []string{"1", "-10000.00010", "0001-02-29 23:59:59.5 BC", "1999-12-31 24:00+01", "12:00", "886313e1-3b8a-5372-9b90-0c9aee199e5d"} {
			f.Add(uint8(i), seed)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		column, _ := new(link).builtinType(oids[int(which)%len(oids)], noModifier)
		v, err := record.Convert(record.NewText(text), &column, record.Notation{})
		if err != nil {
			return
		}
		row, err := appendField(nil, v, &column)
		if err != nil {
			return
		}
		// A real is read as it prints, which may be another spelling of the same 32 bits.
		if column.Kind == record.Float && column.Size == 32 {
			v = record.NewFloat32(float32(v.Float()))
		}
		if field, rest := cutField(row); len(rest) > 0 || decode(field, &column).String() != v.String() {
			t.Fatalf("the %s %s reads back as %s", column, v, decode(field, &column))
		}
	})
}
