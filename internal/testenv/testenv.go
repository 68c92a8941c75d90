// Package testenv gives tests the real things that they run against, and is the only place that skips one.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

var announced sync.Map

// skip also tells the terminal, since a plain go test prints nothing of a package that passes.
func skip(t testing.TB, reason string) {
	t.Helper()
	if _, said := announced.LoadOrStore(reason, true); !said {
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			_, _ = fmt.Fprintf(terminal, "skip\t%s: tests that need %s\n", filepath.Base(os.Args[0]), reason)
			_ = terminal.Close()
		}
	}
	t.Skip("needs " + reason) //nolint:forbidigo // the one place
}

// lacks skips a test for want of something that scripts/test provides, so under that script it fails instead.
func lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("SLUICE_TEST_STRICT") != "" {
		t.Fatalf("needs %s, which scripts/test should have provided", what)
	}
	skip(t, what+" (scripts/test provides it)")
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		lacks(t, "the program "+name)
	}
	return path
}

// packageDirectory is the directory that go test starts the test binary in, before any test changes it.
var packageDirectory, _ = os.Getwd()

// Root returns the path of the repository: the nearest ancestor of the tested package that has a go.mod.
func Root() string {
	for directory := packageDirectory; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			return directory
		}
	}
	panic("no go.mod above " + packageDirectory)
}

// Shared returns the path of other people's test data, which is kept beside the repository in ../shared/data.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		skip(t, "../shared/data/"+name)
	}
	return path
}

// Await returns once something that gives no notice has happened, such as a commit by another process.
func Await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	const patience = 90 * time.Second
	tick, timeout := time.NewTicker(5*time.Millisecond), time.After(patience)
	defer tick.Stop()
	for !happened() {
		select {
		case <-tick.C:
		case <-timeout:
			t.Fatalf("waited %s for %s", patience, what)
		}
	}
}
