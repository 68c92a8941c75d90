package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// mostAfterStop is how many operations of a step may begin once the history has the stop. An Agent reads the history before each
// commit, so one may begin after a commit that came just too early to know, and one more if another attempt was just taking over.
const mostAfterStop = 2

func (p *pass) latest() wire.Run { return p.runs[len(p.runs)-1] }

func (p *pass) blame(c check, format string, args ...any) {
	p.violate(c, "%s, run %d (%s): %s", p.name, len(p.runs), p.latest().Result, fmt.Sprintf(format, args...))
}

func isComplete(result wire.Result) bool {
	return result == wire.CompletedSuccessfully || result == wire.CompletedWithErrors
}

// unconfirmed says that the run ended without its Agent's word, so that its last operation may commit uncounted.
func unconfirmed(run wire.Run) bool { return strings.Contains(run.Details, " is unconfirmed") }

// judge checks the latest run against what the targets hold now, and reports whether the pass may go on.
// heard is a time by which the history had the run's stop.
func (p *pass) judge(now view, heard time.Time) bool {
	run := p.latest()
	p.see("runs", 1)
	switch {
	case run.Result == wire.FatalError && !strings.Contains(run.Details, "Gave up after"):
		p.blame(trueHistory, "it failed for a fault that would have passed: %s", run.Details)
		return false
	case run.Result == wire.FatalError:
		p.see("runs that gave up on an outage", 1)
	case run.Result == wire.Stopped && run.StopRequestedAt.IsZero():
		p.blame(trueHistory, "nobody stopped it")
	case unconfirmed(run):
		p.see("runs that ended unconfirmed", 1)
	}
	for _, s := range p.steps {
		if p.checkPublished(s, now); s.parts != nil {
			p.judgeStep(s, now, heard)
		}
	}
	p.checkNoRepeat(now)
	p.checkStamps(now)
	p.last = now
	return true
}

func (p *pass) judgeStep(s step, now view, heard time.Time) {
	p.checkCounts(s, now)
	if run := p.latest(); run.Result == wire.Stopped && !run.Forced {
		p.checkWhole(s, now)
	}
	if s.gated && !heard.IsZero() {
		p.checkGate(s, now, heard)
	}
	if first := now[s.parts[0].name]; s.hasStray && first[strayID] == nil && len(s.whole(now)) < s.landing() {
		p.blame(noEarlyDelete, "%s has lost a row, and has only %d of its records", s.parts[0].name, len(first))
	}
}

// landing is how many records do not fail.
func (s step) landing() int {
	if s.fails {
		return s.records - s.records/failsEvery
	}
	return s.records - len(s.inDoubtIDs)
}

// whole returns the records that have all of their parts.
func (s step) whole(v view) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v[s.parts[0].name])), func(id int) bool {
		return id == strayID || slices.ContainsFunc(s.parts, func(p part) bool { return v[p.name][id] == nil })
	})
}

// checkCounts compares what the run says that it finished with what the targets have gained.
func (p *pass) checkCounts(s step, now view) {
	counts := s.in(p.latest()).Counts
	gained, claimed := len(s.whole(now))-len(s.whole(p.last)), int(counts.Processed-counts.Failed)
	if gained < claimed || (gained > claimed && !slices.ContainsFunc(p.runs[max(len(p.runs)-2, 0):], unconfirmed)) {
		p.blame(countsAddUp, "%s counts %d processed and %d failed, and its target gained %d", s.name, counts.Processed, counts.Failed, gained)
	}
}

// checkWhole lets a record be only if an earlier run began it: force keeps those, and a stop may come before they are taken up.
func (p *pass) checkWhole(s step, now view) {
	whole := s.whole(now)
	for id, writes := range now[s.parts[0].name] {
		if id != strayID && !slices.Contains(whole, id) && writes[0].at.After(p.latest().StartedAt.Time) {
			p.blame(noHalfDone, "record %d of %s has not been through all of its Blocks", id, s.name)
			return
		}
	}
}

func (p *pass) checkGate(s step, now view, heard time.Time) {
	began := map[string]time.Time{}
	for id, writes := range now[s.parts[0].name] {
		operation := cmp.Or(writes[0].operation, fmt.Sprint("record ", id))
		if first, known := began[operation]; !known || writes[0].at.Before(first) {
			began[operation] = writes[0].at
		}
	}
	maps.DeleteFunc(began, func(_ string, at time.Time) bool { return at.Before(heard) })
	if len(began) > mostAfterStop {
		p.blame(stopsAtTheGate, "%d operations of %s began after the history had the stop", len(began), s.name)
	}
}

func (p *pass) checkNoRepeat(now view) {
	for _, s := range p.steps {
		atMostOnce := slices.DeleteFunc(slices.Clone(s.beyond), func(part part) bool { return !part.isAtMostOnce })
		for _, part := range slices.Concat(s.parts, s.files, atMostOnce) {
			var repeated []int
			for id, writes := range now[part.name] {
				if len(writes) > max(len(p.last[part.name][id]), 1) { // each is reported once
					repeated = append(repeated, id)
				}
			}
			if repeated != nil {
				p.blame(exactlyOnce, "%s has these records more than once: %s", part.name, some(repeated))
			}
		}
	}
}

// checkStamps holds even for an unconfirmed run, whose last operation may commit late and must have been written in time.
func (p *pass) checkStamps(now view) {
	ended := p.latest().EndedAt.Add(time.Millisecond) // the history cuts off what is finer
	for _, part := range p.parts() {
		var late []int
		for id, writes := range now[part.name] {
			if slices.ContainsFunc(writes, func(w write) bool { return w.at.After(ended) }) {
				late = append(late, id)
			}
		}
		if len(late) > part.mostLate() {
			p.blame(noLateWrite, "these records were written to %s after %s: %s", part.name, ended.Format(time.StampMilli), some(late))
		}
	}
}

// checkUnchanged is for a time when the pass has had no run since its last was judged.
func (p *pass) checkUnchanged(now view) {
	for _, part := range p.parts() {
		same := maps.EqualFunc(now[part.name], p.last[part.name], func(a, b []write) bool { return len(a) == len(b) })
		if !same && !unconfirmed(p.latest()) && !part.unfenced { // there, the stamps tell
			p.blame(noLateWrite, "%s has changed since the run ended", part.name)
		}
	}
	p.checkNoRepeat(now)
	p.checkStamps(now)
	p.last = now
}

func some(ids []int) string {
	const most = 8
	if slices.Sort(ids); len(ids) > most {
		return fmt.Sprintf("%v and %d more", ids[:most], len(ids)-most)
	}
	return fmt.Sprint(ids)
}
