package pool

import (
	"slices"
	"time"
)

const (
	// clockMargin allows for the clocks of a Temporal cluster's own hosts, which may differ.
	clockMargin = time.Second
	// placeTerm is how long a workflow keeps its place before the semaphore begins to check that it still runs.
	placeTerm = 5 * time.Second
	// maxQueue keeps the state well inside Temporal's limit on a payload.
	maxQueue = 2000
)

// State is all that a semaphore knows: the answer to its query, and what it hands to its successor.
type State struct {
	MaxActive int   `json:"maxActive"`
	Revision  int64 `json:"revision"`

	Processes []*ProcessLease  `json:"processes"`
	Holders   []*WorkflowLease `json:"holders"`
	Queue     []*WorkflowLease `json:"queue"` // in arrival order

	MostLeased int `json:"mostLeased"`
	// Figures of workflows' places. Each process has those of its own requests.
	MostHolders   int   `json:"mostHolders"`
	Timeouts      int64 `json:"timeouts"`
	LongestWaitMs int64 `json:"longestWaitMs"`

	Version     int64     `json:"version"`              // rises when a process is called
	Tickets     int64     `json:"tickets"`              // the last ticket issued; lower ones go first
	QueueTicket int64     `json:"queueTicket"`          // issued at each grant to a workflow, to let processes in between
	FrozenUntil time.Time `json:"frozenUntil,omitzero"` // leases were lost, and their holders have until then to say so
}

// ProcessLease is the permits of a process, from which it serves requests.
type ProcessLease struct {
	Holder  string    `json:"holder"`
	Permits int       `json:"permits"`
	Wants   int       `json:"wants"`
	Expires time.Time `json:"expires"`

	Serial    int64     `json:"serial"`
	Ticket    int64     `json:"ticket"`
	TurnBegan time.Time `json:"turnBegan,omitzero"`
	CalledAt  time.Time `json:"calledAt,omitzero"` // it has been asked to report, and has not yet
	Probed    bool      `json:"probed,omitempty"`  // the call is to find out whether its permits are at work
	Told      terms     `json:"told"`

	target int
}

// WorkflowLease is the place of a workflow, or its request for one.
type WorkflowLease struct {
	Holder
	Since time.Time `json:"since"`
	// Expires is when the first term of a place ends. It is then extended from check to check, for as long as the workflow runs.
	Expires time.Time `json:"expires,omitzero"`

	Ticket    int64   `json:"ticket"`
	Impatient bool    `json:"impatient,omitempty"`
	Told      outcome `json:"told,omitempty"`
}

// Leased returns how many permits are out.
func (s *State) Leased() int {
	n := len(s.Holders)
	for _, p := range s.Processes {
		n += p.Permits
	}
	return n
}

func (s *State) ticket() int64 {
	s.Tickets++
	return s.Tickets
}

func (s *State) setLimit(l limit) {
	if l.Revision >= s.Revision && (l.MaxActive > 0 || l.MaxActive == Unlimited) {
		s.MaxActive, s.Revision = l.MaxActive, l.Revision
	}
}

// report enters what a process says, and returns its new terms.
func (s *State) report(r report, now time.Time) terms {
	s.setLimit(r.Limit)
	s.expire(now)
	p := s.process(r, now)
	if r.Serial <= p.Serial { // its sender gave up on it, and has reported since
		return terms{Version: s.Version}
	}
	grows := r.Wants > p.Wants && !p.Told.Full
	p.Serial, p.Permits, p.Wants = r.Serial, r.Holds, r.Wants
	if end := now.Add(r.Term + clockMargin); end.After(p.Expires) {
		p.Expires = end
	}
	if p.Probed = p.Probed && !r.Trimmed; p.Probed {
		p.CalledAt = now
	} else {
		p.CalledAt = time.Time{}
	}
	if grows {
		s.probe(now, p)
	}
	s.allot(now)

	allowed := s.allowance(p, now)
	if p.Permits == 0 {
		p.TurnBegan = now
	}
	p.Permits = max(p.Permits, allowed)
	p.Told = s.terms(p, now)
	if p.Permits == 0 && p.Wants == 0 {
		s.Processes = slices.DeleteFunc(s.Processes, func(other *ProcessLease) bool { return other == p })
	}
	s.settle(now)
	told := p.Told
	told.Called, told.Version = !p.CalledAt.IsZero(), s.Version
	return told
}

func (s *State) process(r report, now time.Time) *ProcessLease {
	if i := slices.IndexFunc(s.Processes, func(p *ProcessLease) bool { return p.Holder == r.Holder }); i >= 0 {
		return s.Processes[i]
	}
	if r.Renewal && r.Wants > 0 {
		s.FrozenUntil = now.Add(callTime)
	}
	p := &ProcessLease{Holder: r.Holder, Ticket: s.ticket(), TurnBegan: now}
	s.Processes = append(s.Processes, p)
	return p
}

func (s *State) expire(now time.Time) {
	s.Processes = slices.DeleteFunc(s.Processes, func(p *ProcessLease) bool { return !now.Before(p.Expires) })
}

// claim enters what a workflow says. It returns false if the queue has no room for it.
func (s *State) claim(c claim, now time.Time) bool {
	s.setLimit(c.Limit)
	if c.Action == leave || c.Action == giveUp {
		if c.Action == giveUp {
			s.Timeouts++
			s.noteWait(find(s.Queue, c.Holder), now)
		}
		s.drop(c.Holder)
		return true
	}
	if held := find(s.Holders, c.Holder); held != nil {
		return true
	}
	if c.Action == take && find(s.Queue, c.Holder) != nil {
		return true
	}
	// A workflow ID has one execution at a time, so whatever else stands under it is over.
	s.dropWhere(func(w *WorkflowLease) bool { return w.WorkflowID == c.Holder.WorkflowID })
	w := &WorkflowLease{Holder: c.Holder, Since: now, Ticket: s.ticket(), Impatient: c.Impatient}
	switch {
	case c.Action == confirm:
		w.Told = granted
		s.hold(w, now)
	case len(s.Queue) >= maxQueue:
		return false
	default:
		if s.Queue = append(s.Queue, w); len(s.Queue) == 1 {
			s.probe(now, nil)
		}
	}
	return true
}

func (s *State) hold(w *WorkflowLease, now time.Time) {
	s.noteWait(w, now)
	w.Since, w.Expires = now, now.Add(placeTerm)
	s.Holders = append(s.Holders, w)
	s.MostHolders = max(s.MostHolders, len(s.Holders))
}

func (s *State) noteWait(w *WorkflowLease, now time.Time) {
	if w != nil {
		s.LongestWaitMs = max(s.LongestWaitMs, now.Sub(w.Since).Milliseconds())
	}
}

func (s *State) drop(h Holder) {
	s.dropWhere(func(w *WorkflowLease) bool { return w.Holder == h })
}

func (s *State) dropWhere(over func(*WorkflowLease) bool) {
	s.Holders, s.Queue = slices.DeleteFunc(s.Holders, over), slices.DeleteFunc(s.Queue, over)
}

func find(leases []*WorkflowLease, h Holder) *WorkflowLease {
	if i := slices.IndexFunc(leases, func(w *WorkflowLease) bool { return w.Holder == h }); i >= 0 {
		return leases[i]
	}
	return nil
}
