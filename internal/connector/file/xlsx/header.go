package xlsx

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// header is a table's header row, whose line is 0 under header: false, and what the rows near it show.
type header struct {
	row
	format.Header
}

func (s *store) findHeader(settings format.Settings) (found header, err error) {
	var sparse []row
	var sample []format.Row
	rows := s.rowsAfter(0)
	for rows.learns = true; len(sample) < format.SampleRows && rows.next(); {
		if rows.line >= settings.HeaderRow {
			sparse, sample = append(sparse, rows.clone()), append(sample, rows.toDense())
		}
	}
	switch declared := settings.HeaderRow; {
	case rows.err != nil || settings.NoHeader:
		return found, rows.err
	case declared > 0 && (len(sample) == 0 || sample[0].Line != declared):
		return found, fmt.Errorf("line %d is empty: set header_row on the connection to the header's line", declared)
	}
	index := 0
	var notes []string
	if settings.HeaderRow == 0 {
		index = format.FindHeaderIndex(sample)
		if heading := s.findGroupHeading(sparse[index:]); heading != nil {
			if !namesGroupedColumns(sample[index:]) {
				return found, fmt.Errorf("line %d: the cell %s is merged over several columns: "+
					"set header_row on the connection to the line that names each of them",
					heading.top, cellName(heading.left, heading.top))
			}
			notes = append(notes, fmt.Sprintf("line %d was read as the header, and the merged headings above it "+
				"were skipped (if that is wrong, set header_row on the connection)", sample[index+1].Line))
			sample, sparse, index = sample[index+1:], sparse[index+1:], 0
		}
	}
	found.row = sparse[index]
	found.Header, err = format.ValidateHeader(sample, index, settings)
	found.Notes = append(notes, found.Notes...)
	return found, err
}

// findGroupHeading returns a range in rows[0] that is merged over several columns of data, or nil.
// A column that is merely made wide by merging has data only in its first.
func (s *store) findGroupHeading(rows []row) *merge {
	for i, m := range s.merges {
		isSpanned := func(column int) bool { return column > m.left && column <= m.right }
		hasSpannedCell := func(r row) bool { return slices.ContainsFunc(r.columns, isSpanned) }
		if m.top == rows[0].line && slices.ContainsFunc(rows[1:], hasSpannedCell) {
			return &s.merges[i]
		}
	}
	return nil
}

// namesGroupedColumns reports whether rows[1], below a row of group headings, names every column of the data.
func namesGroupedColumns(rows []format.Row) bool {
	return len(rows) > 2 && format.Filled(rows[1].Cells) >= format.Filled(rows[2].Cells) &&
		format.HasNameAboveTypedColumn(rows[1], rows[2:])
}

// toDense returns the row with a cell for each of the sheet's columns, up to its last value.
func (r *row) toDense() format.Row {
	dense := format.Row{Line: r.line, LastLine: r.line}
	for i, column := range r.columns {
		if !isBlank(r.values[i]) {
			dense.Cells = append(dense.Cells, make([]record.Value, column-len(dense.Cells))...)
			dense.Cells = append(dense.Cells, r.values[i])
		}
	}
	return dense
}
