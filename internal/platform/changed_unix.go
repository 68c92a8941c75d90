//go:build unix

package platform

import "golang.org/x/sys/unix"

// Changed returns when a file was last written or moved, in nanoseconds since 1970. No program can set that time back.
func Changed(path string) (int64, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return stat.Ctim.Nano(), err
}
