package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

const (
	// DatabaseFile is the server's, in its folder.
	DatabaseFile = "temporal.db"
	// damageFile says what a server found wrong with its database before it exited.
	damageFile = "damage"
	asideFile  = "damaged.db"
)

// ErrCondemned says that Condemn has done its part.
var ErrCondemned = errors.New("the database is damaged")

// Condemn has the database of the current folder set aside before the next start. The server must then exit:
// it cannot close that file, and Windows moves none that is open.
func Condemn(cause error) error {
	return cmp.Or(os.WriteFile(damageFile, []byte(cause.Error()), 0o600), fmt.Errorf("%w: %w", ErrCondemned, cause))
}

// setAside moves a condemned database out of the way. It holds nothing that the store and the targets do not.
func (l *Lease) setAside() error {
	cause, err := os.ReadFile(l.path(damageFile))
	if err != nil {
		return unlessAbsent(err)
	}
	for _, part := range []string{"-shm", "-wal", ""} {
		if err := unlessAbsent(os.Rename(l.path(DatabaseFile+part), l.path(asideFile+part))); err != nil {
			return err
		}
	}
	l.Warn(fmt.Errorf("the embedded Temporal server's database was damaged (%s), so it is now %s, and a new one takes its place: "+
		"a run that was open ends as FatalError, and --resume goes on with it", cause, l.path(asideFile)))
	return os.Remove(l.path(damageFile))
}

func unlessAbsent(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
