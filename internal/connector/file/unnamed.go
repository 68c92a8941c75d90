package file

import (
	"context"
	"os"

	"github.com/sluice/sluice/internal/connector"
)

// Unnamed is an open file that has no path, as a source whose one entity goes by any name.
type Unnamed struct {
	Session
	whole opened
}

// OpenUnnamed reads a file as if it had the name. The caller closes the file.
func OpenUnnamed(ctx context.Context, f *os.File, name string) (*Unnamed, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	u := &Unnamed{path: name, whole: opened{version: &version{path: name, info: info, size: info.Size()}, file: f}}
	return u, u.whole.findTable(ctx)
}

// Describe implements connector.Session.
func (u *Unnamed) Describe(_ context.Context, name string) (*connector.Entity, error) {
	return u.whole.entity(name), nil
}

// Scan implements connector.Scanner.
func (u *Unnamed) Scan(ctx context.Context, q connector.Query) (connector.Cursor, error) {
	if len(u.whole.Columns) == 0 {
		return &chain{}, nil
	}
	own := &opened{version: u.whole.version, file: u.whole.file}
	return own.Scan(ctx, own, connector.Indexes(own.Columns, connector.Names(q.Columns)), q.After)
}
