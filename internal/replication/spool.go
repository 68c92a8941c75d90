package replication

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/platform"
	"github.com/sluice/sluice/internal/step"
)

// spool is an API's entity, read into a temporary file that has no name, and so cannot be left behind. It serves what needs every column before the first row: a file, and verify.
type spool struct {
	systems.Source
	entity *connector.Entity
}

// spooled returns the link itself, or for an API one that reads a spool, and what removes that.
func (l *link) spooled(ctx context.Context, name string) (_ *link, remove func(), err error) {
	if _, isAPI := l.source.(connector.API); !isAPI {
		return l, func() {}, nil
	}
	y, err := l.newLayout(ctx, name, nil)
	if err != nil {
		return nil, nil, err
	}
	f, err := platform.Scratch("sluice-spool")
	if err != nil {
		return nil, nil, err
	}
	var records *file.Unnamed
	if err = l.download(ctx, y.entity, f); err == nil {
		records, err = file.OpenUnnamed(ctx, f, "records.jsonl")
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	through := *l
	through.source = spool{records, y.entity}
	return &through, func() { f.Close() }, nil
}

func (l *link) download(ctx context.Context, e *connector.Entity, f *os.File) error {
	out := bufio.NewWriter(f) // it keeps its first error
	var line []byte
	err := step.EachPage(ctx, l.source, connector.Query{Entity: e, Columns: e.Columns}, func(page connector.Page) {
		for row := range page.Rows.Len() {
			line = append(page.Rows.Cell(row, 0).AppendJSON(line[:0]), '\n')
			_, _ = out.Write(line)
		}
	})
	if unwritten := out.Flush(); err == nil && unwritten != nil {
		return fmt.Errorf("keep the API's records: %w", unwritten)
	}
	return err
}

// Describe gives the file the API's key.
func (s spool) Describe(ctx context.Context, name string) (*connector.Entity, error) {
	e, err := s.Source.Describe(ctx, name)
	if err == nil {
		e.Key = s.entity.Key
	}
	return e, err
}

func (l *link) isSpooled() bool {
	_, is := l.source.(spool)
	return is
}

// exportSpooled writes an API's entity to a file within one activity, since the spool lasts no longer.
func (c *copier) exportSpooled(ctx context.Context) error {
	defer c.gate.Hold()()
	query := "the query of " + c.Key.Step
	c.Supervisor.Doing(query)
	through, remove, err := c.spooled(connector.WithPatience(ctx, c.Patience(query)), c.Key.Step)
	if err != nil {
		return err
	}
	defer remove()
	c.link = through
	return c.run(ctx)
}
