package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/xlsx"
)

var errChanged = errors.New("the file changed while it was being read")

// version is what is known of a file for as long as it is unchanged.
type version struct {
	path string
	// sheet is set if the version is that of one sheet of a workbook.
	sheet    string
	info     os.FileInfo
	settings format.Settings
	gzipped  bool
	// size is the file's, unless the version stands for what the file was before it grew, or for its complete rows.
	size int64
	// changed tells an edit that has kept the size and the time.
	changed int64
	expiry  *time.Timer

	fingerprint string
	*format.Table
	// growth is the last answer of Grown.
	growth atomic.Pointer[growth]
}

// entity returns the entity that is this file alone.
func (v *version) entity(name string) *connector.Entity {
	e := &connector.Entity{Name: name, Columns: slices.Clone(v.Columns), Rows: v.Rows, Fingerprint: v.fingerprint, Notation: v.settings.Notation}
	e.Notation.Amounts = true
	if e.Notes, e.Notation.JSON = slices.Clone(v.Notes), v.JSON; len(v.Columns) == 0 {
		e.Notes = append(e.Notes, "the file is empty")
	}
	return e
}

// inspected saves reading a whole file again for each activity of a run.
// It keeps one version per versionKey, for as long as that is in use.
var inspected sync.Map

type versionKey struct{ path, sheet string }

const keptFor = 10 * time.Minute

// opened is a version of a file, open for a format to read.
type opened struct {
	*version
	file   *os.File
	stream *stream
}

// inspect opens a file, and finds its table unless that is known.
func (s *Session) inspect(ctx context.Context, listed connector.File) (*opened, error) {
	path := s.pathOf(listed.Name)
	f, err := s.open(path)
	if err != nil {
		return nil, err
	}
	stat, err := statFile(path)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	stat.Sheet = listed.Sheet
	if listed.IsPrefix {
		stat.Size = min(stat.Size, listed.Size)
	}
	if o := s.recall(path, f, stat); o != nil {
		return o, nil
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	v := &version{path: path, info: info, size: info.Size(), settings: s.settings, changed: stat.Changed}
	v.sheet = stat.Sheet
	if listed.IsPrefix {
		v.size = stat.Size
	}
	o := &opened{version: v, file: f}
	if err := o.findTable(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	key := versionKey{path, v.sheet}
	v.expiry = time.AfterFunc(keptFor, func() { inspected.CompareAndDelete(key, v) })
	inspected.Store(key, v)
	return o, nil
}

// recall returns the file as the version that was last inspected, or nil if it is no longer that.
func (s *Session) recall(path string, f *os.File, stat connector.File) *opened {
	known, ok := inspected.Load(versionKey{path, stat.Sheet})
	if !ok {
		return nil
	}
	o := &opened{version: known.(*version), file: f}
	if o.settings != s.settings || o.changed != stat.Changed || o.size != stat.Size || o.unchanged() != nil {
		return nil
	}
	o.expiry.Reset(keptFor)
	return o
}

func (o *opened) findTable(ctx context.Context) error {
	name := parseName(o.path)
	kind, err := name.format(o.settings.Format)
	if err != nil {
		return err
	}
	if o.settings.Format == "" && slices.Contains(otherFormats, name.extension) {
		return fmt.Errorf("the format %s is not supported: convert the file, "+
			"or if it is CSV set format to csv on the connection", name.extension)
	}
	o.gzipped = name.gzipped
	if o.sheet == "" {
		o.Table, err = kind.Inspect(ctx, o, o.settings)
	} else {
		o.Table, err = xlsx.InspectSheet(ctx, o, o.settings, o.sheet)
	}
	if err == nil {
		o.fingerprint, err = digest(ctx, o.Bytes())
	}
	return cmp.Or(o.unchanged(), err)
}

// digest fingerprints the content, since an edit need not change a file's size and a copy changes its time.
func digest(ctx context.Context, content *io.SectionReader) (string, error) {
	hash, chunk := xxhash.New(), make([]byte, min(content.Size()+1, chunkSize))
	for ctx.Err() == nil {
		n, err := content.Read(chunk)
		if _, _ = hash.Write(chunk[:n]); errors.Is(err, io.EOF) {
			return fmt.Sprintf("%d-%x", content.Size(), hash.Sum64()), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

func (o *opened) unchanged() error {
	now, err := o.file.Stat()
	if err == nil && (!os.SameFile(now, o.info) || now.Size() != o.info.Size() || !now.ModTime().Equal(o.info.ModTime())) {
		return errChanged
	}
	return err
}

// Bytes implements format.File.
func (o *opened) Bytes() *io.SectionReader { return io.NewSectionReader(o.file, 0, o.size) }

// Text implements format.File.
func (o *opened) Text(offset int64) (_ io.Reader, err error) {
	if o.stream == nil {
		o.stream = parked.take(o.version)
	}
	if o.stream == nil || offset < o.stream.first {
		if o.stream, err = newStream(o.version, o.Bytes()); err != nil {
			return nil, err
		}
	}
	o.stream.stored.file, o.stream.at = o.Bytes(), offset
	return o.stream, nil
}

func (o *opened) Close() error {
	if s := o.stream; s != nil && (s.err == nil || errors.Is(s.err, io.EOF)) && o.unchanged() == nil {
		parked.put(s)
	}
	o.stream = nil
	return o.file.Close()
}

// scan hands the file to a cursor, which closes it.
func (o *opened) scan(ctx context.Context, fingerprint string, columns []int, after connector.Position) (connector.Cursor, error) {
	if o.fingerprint != fingerprint {
		return nil, errors.Join(fmt.Errorf("%s: %w", o.path, errChanged), o.Close())
	}
	if len(o.Columns) == 0 {
		return &chain{}, o.Close()
	}
	rows, err := o.Scan(ctx, o, columns, after)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", o.path, err), o.Close())
	}
	return &cursor{rows: rows, file: o}, nil
}

// cursor gives no page of a file that has changed.
type cursor struct {
	rows connector.Cursor
	file *opened
}

func (c *cursor) Next(ctx context.Context, limit connector.Limit) (connector.Page, error) {
	page, err := c.rows.Next(ctx, limit)
	if err = cmp.Or(ctx.Err(), c.file.unchanged(), err); err != nil {
		return connector.Page{}, fmt.Errorf("%s: %w", c.file.path, err)
	}
	return page, nil
}

func (c *cursor) Close() error { return errors.Join(c.rows.Close(), c.file.Close()) }
