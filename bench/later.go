package main

import (
	"fmt"

	"github.com/sluice/sluice/internal/testenv/child"
	"github.com/sluice/sluice/internal/testenv/cluster"
)

// solution writes a definition that copies from the source to the target.
func (b *bench) solution(name, more string) string {
	return b.write(name+".yaml", fmt.Sprintf(
		"name: bench\ntype: replication\nconnections: {a: {url: %q}, b: {url: %q}}\nsource: a\ntarget: b\n%s\n", b.source, b.target, more))
}

// laterRuns changes 1% of the rows, spread evenly: 6,000 are updated, 2,000 deleted and 2,000 added.
// A later run keeps its state folder, which the mark belongs to, and starts with no server.
func (b *bench) laterRuns() {
	fill := func() {
		b.sql(b.source, "DROP TABLE IF EXISTS live; CREATE TABLE live (LIKE orders INCLUDING ALL); INSERT INTO live SELECT * FROM orders")
		b.sql(b.source, "VACUUM ANALYZE live")
	}
	settle := func() { // as autovacuum would have, between two runs
		b.sql(b.source, "VACUUM ANALYZE live")
		b.sql(b.target, "VACUUM ANALYZE")
		b.sql(b.admin, "CHECKPOINT")
	}
	later := func(name, file string) contender {
		run := func() { b.run(b.sluice, "run", file) }
		return contender{name: name, needs: b.sluice, do: run, before: func() {
			fill()
			run()
			b.sql(b.source, `
				UPDATE live SET quantity = -1, updated_at = updated_at + interval '30 days' WHERE id % 500 IN (1, 101, 201);
				DELETE FROM live WHERE id % 500 = 301;
				INSERT INTO live SELECT id + 1000000, customer_id, status, amount, quantity, email, note, paid, placed_on, '2026-03-01' FROM orders WHERE id <= 2000`)
			b.endServer()
			settle()
		}}
	}
	for _, c := range []struct{ title, entity string }{
		{"with net_change (bar: 0.5× the first load)", "{name: live, net_change: updated_at}"},
		{"without net_change (bar: 1× the first load)", "live"},
	} {
		file := b.solution("live", "entities: ["+c.entity+"]")
		b.race("A later run over 1M rows with 1% changed, "+c.title, func() { b.matches("live")() }, later("The later run", file),
			contender{name: "The first load", needs: b.sluice, before: func() { fill(); settle() }, do: func() { b.run(b.sluice, "run", file) }})
	}
	b.sql(b.source, "DROP TABLE live")
}

func (b *bench) manyTables() {
	b.sql(b.source, `DO $$ BEGIN FOR i IN 1..500 LOOP
		EXECUTE format('CREATE TABLE small_%1$s (LIKE orders INCLUDING ALL); INSERT INTO small_%1$s SELECT * FROM orders WHERE id <= 10', i);
		COMMIT; END LOOP; END $$`)
	file := b.solution("many", `entities: ["small_*"]`)
	run := func() { b.run(b.sluice, "run", file) }
	complete := func() {
		const rows = `SELECT sum((xpath('//count/text()', query_to_xml('SELECT count(*) FROM ' || tablename, false, true, '')))[1]::text::int)
			FROM pg_tables WHERE tablename LIKE 'small\_%'`
		if got := b.sql(b.target, rows); got != "5000" {
			b.fail("the target has %s rows", got)
		}
	}
	var address string
	var stop func()
	b.race("500 tables of ten rows (bar: 15 s)", complete,
		contender{name: "Sluice", needs: b.sluice, do: run},
		contender{name: "Sluice, a later run", needs: b.sluice, before: func() { run(); b.endServer() }, do: run},
		contender{name: "Sluice, on a stock Temporal server", needs: "temporal", before: func() { address, stop = b.stockServer() }, do: func() {
			b.run("env", "TEMPORAL_ADDRESS="+address, b.sluice, "run", file)
		}, verify: func() { stop(); complete() }},
	)
	b.sql(b.source, "DO $$ BEGIN FOR i IN 1..500 LOOP EXECUTE 'DROP TABLE small_' || i; COMMIT; END LOOP; END $$")
}

// stockServer starts Temporal's own development server, which has none of the embedded one's tuning.
func (b *bench) stockServer() (address string, stop func()) {
	stock := cluster.Stock{Port: child.FreePort()}
	server, err := stock.Start(b.ctx)
	if b.check(err); err != nil {
		return stock.Address(), func() {}
	}
	return stock.Address(), server.Kill
}
