package pool

import (
	"context"
	"sync"

	"go.temporal.io/sdk/worker"
)

// Slots limits how many activities a Temporal worker runs at once. Unlike the SDK's own limit, it can change under load.
// A worker reserves a slot before it polls, so after a cut each of its pollers may still start one activity more.
type Slots struct {
	mu      sync.Mutex
	limit   int
	taken   int
	changed chan struct{} // closed and replaced when a slot may have come free
}

var _ worker.SlotSupplier = (*Slots)(nil)

// NewSlots returns that many slots, or no limit at -1.
func NewSlots(limit int) *Slots { return &Slots{limit: limit, changed: make(chan struct{})} }

// SetLimit disturbs no activity under way.
func (s *Slots) SetLimit(limit int) { s.change(func() { s.limit = limit }) }

// Tuner goes into worker.Options. It leaves all but activities at the SDK's defaults.
func (s *Slots) Tuner() worker.WorkerTuner {
	defaults, _ := worker.NewFixedSizeTuner(worker.FixedSizeTunerOptions{}) // it refuses only counts of its caller's
	return tuner{defaults, s}
}

type tuner struct {
	worker.WorkerTuner
	slots *Slots
}

func (t tuner) GetActivityTaskSlotSupplier() worker.SlotSupplier { return t.slots }

// ReserveSlot implements [worker.SlotSupplier].
func (s *Slots) ReserveSlot(ctx context.Context, _ worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	for {
		permit, changed := s.reserve()
		if permit != nil {
			return permit, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// TryReserveSlot implements [worker.SlotSupplier].
func (s *Slots) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit {
	permit, _ := s.reserve()
	return permit
}

// MarkSlotUsed implements [worker.SlotSupplier].
func (s *Slots) MarkSlotUsed(worker.SlotMarkUsedInfo) {}

// ReleaseSlot implements [worker.SlotSupplier].
func (s *Slots) ReleaseSlot(worker.SlotReleaseInfo) { s.change(func() { s.taken-- }) }

// MaxSlots implements [worker.SlotSupplier], for which 0 is no limit.
func (s *Slots) MaxSlots() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(0, s.limit)
}

func (s *Slots) reserve() (*worker.SlotPermit, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !below(s.taken, s.limit) {
		return nil, s.changed
	}
	s.taken++
	return &worker.SlotPermit{}, nil
}

func (s *Slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}
