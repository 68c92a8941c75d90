// Starter runs an applied Solution to its end, for cron:
//
//	0 2 * * *  TEMPORAL_ADDRESS=127.0.0.1:7233 starter -limit 3h shop-replica
//
// A run that passes the limit is stopped at a clean boundary. The exit codes are those of sluice.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

var exitCodes = map[wire.Result]int{wire.FatalError: 1, wire.CompletedWithErrors: 3, wire.Stopped: 4}

func main() {
	limit := flag.Duration("limit", 24*time.Hour, "stop the run after this long")
	if flag.Parse(); flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: starter [-limit DURATION] SOLUTION")
		os.Exit(2)
	}
	run, err := runOnce(flag.Arg(0), *limit)
	if err != nil {
		if fmt.Fprintln(os.Stderr, err); errors.Is(err, starter.ErrAlreadyRunning) {
			os.Exit(5)
		}
		os.Exit(1)
	}
	fmt.Printf("%s: %s, %d records, %d failed\n", run.Solution, run.Result, run.Processed, run.Failed)
	os.Exit(exitCodes[run.Result])
}

func runOnce(solution string, limit time.Duration) (wire.Run, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{DisableFile: true})
	if err != nil {
		return wire.Run{}, err
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	temporal, err := client.Dial(options)
	if err != nil {
		return wire.Run{}, err
	}
	defer temporal.Close()

	ctx, sluice := context.Background(), starter.New(temporal)
	allowed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	allowed, release := signal.NotifyContext(allowed, os.Interrupt, syscall.SIGTERM)
	defer release()

	id, err := sluice.Start(ctx, solution, starter.By("cron"))
	if err != nil {
		return wire.Run{}, err
	}
	if run, err := sluice.Wait(allowed, solution, id); err == nil || allowed.Err() == nil {
		return run, err
	}
	release() // so that a second signal ends this program
	stop := wire.Stop{By: "cron", Reason: context.Cause(allowed).Error()}
	if err := sluice.Stop(ctx, solution, stop); err != nil && !errors.Is(err, starter.ErrNotRunning) {
		return wire.Run{}, err
	}
	return sluice.Wait(ctx, solution, id)
}
