package main

import (
	"fmt"
	"strings"
)

func (b *bench) mysqlToPostgres() {
	from, to := b.mysqlSystem(), b.postgresSystem()
	if b.err != nil {
		return
	}
	b.fill(from, shape{
		name: "orders", columns: "id bigint PRIMARY KEY, " + strings.Replace(orderColumns, "paid smallint", "paid boolean", 1), rows: "id, " + orderValues + " FROM orders",
	})
	load := b.write("mysql.load", fmt.Sprintf("LOAD DATABASE FROM %s INTO %s ALTER SCHEMA '%s' RENAME TO 'public';", from.source, to.target, sourceName))
	b.race("MariaDB to PostgreSQL, 1M rows, key included (bar: a third of pgloader's time)", b.holds(from, to, "orders"),
		contender{name: "Sluice", needs: b.sluice, do: b.copying(from.source, to.target, "orders")},
		contender{name: "pgloader", needs: "pgloader", do: func() { b.run("pgloader", "--root-dir", b.path("pgloader"), load) }},
	)
}

// pairs races Sluice, which creates its table, with the source's own dump piped into the target's own loader and a table that has the key.
func (b *bench) pairs(table shape) func() {
	return func() {
		systems := []system{b.postgresSystem(), b.mysqlSystem(), b.sqliteSystem()}
		if b.err != nil {
			return
		}
		defer func(rounds int) { b.rounds = rounds }(b.rounds)
		b.rounds = min(b.rounds, 3)
		for _, s := range systems {
			b.fill(s, table)
		}
		for _, from := range systems {
			for _, to := range systems {
				b.pair(from, to, table)
			}
		}
	}
}

func (b *bench) pair(from, to system, table shape) {
	pipe := fmt.Sprintf(from.dump+" | "+to.load, table.name, table.name)
	if from.name == "PostgreSQL" && to.name == from.name {
		pipe = strings.ReplaceAll(pipe, " CSV", " (FORMAT binary)")
	}
	b.race(fmt.Sprintf("%s to %s, %s (bar: 2× the pipe)", from.name, to.name, table.title), b.holds(from, to, table.name),
		contender{name: "Sluice", needs: b.sluice, before: to.empty, do: b.copying(from.source, to.target, table.name)},
		contender{name: "the pipe", needs: "bash", before: func() { to.empty(); to.create(to.target, table) }, do: func() { b.shell(pipe) }},
	)
}
