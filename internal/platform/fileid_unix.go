//go:build unix

package platform

import (
	"fmt"
	"syscall"
)

// GetFileID returns a value that is equal for all links to a file, or "" if path cannot be examined.
func GetFileID(path string) string {
	var status syscall.Stat_t
	if syscall.Stat(path, &status) != nil {
		return ""
	}
	return fmt.Sprint(status.Dev, ":", status.Ino)
}
