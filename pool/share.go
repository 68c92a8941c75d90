package pool

import "time"

// A share is a process's part of a semaphore's permits. The pool's lock guards it. A nil share has all the permits.
type share struct {
	usable  int           // how many requests may be in flight
	charged int           // how many permits the semaphore counts as ours; above usable while requests drain
	until   time.Time     // the end of the lease, on this process's monotonic clock
	longest time.Duration // the longest time limit that a request has had to wait for
	peak    int           // the most requests in flight or waiting since it was last read
	full    bool          // the semaphore has no more for us, and will call when it has
	silent  bool          // the semaphore has failed to answer

	wake chan struct{} // has the member look at all this
	left chan struct{} // closed when the member has handed everything back
}

func (s *share) covers(serving int, now time.Time, timeLimit time.Duration) bool {
	return s == nil || serving < s.usable && s.lasts(now, timeLimit)
}

func (s *share) lasts(now time.Time, timeLimit time.Duration) bool {
	return s.until.Sub(now) > timeLimit
}

func (s *share) unanswered() bool { return s != nil && s.silent }

func (s *share) note(demand int) {
	if s != nil {
		s.peak = max(s.peak, demand)
	}
}

// noteReturn hands on a permit that the semaphore has recalled, as soon as its request is over.
func (s *share) noteReturn(serving int) {
	if s != nil && max(serving, s.usable) < s.charged {
		s.nudge()
	}
}

// ask is called for a request that found no place, and reports whether the semaphore may yet have one.
func (s *share) ask(now time.Time, timeLimit time.Duration) bool {
	if s == nil {
		return false
	}
	s.longest = max(s.longest, timeLimit)
	if s.full && s.lasts(now, timeLimit) {
		return false
	}
	s.nudge()
	return !s.silent
}

func (s *share) nudge() {
	if s == nil {
		return
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
