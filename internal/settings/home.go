package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/platform"
)

func home() (string, error) {
	if home := os.Getenv("SLUICE_HOME"); home != "" {
		return filepath.Abs(home)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "sluice"), nil
	}
	state, err := platform.StateDir()
	return filepath.Join(state, "sluice"), err
}

// leastRoom is more than a transaction of the store or of Temporal takes.
var leastRoom [128 << 10]byte

// CheckHome says why the state folder cannot be written, unless neither the store nor Temporal is in it.
// It tries a write, since SQLite reports a full disk, a quota and a bad device alike, and Temporal only retries.
func (s Settings) CheckHome() error {
	if s.DatabaseURL != "" && s.Outside != nil {
		return nil
	}
	err := os.MkdirAll(s.Home, 0o700)
	if err == nil {
		probe := filepath.Join(s.Home, "probe")
		err = os.WriteFile(probe, leastRoom[:], 0o600)
		_ = os.Remove(probe) // another process may have been first
	}
	failure, failed := errors.AsType[*fs.PathError](err)
	switch {
	case !failed:
		return err
	case platform.IsDiskFull(err):
		return fmt.Errorf("the state folder %s is full (%w): make room on its disk", s.Home, failure.Err)
	default:
		return fmt.Errorf("the state folder %s cannot be written (%w): let this user write to it, or set SLUICE_HOME to another", s.Home, failure.Err)
	}
}
