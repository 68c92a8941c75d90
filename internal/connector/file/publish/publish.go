// Package publish replaces files whole, out of drafts that outlast any one process.
package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/platform"
)

// File is the part of a connector.Outlet that writes.
type File struct {
	// Name is its entity's, and Target its path.
	Name, Target string
	Format       format.Format
	Gzip         bool
	Settings     format.Settings
	Confine      *connector.Confinement
}

// Path implements connector.Outlet.
func (f *File) Path() string { return f.Target }

// Stamp implements connector.Outlet.
func (f *File) Stamp() string { return stampOf(os.Stat(f.Target)) }

func stampOf(info fs.FileInfo, err error) string {
	if err != nil || info.Size() == 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}

// Form implements connector.Outlet.
func (f *File) Form(columns []connector.Field) (connector.Form, error) {
	return f.newForm(columns, false)
}

// Begin implements connector.Outlet.
func (f *File) Begin(tag connector.Tag, columns []connector.Field) (connector.Draft, error) {
	return f.draft(tag, connector.Extent{Began: time.Now().UnixNano(), Columns: columns}, (*draft).begin)
}

// Continue implements connector.Outlet.
func (f *File) Continue(ctx context.Context, tag connector.Tag, from connector.Extent) (connector.Draft, error) {
	return f.draft(tag, from, func(d *draft) error { return d.adopt(ctx) })
}

func (f *File) draft(tag connector.Tag, extent connector.Extent, open func(*draft) error) (_ connector.Draft, err error) {
	d := &draft{extent: extent}
	if d.form, err = f.newForm(extent.Columns, false); err != nil {
		return nil, err
	}
	if d.desk, err = f.openDesk(tag, extent); err != nil {
		return nil, f.failure(err)
	}
	if err := open(d); err != nil {
		d.Close()
		return nil, f.failure(err)
	}
	return d, nil
}

// Seal implements connector.Outlet.
func (f *File) Seal(tag connector.Tag, of connector.Extent) (bool, error) {
	d, err := f.openDesk(tag, of)
	if err != nil {
		return false, f.failure(err)
	}
	defer d.close()
	found, err := d.take()
	if errors.Is(err, errLost) {
		return false, nil
	}
	return found == published, f.failure(err)
}

// Clear implements connector.Outlet.
func (f *File) Clear(tag connector.Tag) {
	if _, err := os.Lstat(f.deskPath()); err != nil {
		return
	}
	if d, err := f.openDesk(tag, connector.Extent{}); err == nil {
		d.discard(d.supersedes)
		d.close()
	}
}

var errLost = errors.New("its work in progress is gone or cut short, so the earlier file stays: run the Solution again from its start")

// failure names the file that the user knows, in place of the hidden one.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	switch {
	case platform.IsDiskFull(err):
		err = connector.Passing(fmt.Errorf("%w: make room on its disk", err))
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w: to replace a file whole, Sluice must be able to list and create files in its folder", err)
	}
	return fmt.Errorf("write %s: %w", f.Target, err)
}
