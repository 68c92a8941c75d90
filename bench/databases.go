package main

import (
	"fmt"
	"net/url"
	"os"
	"strings"
)

// system is a kind of database, with a source and a target, and its own programs for bulk work.
type system struct {
	name, source, target string
	// dump is a command that prints the source's table %s as CSV, and load one that reads that into the target's.
	dump, load string
	// types respells PostgreSQL's.
	types *strings.Replacer
	// sql runs statements in the source or the target, and returns the rows with | between their values.
	sql func(address, statements string) string
	// empty leaves the target with no tables.
	empty func()
}

func (b *bench) postgresSystem() system {
	return system{
		name: "PostgreSQL", source: b.source, target: b.target, types: strings.NewReplacer(), sql: b.sql, empty: func() {}, // each race empties it
		dump: `psql "$SRC" -Xc 'COPY %s TO STDOUT CSV'`, load: `psql "$DST" -Xc 'COPY %s FROM STDIN CSV'`,
	}
}

func (b *bench) sqliteSystem() system {
	source, target := b.path("source.db"), b.path("target.db")
	return system{
		name: "SQLite", source: "sqlite:" + source, target: "sqlite:" + target,
		dump: "sqlite3 -csv '" + source + "' 'SELECT * FROM %s'", load: "sqlite3 '" + target + "' '.import --csv /dev/stdin %s'",
		types: strings.NewReplacer("bigint", "integer", "numeric(", "decimal_text("),
		sql: func(address, statements string) string {
			return b.run("sqlite3", strings.TrimPrefix(address, "sqlite:"), statements)
		},
		empty: func() {
			for _, suffix := range []string{"", "-wal", "-shm"} {
				b.check(os.RemoveAll(target + suffix))
			}
		},
	}
}

// mysqlSystem dumps by the client, with its tabs for commas: no value of the workloads holds either.
func (b *bench) mysqlSystem() system {
	server, err := url.Parse(b.mysql)
	if err != nil || server.Host == "" {
		b.fail("-mysql needs a URL; scripts/bench starts a server")
		return system{}
	}
	client := fmt.Sprintf("mariadb --no-defaults --local-infile -u root -h %s -P %s -NB", server.Hostname(), server.Port())
	sql := func(address, statements string) string {
		args := append(strings.Fields(client), "-e", statements, address[strings.LastIndexByte(address, '/')+1:])
		return strings.ReplaceAll(b.run(args[0], args[1:]...), "\t", "|")
	}
	recreate := func(name string) { sql(b.mysql, "DROP DATABASE IF EXISTS "+name+"; CREATE DATABASE "+name) }
	recreate(sourceName)
	return system{
		name: "MariaDB", source: database(*server, sourceName), target: database(*server, targetName), sql: sql, empty: func() { recreate(targetName) },
		dump:  client + " --quick " + sourceName + ` -e 'SELECT * FROM %s' | tr '\t' ,`,
		load:  client + " " + targetName + ` -e "LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE %s FIELDS TERMINATED BY ','"`,
		types: strings.NewReplacer("uuid", "char(36)", "timestamp", "datetime"),
	}
}

// shape is a table that every system has. Its booleans are 0 and 1, which each of the loaders reads.
type shape struct {
	name, title string
	// columns are as PostgreSQL spells them, and rows selects them from orders.
	columns, rows string
}

const (
	orderColumns = `customer_id bigint NOT NULL, status varchar(16) NOT NULL, amount numeric(12,2) NOT NULL, quantity int NOT NULL,
		email text, note text, paid smallint NOT NULL, placed_on date NOT NULL, updated_at timestamp(6) NOT NULL`
	orderValues = "customer_id, status, amount, quantity, email, note, paid::int, placed_on, updated_at"
)

var (
	numbered  = shape{"numbered", "500,000 rows with an integer key", "id bigint PRIMARY KEY, " + orderColumns, "id, " + orderValues + " FROM orders WHERE id <= 500000"}
	uuidKeyed = shape{"uuids", "300,000 rows with a UUID key", "id uuid PRIMARY KEY, " + orderColumns, "md5(id::text)::uuid, " + orderValues + " FROM orders WHERE id <= 300000"}
	textKeyed = shape{"texts", "300,000 rows with a text key", "id varchar(40) PRIMARY KEY, " + orderColumns, "status || '-' || id, " + orderValues + " FROM orders WHERE id <= 300000"}
)

func wide() shape {
	s := shape{name: "wide", title: "50,000 rows of 100 columns", columns: numbered.columns, rows: "id, " + orderValues}
	for i := range 30 {
		s.columns += fmt.Sprintf(", n%[1]d bigint, t%[1]d varchar(40), d%[1]d numeric(12,2)", i)
		s.rows += fmt.Sprintf(", id * %[1]d, md5(email || %[1]d), amount + %[1]d", i)
	}
	s.rows += " FROM orders WHERE id <= 50000"
	return s
}

func (s system) create(address string, table shape) {
	s.sql(address, "CREATE TABLE "+table.name+" ("+s.types.Replace(table.columns)+")")
}

// fill gives a system's source the table, with the rows of a query of PostgreSQL's source.
func (b *bench) fill(s system, table shape) {
	s.create(s.source, table)
	switch s.name {
	case "PostgreSQL":
		b.sql(b.source, "INSERT INTO "+table.name+" SELECT "+table.rows)
		b.sql(b.source, "VACUUM ANALYZE "+table.name)
	case "SQLite":
		b.shell(`psql "$SRC" -Xc 'COPY (SELECT ` + strings.ReplaceAll(table.rows, "'", `'\''`) + `) TO STDOUT CSV' | sqlite3 '` +
			strings.TrimPrefix(s.source, "sqlite:") + "' '.import --csv /dev/stdin " + table.name + "'")
	default:
		file := b.path("rows.tsv")
		b.sql(b.source, `\copy (SELECT `+table.rows+") TO '"+file+"'")
		s.sql(s.source, "LOAD DATA LOCAL INFILE '"+file+"' INTO TABLE "+table.name+"; ANALYZE TABLE "+table.name)
	}
}

// holds returns a check that a target's table has the rows of a source's.
func (b *bench) holds(from, to system, table string) func() {
	digest := "SELECT count(*), sum(customer_id), sum(length(email)), min(placed_on) FROM " + table
	want := from.sql(from.source, digest)
	return func() {
		if got := to.sql(to.target, digest); got != want {
			b.fail("%s has %s of %s, and %s has %s", to.name, got, table, from.name, want)
		}
	}
}
