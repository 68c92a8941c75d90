package pool

// Figures describe a pool in one process, now and since it was made.
type Figures struct {
	Idle          int   `json:"idle"`
	Active        int   `json:"active"`
	Waiting       int   `json:"waiting"`
	MostIdle      int   `json:"mostIdle"`
	MostActive    int   `json:"mostActive"`
	Created       int64 `json:"created"`
	Destroyed     int64 `json:"destroyed"`
	Timeouts      int64 `json:"timeouts"` // callers that got a *BusyError
	LongestWaitMs int64 `json:"longestWaitMs"`

	// Borrowed is the part of Active that works under a workflow's place, which the semaphore counts too.
	Borrowed int `json:"-"`
}

// Figures returns the pool's figures.
func (p *Pool[R]) Figures() Figures {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.figures
	f.Idle, f.Active, f.Waiting, f.Borrowed = len(p.idle), p.serving+p.borrowed, p.queue.Len(), p.borrowed
	return f
}

// Total joins the semaphore's figures of workflows with those of the processes that share it.
// Peaks in different processes need not have met, so MostIdle and MostActive are upper bounds.
func (s *State) Total(processes ...Figures) Figures {
	total := Figures{Active: len(s.Holders), Waiting: len(s.Queue), MostActive: s.MostHolders, Timeouts: s.Timeouts, LongestWaitMs: s.LongestWaitMs}
	mostInOne := 0
	for _, f := range processes {
		total.Idle += f.Idle
		total.Active += f.Active - f.Borrowed
		total.Waiting += f.Waiting
		total.MostIdle += f.MostIdle
		total.MostActive += f.MostActive
		total.Created += f.Created
		total.Destroyed += f.Destroyed
		total.Timeouts += f.Timeouts
		total.LongestWaitMs = max(total.LongestWaitMs, f.LongestWaitMs)
		mostInOne = max(mostInOne, f.MostActive)
	}
	if s.MaxActive > 0 {
		// Figures taken at different moments may count a permit on both sides of its handing over.
		bound := max(s.MostLeased, mostInOne)
		total.MostActive, total.Active = min(total.MostActive, bound), min(total.Active, bound)
	}
	return total
}
