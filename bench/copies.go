package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func (b *bench) copying(source, target, entity string) func() {
	return func() { b.run(b.sluice, "copy", source, target, "--entity", entity, "--name", "bench") }
}

// matches returns a check that the target's table has the source's rows, and its key.
func (b *bench) matches(table string) func() {
	digest := fmt.Sprintf(`SELECT count(*), sum(hashtextextended(t::text, 0)),
		(SELECT count(*) FROM pg_index WHERE indrelid = '%[1]s'::regclass AND indisprimary) FROM %[1]s t`, table)
	want := b.sql(b.source, digest)
	return func() {
		if got := b.sql(b.target, digest); got != want {
			b.fail("the target's %s is %s, and the source's %s", table, got, want)
		}
	}
}

func (b *bench) createTarget() { b.psql(b.target, "-f", filepath.Join(b.workloads, "target.sql")) }

func (b *bench) pipe() {
	b.shell(`psql "$SRC" -Xc 'COPY orders TO STDOUT (FORMAT binary)' | psql "$DST" -Xc 'COPY orders FROM STDIN (FORMAT binary)'`)
}

func (b *bench) write(name, content string) string {
	b.check(os.WriteFile(b.path(name), []byte(content), 0o600))
	return b.path(name)
}

func (b *bench) postgresToPostgres() {
	filter := b.write("filter.ini", "[include-only-table]\npublic.orders\n")
	bento := b.write("bento.yaml", bentoCopy)
	b.race("PostgreSQL to PostgreSQL, 1M rows, key included (bar: 1.5× the pipe)", b.matches("orders"),
		contender{name: "Sluice", needs: b.sluice, do: b.copying(b.source, b.target, "orders")},
		contender{name: "psql binary COPY pipe", needs: "psql", before: b.createTarget, do: b.pipe},
		contender{name: "pg_dump | psql", needs: "pg_dump", do: func() { b.shell(`pg_dump "$SRC" -t orders | psql "$DST" -Xq`) }},
		contender{name: "pgcopydb", needs: "pgcopydb", do: func() {
			b.run("pgcopydb", "clone", "--source", b.source, "--target", b.target, "--filters", filter, "--dir", b.path("pgcopydb"), "--restart")
		}},
		contender{name: "Bento", needs: b.bento, once: true, before: b.createTarget, do: func() { b.run(b.bento, "-c", bento) }},
	)
}

const bentoCopy = `
http: {enabled: false}
input:
  sql_select: {driver: postgres, dsn: "${SRC}?sslmode=disable", table: orders, columns: ["*"]}
output:
  sql_insert:
    driver: postgres
    dsn: "${DST}?sslmode=disable"
    table: orders
    columns: [id, customer_id, status, amount, quantity, email, note, paid, placed_on, updated_at]
    args_mapping: root = [this.id, this.customer_id, this.status, this.amount, this.quantity, this.email, this.note, this.paid, this.placed_on, this.updated_at]
    max_in_flight: 4
    batching: {count: 1000, period: 50ms}
`

func (b *bench) csvToPostgres() {
	csv := b.path("orders.csv")
	load := b.write("orders.load", fmt.Sprintf(`LOAD CSV FROM '%s' INTO %s TARGET TABLE orders WITH skip header = 1, fields terminated by ',';`, csv, b.target))
	b.race(`CSV into an existing PostgreSQL table, 1M rows (bar: 1.15× \copy)`, b.matches("orders"),
		contender{name: "Sluice", needs: b.sluice, before: b.createTarget, do: b.copying("file:"+csv, b.target, "orders")},
		contender{name: `psql \copy`, needs: "psql", before: b.createTarget, do: func() { b.sql(b.target, `\copy orders FROM '`+csv+`' CSV HEADER`) }},
		contender{name: "pgloader", needs: "pgloader", once: true, before: b.createTarget, do: func() { b.run("pgloader", "--root-dir", b.path("pgloader"), load) }},
	)
}

func (b *bench) sqlite() {
	csv, file := b.path("orders.csv"), b.path("orders.db")
	remove := func() { b.check(os.RemoveAll(file)) }
	complete := func() {
		if got := b.run("sqlite3", file, "SELECT count(*), sum(id) FROM orders"); got != "1000000|500000500000" {
			b.fail("the SQLite file has %s", got)
		}
	}
	b.race("CSV into a new SQLite file, 1M rows", complete,
		contender{name: "Sluice", needs: "sqlite3", before: remove, do: b.copying("file:"+csv, "sqlite:"+file, "orders")},
		contender{name: "sqlite3 .import, all as text", needs: "sqlite3", before: remove, do: func() { b.run("sqlite3", file, ".import --csv "+csv+" orders") }},
	)
}

func (b *bench) tenRows() {
	b.sql(b.source, "CREATE TABLE ten (LIKE orders INCLUDING ALL); INSERT INTO ten SELECT * FROM orders WHERE id <= 10")
	b.race("PostgreSQL to PostgreSQL, ten rows (bar: 1.3 s)", b.matches("ten"),
		contender{name: "Sluice", needs: b.sluice, do: b.copying(b.source, b.target, "ten")})
}
