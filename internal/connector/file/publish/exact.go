package publish

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/internal/record"
)

// A reader passes over a blank row, one of totals or a second header, unless the file begins by saying that it is exact.
// Few files need that, and only their ends show which, so those few are written a second time.

func (d *draft) watch(row []record.Value) {
	d.extent.Exact = d.extent.Exact || d.Format.Ambiguous(d.extent.Columns, row)
	d.totals.See(&d.extent, row)
}

func (d *draft) mustBeExact() bool { return d.extent.Exact || d.extent.Rows < d.extent.Doubt }

// restate copies the finished draft under the beginning of an exact file.
func (d *draft) restate(_ context.Context, out io.Writer) error {
	exact, err := d.newForm(d.extent.Columns, true)
	if err != nil {
		return err
	}
	var text io.Reader = io.NewSectionReader(d.file, 0, d.extent.Size)
	copyTo := func(out io.Writer) error {
		if _, err := io.CopyN(io.Discard, text, int64(len(d.form.text.Begin(nil)))); err != nil {
			return err
		}
		_, err := io.Copy(out, io.MultiReader(bytes.NewReader(exact.text.Begin(nil)), text))
		return err
	}
	if !d.Gzip {
		return copyTo(out)
	}
	if text, err = gzip.NewReader(text); err != nil {
		return err
	}
	packed := gzip.NewWriter(out)
	return cmp.Or(copyTo(packed), packed.Close())
}
