package xlsx

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

const (
	blockSize = 64 << 10
	maxMerges = 1 << 21
)

var errMerges = fmt.Errorf("it has more than the limit of %d merged ranges", maxMerges)

// row is the cells of one line that hold something, in order.
type row struct {
	line    int
	columns []int
	values  []record.Value
}

func (r *row) clone() row { return row{r.line, slices.Clone(r.columns), slices.Clone(r.values)} }

func hasValue(row []record.Value) bool {
	return slices.ContainsFunc(row, func(v record.Value) bool { return !isBlank(v) })
}

// merge is a range of cells that shows the value of its first.
type merge struct {
	top, bottom, left, right int
	value                    record.Value
}

func newMerge(reference string) (merge, bool) {
	from, to, _ := strings.Cut(reference, ":")
	left, top, fromErr := excelize.CellNameToCoordinates(from)
	right, bottom, toErr := excelize.CellNameToCoordinates(to)
	return merge{top: top, bottom: bottom, left: left - 1, right: right - 1}, fromErr == nil && toErr == nil && bottom >= top && right >= left
}

// store holds a sheet's rows, so that its XML is parsed once however many activities read it, and from whichever line.
type store struct {
	spool
	// packed is the workbook's size. Cells that share a long text make more of it than its parts state.
	packed int64
	blocks []block
	// merges are in the order of their tops.
	merges []merge
	// count is of the rows, and width of the columns up to the last that one of them uses.
	count, width int
	lastLines    [format.TailRows]int
}

// block is where the rows from a line on begin.
type block struct {
	line   int
	offset int64
}

func (s *store) add(r *row) error {
	if len(s.blocks) == 0 || s.size()-s.blocks[len(s.blocks)-1].offset >= blockSize {
		s.blocks = append(s.blocks, block{r.line, s.size()})
	}
	s.tail = binary.LittleEndian.AppendUint32(s.tail, uint32(r.line))
	s.tail = binary.LittleEndian.AppendUint16(s.tail, uint16(len(r.columns)))
	for i, column := range r.columns {
		s.tail = record.Encode(binary.LittleEndian.AppendUint16(s.tail, uint16(column)), r.values[i])
	}
	if len(r.columns) > 0 {
		s.width = max(s.width, r.columns[len(r.columns)-1]+1)
	}
	s.count, s.lastLines[s.count%format.TailRows] = s.count+1, r.line
	return cmp.Or(format.CheckUnpacked(s.packed, s.size()), s.spill())
}

func (s *store) setMerges(merges []merge) {
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	s.merges = merges
}

// reader reads a store's rows in order.
type reader struct {
	store *store
	after int
	// block is the next one, and rest is what is left of the one before.
	block  int
	rest   string
	buffer []byte
	// open holds the merges that reach the row, and waiting those that begin below it.
	open    []*merge
	waiting []merge
	// learns is set while the sheet is inspected, to give each merge its value.
	learns bool

	row
	err error
}

func (s *store) rowsAfter(line int) *reader {
	block := sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].line > line })
	return &reader{store: s, after: line, block: max(block-1, 0), waiting: s.merges}
}

func (r *reader) next() bool {
	for r.err == nil && (r.rest != "" || r.load()) {
		r.line = int(binary.LittleEndian.Uint32([]byte(r.rest[:4])))
		n := int(binary.LittleEndian.Uint16([]byte(r.rest[4:6])))
		r.rest, r.columns, r.values = r.rest[6:], slices.Grow(r.columns[:0], n)[:n], slices.Grow(r.values[:0], n)[:n]
		for i := 0; i < n && r.err == nil; i++ {
			r.columns[i] = int(r.rest[0]) | int(r.rest[1])<<8
			r.values[i], r.rest, r.err = record.Cut(r.rest[2:])
		}
		if r.fillMerged(); r.line > r.after {
			return r.err == nil
		}
	}
	return false
}

func (r *reader) load() bool {
	blocks := r.store.blocks
	if r.block == len(blocks) {
		return false
	}
	start, end := blocks[r.block].offset, r.store.size()
	if r.block++; r.block < len(blocks) {
		end = blocks[r.block].offset
	}
	r.buffer = slices.Grow(r.buffer[:0], int(end-start))[:end-start]
	r.err = r.store.read(r.buffer, start)
	r.rest = string(r.buffer)
	return r.err == nil
}

// fillMerged gives the row the values that reach down to it. They stay in the first column of their range.
func (r *reader) fillMerged() {
	for ; len(r.waiting) > 0 && r.waiting[0].top <= r.line; r.waiting = r.waiting[1:] {
		r.open = append(r.open, &r.waiting[0])
	}
	r.open = slices.DeleteFunc(r.open, func(m *merge) bool { return m.bottom < r.line })
	for _, m := range r.open {
		switch at, found := slices.BinarySearch(r.columns, m.left); {
		case found && r.learns && m.top == r.line && m.bottom > m.top:
			m.value, _, _ = record.Cut(string(record.Encode(nil, r.values[at]))) // a copy, so as not to hold its whole block
		case !found && !m.value.IsNull():
			r.columns, r.values = slices.Insert(r.columns, at, m.left), slices.Insert(r.values, at, m.value)
		}
	}
}
