package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"text/tabwriter"
)

// check names a promise, as the harness sees it from outside.
type check string

const (
	exactlyOnce    check = "every record exactly once"
	countsAddUp    check = "counts add up"
	noHalfDone     check = "no half-done record after a stop"
	stopsAtTheGate check = "a stop starts no further work"
	noLateWrite    check = "no write after the end"
	noEarlyDelete  check = "an incomplete scan deletes nothing"
	trueHistory    check = "the history is true"
	oneMail        check = "one email for each stop"
	trueAnswers    check = "an answer over HTTP is true"
	withinLimit    check = "max_active holds"
	nothingStuck   check = "nothing is stuck"
	noCrash        check = "no process ends by itself"
	noLeak         check = "nothing is leaked"
	noSecret       check = "no secret or row data escapes"
)

type violation struct {
	check check
	what  string
}

// score is what a round, or all of them, came to. Its methods may be called from several goroutines.
type score struct {
	mu sync.Mutex
	// struck counts the faults by kind, and seen what the checks had to look at.
	struck, seen map[string]int
	violations   []violation
}

func newScore() *score { return &score{struck: map[string]int{}, seen: map[string]int{}} }

func (s *score) amend(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *score) see(what string, n int) { s.amend(func() { s.seen[what] += n }) }

func (s *score) faults() (n int) {
	s.amend(func() {
		for _, struck := range s.struck {
			n += struck
		}
	})
	return n
}

func (s *score) broken() (broken bool) {
	s.amend(func() { broken = len(s.violations) > 0 })
	return broken
}

func (s *score) add(other *score) {
	for kind, n := range other.struck {
		s.struck[kind] += n
	}
	for what, n := range other.seen {
		s.seen[what] += n
	}
	s.violations = append(s.violations, other.violations...)
}

func (s *score) print() {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nFaults that struck work under way\t%d\n", s.faults())
	for _, k := range kinds {
		fmt.Fprintf(table, "  %s\t%d\n", k.name, s.struck[k.name])
	}
	fmt.Fprint(table, "Checked\t\n")
	for _, what := range slices.Sorted(maps.Keys(s.seen)) {
		fmt.Fprintf(table, "  %s\t%d\n", what, s.seen[what])
	}
	fmt.Fprintf(table, "Violations\t%d\n", len(s.violations))
	_ = table.Flush() // nobody need be reading
}
