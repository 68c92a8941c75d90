package step

import (
	"context"
	"testing"
	"time"
)

// run is a Supervisor whose store is a map, and whose faults a test sets.
type run struct {
	Supervisor
	halted          context.Context
	ended, downtime error
	kept            map[string][]Failure
	completed       []string
	serial          string
	staged          map[string]stagedHandover
}

func (r *run) Halted() context.Context      { return r.halted }
func (r *run) Permit(context.Context) error { return r.ended }

func (r *run) Hand(_ context.Context, pass string, h Handover) error {
	if r.downtime == nil && h.Serial > r.serial {
		r.serial, r.kept[pass] = h.Serial, append(r.kept[pass], h.Failures...)
		if h.Complete {
			r.completed = append(r.completed, pass)
		}
	}
	return r.downtime
}

// stagedHandover is an argument pair of Stage.
type stagedHandover struct {
	pass     string
	handover Handover
}

func (r *run) Stage(_ context.Context, pass string, h Handover) error {
	r.staged[h.Serial] = stagedHandover{pass, h}
	return nil
}

func (r *run) Promote(ctx context.Context, serial string) (bool, error) {
	staged, found := r.staged[serial]
	return found, r.Hand(ctx, staged.pass, staged.handover)
}

func (*run) DiscardStaged(context.Context, string) error { return nil }

func TestAGateClosesWhenTheRunHalts(t *testing.T) {
	halted, halt := context.WithCancel(t.Context())
	gate := NewGate(&run{halted: halted}, 0)
	before := gate.Halted()
	if halt(); before || !gate.Halted() {
		t.Errorf("halted: %t before and %t after", before, gate.Halted())
	}
}

func TestAGateAdmitsNoMoreThanItsCap(t *testing.T) {
	for most, want := range map[int]int{1: 1, 3: 3, 0: 1000} {
		passed := 0
		for gate := NewGate(nil, most); !gate.Spent() && passed < 1000; passed++ {
			gate.Pass()
		}
		if passed != want {
			t.Errorf("a cap of %d admitted %d", most, passed)
		}
	}
}

func TestASlowStartEarnsALongerTurnThatStillEnds(t *testing.T) {
	gate := NewGate(nil, 0)
	if gate.began = gate.began.Add(-time.Hour); gate.Spent() {
		t.Fatal("the turn ended before its first operation")
	}
	if gate.Pass(); gate.ends.Sub(gate.began) < 11*time.Hour {
		t.Errorf("the turn lasts %s", gate.ends.Sub(gate.began))
	}
	gate.ends = gate.began
	if gate.Pass(); !gate.Spent() {
		t.Error("the turn outlasted its end")
	}
}
