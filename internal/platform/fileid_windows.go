package platform

import (
	"fmt"
	"os"
	"syscall"
)

// GetFileID returns a value that is equal for all links to a file, or "" if path cannot be examined.
func GetFileID(path string) string {
	info, err := getFileInformation(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.VolumeSerialNumber, ":", info.FileIndexHigh, ":", info.FileIndexLow)
}

func getFileInformation(path string) (syscall.ByHandleFileInformation, error) {
	var info syscall.ByHandleFileInformation
	file, err := os.Open(path)
	if err != nil {
		return info, err
	}
	defer file.Close()
	err = syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info)
	return info, err
}
