package pool

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var epoch = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

// A peer is a process that keeps to the protocol, over a network that loses answers and delays reports.
type peer struct {
	name         string
	serial       int64
	usable, busy int
	until        time.Time
}

func (p *peer) compose(wants, maxActive int, now time.Time) report {
	if !now.Before(p.until) {
		p.usable, p.busy = 0, 0
	}
	p.serial++
	p.usable = min(p.usable, wants)
	return report{Holder: p.name, Serial: p.serial, Limit: limit{MaxActive: maxActive}, Holds: max(p.usable, p.busy), Wants: wants, Term: 20 * time.Second, Trimmed: true}
}

func (p *peer) hear(r report, told terms, now time.Time) {
	p.usable, p.until = told.Allowed, now.Add(r.Term)
}

func holder(n int) Holder { return Holder{WorkflowID: fmt.Sprint("solution-", n), Request: "1"} }

func TestNoOrderOfMessagesLetsMoreThanMaxActiveWork(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		maxActive, now := rapid.IntRange(1, 4).Draw(t, "max_active"), epoch
		s, peers := &State{MaxActive: maxActive}, []*peer{{name: "a"}, {name: "b"}, {name: "c"}}
		var delayed []report
		var runs []int // not yet left, in arrival order
		arrivals := 0
		t.Repeat(map[string]func(*rapid.T){
			"report": func(t *rapid.T) {
				p := rapid.SampledFrom(peers).Draw(t, "process")
				r := p.compose(rapid.IntRange(0, maxActive).Draw(t, "wants"), maxActive, now)
				switch rapid.IntRange(0, 5).Draw(t, "network") {
				case 4:
					delayed = append(delayed, r)
				case 5:
					s.report(r, now)
				default:
					p.hear(r, s.report(r, now), now)
				}
			},
			"deliver late": func(t *rapid.T) {
				if r, ok := pluck(t, &delayed); ok {
					s.report(r, now)
				}
			},
			"work": func(t *rapid.T) {
				p := rapid.SampledFrom(peers).Draw(t, "process")
				p.busy = rapid.IntRange(0, max(p.busy, p.usable)).Draw(t, "in flight")
			},
			"take": func(*rapid.T) {
				arrivals++
				runs = append(runs, arrivals)
				s.claim(claim{Action: take, Holder: holder(arrivals)}, now)
			},
			"leave": func(t *rapid.T) {
				if n, ok := pluck(t, &runs); ok {
					s.claim(claim{Action: leave, Holder: holder(n)}, now)
				}
			},
			"time passes": func(t *rapid.T) {
				now = now.Add(rapid.SampledFrom([]time.Duration{turnTime, callTime, 10 * time.Second}).Draw(t, "time"))
			},
			"continue as new": func(t *rapid.T) {
				stored, _ := json.Marshal(s)
				if s = new(State); json.Unmarshal(stored, s) != nil {
					t.Fatalf("cannot read %s", stored)
				}
			},
			"": func(t *rapid.T) {
				s.settle(now)
				working := len(s.Holders)
				for _, p := range peers {
					if now.Before(p.until) {
						working += max(p.usable, p.busy)
					}
				}
				if working > maxActive {
					t.Fatalf("%d can be at work, above %d", working, maxActive)
				}
				if !slices.EqualFunc(slices.Concat(s.Holders, s.Queue), runs, func(w *WorkflowLease, n int) bool { return w.Holder == holder(n) }) {
					t.Fatalf("the holders and the queue are not the runs %v in arrival order", runs)
				}
				if len(s.Processes) == 0 && len(s.Queue) > 0 && len(s.Holders) < maxActive {
					t.Fatal("a place is free while a run waits")
				}
			},
		})
	})
}

// rounds has each process report in turn, a few times.
func rounds(s *State, now time.Time, peers []*peer, wants ...int) string {
	usable := make([]int, len(peers))
	for range 3 {
		for i, p := range peers {
			r := p.compose(wants[i], s.MaxActive, now)
			p.hear(r, s.report(r, now), now)
			usable[i] = p.usable
		}
	}
	return fmt.Sprint(usable)
}

func TestAQuietProcessGetsAllThatItWantsAndBusyOnesShareTheRest(t *testing.T) {
	s, peers := &State{MaxActive: 10}, []*peer{{name: "a"}, {name: "b"}, {name: "c"}}
	equal(t, "alone", rounds(s, epoch, peers, 10, 0, 0), "[10 0 0]")
	equal(t, "together", rounds(s, epoch, peers, 10, 2, 10), "[4 2 4]")
	s.claim(claim{Action: take, Holder: holder(1)}, epoch)
	s.claim(claim{Action: take, Holder: holder(2)}, epoch)
	equal(t, "with two runs", rounds(s, epoch, peers, 10, 2, 10), "[3 2 3]")
	equal(t, "the runs that hold", len(s.Holders), 2)
}

func TestOnePermitGoesRoundProcessesAndRuns(t *testing.T) {
	s, peers := &State{MaxActive: 1}, []*peer{{name: "a"}, {name: "b"}}
	equal(t, "the first turn", rounds(s, epoch, peers, 1, 1), "[1 0]")
	s.claim(claim{Action: take, Holder: holder(1)}, epoch)
	s.claim(claim{Action: take, Holder: holder(2)}, epoch)
	equal(t, "the second", rounds(s, epoch.Add(turnTime), peers, 1, 1), "[0 1]")
	equal(t, "the third", rounds(s, epoch.Add(2*turnTime), peers, 1, 1), "[0 0]")
	equal(t, "its holder", s.Holders[0].Holder, holder(1))
	s.claim(claim{Action: leave, Holder: holder(1)}, epoch)
	equal(t, "before the second run", rounds(s, epoch.Add(2*turnTime), peers, 1, 1), "[1 0]")
}

func TestFreePlacesAreNotKeptForAProcessThatHasDied(t *testing.T) {
	s, peers := &State{MaxActive: 4}, []*peer{{name: "a"}, {name: "dead"}}
	rounds(s, epoch, peers[:1], 4)
	s.report(peers[1].compose(4, 4, epoch), epoch)
	equal(t, "at first", rounds(s, epoch, peers[:1], 4), "[2]")
	equal(t, "once it has missed its call", rounds(s, epoch.Add(callTime), peers[:1], 4), "[4]")
}

func TestASemaphoreThatFindsLeasesLostGrantsNothingUntilTheirHoldersHaveHadTime(t *testing.T) {
	s := &State{}
	renew := func(holder string, serial int64, holds int, now time.Time) int {
		return s.report(report{Holder: holder, Serial: serial, Limit: limit{MaxActive: 6}, Holds: holds, Wants: 6, Term: time.Minute, Renewal: true}, now).Allowed
	}
	equal(t, "the first to report keeps its own", renew("a", 1, 2, epoch), 2)
	equal(t, "and so does the second", renew("b", 1, 3, epoch), 3)
	equal(t, "later", renew("a", 2, 2, epoch.Add(callTime)), 3)
}

func TestOlderLimitsDoNotReplaceNewer(t *testing.T) {
	s := &State{}
	s.setLimit(limit{MaxActive: 2, Revision: 7})
	s.claim(claim{Action: take, Holder: holder(1), Limit: limit{MaxActive: 9, Revision: 6}}, epoch)
	equal(t, "max_active", s.MaxActive, 2)
}

func TestFiguresAddUpWithoutCountingARunOrAPermitTwice(t *testing.T) {
	s := &State{MaxActive: 3, MostLeased: 3, MostHolders: 1, Timeouts: 1, LongestWaitMs: 20, Holders: make([]*WorkflowLease, 1), Queue: make([]*WorkflowLease, 2)}
	total := s.Total(
		Figures{Active: 2, Borrowed: 1, Waiting: 4, MostIdle: 1, MostActive: 3, Created: 5, Destroyed: 3, Timeouts: 7, LongestWaitMs: 900},
		Figures{Idle: 1, MostIdle: 1, MostActive: 2, Created: 2, Destroyed: 1},
	)
	equal(t, "the total", total, Figures{Idle: 1, Active: 2, Waiting: 6, MostIdle: 2, MostActive: 3, Created: 7, Destroyed: 4, Timeouts: 8, LongestWaitMs: 900})
}

func TestTheLongestQueueFitsAPayload(t *testing.T) {
	s := &State{MaxActive: 1}
	for n := 0; ; n++ {
		h := Holder{WorkflowID: fmt.Sprintf("%0250d", n), FirstRunID: fmt.Sprintf("%036d", n), Request: fmt.Sprintf("%024d", n)}
		if !s.claim(claim{Action: take, Holder: h, Impatient: true}, epoch) {
			break
		}
	}
	stored, err := json.Marshal(s)
	must(t, err)
	equal(t, "queued", len(s.Queue), maxQueue)
	equal(t, "under 1 MiB", len(stored) < 1<<20, true)
}
