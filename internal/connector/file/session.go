// Package file is the connector for a file, or a folder of them.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
)

// Session is a file or a folder. It holds nothing open.
type Session struct {
	path     string
	isFolder bool
	settings format.Settings
	arrivals connector.Arrivals
	confine  *connector.Confinement
}

// Open checks that the path is there.
func Open(cfg connector.Config) (*Session, error) {
	path, err := cfg.Path()
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("there is no file or folder %s", path)
	case err != nil:
		return nil, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file, so a run could not read it again after a stop", path)
	case !info.IsDir() && len(cfg.Arrivals.Globs) > 0:
		return nil, fmt.Errorf("files needs a folder in url, and %s is a file", path)
	}
	return &Session{path: path, isFolder: info.IsDir(), settings: cfg.Text, arrivals: cfg.Arrivals, confine: cfg.Confine}, nil
}

// Address implements connector.Session.
func (s *Session) Address() string { return "file:" + s.path }

// Close implements connector.Session.
func (s *Session) Close() error { return nil }

func (s *Session) open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // opening a pipe would block
		return nil, cmp.Or(s.confine.Allow(path), fmt.Errorf("%s: it is not a regular file", path))
	}
	f, err := s.confine.Open(path)
	if failed, ok := err.(*os.PathError); ok { //nolint:errorlint // only its own wording is replaced
		return nil, fmt.Errorf("%s: %w", path, failed.Err)
	}
	return f, err
}

// Describe implements connector.Session.
func (s *Session) Describe(ctx context.Context, name string) (*connector.Entity, error) {
	if s.Drops(name) || s.isDataset(name) {
		listing, err := s.List(ctx, name, nil)
		if err != nil {
			return nil, err
		}
		return s.DescribeFiles(ctx, name, listing, nil)
	}
	files, err := s.filesOf(ctx, name)
	if err != nil {
		return nil, err
	}
	notes, err := s.waitForLastRow(ctx, files[0].Name)
	if err != nil {
		return nil, err
	}
	f, err := s.inspect(ctx, files[0])
	if err != nil {
		return nil, err
	}
	entity := f.entity(name)
	entity.Notes = append(entity.Notes, notes...)
	return entity, f.Close()
}

// Scan implements connector.Scanner.
func (s *Session) Scan(ctx context.Context, q connector.Query) (connector.Cursor, error) {
	rows, err := s.openCursor(ctx, q)
	if err != nil {
		return nil, err
	}
	return wrapInstantCursor(rows, q.Columns), nil
}

func (s *Session) openCursor(ctx context.Context, q connector.Query) (connector.Cursor, error) {
	if q.Entity.Files != nil {
		return s.scanFiles(q)
	}
	files, err := s.filesOf(ctx, q.Entity.Name)
	if err != nil {
		return nil, err
	}
	f, err := s.inspect(ctx, files[0])
	if err != nil {
		return nil, err
	}
	return f.scan(ctx, q.Entity.Fingerprint, connector.Indexes(f.Columns, connector.Names(q.Columns)), q.After)
}

// Validate implements connector.Scanner.
func (s *Session) Validate(_ context.Context, q connector.Query) error {
	if q.Where != "" {
		return errors.New("where needs a database as the source, and this is a file")
	}
	return nil
}
