package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// Outline is what a run would do with one Map.
type Outline struct {
	Name string   `json:"name"`
	From string   `json:"from"`
	Key  []string `json:"key"`
	// Windows says that records go through the Blocks many at a time. Why says why, or why not.
	Windows bool   `json:"windows"`
	Why     string `json:"why"`
	// Waits says how long its Waits take in all, if it has any.
	Waits string   `json:"waits,omitempty"`
	Notes []string `json:"notes"`
}

// Check compiles every Map against the live connections. It writes nothing.
func (j *Job) Check(ctx context.Context) (outlines []Outline, err error) {
	j = &Job{solution: j.solution, configs: j.configs} // with no ledger, whose folder may not be there yet
	err = j.inspect(ctx, func(m definition.Map, s *sessions) error {
		p, err := j.compile(ctx, m, s, nil)
		if errors.Is(err, step.ErrNoColumns) {
			outlines = append(outlines, Outline{Name: m.Name, From: string(m.Query.From), Why: "its Blocks cannot be checked yet", Notes: []string{err.Error()}})
		}
		if err != nil {
			return err
		}
		o := Outline{Name: p.Name, From: p.source.name, Key: p.source.query.Key, Notes: append([]string{}, p.listNotes()...)}
		o.Windows, o.Why = p.explainWay()
		o.Notes = step.AppendConflict(o.Notes, j.checkOwnership(ctx, m, s, step.Installation{}))
		for _, file := range p.outputs {
			o.Notes = append(o.Notes, "once every record is finished, it replaces "+file.outlet.Path())
		}
		if j.solution.Repeats(p.Map) {
			o.Notes = append(o.Notes, "a run from the start repeats its creates, after a stop too: use --resume, net_change or upsert")
		}
		notes, err := p.sample(ctx)
		if o.Notes = append(o.Notes, notes...); len(p.waits) > 0 && !p.source.entity.IsAPI() {
			o.Waits, err = p.estimateWaits(ctx)
		}
		outlines = append(outlines, o)
		return cmp.Or(err, p.checkData(ctx))
	})
	return outlines, err
}

func (p *program) explainWay() (windows bool, why string) {
	switch {
	case p.way.single != "":
		return false, p.way.single
	case len(p.waits) > 0 && p.MaxWaiting <= 1:
		return false, "it has a Wait, and max_waiting is 1"
	}
	for _, t := range p.tables {
		if t.reads && t.writes {
			return true, "it reads " + t.name + " and writes it, so a window is cut where two records meet on one row"
		}
	}
	return true, "it reads nothing that it writes"
}

// waitingTime is how long one record waits.
type waitingTime struct {
	longest time.Duration
	// varies says that a record may wait less, and open that it may wait more.
	varies, open bool
}

func waitingIn(blocks []definition.Block) (w waitingTime) {
	for _, b := range blocks {
		var inner []definition.Block
		switch {
		case b.Wait != nil:
			w.longest, w.open = w.longest+time.Duration(b.Wait.For), w.open || b.Wait.Until != ""
		case b.If != "":
			then, otherwise := waitingIn(b.Then), waitingIn(b.Else)
			w = waitingTime{longest: w.longest + max(then.longest, otherwise.longest), varies: true, open: w.open || then.open || otherwise.open}
		case b.ForEach != nil:
			inner = b.ForEach.Blocks
		case b.Fetch != nil:
			inner = b.Fetch.Blocks
		}
		if turn := waitingIn(inner); turn.longest > 0 || turn.open {
			w.open = true
		}
	}
	return w
}

func (p *program) estimateWaits(ctx context.Context) (string, error) {
	q, records := p.source.query, 0
	q.Columns, q.Key = q.Columns[:1], nil
	if err := step.EachPage(ctx, p.source.session, q, func(page connector.Page) { records += page.Rows.Len() }); err != nil {
		return "", err
	}
	w, atOnce := waitingIn(p.Blocks), max(p.MaxWaiting, 1)
	if w.longest == 0 && w.open {
		return fmt.Sprintf("as long as the data says, for each of %d records, %d at a time", records, atOnce), nil
	}
	const longest = 200 * 365 * 24 * time.Hour
	total := time.Duration(min(float64(w.longest)*float64((records+atOnce-1)/atOnce), float64(longest)))
	text := fmt.Sprintf("%s in all: %s for each of %d records, %d at a time", definition.Duration(total), definition.Duration(w.longest), records, atOnce)
	if w.varies || p.source.netChange != nil {
		text = "up to " + text
	}
	if w.open {
		text += "; and more where a Wait is in a loop or has until"
	}
	return text, nil
}
