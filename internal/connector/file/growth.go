package file

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

const cutShort = "an earlier run took this row when the file ended within it, so the target has it cut short: " +
	"correct it there, and set settle on the connection above the longest pause of an upload"

// growth is what is left of a version for one who has read up to a Place in an earlier one.
type growth struct {
	read string
	rest *connector.Rest
}

// Grown implements connector.Folder.
func (s *Session) Grown(ctx context.Context, f connector.File, read connector.Place) (*connector.Rest, error) {
	o, err := s.inspect(ctx, f)
	if err != nil {
		return nil, err
	}
	defer o.Close()
	if known := o.growth.Load(); known != nil && known.read == string(read.Position()) {
		return known.rest, nil
	}
	rest, err := o.restAfter(ctx, read)
	if err = cmp.Or(o.unchanged(), err); err != nil {
		return nil, fmt.Errorf("%s: %w", o.path, err)
	}
	o.growth.Store(&growth{string(read.Position()), rest})
	return rest, nil
}

// restAfter reads the file as it was and as it is, since only its format knows where a row ends.
func (o *opened) restAfter(ctx context.Context, read connector.Place) (*connector.Rest, error) {
	size, err := connector.ParseFingerprintSize(read.Fingerprint)
	if err != nil || size > o.size {
		return nil, err
	}
	earlier := &version{path: o.path, sheet: o.sheet, info: o.info, size: size, settings: o.settings}
	was := &opened{version: earlier, file: o.file}
	switch start, err := digest(ctx, io.NewSectionReader(o.file, 0, was.size)); {
	case err != nil || start != read.Fingerprint:
		return nil, err
	case read.Within != nil:
		return &connector.Rest{After: read.Within}, nil
	}
	if err := was.findTable(ctx); err != nil || !o.continues(was.Columns) {
		return nil, err
	}
	width := len(was.Columns)
	then, err := was.lastRow(ctx, width, math.MaxInt)
	if err != nil {
		return nil, err
	}
	now, err := o.lastRow(ctx, width, then.number)
	sameText := func(a, b record.Value) bool { return a.Raw() == b.Raw() }
	switch {
	case err != nil:
		return nil, err
	case now.number < then.number || (now.fault == then.fault && slices.EqualFunc(now.values, then.values, sameText)):
		return &connector.Rest{After: now.after}, nil
	case then.fault.Reason != "":
		return &connector.Rest{After: now.before}, nil
	default:
		return &connector.Rest{After: now.before, Cut: now.line}, nil
	}
}

// continues reports whether the file's columns begin with those, as they do unless it had not got past its header.
func (v *version) continues(earlier []connector.Column) bool {
	n := len(earlier)
	return n > 0 && n <= len(v.Columns) && slices.Equal(connector.Names(earlier), connector.Names(v.Columns[:n]))
}

// placedRow is a row of a file. Numbers count from 1.
type placedRow struct {
	number, line  int
	values        []record.Value
	fault         connector.Fault
	before, after connector.Position
}

// lastRow returns the first columns of the last row, or of the one numbered most.
func (o *opened) lastRow(ctx context.Context, width, most int) (r placedRow, err error) {
	columns := make([]int, width)
	for i := range columns {
		columns[i] = i
	}
	rows, err := o.Scan(ctx, o, columns, nil)
	if err != nil {
		return r, err
	}
	defer rows.Close()
	for page := (connector.Page{}); !page.Last && r.number < most; {
		page, err = rows.Next(ctx, connector.Limit{Rows: most - r.number, Bytes: chunkSize})
		if err = cmp.Or(ctx.Err(), err); err != nil || page.Rows.Len() == 0 {
			return r, err
		}
		last, before := page.Rows.Len()-1, r.after
		if last > 0 {
			before = page.After(last - 1)
		}
		r = placedRow{r.number + last + 1, page.Lines[last], page.Rows.Row(last), page.Faults[last], before, page.After(last)}
	}
	return r, nil
}
