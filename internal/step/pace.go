package step

import "time"

const (
	// OperationTime is how long one read or write should take, and so how long a stop waits.
	OperationTime = 100 * time.Millisecond
	// OperationBytes caps the rows of one read, which keeps memory flat.
	OperationBytes = 4 << 20
	// Growth is how much larger than the last an operation may be.
	Growth = 8
	// MostRows is more rows than OperationBytes ever admits.
	MostRows = 1 << 20
)

// Pace sizes operations by how long the last one took. The zero Pace starts with one row.
type Pace struct {
	Rows int `json:"rows"`
	// Fastest is the least that any operation took: the cost of one, whatever its size.
	Fastest time.Duration `json:"fastest"`
}

// Size returns how many rows the next operation should take.
func (p *Pace) Size() int { return max(p.Rows, 1) }

// Budget returns how long it may take. Across a slow link, operations cut to OperationTime would be all overhead.
func (p *Pace) Budget() time.Duration { return max(OperationTime, 2*p.Fastest) }

// Observe learns from an operation.
func (p *Pace) Observe(rows int, took time.Duration) {
	if rows == 0 {
		return
	}
	if took = max(took, time.Microsecond); p.Fastest == 0 || took < p.Fastest {
		p.Fastest = took
	}
	if rows < p.Size() && took <= p.Budget() {
		return // it ran out of rows, not of time
	}
	p.Rows = min(int(time.Duration(rows)*p.Budget()/took), p.Size()*Growth, MostRows)
}
