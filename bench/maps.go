package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	mapHead = `name: bench
type: integration
connections: {shop: {url: "${SRC}"}, erp: {url: "${DST}"}}
maps:
- name: orders
  query: {from: shop.%s, as: order%s}
  blocks:
`
	invoiceBlocks = `
  - if: order.status == "void"
    then: [continue]
  - lookup: {from: shop.customers, as: customer, match: {id: order.customer_id}}
  - upsert:
      into: erp.invoices
      match: {order_id: order.id}
      set:
        customer: upper(customer.name)
        country: customer.country
        amount: order.amount
        priority: 'customer.tier == "gold" ? "high" : "normal"'
`
	invoicesQuery = `SELECT o.id, upper(name), country, amount, CASE tier WHEN 'gold' THEN 'high' ELSE 'normal' END
		FROM orders100k o JOIN customers c ON c.id = customer_id WHERE status <> 'void'`
	// Each of the customers is met five times, at random.
	lookupOrCreateBlocks = `
  - let: {email: '"buyer" + string(order.id * order.id % 100003 % 20000) + "@example.com"'}
  - lookup: {from: erp.buyers, as: buyer, match: {email: email}, optional: true}
  - if: buyer == nil
    then: [{create: {into: erp.buyers, set: {email: email, first_order: order.id}}}]
`
)

func (b *bench) mapFile(name, table, options, blocks string) string {
	return b.write(name+".yaml", fmt.Sprintf(mapHead, table, options)+blocks)
}

// mapping returns a run of a Map that must end with that exit code.
func (b *bench) mapping(file string, code int) func() {
	return func() { b.exiting(code, "run", file) }
}

// yields returns a check that a query of the target gives what one of the source does.
func (b *bench) yields(target, source string) func() {
	const digest = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM (%s) t"
	want := b.sql(b.source, fmt.Sprintf(digest, source))
	return func() {
		if got := b.sql(b.target, fmt.Sprintf(digest, target)); got != want {
			b.fail("%s gives %s, and should give %s", target, got, want)
		}
	}
}

// bentoMaps returns the workload's configuration, with and without its cache.
func (b *bench) bentoMaps() (cached, uncached string) {
	cached = filepath.Join(b.workloads, "bento-map.yaml")
	content, err := os.ReadFile(cached)
	b.check(err)
	before, rest, _ := strings.Cut(string(content), "- cached:")
	_, after, _ := strings.Cut(rest, "- sql_select:")
	return cached, b.write("bento-uncached.yaml", before+"- sql_select:"+after)
}

func (b *bench) bentoRun(config string) func() {
	return func() {
		b.shell(fmt.Sprintf(`SRC="$SRC?sslmode=disable" DST="$DST?sslmode=disable" '%s' -c '%s'`, b.bento, config))
	}
}

func (b *bench) maps() {
	plain, all := b.mapFile("map", "orders100k", "", invoiceBlocks), b.yields("TABLE invoices", invoicesQuery)
	cached, uncached := b.bentoMaps()
	const refused = "order_id % 100 = 1"
	withCheck := func() {
		b.createTarget()
		b.sql(b.target, "ALTER TABLE invoices ADD CHECK (NOT "+refused+")")
	}
	withBuyers := func() {
		b.sql(b.target, "CREATE TABLE buyers (id bigserial PRIMARY KEY, email text NOT NULL UNIQUE, first_order bigint)")
	}
	sluice := func(name, file string) contender {
		return contender{name: name, needs: b.sluice, before: b.createTarget, do: b.mapping(file, 0)}
	}
	failing, creating := sluice("Sluice, 1% refused by a CHECK (bar: 2× the first)", ""), sluice("Sluice, lookup-or-create (bar: uncached Bento)", b.mapFile("buyers", "orders100k", "", lookupOrCreateBlocks))
	failing.before, failing.do = withCheck, b.mapping(plain, 3)
	failing.verify = b.yields("TABLE invoices", invoicesQuery+" AND NOT "+strings.Replace(refused, "order_id", "o.id", 1))
	creating.before = withBuyers
	creating.verify = b.yields("SELECT email, first_order FROM buyers", "SELECT 'buyer' || id * id % 100003 % 20000 || '@example.com', min(id) FROM orders100k GROUP BY 1")
	// An execute that no record reaches changes only the way that the Map runs.
	singly := sluice("Sluice, one record at a time", b.mapFile("singly", "orders100k", "", invoiceBlocks+"  - continue\n  - execute: {connection: erp, sql: SELECT 1}\n"))
	singly.once = true
	b.race("A Map of filter, lookup and upsert, 100k records (bar: 0.25× cached Bento's time)", all,
		sluice("Sluice", plain),
		contender{name: "Bento, cached", needs: b.bento, before: b.createTarget, do: b.bentoRun(cached)},
		contender{name: "Bento", needs: b.bento, before: b.createTarget, do: b.bentoRun(uncached)},
		contender{name: "the join in SQL, piped", needs: "psql", before: b.createTarget, do: func() {
			b.shell(`psql "$SRC" -Xc "COPY (` + invoicesQuery + `) TO STDOUT" | psql "$DST" -Xc 'COPY invoices FROM STDIN'`)
		}},
		failing, creating,
		singly,
		sluice("Sluice, with net change", b.mapFile("changes", "orders100k", ", net_change: updated_at", invoiceBlocks)),
	)
}

func (b *bench) waits() {
	file := b.mapFile("waits", "orders100k", ", where: id <= 5000",
		"  - wait: 5s\n  - create: {into: erp.invoices, set: {order_id: order.id}}\n  max_waiting: 5000\n")
	b.race("5,000 records that each wait five seconds, with max_waiting (bar: well under a minute)",
		b.yields("SELECT order_id FROM invoices", "SELECT generate_series(1, 5000)"),
		contender{name: "Sluice", needs: b.sluice, once: true, before: b.createTarget, do: b.mapping(file, 0)})
}

// timers shows what a Wait costs beyond its own length, and takes a run through several of Temporal's histories.
func (b *bench) timers() {
	file := b.mapFile("timers", "orders100k", ", where: id <= 1000", "  - wait: 50ms\n  - create: {into: erp.invoices, set: {order_id: order.id}}\n")
	b.race("1,000 records that wait 50 ms each, one after another (50 s of waiting)",
		b.yields("SELECT order_id FROM invoices", "SELECT generate_series(1, 1000)"),
		contender{name: "Sluice", needs: b.sluice, once: true, before: b.createTarget, do: b.mapping(file, 0)})
}
