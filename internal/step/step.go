// Package step is what Sluice's engines share to carry out one step of a run: the stop gate, the checkpoint,
// the sizing of operations, the reading of a source, and net change.
package step

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// Attempt is one activity's turn at a step.
type Attempt struct {
	Key   connector.CheckpointKey
	Fence connector.Fence
	// Run is the run's ID. Origin is that of the run that it resumes, followed back to the first, or else its own.
	Run, Origin string
	Supervisor  Supervisor
	// EncryptionKey is the store's.
	EncryptionKey EncryptionKey
	// TakeOver is Installation's.
	TakeOver bool
	// KeepLease, if not nil, renews a Lease until the run ends, and then releases it.
	KeepLease func(lease *Lease)
	// fenceOffset is set by Grant.Apply.
	fenceOffset int64
}

// Supervisor is the run, as a step sees it. Its methods may be called from several goroutines.
type Supervisor interface {
	// Halted is done once no new operation may start. The one under way goes on.
	Halted() context.Context
	// Permit is asked before each commit, and fails if the run has ended.
	Permit(ctx context.Context) error
	// Doing names what the step is waiting for, such as "the write to orders".
	Doing(what string)
	// Advance reports what has been committed.
	Advance(p Progress)
	HandoverStore
}

// Counts are the records that one run has finished in one step. Processed includes Failed.
type Counts struct {
	Processed int64 `json:"processed"`
	Failed    int64 `json:"failed"`
}

// Progress is how far a step has come.
type Progress struct {
	Counts
	// Read counts the rows of this pass, in this run and those that it resumes, out of about Total. 0 is unknown.
	Read, Total int64
}

// turnLength is how long an activity carries on. Each new one costs a round trip to Temporal and new connections.
const turnLength = 10 * time.Second

// Gate admits the operations of one activity. Its methods may be called from several goroutines.
type Gate struct {
	supervisor Supervisor
	most       int
	began      time.Time

	mu     sync.Mutex // guards the rest
	passed int
	ends   time.Time
	holds  int
	shut   bool
}

// NewGate returns a Gate for at most that many operations, or with 0 for as many as fit in some seconds.
func NewGate(supervisor Supervisor, most int) *Gate {
	return &Gate{supervisor: supervisor, most: most, began: time.Now()}
}

// Halted reports whether the run wants no new operation.
func (g *Gate) Halted() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.shut || g.supervisor.Halted().Err() != nil
}

// Shut halts the other operations after one has met a fault that ends the activity.
func (g *Gate) Shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shut = true
}

// Spent reports whether this turn is over, so that the next operation belongs to the next activity.
func (g *Gate) Spent() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.passed > 0 && (g.passed == g.most || (g.holds == 0 && time.Now().After(g.ends)))
}

// Hold keeps time from ending the turn until release. While one scan must go on, the other work may as well.
func (g *Gate) Hold() (release func()) {
	count := func(n int) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.holds += n
	}
	count(1)
	return func() { count(-1) }
}

// Room returns how many more operations the cap admits.
func (g *Gate) Room() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.most == 0 {
		return math.MaxInt
	}
	return g.most - g.passed
}

// Pass counts an operation that is about to start.
func (g *Gate) Pass() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.passed++; g.passed == 1 {
		// The next turn will take as long to get going, so a slow start earns a longer turn.
		g.ends = time.Now().Add(max(turnLength, 10*time.Since(g.began)))
	}
}
