// Package platform holds all that Sluice does differently on Windows than on Linux and macOS.
// It imports little, so that checking it for every system takes seconds.
package platform

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"
)

// IsPortTaken reports whether listening failed because another socket has the address.
func IsPortTaken(err error) bool { return errors.Is(err, errPortTaken) }

// IsDiskFull reports whether a write failed for want of room, on the disk or under a quota.
func IsDiskFull(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains(diskFull, errno)
}

// HasOtherNames reports whether a file may have a hard link. info is what os.Stat says of path.
func HasOtherNames(path string, info fs.FileInfo) bool {
	return !info.IsDir() && links(path, info) != 1
}
