// Package launcher finds, or starts, the one embedded Temporal server of a state folder.
//
// The server is a detached child of the same binary. No command owns it: each user holds a shared lock, and the
// server exits once nobody has held that lock for a few seconds. This package is both sides of that protocol,
// and links none of the server.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/sluice/sluice/internal/platform"
)

// Command is the hidden first argument that makes the binary the server. A port follows it.
const Command = "embedded-temporal"

// DefaultPort is where Temporal's own tools look for a server.
const DefaultPort = 7233

const (
	usersLock   = "users.lock"  // shared by every user; the server takes it whole to leave
	serverLock  = "server.lock" // held by the server for as long as it lives
	startLock   = "start.lock"  // held while looking for the server or starting it
	addressFile = "address"     // present while the server answers
	pidFile     = "pid"         // for people; the locks are what say that it lives
	logFile     = "server.log"

	pollInterval = 2 * time.Millisecond
	startTimeout = time.Minute
)

// Lease keeps the server of a state folder alive until Close.
type Lease struct {
	// Warn is told of damage that has been mended.
	Warn func(error)

	dir       string
	fixedPort int

	mu       sync.Mutex // guards the rest
	users    *flock.Flock
	lastPort int // a restart prefers it, so that other tools find the server again
}

// Acquire registers this process as a user. A port of 0 means DefaultPort if it is free, and else any.
func Acquire(home string, port int) (*Lease, error) {
	l := &Lease{Warn: func(error) {}, dir: filepath.Join(home, "temporal"), fixedPort: port, lastPort: DefaultPort}
	return l, l.register()
}

// Close gives the lease up without waiting for the server.
func (l *Lease) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.release()
}

func (l *Lease) release() error {
	if l.users == nil {
		return nil
	}
	return l.users.Close()
}

// register makes this process a user. Address does so anew, since the folder may have been deleted meanwhile.
func (l *Lease) register() error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return fmt.Errorf("create state folder: %w", err)
	}
	users := flock.New(l.path(usersLock))
	if err := users.RLock(); err != nil {
		return fmt.Errorf("lock state folder: %w", err)
	}
	err := l.release()
	l.users = users
	return err
}

// Dial connects to the server. As a client's dialer it also restarts a server that has died.
func (l *Lease) Dial(ctx context.Context, _ string) (net.Conn, error) {
	address, err := l.Address(ctx)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Address returns where the server listens, having started it if it was absent.
func (l *Lease) Address(ctx context.Context) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	if err := l.register(); err != nil {
		return "", err
	}
	starting := flock.New(l.path(startLock))
	if _, err := starting.TryLockContext(ctx, pollInterval); err != nil {
		return "", fmt.Errorf("wait for the embedded Temporal server: %w", err)
	}
	defer starting.Close()

	// Another program can take a port between our choosing it and the server binding it.
	const attempts = 3
	for started := 0; ; {
		alive, err := l.serverLives()
		switch {
		case err != nil:
			return "", err
		case !alive && started == attempts:
			return "", fmt.Errorf("the embedded Temporal server did not start: %s (see %s)", l.lastWords(), l.path(logFile))
		case !alive:
			started++
			err = l.start(ctx)
		default:
			if address, ok := l.published(); ok {
				return address, nil
			}
			err = pause(ctx)
		}
		if err != nil {
			return "", fmt.Errorf("start the embedded Temporal server: %w", err)
		}
	}
}

func (l *Lease) path(name string) string { return filepath.Join(l.dir, name) }

func (l *Lease) serverLives() (bool, error) {
	lock := flock.New(l.path(serverLock))
	free, err := lock.TryLock()
	return !free, errors.Join(err, lock.Close())
}

func (l *Lease) published() (string, bool) {
	content, _ := os.ReadFile(l.path(addressFile))
	line, whole := strings.CutSuffix(string(content), "\n")
	address, err := netip.ParseAddrPort(line)
	if !whole || err != nil || !address.Addr().IsLoopback() {
		return "", false // a server that lives writes it again
	}
	l.lastPort = int(address.Port())
	return line, true
}

// start returns when the child has published its address or has exited.
func (l *Lease) start(ctx context.Context) error {
	port, err := l.choosePort()
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	if err := errors.Join(unlessAbsent(os.Remove(l.path(addressFile))), l.setAside()); err != nil {
		return err
	}
	log, err := os.OpenFile(l.path(logFile), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	child := exec.CommandContext(context.WithoutCancel(ctx), binary, Command, strconv.Itoa(port))
	child.Dir, child.Stdout, child.Stderr = l.dir, log, log
	platform.Detach(child)
	if err := child.Start(); err != nil {
		return err
	}
	running, exited := context.WithCancel(ctx)
	go func() {
		_ = child.Wait() // the log says why
		exited()
	}()
	for pause(running) == nil {
		if _, ok := l.published(); ok {
			break
		}
	}
	return ctx.Err()
}

func (l *Lease) choosePort() (int, error) {
	if l.fixedPort != 0 {
		if _, err := FreePort(l.fixedPort); err != nil {
			return 0, fmt.Errorf("%w: set SLUICE_TEMPORAL_PORT to a free port, or unset it", err)
		}
		return l.fixedPort, nil
	}
	if port, err := FreePort(l.lastPort); err == nil {
		return port, nil
	}
	return FreePort(0)
}

// FreePort returns the wanted port if it is free on the loopback address, or for 0 any port that is.
func FreePort(wanted int) (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: wanted})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (l *Lease) lastWords() string {
	content, _ := os.ReadFile(l.path(logFile))
	text := strings.TrimSpace(string(content))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollInterval):
		return nil
	}
}
