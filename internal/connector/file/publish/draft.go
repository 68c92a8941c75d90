package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// draft implements connector.Draft. In a text format it is the file itself, less its end. In any other it is a spool of rows.
type draft struct {
	*desk
	form *form
	// extent counts the rows that have been added, and the bytes that have been written.
	extent connector.Extent
	// pending is what has been added and not yet written.
	pending []byte
	packer  packer
	totals  format.Watch
	// file is open from when this attempt alone can write to the draft, which owned then says, until it is finished.
	file  *os.File
	owned bool
	// kept says that a checkpoint may know of the draft.
	kept bool
	finished
}

// buffered is how many bytes are gathered for one write.
const buffered = 256 << 10

func (d *draft) begin() (err error) {
	if _, err := d.list(); err != nil {
		return err
	}
	d.discard(d.supersedes)
	if err := d.folder.Mkdir(d.deskName(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if d.file, err = d.create(held); err != nil {
		return err
	}
	if d.owned = true; d.form.text != nil {
		d.pending = d.form.text.Begin(nil)
	}
	return d.sync(d.deskName(), ".")
}

func (d *draft) adopt(ctx context.Context) error {
	found, err := d.take()
	if d.kept, d.isPublished = true, found == published; err != nil || d.isPublished {
		return err
	}
	switch info, err := d.folder.Stat(d.name(found)); {
	case err != nil:
		return err
	case info.Size() < d.extent.Size:
		return errLost
	case found == held:
		if found, err = partial, d.copyHeld(ctx); err != nil {
			return err
		}
	}
	if err := d.folder.Rename(d.name(found), d.name(held)); err != nil {
		return err
	}
	if d.file, err = d.folder.OpenFile(d.name(held), os.O_RDWR, 0); err != nil {
		return err
	}
	d.owned = true
	return cmp.Or(d.file.Truncate(d.extent.Size), d.sync(d.deskName()))
}

// copyHeld leaves an attempt that died or froze with a file that nobody will read.
func (d *draft) copyHeld(ctx context.Context) error {
	left, err := d.folder.Open(d.name(held))
	if err != nil {
		return err
	}
	defer left.Close()
	fresh, err := d.create(partial)
	if err != nil {
		return err
	}
	_, err = io.CopyN(&steadily{ctx: ctx, file: fresh}, left, d.extent.Size)
	return cmp.Or(err, fresh.Sync(), fresh.Close())
}

func (d *draft) Add(row []record.Value) error {
	grown, err := d.form.append(d.pending, row, d.extent.Rows == 0)
	switch {
	case err != nil:
		return connector.Rejected(err)
	case d.form.mostRows > 0 && d.extent.Rows == d.form.mostRows:
		return d.failure(fmt.Errorf("the format %s holds at most %d rows: write another format, or fewer rows", d.Format.Name, d.form.mostRows))
	}
	if d.pending, d.extent.Rows = grown, d.extent.Rows+1; d.Format.Ambiguous != nil {
		d.watch(row)
	}
	if len(d.pending) < buffered {
		return nil
	}
	return d.failure(d.write(false))
}

// write stores what is pending. last says that nothing will follow.
func (d *draft) write(last bool) error {
	stored := d.pending
	switch {
	case len(stored) == 0 && !last:
		return nil
	case d.Gzip:
		stored = d.packer.pack(&d.extent, d.pending, last)
	case d.form.text == nil:
		stored = d.packer.frame(d.pending)
	}
	_, err := d.file.WriteAt(stored, d.extent.Size)
	d.pending, d.extent.Size = d.pending[:0], d.extent.Size+int64(len(stored))
	return err
}

func (d *draft) Flush() (connector.Extent, error) {
	d.totals.Judge(&d.extent)
	err := d.write(false)
	d.kept = d.kept || err == nil
	return d.extent, d.failure(err)
}

func (d *draft) Sync() error { return d.failure(d.file.Sync()) }

func (d *draft) Close() {
	if d.file != nil {
		_ = d.file.Close() // what counts of it has been synced
	}
	switch _ = d.folder.Remove(d.name(partial)); {
	case d.owned && d.kept:
		_ = d.folder.Rename(d.name(held), d.name(released)) // or else the next attempt copies it
	case d.owned:
		_ = d.folder.Remove(d.name(held))
	}
	if d.isPublished {
		d.tidy()
	}
	d.close()
}
