package compare

import (
	"cmp"
	"slices"
)

// finding is a difference, before its rows have been read again.
type finding struct {
	kind Kind
	// source is unset for an extra row, and target for a missing one.
	source, target entry
	times          int64
}

func (f finding) place() uint64 {
	if f.kind == Extra {
		return f.target.place
	}
	return f.source.place
}

// merger walks both sides' sorted entries.
type merger struct {
	*Tables
	source, target *stream
	counts         Counts
	findings       []finding
}

func (m *merger) run() {
	for {
		switch s, t := m.source.peek(), m.target.peek(); {
		case s == nil && t == nil:
			return
		case t == nil || (s != nil && compareKeys(s, t) <= 0):
			m.settle(s.key)
		default:
			m.settle(t.key)
		}
	}
}

// settle takes every row of one key. Equal rows pair off first, and what is left on both sides is different.
func (m *merger) settle(key [2]uint64) {
	var left finding
	var inSource, inTarget int64
	known := m.source.has(key)
	for {
		s, t := m.source.has(key), m.target.has(key)
		if !s && !t {
			break
		}
		switch {
		case s && t && m.source.peek().content == m.target.peek().content:
			m.source.take()
			m.target.take()
			m.counts.Same++
		case s && (!t || m.source.peek().content < m.target.peek().content):
			left.source, inSource = m.source.take(), inSource+1
		default:
			left.target, inTarget = m.target.take(), inTarget+1
		}
	}
	different := min(inSource, inTarget)
	m.find(left, Different, different, &m.counts.Different)
	m.find(left, Missing, inSource-different, &m.counts.Missing)
	if repeatsKey := known && len(m.Key) > 0; m.Keeps && !repeatsKey {
		m.counts.Kept += inTarget - different
	} else {
		m.find(left, Extra, inTarget-different, &m.counts.Extra)
	}
}

func (m *merger) find(f finding, kind Kind, times int64, count *int64) {
	if *count += times; times == 0 {
		return
	}
	f.kind, f.times = kind, times
	if m.findings = append(m.findings, f); len(m.findings) > 2*m.Limit {
		m.earliest()
	}
}

// earliest keeps the findings whose rows came first, so that the second reading is short and its result is repeatable.
func (m *merger) earliest() []finding {
	slices.SortFunc(m.findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.place(), b.place()), cmp.Compare(a.kind, b.kind))
	})
	m.findings = m.findings[:min(len(m.findings), m.Limit)]
	return m.findings
}
