package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

func (b *bench) memory() {
	fmt.Println("\nPeak resident memory of the command plus that of the server (bar: 400 MB)")
	b.sql(b.source, `CREATE TABLE orders10m (LIKE orders INCLUDING ALL);
		INSERT INTO orders10m SELECT id + n * 1000000, customer_id, status, amount, quantity, email, note, paid, placed_on, updated_at
		FROM generate_series(0, 9) n, orders ORDER BY 1`)
	b.sql(b.source, "VACUUM ANALYZE orders10m")
	b.sql(b.source, fmt.Sprintf(`\copy orders10m TO '%s' CSV HEADER`, b.path("orders10m.csv")))
	for _, table := range []string{"orders", "orders10m"} {
		b.fresh()
		b.measureMemory("PostgreSQL to a new table", table, "copy", b.source, b.target, "--entity", table)
		b.endServer()
		b.measureMemory("the same again", table, "copy", b.source, b.target, "--entity", table)
		b.fresh()
		b.measureMemory("CSV to a new table", table, "copy", "file:"+b.path(table+".csv"), b.target)
	}
	for _, table := range []string{"orders100k", "orders"} {
		b.fresh()
		b.createTarget()
		b.measureMemory("the Map, over "+table, "invoices", "run", b.mapFile("memory", table, "", invoiceBlocks))
	}
	b.sql(b.source, "DROP TABLE orders10m")
}

func (b *bench) measureMemory(kind, table string, args ...string) {
	b.reportMemory(kind, func() string { return b.sql(b.target, "SELECT count(*) FROM "+table) }, args...)
}

func (b *bench) reportMemory(kind string, written func() string, args ...string) {
	cmd := b.command(b.sluice, args...)
	began := time.Now()
	if b.check(cmd.Start()); b.err != nil {
		return
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	command := 0
	for running := true; running; {
		select {
		case err := <-ended:
			b.check(err)
			running = false
		case <-time.After(20 * time.Millisecond):
			command = max(command, peakMB(cmd.Process.Pid))
		}
	}
	took := time.Since(began)
	server := peakMB(b.serverPID())
	if command == 0 || server == 0 {
		b.fail("measuring memory needs Linux's /proc")
	}
	if rows := written(); b.err == nil {
		fmt.Printf("  %-26s %8s rows written  %d MB (%d + %d), in %.1f s\n", kind, rows, command+server, command, server, took.Seconds())
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB returns 0 for a process that has gone.
func peakMB(pid int) int {
	status, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "status"))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return kibibytes * 1024 / 1e6
}
