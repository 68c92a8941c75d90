package record

import (
	"fmt"
	"testing"
)

// grid holds 10*row + column in each cell.
type grid struct{}

func (grid) Cell(row, column int) Value { return NewInt(int64(10*row + column)) }

func (g grid) Lend(row int, into []Value) { g.Unpack(row, into) }

func (g grid) Unpack(row int, into []Value) {
	for column := range into {
		into[column] = g.Cell(row, column)
	}
}

func show(b Batch) (s string) {
	for i := range b.Len() {
		s += fmt.Sprint(b.Origin(i), b.Row(i), b.Cell(i, 0), ";")
	}
	return s
}

func TestAViewKeepsItsRowsAndTheirOrigins(t *testing.T) {
	packed := NewPackedBatch(2, 6, grid{})
	for _, whole := range []Batch{packed, packed.Unpacked()} {
		view := whole.Slice(1, 5).Pick(func(i int) bool { return i != 2 }).Slice(1, 3)
		for _, b := range []Batch{view, view.Unpacked()} {
			if got := show(b); got != "2 [20 21] 20;4 [40 41] 40;" {
				t.Errorf("the view is %s", got)
			}
		}
		if got := show(view.Project([]int{1, 0, 1})); got != "0 [21 20 21] 21;1 [41 40 41] 41;" {
			t.Errorf("its projection is %s", got)
		}
		if got := show(whole.Slice(3, 4)); got != "3 [30 31] 30;" {
			t.Errorf("taking a view changed the whole: %s", got)
		}
	}
}

func TestARowIsSharedButCannotGrowIntoTheNext(t *testing.T) {
	whole := NewBatch(1, []Value{NewInt(1), NewInt(2)})
	row := whole.Slice(0, 1).Row(0)
	row[0] = NewInt(7)
	_ = append(row, NewInt(8))
	if got := show(whole); got != "0 [7] 7;1 [2] 2;" {
		t.Errorf("got %s", got)
	}
}

func TestABatchMayHaveNoColumns(t *testing.T) {
	if empty, projected := NewBatch(0, nil), NewPackedBatch(2, 3, grid{}).Project(nil); empty.Len() != 0 || projected.Len() != 3 {
		t.Errorf("got %d and %d rows, want 0 and 3", empty.Len(), projected.Len())
	}
}
