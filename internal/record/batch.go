package record

// Packed is rows that are still in their system's wire format. A target of the same system may pass them on unread.
type Packed interface {
	// Unpack decodes a row into values.
	Unpack(row int, into []Value)
	// Lend is Unpack with no allocation for each value. It serves one goroutine at a time.
	Lend(row int, into []Value)
	// Cell decodes one value.
	Cell(row, column int) Value
}

// Wire is Packed rows whose bytes are the same exactly when their types and values are.
type Wire interface {
	Packed
	// Bytes returns a row as it came.
	Bytes(row int) []byte
}

// Batch is rows of equal width. It is a view: Slice and Pick share the rows of the Batch that they came from.
type Batch struct {
	width  int
	cells  []Value
	packed Packed
	rows   []int32
}

// NewBatch returns a Batch over cells, which lie row after row.
func NewBatch(width int, cells []Value) Batch {
	return Batch{width: width, cells: cells, rows: sequence(len(cells) / max(width, 1))}
}

// NewCountedBatch is NewBatch for n rows that may have no columns, and so no cells to be counted by.
func NewCountedBatch(width, n int, cells []Value) Batch {
	return Batch{width: width, cells: cells, rows: sequence(n)}
}

// NewPackedBatch returns a Batch over n rows that are decoded on demand.
func NewPackedBatch(width, n int, packed Packed) Batch {
	return Batch{width: width, packed: packed, rows: sequence(n)}
}

// onlyRow is shared, since no Batch changes its row numbers.
var onlyRow = []int32{0}

func sequence(n int) []int32 {
	if n == 1 {
		return onlyRow
	}
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Len returns the number of rows.
func (b Batch) Len() int { return len(b.rows) }

// Packed returns the undecoded rows, or nil. Origin gives the number of a row within them.
func (b Batch) Packed() Packed { return b.packed }

// Origin returns the number that row i had before any Slice or Pick.
func (b Batch) Origin(i int) int { return int(b.rows[i]) }

// Row returns row i. Unless the Batch is packed, changing the result changes the Batch.
func (b Batch) Row(i int) []Value {
	at := b.Origin(i)
	if b.packed == nil {
		return b.cells[at*b.width : (at+1)*b.width : (at+1)*b.width]
	}
	row := make([]Value, b.width)
	b.packed.Unpack(at, row)
	return row
}

// Borrow fills into with row i. Its texts may keep the whole Batch in memory, so they are for passing on and not for keeping.
func (b Batch) Borrow(i int, into []Value) {
	if b.packed == nil {
		copy(into, b.Row(i))
	} else {
		b.packed.Lend(b.Origin(i), into)
	}
}

// Cell returns one value.
func (b Batch) Cell(i, column int) Value {
	if b.packed != nil {
		return b.packed.Cell(b.Origin(i), column)
	}
	return b.cells[b.Origin(i)*b.width+column]
}

// Unpacked returns the same view with its rows decoded.
func (b Batch) Unpacked() Batch {
	if b.packed == nil {
		return b
	}
	last := -1
	for _, at := range b.rows {
		last = max(last, int(at))
	}
	cells := make([]Value, (last+1)*b.width)
	for _, at := range b.rows {
		b.packed.Unpack(int(at), cells[int(at)*b.width:][:b.width])
	}
	return Batch{width: b.width, cells: cells, rows: b.rows}
}

// Slice returns the rows from lo up to hi.
func (b Batch) Slice(lo, hi int) Batch {
	b.rows = b.rows[lo:hi:hi]
	return b
}

// Pick returns the rows for which keep is true.
func (b Batch) Pick(keep func(i int) bool) Batch {
	picked := make([]int32, 0, len(b.rows))
	for i, at := range b.rows {
		if keep(i) {
			picked = append(picked, at)
		}
	}
	b.rows = picked
	return b
}

// Arrange returns the rows with those numbers, in that order.
func (b Batch) Arrange(order []int) Batch {
	rows := make([]int32, len(order))
	for i, row := range order {
		rows[i] = b.rows[row]
	}
	b.rows = rows
	return b
}

// Project returns a new Batch of the given columns.
func (b Batch) Project(columns []int) Batch {
	cells := make([]Value, 0, len(columns)*b.Len())
	for i := range b.rows {
		for _, column := range columns {
			cells = append(cells, b.Cell(i, column))
		}
	}
	return Batch{width: len(columns), cells: cells, rows: sequence(b.Len())}
}
