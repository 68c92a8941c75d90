package main

import (
	"fmt"
	"slices"
	"strings"
)

// workload is a kind of Solution. A round takes one after another of each to its end, each with tables of its own.
// They mostly sleep in their databases, so that work is always under way and costs little.
type workload struct {
	name string
	// define fills in a pass.
	define func(p *pass)
	// fromTop follows a stop with a run from the start, which net change must make as good as a resume.
	fromTop bool
}

var workloads = []workload{
	{name: "copy-postgres", define: replication(postgres, postgres)},
	{name: "copy-mariadb", define: replication(postgres, mariadb)},
	{name: "copy-sqlite", define: replication(mariadb, sqlite)},
	{name: "map-postgres", define: recordByRecord(postgres)},
	{name: "map-mariadb", define: recordByRecord(mariadb)},
	{name: "map-sqlite", define: recordByRecord(sqlite)},
	{name: "windows-postgres", define: inWindows(postgres)},
	{name: "windows-mariadb", define: inWindows(mariadb)},
	{name: "net-change", define: netChange, fromTop: true},
	{name: "two-databases", define: twoDatabases},
	{name: "copy-file", define: export},
	{name: "map-file", define: mapToFile},
	{name: "copy-api", define: fromAPI},
	{name: "map-api", define: mapToAPI},
	{name: "pooled-a", define: pooled},
	{name: "pooled-b", define: pooled},
}

// slowly is a filter that takes that many seconds for each of the first n rows.
func slowly(from system, n int, seconds float64) string {
	if from == mariadb {
		return fmt.Sprintf("id <= %d AND SLEEP(%g) = 0", n, seconds)
	}
	return fmt.Sprintf("id <= %d AND pg_sleep(%g) IS NOT NULL", n, seconds)
}

// replication copies into a table with no unique index, where a repeat would show, and into two that Sluice creates.
func replication(from, to system) func(*pass) {
	return func(p *pass) {
		const rows = 600
		given := p.stamped(to, "given", fmt.Sprintf(", CHECK (id %% %d <> 0)", failsEvery))
		p.prepare(to, fmt.Sprintf("INSERT INTO %s (id, note) VALUES (%d, 'stray')", given.name, strayID))
		made, staged := p.plain(to, "made"), p.plain(to, "staged")
		p.steps = []step{
			{name: "keyed", records: rows, fails: true, hasStray: true, gated: to == postgres, parts: []part{given.part()}},
			{name: "second", records: rows, parts: []part{made.part()}},
			{name: "keyless", records: rows / 2, parts: []part{staged.part()}},
		}
		p.body = fmt.Sprintf(`type: replication
connections: {source: {url: "${FROM_%s}"}, target: {url: %q}}
source: source
target: target
entities:
- {name: keyed, into: %s, where: %q, exclude_columns: [changed], deletes: mirror}
- {name: second, into: %s, where: %[4]q}
- {name: keyless, into: %[6]s, where: %[7]q}
`, from, p.url(to), given.name, slowly(from, rows, 0.005), made.name, staged.name, slowly(from, rows/2, 0.005))
	}
}

// integration begins a Solution with those targets.
func (p *pass) integration(more string, targets ...system) {
	p.body = "type: integration\n" + more + "\nconnections:\n  source: {url: \"${FROM_postgres}\"}\n"
	for _, to := range targets {
		p.connect(string(to), p.url(to))
	}
	p.maps = "maps:\n"
}

func (p *pass) connect(name, url string) { p.body += fmt.Sprintf("  %s: {url: %q}\n", name, url) }

// addMap takes any further keys of the query and of the Map.
func (p *pass) addMap(s step, query, more string, blocks ...string) {
	if !strings.Contains(query, "where:") {
		query += fmt.Sprintf(", where: id <= %d", s.records)
	}
	if s.fails { // after the first write, which must then be undone
		blocks = slices.Insert(blocks, 1, fmt.Sprintf(`{if: r.id %% %d == 0, then: [fail: '"refused " + r.note']}`, failsEvery))
	}
	p.steps = append(p.steps, s)
	p.maps += fmt.Sprintf("- name: %s\n  query: {from: source.keyed, as: r%s}\n  %s\n  blocks:\n  - %s\n", s.name, query, more, strings.Join(blocks, "\n  - "))
}

func create(t table) string {
	return fmt.Sprintf("create: {into: %s.%s, set: {id: r.id, note: r.note}}", t.system, t.name)
}

// naps outlast the time for which an operation takes further records, so each of those has one.
var naps = map[system]string{
	postgres: "execute: {connection: postgres, sql: SELECT pg_sleep(0.1)}",
	mariadb:  "execute: {connection: mariadb, sql: SELECT SLEEP(0.1)}",
	sqlite:   "execute: {connection: source, sql: SELECT pg_sleep(0.1)}",
}

func recordByRecord(to system) func(*pass) {
	return func(p *pass) {
		p.integration("", to)
		before, after := p.stamped(to, "before", ""), p.stamped(to, "after", "")
		p.addMap(step{name: "waits", records: 18, fails: true, gated: true, parts: []part{before.part(), after.part()}}, "", "max_waiting: 4",
			create(before), naps[to], "wait: 1s", create(after))
		first, last := p.stamped(to, "first", ""), p.stamped(to, "last", "")
		p.addMap(step{name: "naps", records: 60, gated: true, parts: []part{first.part(), last.part()}}, "", "", create(first), naps[to], create(last))
	}
}

func inWindows(to system) func(*pass) {
	return func(p *pass) {
		p.integration("", to)
		const rows = 1000
		before, after := p.stamped(to, "before", ""), p.stamped(to, "after", "")
		p.addMap(step{name: "windows", records: rows, fails: true, parts: []part{before.part(), after.part()}},
			fmt.Sprintf(", where: %q", slowly(postgres, rows, 0.004)), "max_waiting: 300", create(before), "wait: 700ms", create(after))
	}
}

func netChange(p *pass) {
	p.integration("", postgres)
	before, after := p.stamped(postgres, "before", ""), p.stamped(postgres, "after", "")
	p.addMap(step{name: "changes", records: 40, fails: true, gated: true, parts: []part{before.part(), after.part()}}, ", net_change: changed", "max_waiting: 10",
		create(before), naps[postgres], "wait: 1s", create(after))
}

func twoDatabases(p *pass) {
	p.integration("", postgres, mariadb)
	first, other := p.stamped(postgres, "first", ""), p.stamped(mariadb, "other", "")
	p.addMap(step{name: "both", records: 120, gated: true, parts: []part{first.part()}, beyond: []part{other.part()}}, "", "", create(first), naps[postgres], create(other))
}

func pooled(p *pass) {
	p.integration("service_package: "+packageName+"\nmax_wait: -1", postgres)
	before, after := p.stamped(postgres, "before", ""), p.stamped(postgres, "after", "")
	p.addMap(step{name: "holds", records: 15, gated: true, parts: []part{before.part(), after.part()}}, "", "max_waiting: 5",
		create(before), hold(p.name, 0.5), "wait: 500ms", create(after))
}
