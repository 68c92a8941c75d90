//go:build unix

package platform

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

const errPortTaken = syscall.EADDRINUSE

var diskFull = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}

// Detach lets a child outlive this process. It gets neither the terminal's Ctrl-C nor the environment's secrets.
func Detach(child *exec.Cmd) {
	child.Env, child.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
}

// StateDir is where the user's programs keep their state.
func StateDir() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// Scratch creates a file that goes when it is closed or the process ends, however that ends.
func Scratch(prefix string) (*os.File, error) {
	file, err := os.CreateTemp("", prefix)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Command returns a command as it would be typed into the shell.
func Command(words ...string) string { return shellescape.QuoteCommand(words) }

func links(_ string, info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
