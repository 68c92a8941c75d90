package mapping

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

// search is a finder's part where its entity is an API's.
type search struct {
	at      *place
	program *program
	api     connector.API
	match   fields
}

func (c *compiler) search(at *place, path string, from definition.Ref, match definition.Assignments, order []definition.Order) (*finder, error) {
	entity, err := c.collection(path+"/from", from)
	if err != nil {
		return nil, err
	}
	f := &finder{table: &table{rows: newRows(string(from), entity, nil)}, search: &search{at: at, program: c.program, api: c.apiOf(from)}}
	f.search.match, err = c.fields(path+"/match", match)
	f.matched = columnsOf(f.search.match)
	for _, by := range order {
		f.order = append(f.order, connector.Order(by))
	}
	return f, err
}

// findRemote is find for an API.
func (b *finder) findRemote(w *window, frames []*frame) ([]*answer, error) {
	s, answers := b.search, make([]*answer, len(frames))
	var asking []*frame
	var places []int
	var matches [][]connector.Named
	for i, f := range frames {
		match, err := s.match.values(f, true)
		answers[i] = &answer{err: err, values: make([]record.Value, len(s.match))}
		for at, field := range match {
			answers[i].values[at] = field.Value
		}
		if err == nil && !slices.ContainsFunc(match, isNullField) {
			asking, places, matches = append(asking, f), append(places, i), append(matches, match)
		}
	}
	found, err := s.program.ask(w, s.at, s.api, asking, func(i int) any { return matches[i] }, func(ctx context.Context, i int) ([]string, error) {
		return s.api.Find(ctx, connector.Search{Entity: b.table.entity, Match: matches[i], OrderBy: b.order, Most: b.most})
	})
	for i, a := range found {
		answers[places[i]].rows, answers[places[i]].err = a.rows, a.err
	}
	return answers, err
}

// ask reads from an API for each of the frames, several at once. Those whose questions are alike share an answer,
// and so does a window that is taken again, unless the Map's own calls may have changed it.
func (p *program) ask(w *window, at *place, api connector.API, frames []*frame, question func(int) any, read func(context.Context, int) ([]string, error)) ([]*answer, error) {
	if len(frames) == 0 {
		return nil, nil
	}
	if p.asked == nil || p.sends || w.serves {
		p.asked = map[string]*answer{}
	}
	group, ctx := errgroup.WithContext(w.patient(p, at, frames[0]))
	group.SetLimit(api.Concurrency())
	answers := make([]*answer, len(frames))
	for i := range frames {
		key := fmt.Sprintf("%s %#v", at.path, question(i))
		if answers[i] = p.asked[key]; answers[i] != nil {
			continue
		}
		a := &answer{}
		answers[i], p.asked[key] = a, a
		group.Go(func() error {
			found, err := read(ctx, i)
			if connector.IsRejected(err) {
				a.err = err
				return nil
			}
			for _, document := range found {
				a.rows = append(a.rows, formula.Document(document, nil))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return answers, nil
}
