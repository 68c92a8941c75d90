package platform

import (
	"io/fs"
	"os"
)

// Inherit returns the permissions for a file that replaces another. Who may read it is its folder's to say.
func Inherit(_ *os.File, earlier fs.FileInfo) fs.FileMode { return earlier.Mode().Perm() }

// SyncFolder does nothing, since Windows cannot sync a folder.
func SyncFolder(*os.File) error { return nil }
