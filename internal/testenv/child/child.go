// Package child runs the processes that tests, benchmarks and the fault harness leave in the background.
package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/launcher"
)

// Process is one that has started.
type Process struct {
	Cmd *exec.Cmd
	// Exited is closed once Cmd has its ProcessState.
	Exited <-chan struct{}
}

// Start starts a command, and reaps it when it exits.
func Start(cmd *exec.Cmd) (*Process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		close(exited)
	}()
	return &Process{Cmd: cmd, Exited: exited}, nil
}

// Serve is Start for a server. It returns once that is ready, and leaves none running that is not.
func Serve(ctx context.Context, cmd *exec.Cmd, ready func() bool) (*Process, error) {
	const patience = 3 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p, err := Start(cmd)
	for err == nil && !ready() {
		select {
		case <-p.Exited:
			return nil, fmt.Errorf("%s ended before it was ready: %s", filepath.Base(cmd.Path), cmd.ProcessState)
		case <-ctx.Done():
			p.Kill()
			return nil, fmt.Errorf("wait for %s: %w", filepath.Base(cmd.Path), ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
	return p, err
}

// HasExited does not wait.
func (p *Process) HasExited() bool {
	select {
	case <-p.Exited:
		return true
	default:
		return false
	}
}

// Signal does nothing to a process that has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.Cmd.Process.Signal(signal) }

// Kill returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.Exited
}

var portsGiven atomic.Int32

// FreePort keeps below the range from which the system gives ports to outgoing connections, so that it stays free.
func FreePort() string {
	for {
		if port, err := launcher.FreePort(10000 + (os.Getpid()*100+int(portsGiven.Add(1)))%10000); err == nil {
			return strconv.Itoa(port)
		}
	}
}
