// Bench times Sluice and its peers side by side, as whole processes, and prints the ratios.
//
// It drops and creates the databases sluice_bench_source, sluice_bench_target and sluice_bench_store on the servers that it is given.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
)

func main() {
	log.SetFlags(0)
	var b bench
	server := flag.String("postgres", os.Getenv("SLUICE_TEST_POSTGRES"), "the `URL` of a PostgreSQL server on this machine, as a superuser")
	flag.StringVar(&b.mysql, "mysql", os.Getenv("SLUICE_TEST_MYSQL"), "the `URL` of a MariaDB server on this machine, as root with no password")
	only := flag.String("only", "", "run the workloads whose names match this `regexp`")
	flag.StringVar(&b.workloads, "workloads", filepath.Join("..", "shared", "bench"), "the `folder` with postgres.sql and target.sql")
	flag.StringVar(&b.sluice, "sluice", "", "the `path` of the binary (default: build it)")
	flag.StringVar(&b.bento, "bento", "", "the `path` of Bento's binary (default: leave Bento out)")
	flag.IntVar(&b.rounds, "rounds", 5, "how many times each contender runs")
	flag.Parse()
	if err := b.main(*server, *only); err != nil {
		log.Fatal(err)
	}
}

// bench is one run of the benchmark. The first error sticks, and makes every later command do nothing.
type bench struct {
	workloads, sluice, bento string
	mysql                    string
	rounds                   int

	ctx                          context.Context
	dir                          string
	admin, source, target, store string
	err                          error
}

func (b *bench) main(server, only string) error {
	u, err := url.Parse(server)
	if err != nil || u.Host == "" {
		return fmt.Errorf("-postgres needs a URL; scripts/bench starts a server")
	}
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	b.admin, b.source, b.target, b.store = server, database(*u, sourceName), database(*u, targetName), database(*u, storeName)
	if b.dir, err = os.MkdirTemp("", "sluice-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	b.setUp()
	for _, workload := range []struct {
		name string
		run  func()
	}{
		{"postgres", b.postgresToPostgres}, {"csv", b.csvToPostgres}, {"again", b.laterRuns}, {"tables", b.manyTables}, {"sqlite", b.sqlite},
		{"mysql", b.mysqlToPostgres},
		{"pairs-integer", b.pairs(numbered)}, {"pairs-uuid", b.pairs(uuidKeyed)}, {"pairs-text", b.pairs(textKeyed)}, {"pairs-wide", b.pairs(wide())},
		{"files-in-100k", b.filesIn(100_000)}, {"files-in-1m", b.filesIn(1_000_000)}, {"files-in-memory", b.filesInMemory},
		{"files-out-100k", b.filesOut(100_000)}, {"files-out-1m", b.filesOut(1_000_000)}, {"files-out-memory", b.filesOutMemory},
		{"verify", b.verifying},
		{"api", b.apis}, {"map", b.maps}, {"wait", b.waits}, {"timers", b.timers},
		{"service", b.serviceRate}, {"timeouts", b.serviceTimeouts}, {"overload", b.serviceOverload},
		{"stop", b.stopLatency}, {"small", b.tenRows}, {"memory", b.memory},
		{"cloud-stop", b.stopOnAgent}, {"cloud-many", b.manyAtOnce}, {"cloud-history", b.longHistory}, {"console", b.consolePages},
		{"interfaces", b.everyInterface},
	} {
		if b.err == nil && wanted.MatchString(workload.name) {
			workload.run()
		}
	}
	return b.err
}

const sourceName, targetName, storeName = "sluice_bench_source", "sluice_bench_target", "sluice_bench_store"

func database(server url.URL, name string) string {
	server.Path = "/" + name
	return server.String()
}

func (b *bench) setUp() {
	if b.sluice == "" {
		b.sluice = b.path("sluice")
		b.run("go", "build", "-o", b.sluice, "github.com/sluice/sluice")
	}
	b.recreate(sourceName)
	b.psql(b.source, "-f", filepath.Join(b.workloads, "postgres.sql"))
	b.sql(b.source, fmt.Sprintf(`\copy orders TO '%s' CSV HEADER`, b.path("orders.csv")))
	fmt.Printf("PostgreSQL %s. Medians of %d rounds, taken in turn. Sluice starts cold each time.\n", b.sql(b.admin, "SHOW server_version"), b.rounds)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }
