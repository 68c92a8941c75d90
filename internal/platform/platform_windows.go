package platform

import (
	"crypto/rand"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// The package syscall lacks these, and its EADDRINUSE is a number that Windows never returns.
const (
	errPortTaken    = syscall.Errno(10048) // WSAEADDRINUSE
	detachedProcess = 0x00000008           // DETACHED_PROCESS
	deleteOnClose   = 0x04000000           // FILE_FLAG_DELETE_ON_CLOSE
)

var diskFull = []syscall.Errno{39, 112, 1295} // ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL, ERROR_DISK_QUOTA_EXCEEDED

// Detach lets a child outlive this process. It gets neither the console's Ctrl-C nor the environment's secrets.
func Detach(child *exec.Cmd) {
	child.Env = []string{"TMP=" + os.TempDir()} // without it, temporary files would go to the Windows folder
	child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detachedProcess | syscall.CREATE_NEW_PROCESS_GROUP}
}

// StateDir is where the user's programs keep their state: %LocalAppData%, which does not roam.
func StateDir() (string, error) { return os.UserCacheDir() }

// Scratch creates a file that goes when it is closed or the process ends, however that ends.
func Scratch(prefix string) (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), prefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|deleteOnClose, 0o600)
}

var plainWord = regexp.MustCompile(`^[\w./:\\-]+$`)

// Command returns a command as it would be typed into PowerShell.
func Command(words ...string) string {
	typed := make([]string, len(words))
	for i, word := range words {
		if typed[i] = word; !plainWord.MatchString(word) {
			typed[i] = "'" + strings.ReplaceAll(word, "'", "''") + "'"
		}
	}
	return strings.Join(typed, " ")
}

// links returns 0 if it cannot tell.
func links(path string, _ fs.FileInfo) int {
	info, _ := getFileInformation(path) // a failure leaves it at 0
	return int(info.NumberOfLinks)
}
