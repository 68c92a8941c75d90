package main

import (
	"os"
)

// verifying times sluice verify beside the first load that it checks. Its exit code is the check of each round.
func (b *bench) verifying() {
	file := b.path("verified.db")
	for _, pair := range []struct{ name, source, target string }{
		{"PostgreSQL to PostgreSQL", b.source, b.target},
		{"PostgreSQL to SQLite", b.source, "sqlite:" + file},
		{"CSV to PostgreSQL", "file:" + b.path("orders.csv"), b.target},
	} {
		remove := func() { b.check(os.RemoveAll(file)) }
		load := b.copying(pair.source, pair.target, "orders")
		loaded := func() { remove(); load(); b.cool() }
		args := []string{"verify", pair.source, pair.target, "--entity", "orders", "--name", "bench"}
		contenders := []contender{
			{name: "verify", needs: b.sluice, before: loaded, do: func() { b.run(b.sluice, args...) }},
			{name: "the first load", needs: b.sluice, before: remove, do: load},
		}
		if pair.source == b.source && pair.target == b.target {
			contenders = append(contenders, contender{
				name: "verify, listing one edited row", needs: b.sluice,
				before: func() { loaded(); b.sql(b.target, "UPDATE orders SET quantity = -1 WHERE id = 1000000") },
				do:     func() { b.exiting(6, args...) },
			})
		}
		b.race("Verifying "+pair.name+", 1M rows", func() {}, contenders...)
	}
}
