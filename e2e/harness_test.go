// Package e2e tests the built binary as its users run it, with a real Temporal server and real databases.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/sluice/sluice/internal/cli" // so that go test's cache knows when the binary has changed
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/child"
	"github.com/sluice/sluice/workflows/wire"
)

const (
	exitCompleted = iota
	exitFailed
	exitInvalid
	exitFailedRecords
	exitStopped
	exitWrongState
	exitDifferent
)

const (
	typist = "typist@example.com"
	owner  = "owner@example.com"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "sluice-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "sluice")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-o", binary, testenv.Root()).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build: %v\n%s", err, output))
	}
	m.Run()
}

// user is somebody with a state folder and a working folder of their own.
type user struct {
	t         *testing.T
	home, dir string
	env       []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	// The server outlives the test by a moment, and t.TempDir would fail over a file that it writes meanwhile.
	home, err := os.MkdirTemp("", "sluice-home") //nolint:usetesting // as above
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return &user{t: t, home: home, dir: t.TempDir(), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SLUICE_HOME=" + home, "SLUICE_USER=" + typist, "SLUICE_TEMPORAL_PORT=" + freePort(),
	}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var freePort = child.FreePort

// with returns the same user with more variables set.
func (u user) with(variables ...string) *user {
	u.env = slices.Concat(u.env, variables)
	return &u
}

func (u *user) write(name, content string) {
	u.t.Helper()
	path := filepath.Join(u.dir, name)
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u.t, os.WriteFile(path, []byte(content), 0o600))
}

// define writes NAME.yaml, a Replication Solution. more holds any further keys.
func (u *user) define(name, source, target, more string) {
	u.t.Helper()
	u.write(name+".yaml", fmt.Sprintf(`name: %s
type: replication
owner: %s
connections:
  from: {url: %q}
  to: {url: %q}
source: from
target: to
%s
`, name, owner, source, target, more))
}

// transcript is a process's output, which may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	*child.Process
}

func (u *user) prepare(program string, args ...string) *process {
	p := &process{t: u.t, cmd: exec.CommandContext(u.t.Context(), program, args...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = u.dir, u.env, &p.stdout, &p.stderr
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	var err error
	p.Process, err = child.Start(p.cmd)
	must(p.t, err)
	p.t.Cleanup(func() {
		if <-p.Exited; p.t.Failed() {
			p.t.Logf("%s: %s\n%.3000s%.3000s", p.cmd.Args[1:], p.cmd.ProcessState, &p.stdout, &p.stderr)
		}
	})
	return p
}

// start runs sluice in the background.
func (u *user) start(args ...string) *process {
	u.t.Helper()
	return u.prepare(binary, args...).start()
}

// sluice runs it to its end, which must have that exit code.
func (u *user) sluice(code int, args ...string) *process {
	u.t.Helper()
	return u.start(args...).exits(code)
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	select {
	case <-p.Exited:
	case <-time.After(3 * time.Minute):
		p.t.Fatalf("%s has not ended", p.cmd.Args[1:])
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s exited with %d, want %d", p.cmd.Args[1:], got, code)
	}
	return p
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

func (p *process) kill() {
	p.t.Helper()
	p.signal(os.Kill)
	<-p.Exited
}

// says waits for some text among the progress.
func (p *process) says(text string) {
	p.t.Helper()
	testenv.Await(p.t, "the words "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

func decode[T any](p *process) (result T) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.stdout.String()), &result))
	return result
}

// run returns the run that the process printed.
func (p *process) run() wire.Run {
	p.t.Helper()
	return decode[wire.Run](p)
}

// history returns the runs of the Solution shop.
func (u *user) history() []wire.Run {
	u.t.Helper()
	return decode[[]wire.Run](u.sluice(exitCompleted, "history", "shop", "--json"))
}

func (u *user) awaitRun(what string, wanted func(wire.Run) bool) {
	u.t.Helper()
	testenv.Await(u.t, "the run to be "+what, func() bool { return wanted(u.history()[0]) })
}

func (u *user) awaitStopping() {
	u.t.Helper()
	u.awaitRun("stopping", func(run wire.Run) bool { return run.Status == wire.Stopping })
}

type letter struct{ to, body string }

// outbox returns the mail that has been written as files.
func (u *user) outbox() (letters []letter) {
	u.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(u.home, "outbox", "*.eml"))
	for _, path := range paths {
		message, err := mail.ReadMessage(strings.NewReader(read(u.t, path)))
		must(u.t, err)
		body, _ := io.ReadAll(message.Body)
		letters = append(letters, letter{to: strings.Trim(message.Header.Get("To"), "<>"), body: string(body)})
	}
	return letters
}

// expectMail fails the test unless there is exactly one message, to that address and with those words.
func (u *user) expectMail(to string, words ...string) {
	u.t.Helper()
	letters := u.outbox()
	if len(letters) != 1 || letters[0].to != to {
		u.t.Fatalf("the outbox has %+v, want one message to %s", letters, to)
	}
	contains(u.t, letters[0].body, words...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
