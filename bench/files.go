package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// inputFormats are the extensions of the files that Sluice reads, each with the command that gives a native loader its CSV.
var inputFormats = []struct{ extension, native string }{
	{"csv", "cat"}, {"csv.gz", "gzip -dc"}, {"json", ""}, {"jsonl", ""}, {"xlsx", ""}, {"parquet", ""},
}

// destination is a database that files are loaded into.
type destination struct {
	name, url, loader string
	// empty removes what the last run left, and create makes the table.
	empty, create func()
	// load is the native path. It is given the file, and the command that prints it if it is not plain.
	load  func(path, command string)
	query func(statement string) string
}

func (b *bench) destinations() []destination {
	file := b.path("files.db")
	lite := func(statement string) string { return b.run("sqlite3", file, statement) }
	return []destination{{
		name: "PostgreSQL", url: b.target, loader: `psql \copy`, empty: func() {}, create: b.createTarget,
		query: func(statement string) string { return b.sql(b.target, statement) },
		load: func(path, command string) {
			from := "'" + path + "'"
			if command != "cat" {
				from = "PROGRAM '" + command + " " + path + "'"
			}
			b.sql(b.target, `\copy orders FROM `+from+" CSV HEADER")
		},
	}, {
		name: "SQLite", url: "sqlite:" + file, loader: "sqlite3 .import", query: lite,
		empty:  func() { b.check(os.RemoveAll(file)) },
		create: func() { lite(".read " + filepath.Join(b.workloads, "target.sql")) },
		load: func(path, command string) {
			if command != "cat" {
				path = "|" + command + " " + path
			}
			lite(".import --csv --skip 1 '" + path + "' orders")
		},
	}}
}

// ordersTable makes a table of the first rows of orders, over again if need be, and returns its name.
func (b *bench) ordersTable(rows int) string {
	table := fmt.Sprint("orders_", rows)
	if b.sql(b.source, "SELECT to_regclass('"+table+"')") == "" {
		b.sql(b.source, fmt.Sprintf(`CREATE TABLE %[1]s (LIKE orders INCLUDING ALL);
			INSERT INTO %[1]s SELECT id + n * 1000000, customer_id, status, amount, quantity, email, note, paid, placed_on, updated_at
			FROM generate_series(0, %d) n, orders WHERE id <= %d ORDER BY 1`, table, (rows-1)/1_000_000, rows))
		b.sql(b.source, "VACUUM ANALYZE "+table)
	}
	return table
}

// export has Sluice write such a table as a file.
func (b *bench) export(extension string, rows int) string {
	path := b.path(fmt.Sprintf("in/%d/orders.%s", rows, extension))
	b.run(b.sluice, "copy", b.source, "file:"+path, "--entity", b.ordersTable(rows))
	return path
}

// filesIn loads each format into a new table and into one that is there.
func (b *bench) filesIn(rows int) func() {
	return func() {
		for _, format := range inputFormats {
			path := b.export(format.extension, rows)
			for _, to := range b.destinations() {
				ready := func() { to.empty(); to.create() }
				contenders := []contender{
					{name: "Sluice, into an existing table", needs: b.sluice, before: ready, do: b.copying("file:"+path, to.url, "orders")},
					{name: "Sluice, into a new table", needs: b.sluice, before: to.empty, do: b.copying("file:"+path, to.url, "orders")},
				}
				for i := range contenders {
					contenders[i].once = isSlow(format.extension, rows)
				}
				if program, _, _ := strings.Cut(to.loader, " "); format.native != "" {
					native := contender{name: to.loader + ", into an existing table", needs: program, before: ready, do: func() { to.load(path, format.native) }}
					contenders = append(contenders, native)
				}
				b.race(fmt.Sprintf("%s into %s, %d rows (bar: 1.5× the native path)", format.extension, to.name, rows), func() {
					if got, want := to.query("SELECT count(*), sum(id) FROM orders"), fmt.Sprint(rows, "|", rows*(rows+1)/2); got != want {
						b.fail("%s has %s, want %s", to.name, got, want)
					}
				}, contenders...)
			}
		}
	}
}

// filesInMemory measures each format at sizes that rise tenfold.
func (b *bench) filesInMemory() {
	fmt.Println("\nPeak resident memory of the command plus that of the server, from a file into a new PostgreSQL table")
	for _, format := range inputFormats {
		for _, rows := range tenfold(format.extension) {
			path := b.export(format.extension, rows)
			b.fresh()
			b.measureMemory(format.extension, "orders", "copy", "file:"+path, b.target)
			b.check(os.Remove(path))
		}
	}
}

func isSlow(extension string, rows int) bool { return extension == "xlsx" && rows > 100_000 }

func tenfold(extension string) []int {
	if extension == "xlsx" { // a sheet has 1,048,576 rows
		return []int{100_000, 1_000_000}
	}
	return []int{100_000, 1_000_000, 10_000_000}
}
