package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"text/tabwriter"
	"time"
)

// contender is one way to do a workload.
type contender struct {
	name string
	// needs is the program without which it is left out.
	needs string
	// once marks a peer that is too slow to be worth every round.
	once bool
	// before, which may be nil, is not timed.
	before, do func()
	// verify, if not nil, replaces the race's check.
	verify func()
}

// race times the contenders in turn, and compares each with the first. verify follows every run.
func (b *bench) race(title string, verify func(), contenders ...contender) {
	times := make([][]time.Duration, len(contenders))
	for round := range b.rounds {
		for i, c := range contenders {
			if _, err := exec.LookPath(c.needs); err != nil || (c.once && round > 0) {
				continue
			}
			if b.fresh(); c.before != nil {
				c.before()
			}
			began := time.Now()
			c.do()
			times[i] = append(times[i], time.Since(began))
			if c.verify == nil {
				verify()
			} else {
				c.verify()
			}
		}
	}
	if b.err != nil {
		return
	}
	fmt.Printf("\n%s\n", title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for i, c := range contenders {
		if times[i] == nil {
			fmt.Fprintf(table, "  %s\tnot installed\n", c.name)
			continue
		}
		fmt.Fprintf(table, "  %s\t%s", c.name, spread(times[i]))
		if i > 0 {
			fmt.Fprintf(table, "\tthe first takes %.2f× its time", median(times[0]).Seconds()/median(times[i]).Seconds())
		}
		fmt.Fprintln(table)
	}
	b.check(table.Flush())
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func spread(times []time.Duration) string {
	return fmt.Sprintf("%.3f s (%.3f to %.3f, n=%d)", median(times).Seconds(), slices.Min(times).Seconds(), slices.Max(times).Seconds(), len(times))
}
