package pool

import (
	"cmp"
	"slices"
	"time"
)

const (
	// turnTime is how long a process keeps its last permit while another holder has none.
	turnTime = 300 * time.Millisecond
	// callTime is how long a process has to answer a call. After that nobody waits for it, but its permits stay its own.
	callTime = 1500 * time.Millisecond
)

func (p *ProcessLease) silent(now time.Time) bool {
	return !p.CalledAt.IsZero() && now.Sub(p.CalledAt) >= callTime
}

// settle brings everything into line after any change, or the passing of time.
func (s *State) settle(now time.Time) {
	s.expire(now)
	s.allot(now)
	s.MostLeased = max(s.MostLeased, s.Leased())
	for _, p := range s.Processes {
		if p.Permits > 0 && !p.Told.Contended && s.contended() {
			s.call(p, now, true)
		}
	}
	for _, p := range s.Processes {
		due := s.terms(p, now)
		if due.Allowed != p.Told.Allowed || due.Full && !p.Told.Full || due.Rotating && !p.Told.Rotating {
			s.call(p, now, false)
		}
	}
}

// allot sets each process's target, ends turns that are over, and gives free places to the workflows whose turn it is.
func (s *State) allot(now time.Time) {
	for {
		places := s.divide(now)
		if s.starving(places, now) && s.rotate(now) {
			continue
		}
		if places == 0 || !below(s.Leased(), s.MaxActive) || now.Before(s.FrozenUntil) {
			return
		}
		s.hold(s.Queue[0], now)
		s.Queue, s.QueueTicket = s.Queue[1:], s.ticket()
	}
}

// divide shares out the permits that can be moved: one to each claimant in order of tickets, and then the rest evenly among
// the processes. It returns how many fall to the queue of workflows.
func (s *State) divide(now time.Time) (places int) {
	left := s.MaxActive - len(s.Holders)
	var claimants []*ProcessLease
	for _, p := range s.Processes {
		switch p.target = 0; {
		case s.MaxActive == Unlimited:
			p.target = p.Wants
		case p.silent(now):
			left -= p.Permits
		case p.Wants > 0:
			claimants = append(claimants, p)
		}
	}
	if s.MaxActive == Unlimited {
		return len(s.Queue)
	}
	slices.SortFunc(claimants, func(a, b *ProcessLease) int { return cmp.Compare(a.Ticket, b.Ticket) })
	for next := 0; left > 0 && (next < len(claimants) || places < len(s.Queue)); left-- {
		if next == len(claimants) || places < len(s.Queue) && max(s.Queue[places].Ticket, s.QueueTicket) < claimants[next].Ticket {
			places++
		} else {
			claimants[next].target = 1
			next++
		}
	}
	for left > 0 && len(claimants) > 0 {
		claimants = slices.DeleteFunc(claimants, func(p *ProcessLease) bool { return p.target == p.Wants })
		each := max(1, left/max(1, len(claimants)))
		for _, p := range claimants {
			more := min(each, p.Wants-p.target, left)
			p.target, left = p.target+more, left-more
		}
	}
	return places
}

// starving reports whether the division left a claimant with nothing.
func (s *State) starving(places int, now time.Time) bool {
	return places < len(s.Queue) || slices.ContainsFunc(s.Processes, func(p *ProcessLease) bool {
		return p.Wants > 0 && p.target == 0 && !p.silent(now)
	})
}

// rotate sends the processes whose turn is over to the back, and reports whether there were any.
func (s *State) rotate(now time.Time) (moved bool) {
	for _, p := range s.Processes {
		if p.target > 0 && p.Permits > 0 && now.Sub(p.TurnBegan) >= turnTime {
			p.Ticket, p.TurnBegan, moved = s.ticket(), now, true
		}
	}
	return moved
}

// allowance is how many requests a process may have in flight. Whatever the targets, it never counts a permit that another has.
func (s *State) allowance(p *ProcessLease, now time.Time) int {
	allowed := p.target
	if s.MaxActive != Unlimited {
		allowed = min(allowed, max(0, s.MaxActive-s.Leased()+p.Permits))
	}
	if now.Before(s.FrozenUntil) {
		allowed = min(allowed, p.Permits)
	}
	return allowed
}

func (s *State) terms(p *ProcessLease, now time.Time) terms {
	t := terms{Allowed: s.allowance(p, now), Contended: s.contended()}
	t.Full = t.Allowed < p.Wants && s.sure(now)
	t.Rotating = p.Wants > 0 && p.target == 0 && slices.ContainsFunc(s.Processes, func(other *ProcessLease) bool { return other.target > 0 })
	return t
}

func (s *State) contended() bool {
	demand := len(s.Holders) + len(s.Queue)
	for _, p := range s.Processes {
		demand += max(p.Wants, p.Permits)
	}
	return !below(demand-1, s.MaxActive)
}

// sure reports whether every permit that is out is known to be at work, or out of reach.
func (s *State) sure(now time.Time) bool {
	return !now.Before(s.FrozenUntil) && !slices.ContainsFunc(s.Processes, func(p *ProcessLease) bool { return p.Probed && !p.silent(now) })
}

// probe has the other processes give up their idle permits, if there are too few for a newcomer.
func (s *State) probe(now time.Time, newcomer *ProcessLease) {
	for _, p := range s.Processes {
		if p != newcomer && p.Permits > 0 && s.contended() {
			s.call(p, now, true)
		}
	}
}

func (s *State) call(p *ProcessLease, now time.Time, probe bool) {
	p.Probed = p.Probed || probe
	if p.CalledAt.IsZero() {
		p.CalledAt = now
		s.Version++
	}
}

func (s *State) notice() notice {
	n := notice{Version: s.Version}
	for _, p := range s.Processes {
		if !p.CalledAt.IsZero() {
			n.Called = append(n.Called, p.Holder)
		}
	}
	return n
}

// nextChange returns when the passing of time will next matter, or zero if it will not.
func (s *State) nextChange(now time.Time) (next time.Time) {
	consider := func(t time.Time) {
		if t.After(now) && (next.IsZero() || t.Before(next)) {
			next = t
		}
	}
	consider(s.FrozenUntil)
	starving := s.starving(s.divide(now), now)
	for _, p := range s.Processes {
		consider(p.Expires)
		consider(p.CalledAt.Add(callTime))
		if starving && p.target > 0 && p.Permits > 0 {
			consider(p.TurnBegan.Add(turnTime))
		}
	}
	for _, w := range s.Holders {
		consider(w.Expires)
	}
	return next
}
