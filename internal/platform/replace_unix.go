//go:build unix

package platform

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Inherit gives a file the owner and group of the one that it replaces, as far as this user may, and returns the permissions for it.
func Inherit(f *os.File, earlier fs.FileInfo) fs.FileMode {
	const groupBits = 0o070
	owner, mode := earlier.Sys().(*syscall.Stat_t), earlier.Mode().Perm()
	if f.Chown(int(owner.Uid), int(owner.Gid)) != nil && f.Chown(-1, int(owner.Gid)) != nil {
		mode &^= groupBits &^ (mode << 3) // another group gets no more than everyone had
	}
	return mode
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(folder *os.File) error {
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) { // as some network file systems answer
		return err
	}
	return nil
}
