package file

import (
	"context"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// chain reads several files as one. A page may span many, so that small files do not cost a commit each.
type chain struct {
	session *Session
	// names are the entity's columns, and wanted the places among them of those asked for.
	names  []string
	wanted []int
	// files are those that have not been read to their end, and from is the position in the first.
	files []connector.File
	from  connector.Position

	// rows is nil between files. places holds, for each column wanted, its place in a page of rows, or -1.
	rows   connector.Cursor
	places []int
	// constants holds, for each column that the file lacks, its partition's value or record.Absent.
	constants []record.Value
	// ahead is the row that has shown that the last page did not end its file.
	ahead *connector.Page
}

// piece is a page of one file, which begins at a row of the chain's page.
type piece struct {
	file        connector.File
	first, rows int
	after       func(row int) connector.Position
	endsFile    bool
}

func (s *Session) scanFiles(q connector.Query) (connector.Cursor, error) {
	at, err := connector.PlaceOf(q.After)
	c := &chain{
		session: s, names: connector.Names(q.Entity.Columns), wanted: connector.Indexes(q.Entity.Columns, connector.Names(q.Columns)),
		files: q.Entity.Files[at.Passed(q.Entity.Files):], from: at.Within,
	}
	if c.from != nil && (len(c.files) == 0 || c.files[0].Fingerprint != at.Fingerprint) {
		return nil, errChanged
	}
	return c, err
}

func (c *chain) Next(ctx context.Context, limit connector.Limit) (connector.Page, error) {
	page, size := connector.Page{Lines: []int{}, Faults: map[int]connector.Fault{}}, 0
	var cells []record.Value
	var pieces []piece
	for full := false; len(c.files) > 0 && !full; {
		read, err := c.read(ctx, connector.Limit{Rows: limit.Rows - len(page.Lines), Bytes: limit.Bytes - size, Late: limit.Late})
		if err != nil {
			return connector.Page{}, err
		}
		first, n := len(page.Lines), read.Rows.Len()
		cells = slices.Grow(cells, n*len(c.places))
		for row := range n {
			for i, at := range c.places {
				value := c.constants[i]
				if at >= 0 {
					value = read.Rows.Cell(row, at)
				}
				cells, size = append(cells, value), size+len(value.Raw())+format.ValueSize
			}
		}
		for row, fault := range read.Faults {
			page.Faults[first+row] = fault
		}
		page.Lines, page.Files = append(page.Lines, read.Lines[:n]...), append(page.Files, slices.Repeat([]string{c.files[0].Name}, n)...)
		full = limit.Reached(len(page.Lines), size)
		if full && !read.Last { // a file counts as read with its last row, so it must be known which that is
			ahead, err := c.read(ctx, connector.Limit{Rows: 1, Bytes: 1})
			if err != nil {
				return connector.Page{}, err
			}
			if read.Last = ahead.Rows.Len() == 0; !read.Last {
				c.ahead = &ahead
			}
		}
		if n > 0 {
			pieces = append(pieces, piece{file: c.files[0], first: first, rows: n, after: read.After, endsFile: read.Last})
		} else if last := len(pieces) - 1; last >= 0 {
			pieces[last].endsFile = true
		}
		if read.Last {
			if err := c.Close(); err != nil {
				return connector.Page{}, err
			}
			c.files, c.from = c.files[1:], nil
		}
	}
	page.Rows, page.Last = record.NewCountedBatch(len(c.wanted), len(page.Lines), cells), len(c.files) == 0
	page.After = func(row int) connector.Position {
		at, _ := slices.BinarySearchFunc(pieces, row, func(p piece, row int) int { return p.first + p.rows - 1 - row })
		p := pieces[at]
		place := connector.Place{File: p.file.Name, Fingerprint: p.file.Fingerprint}
		if row -= p.first; !p.endsFile || row < p.rows-1 {
			place.Within = p.after(row)
		}
		return place.Position()
	}
	return page, nil
}

// read returns the next page of the first file.
func (c *chain) read(ctx context.Context, limit connector.Limit) (connector.Page, error) {
	if c.rows == nil {
		if err := c.open(ctx); err != nil {
			return connector.Page{}, err
		}
	}
	if ahead := c.ahead; ahead != nil {
		c.ahead = nil
		return *ahead, nil
	}
	page, err := c.rows.Next(ctx, limit)
	if page.Rows.Len() > 0 && page.Lines[0] == c.files[0].Rest.Cut && page.Faults[0].Reason == "" {
		faults := map[int]connector.Fault{0: {Reason: cutShort}}
		maps.Copy(faults, page.Faults)
		page.Faults = faults
	}
	return page, err
}

func (c *chain) open(ctx context.Context) error {
	f, err := c.session.inspect(ctx, c.files[0])
	if err != nil {
		return err
	}
	var columns []int
	partitionColumns, partitionValues := parsePartitions(c.files[0].Name, f.Columns)
	aligned := align(c.names, connector.Names(slices.Concat(f.Columns, partitionColumns)))
	c.constants = slices.Repeat([]record.Value{record.Absent()}, len(c.wanted))
	c.places = slices.Repeat([]int{-1}, len(c.wanted))
	for i, wanted := range c.wanted {
		switch at := aligned[wanted]; {
		case at >= len(f.Columns):
			c.constants[i] = partitionValues[at-len(f.Columns)]
		case at >= 0:
			c.places[i], columns = len(columns), append(columns, at)
		}
	}
	if len(columns) == 0 && len(f.Columns) > 0 {
		columns = []int{0} // its rows still count
	}
	if c.from == nil {
		c.from = c.files[0].Rest.After
	}
	c.rows, err = f.scan(ctx, c.files[0].Fingerprint, columns, c.from)
	return err
}

func (c *chain) Close() (err error) {
	if c.rows != nil {
		err, c.rows = c.rows.Close(), nil
	}
	return err
}
