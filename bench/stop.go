package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// stopLatency counts from before the request, so the time that sluice stop takes to start is part of it.
func (b *bench) stopLatency() {
	fmt.Println("\nFrom the request to Stopped in the history, mid-way through 1M rows (bar: 0.250 s)")
	interrupt := func(run *os.Process) { b.check(run.Signal(os.Interrupt)) }
	command := func(*os.Process) { b.run(b.sluice, "stop", "bench") }
	copying := []string{"copy", b.source, b.target, "--entity", "orders", "--name", "bench"}
	mapping := []string{"run", b.mapFile("stop", "orders", "", invoiceBlocks)}
	for _, c := range []stopping{
		{"a copy, by Ctrl-C     ", copying, interrupt, "orders", "id", ""},
		{"a copy, by sluice stop", copying, command, "orders", "id", ""},
		{"a Map, by Ctrl-C      ", mapping, interrupt, "invoices", "order_id", "AND status <> 'void'"},
		{"a Map, by sluice stop ", mapping, command, "invoices", "order_id", "AND status <> 'void'"},
	} {
		var times []time.Duration
		for round, rounds := 0, 2*b.rounds+1; round < rounds && b.err == nil; round++ {
			times = append(times, b.stopAfter(100_000+round*400_000/rounds, c))
		}
		if b.err == nil {
			fmt.Printf("  %s  %s\n", c.name, spread(times))
		}
	}
}

// stopping is a run of orders into a table, less those that a filter leaves out, and a way to stop it.
type stopping struct {
	name               string
	args               []string
	stop               func(run *os.Process)
	table, key, filter string
}

func (b *bench) stopAfter(rows int, c stopping) time.Duration {
	b.fresh()
	b.createTarget()
	cmd := b.command(b.sluice, c.args...)
	if b.check(cmd.Start()); b.err != nil {
		return 0
	}
	b.awaitRow(c.table, c.key, rows)
	asked := time.Now()
	c.stop(cmd.Process)
	_ = cmd.Wait() // the history says how it ended

	var runs []wire.Run
	if b.check(json.Unmarshal([]byte(b.run(b.sluice, "history", "bench", "--json")), &runs)); b.err != nil {
		return 0
	}
	b.expectStopped(runs[0], c.table, c.filter)
	return runs[0].EndedAt.Sub(asked)
}

// awaitRow returns at some moment of the operation after the one that wrote about that many rows.
func (b *bench) awaitRow(table, key string, rows int) {
	b.sql(b.target, fmt.Sprintf(`SET statement_timeout = '1min';
		DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM %s WHERE %s = %d) LOOP PERFORM pg_sleep(0.005); END LOOP; END $$`, table, key, rows/4*4))
	// The row appears at a commit, and a stop is as likely at any other moment of the next operation.
	time.Sleep(time.Duration(rows%97) * time.Millisecond)
}

// expectStopped checks that a table has just the orders that a run counted, less those that a filter leaves out.
func (b *bench) expectStopped(run wire.Run, table, filter string) {
	counted := b.sql(b.source, fmt.Sprint("SELECT count(*) FROM orders WHERE id <= ", run.Processed, " ", filter))
	if landed := b.sql(b.target, "SELECT count(*) FROM "+table); run.Result != wire.Stopped || landed != counted {
		b.fail("the target has %s rows, and the run is %+v", landed, run)
	}
}
