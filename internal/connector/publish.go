package connector

import (
	"context"
	"os"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice/sluice/internal/record"
)

// Outlet is a file as a target. It has no transactions and no ledger, and is replaced whole or not at all.
//
// Rows gather in a hidden Draft. The caller commits each Extent that it has synced to a checkpoint of its own,
// and a later attempt goes on from that. Each method that takes a Tag fences out the attempts before it.
type Outlet interface {
	// Path is the file's, with its links resolved.
	Path() string
	// Verbatim reports whether every value is written as its canonical text, so that no type need be found for it.
	Verbatim() bool
	// ReadAs returns the entities as which a connection would read the file.
	ReadAs(source Config) []string
	// Form says how the file would hold such columns, or why it cannot. It writes nothing.
	Form(columns []Field) (Form, error)
	// Stamp changes whenever the file does. It is empty if there is no file, or it has no content.
	Stamp() string
	// Read describes the file as it now is, or returns ErrNoEntity.
	Read(ctx context.Context) (Scanner, *Entity, error)

	// Begin starts a Draft, in place of any that earlier attempts left.
	Begin(tag Tag, columns []Field) (Draft, error)
	// Continue takes a Draft on from an Extent, and drops whatever was added after that.
	Continue(ctx context.Context, tag Tag, from Extent) (Draft, error)
	// Seal keeps earlier attempts from publishing a Draft, and reports whether one already has.
	Seal(tag Tag, of Extent) (published bool, err error)
	// Clear removes the Drafts of this and earlier attempts. What it cannot remove, a later run does.
	Clear(tag Tag)
}

// Field is a column of a file that is written.
type Field struct {
	Name string      `json:"name"`
	Type record.Type `json:"type"`
}

// Form is how a file holds some columns.
type Form interface {
	// Fields are the columns, with the types that they have in the file.
	Fields() []Field
	// Check says why the file cannot hold a row.
	Check(row []record.Value) error
}

// Draft is a file that is not yet published. After any error but a rejection it is fit only to be closed.
type Draft interface {
	// Add appends a row, and does not keep the slice. It returns a rejection for one that the file cannot hold.
	Add(row []record.Value) error
	// Flush writes out the rows so far.
	Flush() (Extent, error)
	// Sync makes durable what has been flushed. It may run beside Add and Flush.
	Sync() error
	// Finish completes the file out of sight, after the last Sync. That may take long, and cancelling ctx loses nothing.
	Finish(ctx context.Context) error
	// Stamp is what the Outlet's will be once the finished file is published. It may be empty.
	Stamp() string
	// Publish puts the finished file in the place of the earlier one.
	Publish() error
	// Published reports whether this or an earlier attempt has done that. Finish and Publish then do nothing.
	Published() bool
	// Close leaves the Draft for a later attempt.
	Close()
}

// Extent is how far a Draft has come.
type Extent struct {
	// Began is a time in nanoseconds, which tells the Draft from the file's others.
	Began   int64   `json:"began"`
	Columns []Field `json:"columns"`
	Rows    int64   `json:"rows"`
	// Exact says that a reader would take some row for no data. Doubt says that it could, if the file ended with fewer rows than that.
	Exact bool  `json:"exact,omitempty"`
	Doubt int64 `json:"doubt,omitempty"`
	// Gaps has a 1 for each column that some row leaves empty.
	Gaps []byte `json:"gaps,omitempty"`
	// Size is in bytes as they are stored. Unpacked and Sum are the size and CRC-32 of the text in a gzip file.
	Size     int64  `json:"size"`
	Unpacked int64  `json:"unpacked,omitempty"`
	Sum      uint32 `json:"sum,omitempty"`
}

// FoldPath is the same for paths that some file system takes for one.
func FoldPath(path string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(path))) }

// Folder opens a folder to write in, if that is allowed, and makes it if need be.
func (c *Confinement) Folder(path string) (*os.Root, error) {
	if c == nil {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return nil, err
		}
		return os.OpenRoot(path)
	}
	name, err := c.locate(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(name, 0o777); err != nil {
		return nil, err
	}
	return root.OpenRoot(name)
}
