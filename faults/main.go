// Faults runs Sluice on real processes and databases, breaks them by a seeded plan, and checks its promises from outside.
//
// Run it through scripts/faults, which prepares the database servers. docs/faults.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// harness is one run of the program.
type harness struct {
	seed                        uint64
	wanted, perRound, from      int
	sluice, without             string
	postgresDir, mariadbCommand string
	keep                        bool

	dir string
}

func main() {
	log.SetFlags(0)
	var h harness
	flag.Uint64Var(&h.seed, "seed", 1, "the `number` that gives the plan of faults")
	flag.IntVar(&h.wanted, "faults", 100, "how many faults must strike while work is under way")
	flag.IntVar(&h.perRound, "round", 100, "the most faults in one round")
	flag.IntVar(&h.from, "from", 1, "the `round` to begin with")
	flag.StringVar(&h.without, "without", "", "build Sluice without a `safeguard` (fence, gate or semaphore), and succeed only if a check notices")
	flag.StringVar(&h.sluice, "sluice", "", "the `path` of the binary (default: build it)")
	flag.BoolVar(&h.keep, "keep", false, "keep the logs and state folders of rounds that pass, too")
	flag.StringVar(&h.postgresDir, "postgres", "", "the data `folder` of a PostgreSQL server that is not running; scripts/faults makes one")
	flag.StringVar(&h.mariadbCommand, "mariadb", "", "the `command` that starts a MariaDB server; scripts/faults gives it")
	flag.Parse()
	if err := h.main(); err != nil {
		log.Fatal(err)
	}
}

func (h *harness) main() (err error) {
	switch {
	case h.postgresDir == "" || h.mariadbCommand == "":
		return errors.New("run scripts/faults, which prepares the database servers")
	case h.wanted < 1 || h.perRound < 1 || h.from < 1:
		return errors.New("-faults, -round and -from must be 1 or more")
	case h.sluice != "" && h.without != "":
		return errors.New("-without builds its own binary, so leave out -sluice")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if h.dir, err = os.MkdirTemp("", "sluice-faults"); err != nil {
		return err
	}
	defer os.Remove(h.dir) // unless it holds a round's logs
	if h.sluice == "" {
		h.sluice = filepath.Join(h.dir, "sluice")
		defer os.Remove(h.sluice)
		if err := build(ctx, h.sluice, h.without); err != nil {
			return err
		}
	}
	if h.sluice, err = filepath.Abs(h.sluice); err != nil {
		return err
	}
	total := newScore()
	for number := h.from; total.faults() < h.wanted && !total.broken(); number++ {
		if err := h.round(ctx, number, total); err != nil {
			return fmt.Errorf("seed %d, round %d: %w", h.seed, number, err)
		}
	}
	total.print()
	return h.verdict(total)
}

func (h *harness) round(ctx context.Context, number int, total *score) error {
	began := time.Now()
	r := &round{
		harness: h, score: newScore(), number: number, embedded: number%2 == 0,
		quota: min(h.perRound, h.wanted-total.faults()), dir: filepath.Join(h.dir, fmt.Sprint("round-", number)),
	}
	if err := r.play(ctx); err != nil {
		return fmt.Errorf("%w\nIts logs are in %s", err, r.dir)
	}
	total.add(r.score)
	fmt.Printf("Seed %d, round %d, %s: %d faults, %d violations, %s\n", h.seed, number, r.topology(), r.faults(), len(r.violations), time.Since(began).Round(time.Second))
	for _, v := range r.violations {
		fmt.Printf("  %s: %s\n", v.check, v.what)
	}
	if !r.broken() && !h.keep {
		return os.RemoveAll(r.dir)
	}
	fmt.Printf("  Its logs are in %s. For the same plan again: scripts/faults -seed %d -from %d -faults %d -round %[4]d\n", r.dir, h.seed, number, r.quota)
	return nil
}

func (h *harness) verdict(total *score) error {
	switch {
	case h.without != "":
		return caught(h.without, total)
	case total.broken():
		return fmt.Errorf("seed %d found a broken promise", h.seed)
	default:
		return nil
	}
}
