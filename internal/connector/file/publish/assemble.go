package publish

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
	"slices"

	"github.com/sluice/sluice/internal/record"
)

// assemble makes the file out of the spool.
func (d *draft) assemble(ctx context.Context, out io.Writer) error {
	return d.form.assembler.Assemble(ctx, out, d.spooled(ctx))
}

func (d *draft) spooled(ctx context.Context) iter.Seq2[record.Batch, error] {
	return func(yield func(record.Batch, error) bool) {
		var frame []byte
		expected := 0
		for at := int64(0); at < d.extent.Size; at += frameHeader + int64(len(frame)) {
			values, err := make([]record.Value, 0, expected), ctx.Err()
			if err == nil {
				frame, err = readFrame(io.NewSectionReader(d.file, at, d.extent.Size-at), frame)
			}
			for rest := string(frame); err == nil && rest != ""; {
				var v record.Value
				v, rest, err = record.Cut(rest)
				values = append(values, v)
			}
			expected = len(values) * 9 / 8
			if !yield(record.NewBatch(len(d.extent.Columns), values), err) || err != nil {
				return
			}
		}
	}
}

func readFrame(spool *io.SectionReader, buffer []byte) ([]byte, error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(spool, header[:]); err != nil {
		return nil, err
	}
	size := int(min(int64(binary.BigEndian.Uint32(header[:])), spool.Size()-frameHeader))
	frame := slices.Grow(buffer[:0], size)[:size]
	_, err := io.ReadFull(spool, frame)
	if err == nil && crc32.ChecksumIEEE(frame) != binary.BigEndian.Uint32(header[4:]) {
		err = errLost
	}
	return frame, err
}
