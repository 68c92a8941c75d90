// Package cluster starts a stock Temporal server. It is apart from testenv so that other tests need not link the SDK.
package cluster

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os/exec"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/child"
)

// Stock is Temporal's own development server, which has none of the embedded one's tuning.
type Stock struct {
	Port string
	// File keeps its state from one start to the next. Empty means memory.
	File string
	// Settings are dynamic configuration, as KEY=VALUE.
	Settings []string
	// Log takes its errors, and may be nil.
	Log io.Writer
}

// Address is where it listens.
func (s Stock) Address() string { return net.JoinHostPort("127.0.0.1", s.Port) }

// Start returns once the server answers for the namespace default. It ends with ctx.
func (s Stock) Start(ctx context.Context) (*child.Process, error) {
	cmd := exec.CommandContext(ctx, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", s.Port,
		"--log-level", "error", "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	for _, setting := range s.Settings {
		cmd.Args = append(cmd.Args, "--dynamic-config-value", setting)
	}
	if s.File != "" { // it need outlive only its process, and would be slow otherwise
		cmd.Args = append(cmd.Args, "--db-filename", s.File, "--sqlite-pragma", "journal_mode=wal", "--sqlite-pragma", "synchronous=off")
	}
	cmd.Stderr = s.Log
	return child.Serve(ctx, cmd, func() bool { return s.answers(ctx) })
}

func (s Stock) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	c, err := Dial(ctx, s.Address())
	if err == nil {
		defer c.Close()
		_, err = Running(ctx, c)
	}
	return err == nil
}

// Dial returns a client that logs nothing.
func Dial(ctx context.Context, address string) (client.Client, error) {
	return client.DialContext(ctx, client.Options{HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
}

// Running returns the IDs of the first page of workflows that have not closed.
func Running(ctx context.Context, c client.Client) (ids []string, err error) {
	page, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: "ExecutionStatus = 'Running'"})
	for _, execution := range page.GetExecutions() {
		ids = append(ids, execution.GetExecution().GetWorkflowId())
	}
	return ids, err
}

// Start starts a Stock for the test, with any further dynamic configuration.
func Start(t testing.TB, settings ...string) (c client.Client, address string) {
	t.Helper()
	testenv.Program(t, "temporal")
	stock := Stock{Port: child.FreePort(), Settings: settings}
	server, err := stock.Start(context.WithoutCancel(t.Context())) // the test's other clean-ups may need it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	if c, err = Dial(t.Context(), stock.Address()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, stock.Address()
}
