package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// outputFormats are the extensions of the files that Sluice writes. Each has, for the systems that can write it by themselves,
// a command that prints the table TABLE so.
var outputFormats = []struct{ extension, postgres, sqlite string }{
	{"csv", copyOut, dumpCSV},
	{"csv.gz", copyOut + " | gzip", dumpCSV + " | gzip"},
	// Under quotes that never occur, COPY leaves JSON's backslashes alone.
	{"jsonl", `psql "$SRC" -Xqc "\copy (SELECT row_to_json(t) FROM TABLE t) TO STDOUT CSV QUOTE e'\x01' DELIMITER e'\x02'"`, ""},
	{"json", "", "sqlite3 -json FILE 'SELECT * FROM TABLE'"},
	{"parquet", "", ""},
	{"xlsx", "", ""},
}

const (
	copyOut = `psql "$SRC" -Xqc '\copy TABLE TO STDOUT CSV HEADER'`
	dumpCSV = "sqlite3 -csv -header FILE 'SELECT * FROM TABLE'"
)

// filesOut writes each format from PostgreSQL and from SQLite.
func (b *bench) filesOut(rows int) func() {
	return func() {
		table, lite := b.ordersTable(rows), b.path(fmt.Sprint("out-", rows, ".db"))
		b.run(b.sluice, "copy", b.source, "sqlite:"+lite, "--entity", table)
		for _, format := range outputFormats {
			path := b.path("out." + format.extension)
			remove := func() { b.check(os.RemoveAll(path)) }
			for _, from := range []struct{ name, url, native string }{{"PostgreSQL", b.source, format.postgres}, {"SQLite", "sqlite:" + lite, format.sqlite}} {
				contenders := []contender{{name: "Sluice", needs: b.sluice, once: isSlow(format.extension, rows), before: remove, do: b.copying(from.url, "file:"+path, table)}}
				if program, _, _ := strings.Cut(from.native, " "); program != "" {
					script := strings.NewReplacer("TABLE", table, "FILE", "'"+lite+"'").Replace(from.native) + " > '" + path + "'"
					native := func(name, script string) contender {
						return contender{name: name, needs: program, before: remove, do: func() { b.shell(script) }, verify: func() {}}
					}
					// Sluice's file is on the disk when it ends, so the last contender has that cost too.
					contenders = append(contenders, native(program, script), native(program+", then sync", script+" && sync '"+path+"'"))
				}
				title := fmt.Sprintf("%s out of %s, %d rows (bar: 1.5× the native path)", format.extension, from.name, rows)
				b.race(title, func() { b.readBack(from.url, path, table, rows) }, contenders...)
			}
			remove()
		}
	}
}

// readBack fails unless a file has just the rows of its table.
func (b *bench) readBack(source, path, table string, rows int) {
	var verified struct{ Entities []struct{ Same int } }
	b.check(json.Unmarshal([]byte(b.run(b.sluice, "verify", source, "file:"+path, "--entity", table, "--json")), &verified))
	if b.err == nil && verified.Entities[0].Same != rows {
		b.fail("%s has %d of the %d rows", path, verified.Entities[0].Same, rows)
	}
}

// filesOutMemory measures each format at sizes that rise tenfold.
func (b *bench) filesOutMemory() {
	fmt.Println("\nPeak resident memory of the command plus that of the server, from PostgreSQL into a file")
	for _, format := range outputFormats {
		for _, rows := range tenfold(format.extension) {
			table, path := b.ordersTable(rows), b.path("out."+format.extension)
			b.cool()
			b.reportMemory(format.extension, func() string {
				b.readBack(b.source, path, table, rows)
				return fmt.Sprint(rows)
			}, "copy", b.source, "file:"+path, "--entity", table)
			b.check(os.RemoveAll(path))
		}
	}
}
