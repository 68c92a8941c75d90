package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/workflows/wire"
)

// checkComplete is for a pass whose last run completed. checkUnchanged has looked for repeats in the first target.
func (p *pass) checkComplete(now view) {
	for _, s := range p.steps {
		p.see("records", s.records)
		p.checkTotals(s)
		for _, part := range s.beyond {
			p.checkRepeats(part.name, now[part.name])
		}
		for _, part := range s.all() {
			var missing, wrong []int
			for id := 1; id <= s.records; id++ {
				if !s.shouldFail(id) && !slices.Contains(s.inDoubtIDs, id) && now[part.name][id] == nil {
					missing = append(missing, id)
				}
			}
			for id, writes := range now[part.name] {
				if id < 1 || id > s.records || s.shouldFail(id) || writes[0].note != fmt.Sprint(rowMark, id) {
					wrong = append(wrong, id)
				}
			}
			if missing != nil || wrong != nil {
				p.blame(exactlyOnce, "%s lacks the records %s, and should not have %s as they are", part.name, some(missing), some(wrong))
			}
		}
	}
}

// checkTotals expects the runs together to count each record once, less any that an unconfirmed one left uncounted.
func (p *pass) checkTotals(s step) {
	var landed, failed int
	for _, run := range p.runs {
		counts := s.in(run).Counts
		landed, failed = landed+int(counts.Processed-counts.Failed), failed+int(counts.Failed)
	}
	short, shortOfFailed := s.landing()-landed, s.records-s.landing()-failed
	if min(short, shortOfFailed) < 0 || (short+shortOfFailed > 0 && !slices.ContainsFunc(p.runs, unconfirmed)) {
		p.blame(countsAddUp, "the runs of %s count %d landed and %d failed, of %d records", s.name, landed, failed, s.records)
	}
}

// checkRepeats is for a target beyond the first, where a crash may repeat the one record in flight.
// A frozen process may repeat another just then, but three in a row are a stretch of work done again.
func (p *pass) checkRepeats(name string, records map[int][]write) {
	writes := slices.Concat(slices.Collect(maps.Values(records))...)
	slices.SortFunc(writes, func(a, b write) int { return a.at.Compare(b.at) })
	p.see("records repeated beyond the first target", len(writes)-len(records))
	keys := map[string]int{}
	for _, w := range writes {
		if id, known := keys[w.key]; w.key != records[w.id][0].key || (w.key != "" && known && id != w.id) {
			p.blame(exactlyOnce, "%s got record %d with an Idempotency-Key that is not its own: %+v", name, w.id, records[w.id])
			return
		}
		keys[w.key] = w.id
	}
	written, inARow := map[int]bool{}, map[int]bool{}
	for _, w := range writes {
		if inARow[w.id] = true; !written[w.id] {
			clear(inARow)
		}
		if written[w.id] = true; len(inARow) > 2 {
			p.blame(exactlyOnce, "%s got the records %s again", name, some(slices.Collect(maps.Keys(inARow))))
			return
		}
	}
}

type failedRecord struct {
	Step, Reason string
	Record       struct{ ID json.Number }
}

// collectInDoubtIDs fills in the inDoubtIDs of the steps that have an at-most-once part.
func (p *pass) collectInDoubtIDs(failed []failedRecord) {
	for index := range p.steps {
		s := &p.steps[index]
		if !slices.ContainsFunc(s.beyond, func(part part) bool { return part.isAtMostOnce }) {
			continue
		}
		for _, f := range failed {
			id, _ := strconv.Atoi(f.Record.ID.String())
			if f.Step == s.name && strings.HasPrefix(f.Reason, "in doubt") && !slices.Contains(s.inDoubtIDs, id) {
				s.inDoubtIDs = append(s.inDoubtIDs, id)
			}
		}
		p.see("records kept as in doubt", len(s.inDoubtIDs))
		if len(s.inDoubtIDs) > s.records/2 {
			p.blame(exactlyOnce, "most records of %s are in doubt: %s", s.name, some(s.inDoubtIDs))
		}
	}
}

// checkFailed expects each record that was made to fail, or is in doubt, to be kept once.
func (p *pass) checkFailed(failed []failedRecord) {
	for _, s := range p.steps {
		var kept, failing []int
		for _, f := range failed {
			if id, _ := strconv.Atoi(f.Record.ID.String()); f.Step == s.name {
				kept = append(kept, id)
			}
		}
		for id := failsEvery; s.fails && id <= s.records; id += failsEvery {
			failing = append(failing, id)
		}
		failing = append(failing, slices.Sorted(slices.Values(s.inDoubtIDs))...)
		if slices.Sort(kept); !slices.Equal(kept, failing) {
			p.blame(exactlyOnce, "the failed records of %s are %v, and should be %v", s.name, kept, failing)
		}
	}
}

// checkHistory takes the runs newest first, and the IDs of those for which the API took a stop.
func (p *pass) checkHistory(history []wire.Run, accepted map[string]bool) {
	if slices.Reverse(history); len(history) != len(p.runs) {
		p.blame(trueHistory, "the history has %d runs", len(history))
		return
	}
	for i, run := range history {
		first := p.runs[i]
		switch {
		case run.Result != first.Result || run.EndedAt != first.EndedAt || !reflect.DeepEqual(run.Steps, first.Steps):
			p.blame(trueHistory, "a run ended as %+v, and now reads %+v", first, run)
		case accepted[run.ID] && run.StopRequestedAt.IsZero():
			p.blame(trueHistory, "the API took a stop for %s, and the history has none", run.ID)
		case !strings.HasSuffix(run.Reason, run.StoppedBy) || (first.StoppedBy != "" && run.StoppedBy != first.StoppedBy):
			p.blame(trueHistory, "the stop of %s is credited to %q, with the reason %q", run.ID, run.StoppedBy, run.Reason)
		}
	}
}
