package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

func (b *bench) fail(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

func (b *bench) check(err error) {
	if err != nil {
		b.fail("%w", err)
	}
}

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Env = append(os.Environ(), "SRC="+b.source, "DST="+b.target, "SLUICE_HOME="+b.home(), "SLUICE_USER=bench@example.com",
		"TEMPORAL_ADDRESS=", "SENDGRID_API_KEY=", "SLUICE_SMTP_URL=", "SLUICE_DATABASE_URL=", "SLUICE_WEBHOOK_URL=")
	return cmd
}

// run returns a command's output.
func (b *bench) run(program string, args ...string) string {
	return b.output(b.command(program, args...))
}

func (b *bench) output(cmd *exec.Cmd) string {
	if b.err != nil {
		return ""
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		b.fail("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// exiting runs a command of Sluice's that must end with that exit code.
func (b *bench) exiting(code int, args ...string) {
	if b.err != nil {
		return
	}
	var stderr bytes.Buffer
	cmd := b.command(b.sluice, args...)
	cmd.Stderr = &stderr
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != code {
		b.fail("%s should exit with %d, and ended as %s\n%s", cmd, code, cmd.ProcessState, &stderr)
	}
}

func (b *bench) shell(script string) { b.run("bash", "-o", "pipefail", "-c", script) }

func (b *bench) psql(database string, args ...string) string {
	return b.run("psql", append([]string{database, "-XqAt", "-v", "ON_ERROR_STOP=1"}, args...)...)
}

func (b *bench) sql(database, statement string) string { return b.psql(database, "-c", statement) }

func (b *bench) recreate(name string) {
	b.sql(b.admin, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
	b.sql(b.admin, "CREATE DATABASE "+name)
}

func (b *bench) home() string { return b.path("home") }

// cool leaves Sluice no state folder and no server, and leaves no server to take time from a peer.
func (b *bench) cool() {
	b.endServer()
	b.check(os.RemoveAll(b.home()))
}

func (b *bench) endServer() {
	if _, err := os.Stat(b.home()); err != nil {
		return
	}
	alive := flock.New(filepath.Join(b.home(), "temporal", "server.lock"))
	defer alive.Close()
	if gone, err := alive.TryLock(); !gone && err == nil {
		b.check(syscall.Kill(b.serverPID(), syscall.SIGKILL))
		_, err = alive.TryLockContext(b.ctx, 10*time.Millisecond)
		b.check(err)
	}
}

func (b *bench) serverPID() int {
	text, _ := os.ReadFile(filepath.Join(b.home(), "temporal", "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		panic("the embedded server has left no process ID")
	}
	return pid
}

// fresh gives the next contender an empty target, and no work left over from the last.
func (b *bench) fresh() {
	b.cool()
	b.recreate(targetName)
	b.sql(b.admin, "CHECKPOINT")
}
