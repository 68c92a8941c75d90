package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/platform"
)

// desk is the private folder beside a file that holds its drafts, as one attempt uses it.
//
// A draft's name has its attempt's fence, and an attempt takes one over by renaming it. So an earlier attempt that wakes
// finds nothing under its own name to publish, and no lock is needed that a frozen process could keep.
type desk struct {
	*File
	// folder is the file's own.
	folder *os.Root
	own    sheet
}

const deskSuffix = ".sluice"

func (f *File) deskName() string { return "." + filepath.Base(f.Target) + deskSuffix }
func (f *File) deskPath() string { return filepath.Join(filepath.Dir(f.Target), f.deskName()) }

// sheet is one entry of a desk.
type sheet struct {
	connector.Tag
	began int64
	state state
}

type state string

const (
	// held is a draft that its attempt may still have open, and may yet append to.
	held state = "held"
	// released is a draft that nobody has open.
	released state = "released"
	// published is an empty witness. Without the draft beside it, it says that the draft became the file, and was not lost.
	published state = "published"
	// partial is a copy or an assembly that is of no use to another attempt.
	partial state = "partial"
)

func (s sheet) String() string {
	return fmt.Sprintf("%s-%d-%d-%d-%s", s.Work, s.Fence.Run, s.Fence.Attempt, s.began, s.state)
}

func parseSheet(name string) (s sheet, ok bool) {
	work, rest, _ := strings.Cut(name, "-")
	_, err := fmt.Sscanf(rest, "%d-%d-%d-%s", &s.Fence.Run, &s.Fence.Attempt, &s.began, &s.state)
	s.Work = work
	return s, err == nil
}

func (f *File) openDesk(tag connector.Tag, of connector.Extent) (*desk, error) {
	folder, err := f.Confine.Folder(filepath.Dir(f.Target))
	return &desk{File: f, folder: folder, own: sheet{Tag: tag, began: of.Began}}, err
}

// close removes the desk if it is empty.
func (d *desk) close() { _, _ = d.folder.Remove(d.deskName()), d.folder.Close() }

func (d *desk) nameOf(s sheet) string { return filepath.Join(d.deskName(), s.String()) }

// name returns the name that this attempt's draft has in a state.
func (d *desk) name(in state) string {
	s := d.own
	s.state = in
	return d.nameOf(s)
}

func (d *desk) list() (sheets []sheet, err error) {
	entries, err := fs.ReadDir(d.folder.FS(), d.deskName())
	for _, entry := range entries {
		if s, ok := parseSheet(entry.Name()); ok {
			sheets = append(sheets, s)
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case slices.ContainsFunc(sheets, func(s sheet) bool { return s.Work == d.own.Work && !d.supersedes(s) }):
		return sheets, connector.ErrFenced
	default:
		return sheets, err
	}
}

// supersedes reports whether a sheet is of this attempt or an earlier one at the same work.
func (d *desk) supersedes(s sheet) bool { return s.Work == d.own.Work && !d.own.Fence.Before(s.Fence) }

func (d *desk) discard(unwanted func(sheet) bool) {
	sheets, _ := d.list()
	for _, s := range sheets {
		if unwanted(s) {
			_ = d.folder.Remove(d.nameOf(s)) // a later run tries again
		}
	}
}

// take gives the draft this attempt's name, removes whatever else earlier attempts left, and returns the draft's state.
func (d *desk) take() (state, error) {
	sheets, err := d.list()
	if err != nil {
		return "", err
	}
	var best sheet
	for _, s := range sheets {
		if !d.supersedes(s) || s.began != d.own.began || s.state == partial {
			continue
		}
		if best.state == "" || best.Fence.Before(s.Fence) || (best.Fence == s.Fence && best.state == published) {
			best = s
		}
	}
	if best.state == "" {
		return "", errLost
	}
	switch err := d.folder.Rename(d.nameOf(best), d.name(best.state)); {
	case errors.Is(err, fs.ErrNotExist):
		return "", connector.Passing(errors.New("another attempt is at work on it"))
	case err != nil:
		return "", err
	}
	d.discard(func(s sheet) bool { return d.supersedes(s) && d.nameOf(s) != d.name(best.state) })
	return best.state, nil
}

// ownerWrites stays set until a draft is published, since a later attempt may have to write to it.
const ownerWrites = 0o600

// create makes one of this attempt's files, no more readable than the earlier file is.
func (d *desk) create(in state) (*os.File, error) {
	mode := fs.FileMode(0o666)
	if earlier, err := d.earlier(); err == nil {
		mode = earlier.Mode().Perm() | ownerWrites
	}
	return d.folder.OpenFile(d.name(in), os.O_RDWR|os.O_CREATE|os.O_TRUNC, mode)
}

func (d *desk) earlier() (fs.FileInfo, error) { return d.folder.Stat(filepath.Base(d.Target)) }

// sync makes the names in some folders durable.
func (d *desk) sync(names ...string) error {
	for _, name := range names {
		folder, err := d.folder.Open(name)
		if err == nil {
			err = errors.Join(platform.SyncFolder(folder), folder.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// abandonedAfter is how long a draft of a file that nothing writes any more is kept for a resume.
const abandonedAfter = 30 * 24 * time.Hour

// tidy removes the drafts that other Solutions had left of this file before this one began, and any that are long abandoned.
func (d *desk) tidy() {
	entries, _ := fs.ReadDir(d.folder.FS(), ".")
	for _, entry := range entries {
		name, limit := entry.Name(), time.Now().Add(-abandonedAfter)
		if !entry.IsDir() || !strings.HasPrefix(name, ".") || !strings.HasSuffix(name, deskSuffix) {
			continue
		}
		if name == d.deskName() {
			limit = time.Unix(0, d.own.began)
		}
		left, _ := fs.ReadDir(d.folder.FS(), name)
		removed := false
		for _, file := range left {
			s, isSheet := parseSheet(file.Name())
			if info, err := file.Info(); err == nil && isSheet && info.ModTime().Before(limit) && (name != d.deskName() || s.Work != d.own.Work) {
				removed = d.folder.Remove(filepath.Join(name, file.Name())) == nil
			}
		}
		if removed {
			_ = d.folder.Remove(name) // only if it is empty
		}
	}
}
