package format

import (
	"context"
	"io"
	"iter"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Output is a file that is to be written.
type Output struct {
	// Name is its entity's.
	Name    string
	Columns []connector.Column
	Text    Settings
	// Exact has the file say at its beginning that every row is data. It is asked for only where Format.Ambiguous needs it.
	Exact bool
}

// Appender spells a file as UTF-8 text. One file may pass through many Appenders, in different processes.
type Appender interface {
	// Begin and End append what stands before the first row and after the last.
	Begin(b []byte) []byte
	End(b []byte) []byte
	// Append appends a row, which it must not keep. An error fails that record alone, and the bytes are then not used.
	Append(b []byte, row []record.Value, first bool) ([]byte, error)
}

// Assembler makes a file that cannot be appended to, out of rows that the connector has kept.
type Assembler interface {
	// Check says why the format cannot hold a row, which fails that record alone.
	Check(row []record.Value) error
	// MostRows is the format's limit, or 0.
	MostRows() int64
	// Assemble writes the whole file, of rows that Check has passed. Each range over rows starts from the first.
	// It returns soon after ctx ends.
	Assemble(ctx context.Context, w io.Writer, rows iter.Seq2[record.Batch, error]) error
}
