package platform

import (
	"os"
	"syscall"
)

// Changed returns when a file was last written or copied, in nanoseconds since 1970.
func Changed(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return max(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(), info.ModTime().UnixNano()), nil
}
