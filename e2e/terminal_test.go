package e2e

import (
	"io"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/sluice/sluice/internal/testenv"
)

func TestATerminalGetsABarAndCtrlCStopsTheRun(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	keyboard, terminal, err := pty.Open()
	must(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	must(t, pty.Setsize(keyboard, &pty.Winsize{Rows: 24, Cols: 100}))

	p := s.prepare(binary, "run", "shop.yaml", "--json")
	go func() { _, _ = io.Copy(&p.stderr, keyboard) }()
	p.cmd.Stdin, p.cmd.Stderr, p.cmd.SysProcAttr = terminal, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p.start()
	s.target.Await(waiting, "1")
	bar := regexp.MustCompile(`middle \[.*\] +\d+ of 1,000, [\d,]+/s, \w+ left`)
	testenv.Await(t, "a bar with its rate and time left", func() bool { return bar.MatchString(p.stderr.String()) })

	_, err = keyboard.WriteString("\x03") // this reaches the whole process group, which the server must not be in
	must(t, err)
	s.awaitStopping()
	s.release()
	s.expectStoppedMidway(p.exits(exitStopped).run())
}

func TestAPipeGetsPlainLines(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	p.says(" of 1,000, ")
	s.release()
	contains(t, p.exits(exitCompleted).stderr.String(), "first: CompletedSuccessfully, 10 records\n")
	equal(t, "control characters in the progress", strings.ContainsAny(p.stderr.String(), "\x1b\r"), false)
}
