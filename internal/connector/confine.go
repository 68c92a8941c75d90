package connector

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/platform"
)

// Confinement is what keeps a stored Solution to its Agent's files. A nil one allows everything.
type Confinement struct {
	// Root is the Agent's --dir.
	Root string
	// State is the state folder, which may lie inside Root.
	State string
}

// Allow says why an absolute path, which need not exist yet, may not be used.
func (c *Confinement) Allow(path string) error {
	if c == nil {
		return nil
	}
	_, err := c.locate(path)
	return err
}

// Open opens a file to read, if it is allowed. A link that is swapped in meanwhile still cannot lead out of Root.
func (c *Confinement) Open(path string) (*os.File, error) {
	if c == nil {
		return os.Open(path)
	}
	name, err := c.locate(path)
	if err != nil {
		return nil, err
	}
	return os.OpenInRoot(c.Root, name)
}

// locate returns the name within Root that a path leads to. Folders are compared by identity, not by name,
// since a mount or a file system that ignores case gives one folder several names.
func (c *Confinement) locate(path string) (string, error) {
	root, err := os.Stat(c.Root)
	if err != nil {
		return "", fmt.Errorf("the Agent's --dir: %w", err)
	}
	state, _ := os.Stat(c.State) // one that is not there holds nothing
	resolved := RealPath(path)
	for at := resolved; ; at = filepath.Dir(at) {
		switch info, _ := os.Lstat(at); {
		case info != nil && info.Mode()&fs.ModeSymlink != 0:
			return "", fmt.Errorf("%s leads through a link to nothing, so it may be outside the Agent's --dir, %s", path, c.Root)
		case os.SameFile(info, state), os.SameFile(info, root) && c.isLinkToState(resolved, root):
			return "", fmt.Errorf("%s is in Sluice's own state, which a stored Solution cannot reach", path)
		case os.SameFile(info, root):
			return filepath.Rel(at, resolved)
		case at == filepath.Dir(at):
			return "", fmt.Errorf("%s is outside the Agent's --dir, %s, and a stored Solution reaches only files under it", path, c.Root)
		}
	}
}

// isLinkToState reports whether a file is a hard link to one in the state folder.
func (c *Confinement) isLinkToState(path string, root fs.FileInfo) (found bool) {
	file, err := os.Stat(path)
	if err != nil || !platform.HasOtherNames(path, file) {
		return false
	}
	_ = filepath.Walk(RealPath(c.State), func(_ string, info fs.FileInfo, _ error) error { // a file that has gone is no link
		if os.SameFile(info, root) {
			return filepath.SkipDir
		}
		found = found || os.SameFile(info, file)
		return nil
	})
	return found
}

// RealPath resolves the links in as much of a path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(RealPath(dir), filepath.Base(path))
	}
	return path
}
