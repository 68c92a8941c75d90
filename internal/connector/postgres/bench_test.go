package postgres_test

import (
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/postgres"
	"github.com/sluice/sluice/internal/testenv"
)

// BenchmarkPackedCopy copies a table that the target half has, without decoding its rows.
func BenchmarkPackedCopy(b *testing.B) {
	db, ctx := testenv.Postgres(b), b.Context()
	db.Numbers("source", 300_000)
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var sessions [2]*postgres.Session
	for i := range sessions {
		s, err := postgres.Open(ctx, connector.Config{URL: db.URL, Access: connector.ReadWrite})
		must(err)
		defer s.Close()
		sessions[i] = s
	}
	for name, op := range map[string]connector.Op{"create": connector.Create, "upsert": connector.Upsert} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				db.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (LIKE source INCLUDING ALL)")
				if op == connector.Upsert {
					db.Exec("INSERT INTO t SELECT id, CASE WHEN id % 10 > 0 THEN note END FROM source WHERE id % 2 = 0")
				}
				from, err := sessions[0].Describe(ctx, "source")
				must(err)
				into, err := sessions[1].Describe(ctx, "t")
				must(err)
				b.StartTimer()
				cursor, err := sessions[0].Scan(ctx, connector.Query{Entity: from, Columns: from.Columns, Key: from.Key})
				must(err)
				for page := (connector.Page{}); !page.Last; {
					page, err = cursor.Next(ctx, connector.Limit{Rows: 20_000, Bytes: 1 << 30})
					must(err)
					must(sessions[1].Transact(ctx, func() error {
						_, err := sessions[1].Write(ctx, connector.Write{Op: op, Entity: into, Columns: into.Columns, Rows: page.Rows, Match: into.Key, Distinct: true})
						return err
					}))
				}
				must(cursor.Close())
			}
		})
	}
}
