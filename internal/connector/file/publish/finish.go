package publish

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/platform"
)

// finished is what a draft knows of the whole file.
type finished struct {
	// whole is held where that is the draft itself, and partial where it has been made out of the draft.
	whole state
	stamp string
	// lacks holds those of ownerWrites that the file is to lose once it is published.
	mode, lacks fs.FileMode
	isPublished bool
}

func (d *draft) Finish(ctx context.Context) error {
	if d.isPublished {
		return nil
	}
	return d.failure(d.finish(ctx))
}

func (d *draft) finish(ctx context.Context) error {
	remake := d.assemble
	if d.form.text != nil {
		d.pending = d.form.text.End(d.pending)
		if err := d.write(true); err != nil {
			return err
		}
		if remake = d.restate; !d.mustBeExact() {
			d.whole = held
			return d.ready(d.file)
		}
	}
	whole, err := d.create(partial)
	if err != nil {
		return err
	}
	defer whole.Close() // ready has synced it
	out := bufio.NewWriterSize(&steadily{ctx: ctx, file: whole}, buffered)
	if err := remake(ctx, out); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	d.whole = partial
	return d.ready(whole)
}

// ready does all that can be done before the rename. It closes the draft, since Windows cannot rename an open file.
func (d *draft) ready(whole *os.File) error {
	if earlier, err := d.earlier(); err == nil {
		d.mode = platform.Inherit(whole, earlier)
		d.lacks = ownerWrites &^ d.mode
		_ = whole.Chmod(d.mode | ownerWrites) // some file systems have no permissions
	}
	witness, err := d.create(published)
	if err != nil {
		return err
	}
	d.stamp = stampOf(whole.Stat())
	err = cmp.Or(witness.Close(), whole.Sync(), d.file.Close(), d.sync(d.deskName()))
	d.file = nil
	return err
}

func (d *draft) Stamp() string { return d.stamp }

func (d *draft) Publish() error {
	if d.isPublished {
		return nil
	}
	name := filepath.Base(d.Target)
	switch err := d.folder.Rename(d.name(d.whole), name); {
	case errors.Is(err, fs.ErrNotExist):
		return connector.ErrFenced
	case err != nil:
		return d.failure(err)
	}
	if d.isPublished = true; d.lacks != 0 {
		_ = d.folder.Chmod(name, d.mode)
	}
	_ = d.folder.Remove(d.name(held)) // with a spool left, the next attempt would only publish the same again
	return d.failure(d.sync("."))
}

func (d *draft) Published() bool { return d.isPublished }

// steadily writes a file so that a stop never waits long: it heeds ctx, and leaves little for the last sync to do.
type steadily struct {
	ctx      context.Context
	file     *os.File
	unsynced int
}

func (s *steadily) Write(p []byte) (int, error) {
	const mostUnsynced = 16 << 20
	n, err := s.file.Write(p)
	if s.unsynced += n; err == nil && s.unsynced > mostUnsynced {
		s.unsynced, err = 0, s.file.Sync()
	}
	return n, cmp.Or(err, s.ctx.Err())
}
