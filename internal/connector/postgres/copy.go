package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

const (
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
)

// Insert streams the rows to COPY, encoding them while the server loads what came before.
func (d driver) Insert(ctx context.Context, in sqldb.Insert) error {
	data, format := &copyData{in: in}, "text"
	data.appendRow = data.appendText
	if !slices.ContainsFunc(in.Columns, func(c connector.Column) bool { return c.Type.Opaque }) {
		format, data.pending, data.trailer, data.appendRow = "binary", []byte(binaryHeader), binaryTrailer, data.appendBinary
		// Under another type or modifier, the server would reinterpret or round the same bytes.
		packed, ok := in.Rows.Packed().(*packedRows)
		if ok && slices.EqualFunc(packed.types, in.Columns, func(t record.Type, c connector.Column) bool { return t == c.Type }) {
			data.packed = packed
		}
	} else {
		rows, err := d.money.formatRows(in.Columns, in.Rows)
		if err != nil {
			return err
		}
		data.in.Rows = rows
	}
	_, err := d.conn.CopyFrom(ctx, data, d.script(fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT %s)", in.Table, in.ColumnList(), format)))
	if !d.conn.IsClosed() && data.err != nil {
		return data.err
	}
	return failure(ctx, err)
}

// copyData is the input of one COPY.
type copyData struct {
	in        sqldb.Insert
	packed    *packedRows // nil unless the rows can be sent as they are
	appendRow func(b []byte, row int) ([]byte, error)
	trailer   string

	next    int
	buffer  []byte
	pending []byte
	err     error
}

func (c *copyData) Read(p []byte) (int, error) {
	if len(c.pending) == 0 {
		b := c.buffer[:0]
		// Stopping a little short lets a chunk usually go out in one message.
		for ; c.next < c.in.Rows.Len() && len(b) <= len(p)*15/16; c.next++ {
			if b, c.err = c.appendRow(b, c.next); c.err != nil {
				return 0, c.err
			}
		}
		if c.next == c.in.Rows.Len() {
			b, c.trailer = append(b, c.trailer...), ""
		}
		if c.buffer, c.pending = b, b; len(b) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

func (c *copyData) appendBinary(b []byte, row int) (_ []byte, err error) {
	fields := len(c.in.Columns)
	if c.in.Number != nil {
		fields++
	}
	b = binary.BigEndian.AppendUint16(b, uint16(fields))
	if c.packed != nil {
		b = append(b, c.packed.row(c.in.Rows.Origin(row))...)
	} else {
		for i, v := range c.in.Rows.Row(row) {
			if b, err = appendField(b, v, &c.in.Columns[i].Type); err != nil {
				return b, fmt.Errorf("%s: %w", c.in.Columns[i].Name, err)
			}
		}
	}
	if c.in.Number != nil {
		b = appendInt(b, c.in.Number(row), 64)
	}
	return b, nil
}

func (c *copyData) appendText(b []byte, row int) (_ []byte, err error) {
	for i, v := range c.in.Rows.Row(row) {
		if i > 0 {
			b = append(b, '\t')
		}
		if b, err = appendTextField(b, v); err != nil {
			return b, fmt.Errorf("%s: %w", c.in.Columns[i].Name, err)
		}
	}
	if c.in.Number != nil {
		b = strconv.AppendInt(append(b, '\t'), c.in.Number(row), 10)
	}
	return append(b, '\n'), nil
}
