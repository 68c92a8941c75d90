package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite" // the driver

	"github.com/sluice/sluice/workflows/wire"
)

const manySolutions, storedRuns = 200, 100_000

func (b *bench) stopOnAgent() {
	fmt.Println("\nFrom the API's request to Stopped in the history, on an Agent mid-way through 1M rows (bars: 0.250 s embedded, 1.5 s stock)")
	b.inEachTopology(func(c *cloud) {
		b.createTarget()
		b.on(c, "apply", b.replication(c, "bench", "orders"))
		var times []time.Duration
		for round, rounds := 0, 2*b.rounds+1; round < rounds && b.err == nil; round++ {
			b.sql(b.target, "TRUNCATE orders")
			run := call[wire.Run](b, c, "POST /solutions/bench/start")
			b.awaitRow("orders", "id", 100_000+round*400_000/rounds)
			asked := time.Now()
			call[wire.Run](b, c, "POST /solutions/bench/stop")
			b.until("the stop", func() bool {
				run = call[wire.Run](b, c, "GET /runs/"+run.ID)
				return run.Result != wire.InProgress
			})
			b.expectStopped(run, "orders", "")
			times = append(times, run.EndedAt.Sub(asked))
		}
		if b.err == nil {
			fmt.Printf("  %s  %s\n", c.name, spread(times))
		}
	})
}

func smallName(i int) string { return fmt.Sprint("small-", i) }

// applySmall applies Solutions that each copy ten rows into a table of their own.
func (b *bench) applySmall(c *cloud, solutions int) {
	b.sql(b.source, "CREATE TABLE IF NOT EXISTS small (LIKE customers INCLUDING ALL); TRUNCATE small; INSERT INTO small SELECT * FROM customers LIMIT 10")
	args := []string{"apply"}
	for i := range solutions {
		args = append(args, b.replication(c, smallName(i), fmt.Sprintf("{name: small, into: small_%d}", i)))
	}
	b.on(c, args...)
}

// startAll starts every small Solution at once, and returns the time until the last has completed.
func (b *bench) startAll(c *cloud) time.Duration {
	var starts errgroup.Group
	began := time.Now()
	for i := range manySolutions {
		starts.Go(func() error {
			_, err := request[wire.Run](b, c, "POST /solutions/"+smallName(i)+"/start")
			return err
		})
	}
	b.check(starts.Wait())
	b.until("the runs", func() bool { return len(call[[]wire.Run](b, c, "GET /runs?limit=1&result=InProgress")) == 0 })
	var took time.Duration
	for _, run := range call[[]wire.Run](b, c, fmt.Sprint("GET /runs?limit=", manySolutions)) {
		if took = max(took, run.EndedAt.Sub(began)); run.Result != wire.CompletedSuccessfully || run.Processed != 10 {
			b.fail("a run ended as %+v", run)
		}
	}
	return took
}

func (b *bench) manyAtOnce() {
	fmt.Printf("\n%d Solutions of ten rows, started at once through the API, until the last has completed\n", manySolutions)
	var counts []string
	for i := range manySolutions {
		counts = append(counts, fmt.Sprintf("(SELECT count(*) FROM small_%d)", i))
	}
	b.inEachTopology(func(c *cloud) {
		b.applySmall(c, manySolutions)
		var times []time.Duration
		for round := 0; round < b.rounds && b.err == nil; round++ {
			b.recreate(targetName)
			times = append(times, b.startAll(c))
			if rows := b.sql(b.target, "SELECT "+strings.Join(counts, " + ")); rows != fmt.Sprint(10*manySolutions) {
				b.fail("the targets have %s rows", rows)
			}
		}
		if b.err == nil {
			fmt.Printf("  %s  %s  %.1f runs a second\n", c.name, spread(times), manySolutions/median(times).Seconds())
		}
	})
}

// copyRuns fills the history from the real runs in it, over the last 40 days. Half go to one Solution, and the rest to so many in turn.
func copyRuns(solutions int) string {
	return fmt.Sprintf(`
	CREATE TEMP TABLE copies AS
	WITH RECURSIVE turns(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM turns WHERE n < %d),
		originals AS (SELECT id, row_number() OVER (ORDER BY id) AS place FROM runs)
	SELECT id AS original, n, id || '-' || n AS id, 'small-' || ((n / 2 * %[2]d + place) %% %[4]d) AS other, (n * %[2]d + place) * 34000 AS age FROM originals, turns;
	INSERT INTO runs (id, solution, number, origin, reprocess, definition, result, started_at, ended_at, agent, revision, started_by)
	SELECT c.id, CASE n %% 2 WHEN 0 THEN '%[3]s' ELSE other END, number - age, c.id, reprocess, definition, result,
		started_at - age, ended_at - age, agent, revision, started_by
	FROM copies c JOIN runs r ON r.id = original;
	INSERT INTO steps (run, name, place, result, processed, failed, rows_read, rows_total, details)
	SELECT c.id, name, place, result, processed, failed, rows_read, rows_total, details FROM copies c JOIN steps ON run = original`,
		storedRuns/manySolutions-1, manySolutions, smallName(0), solutions)
}

func (b *bench) fillHistory(c *cloud, solutions int) {
	if stored := b.inStore(c, copyRuns(solutions), "SELECT count(*) FROM runs"); stored != fmt.Sprint(storedRuns) {
		b.fail("the store has %s runs", stored)
	}
}

// inStore runs statements in a cloud's store, and then a query of one value.
func (b *bench) inStore(c *cloud, statements, query string) (value string) {
	if c.store != "" {
		return b.sql(c.store, "SET search_path = sluice; "+statements+"; ANALYZE; "+query)
	}
	db, err := sql.Open("sqlite", "file:"+filepath.Join(b.home(), "sluice.db")+"?_pragma=busy_timeout(60000)")
	if b.check(err); b.err == nil {
		defer db.Close()
		b.check(db.QueryRowContext(b.ctx, statements+"; "+query).Scan(&value))
	}
	return value
}

func (b *bench) longHistory() {
	fmt.Printf("\nThe API, with %d Solutions and %d runs stored, half of them of one Solution (bar: 100 ms)\n", manySolutions, storedRuns)
	b.inEachTopology(func(c *cloud) {
		b.applySmall(c, manySolutions)
		b.startAll(c)
		b.fillHistory(c, manySolutions)
		busiest, monthAgo := "/solutions/"+smallName(0)+"/history", time.Now().AddDate(0, 0, -30).UTC().Format(time.RFC3339)
		for _, q := range []struct {
			name, path string
			items      int
		}{
			{"list, all 200", "/solutions?limit=1000", manySolutions},
			{"history, the newest 100", busiest, 100},
			{"history, 100 of a month ago", busiest + "?until=" + monthAgo, 100},
			{"history, a result that none has", busiest + "?result=FatalError", 0},
			{"every Solution's newest 100", "/runs", 100},
		} {
			var times []time.Duration
			for range 10 * b.rounds {
				began := time.Now()
				if items := call[[]struct{}](b, c, "GET "+q.path); len(items) != q.items {
					b.fail("%s gave %d items, and should give %d", q.path, len(items), q.items)
				}
				times = append(times, time.Since(began))
			}
			if b.err == nil {
				fmt.Printf("  %s  %-31s  %5.1f ms (at most %.1f, n=%d)\n", c.name, q.name, median(times).Seconds()*1000, slices.Max(times).Seconds()*1000, len(times))
			}
		}
	})
}
