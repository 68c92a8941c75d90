// Package format is the contract between the file connector and the formats that it reads and writes.
//
// A format knows only content. The connector lists, confines, fingerprints, unpacks and decodes files, notices
// when one changes, and puts the file's path before any error.
package format

import (
	"context"
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// Settings are what a connection says of its files.
type Settings = connector.TextFormat

// Format is one way to keep a table in a file.
type Format struct {
	// Name is what a connection's format calls it.
	Name string
	// Extensions are in lower case, with their dots. The first is that of a new file.
	Extensions []string
	// Text formats are read through File.Text, and may be packed with gzip. The others are read through File.Bytes.
	Text bool
	// Inspect finds the table in a file. The connector keeps the result for as long as the file is unchanged.
	Inspect func(ctx context.Context, f File, s Settings) (*Table, error)
	// A Text format has NewAppender, and any other NewAssembler. Both write nothing, and refuse columns that no file could have.
	NewAppender  func(Output) (Appender, error)
	NewAssembler func(Output) (Assembler, error)
	// Ambiguous, if not nil, reports whether a reader would take a row for no data wherever it stood. Such a reader also looks for totals.
	Ambiguous func(columns []connector.Field, row []record.Value) bool
	// Adopt returns the type of a column that is to hold values of t, and each value is converted to that before it is written.
	// Where it is nil, a value may be of any kind, whatever its column says.
	Adopt func(t record.Type) record.Type
}

// File is an open file. It lasts until Inspect returns, or until the Cursor that it was opened for is closed.
type File interface {
	// Text returns the content in UTF-8, unpacked and without a byte-order mark, from an offset in that text.
	// Bytes that are not valid are passed on. Each call ends the use of the reader before it.
	// An offset near where the last scan of the file ended is reached at once, and any other by reading up to it.
	Text(offset int64) (io.Reader, error)
	// Bytes returns the file as it is stored.
	Bytes() *io.SectionReader
}

// Table is what one version of a file holds. Several goroutines may scan it at once, each with a File of its own.
type Table struct {
	// Columns have a Type that every value is of or, where the format has no types, Untyped's Candidates.
	// There are none if the file is empty, and so names none.
	Columns []connector.Column
	// Rows estimates its size. It is 0 only if there are no rows.
	Rows int64
	// Notes say what was left out as no part of the table, such as "line 1 was skipped as a title".
	Notes []string
	// JSON is for the entity's Notation.
	JSON bool
	// Scan reads the columns at those places, after a position that one of its pages gave, or with nil from the start.
	// Every page has Lines and After. A position must stay valid in a later process.
	Scan func(ctx context.Context, f File, columns []int, after connector.Position) (connector.Cursor, error)
}

var candidates = []record.Type{
	{Kind: record.Int}, {Kind: record.Decimal}, {Kind: record.Bool}, {Kind: record.Date},
	{Kind: record.Timestamp, Scale: record.Microseconds}, {Kind: record.Instant, Scale: record.Microseconds},
	{Kind: record.Text},
}

// Untyped returns a column whose values decide its type.
func Untyped(name string) connector.Column {
	return connector.Column{Name: name, Type: record.Type{Kind: record.Text}, Candidates: candidates}
}

const (
	// MaxRowSize is the most bytes in one row, and so in one field.
	MaxRowSize = 64 << 20
	// MaxColumns is a spreadsheet's limit.
	MaxColumns = 16384
	// ValueSize is what each value adds to a page's bytes, since a row of many short fields is mostly that.
	ValueSize = 32

	freeUnpacked = 1 << 30
	maxPacking   = 250
)

// CheckUnpacked refuses content that has grown more than any real table does when it is unpacked.
func CheckUnpacked(packed, unpacked int64) error {
	if unpacked > freeUnpacked && unpacked/maxPacking > packed {
		return fmt.Errorf("it unpacks to more than the limit, which is %d GB or %d times its size, whichever is more", freeUnpacked>>30, maxPacking)
	}
	return nil
}
