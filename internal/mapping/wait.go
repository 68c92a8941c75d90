package mapping

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// wait is the Block that sets a record aside. All that the record has done is committed, and a later window takes it on.
type wait struct {
	place
	length time.Duration
	until  *formula.Formula
	// number is its place among the Map's Waits, which is how a record finds it again in a corrected Map.
	number  int
	program *program
	// mayFollowWrite is true if a record may have written something before it arrives.
	mayFollowWrite bool
	// What a record holds there:
	variables []formula.Variable
	loops     []*loop
}

var instant = record.Type{Kind: record.Instant, Scale: 9}

func (c *compiler) wait(at place, spec *definition.Wait) (_ block, err error) {
	b := &wait{place: at, program: c.program, length: time.Duration(spec.For), variables: c.scope.usable(), loops: slices.Clone(c.loops)}
	b.mayFollowWrite = c.writes || len(c.loops) > 0
	if b.number = slices.IndexFunc(c.waits, func(w *wait) bool { return w.path == at.path }); b.number < 0 {
		b.number, c.waits = len(c.waits), append(c.waits, nil)
	}
	if c.waits[b.number] = b; spec.Until == "" {
		return b, nil
	}
	path := at.path + "/wait/until"
	if b.until, err = c.formula(path, spec.Until); err != nil {
		return nil, err
	}
	if !instant.Accepts(record.Type{Kind: b.until.Type().Kind()}) {
		return nil, definition.PartErrorf(path, "until needs a timestamptz, and the formula gives %s: a date or a timestamp must be given its zone", b.until.Type())
	}
	return b, nil
}

func (b *wait) run(w *window, frames []*frame) error {
	now := time.Now()
	for _, f := range frames {
		due, err := b.due(f, now)
		switch {
		case err != nil:
			w.fault(&b.place, f, err)
		case w.trace != nil:
			w.note(&b.place, func() string {
				return "would wait " + definition.Duration(max(due.Sub(now), 0).Round(time.Millisecond)).String()
			})
		case f.seeking != "" && !due.After(now):
			f.seeking = ""
		default:
			f.status, f.due = waiting, due
			if f.bookmark, err = b.mark(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *wait) due(f *frame, now time.Time) (time.Time, error) {
	switch {
	case f.seeking != "":
		return f.from.due, nil
	case b.until == nil:
		return now.Add(b.length), nil
	}
	value, err := b.until.Eval(f.slots)
	if err != nil {
		return now, err
	}
	at, err := record.Convert(value.Record(), &instant, record.Notation{})
	const furthest = 100 // years
	switch {
	case err != nil:
		return now, err
	case at.IsNull():
		return now, errors.New("until is NULL")
	case at.Int() > now.AddDate(furthest, 0, 0).Unix():
		return now, fmt.Errorf("until is %s, which is more than %d years away", at, furthest)
	case at.Int() < now.Unix():
		return now, nil
	default:
		return time.Unix(at.Int(), int64(at.Nanos())), nil
	}
}

// bookmark is the stored form of a record's place in a Wait. It goes by names, so that a corrected Map can read it.
type bookmark struct {
	Wait  int               `json:"wait"`
	Waits int               `json:"waits"`
	Due   time.Time         `json:"due"`
	Names map[string][]byte `json:"names"`
	// IsDueComputed is true if Due is the result of a formula, and so may be row data.
	IsDueComputed bool `json:"isDueComputed,omitempty"`
	// Loops holds what is left of the list of each loop around the Wait.
	Loops [][]byte `json:"loops,omitempty"`
	// Answers are those that a failed record has had from APIs. If it has met no Wait, they are all that its bookmark holds.
	Answers map[string]step.Answer `json:"answers,omitempty"`
}

func (b *wait) mark(f *frame) ([]byte, error) {
	mark := bookmark{Wait: b.number, Waits: len(b.program.waits), Due: f.due.UTC(), Names: map[string][]byte{}}
	mark.IsDueComputed = b.until != nil
	for _, v := range b.variables {
		if v.Slot != recordSlot || b.program.renames { // the record itself is kept beside its bookmark
			mark.Names[v.Name] = formula.Encode(nil, f.slots[v.Slot])
		}
	}
	for _, items := range f.loops {
		mark.Loops = append(mark.Loops, formula.Encode(nil, formula.ListOf(items.LoadRemaining())))
	}
	return json.Marshal(mark)
}

// resumption is a bookmark, read for the Map as it now is.
type resumption struct {
	wait  *wait
	due   time.Time
	slots map[int]formula.Value
	loops []formula.Cursor
}

// resume fails if the Map has changed so that the record's place in it is in doubt.
func (p *program) resume(stored []byte) (*resumption, error) {
	var mark bookmark
	if err := json.Unmarshal(stored, &mark); err != nil || mark.Waits == 0 {
		return nil, err
	}
	if mark.Waits != len(p.waits) || len(p.waits[mark.Wait].loops) != len(mark.Loops) {
		return nil, fmt.Errorf("it had got to Wait %d of %d, and the Map's Waits have changed: put them back, or dismiss it", mark.Wait+1, mark.Waits)
	}
	r := &resumption{wait: p.waits[mark.Wait], due: mark.Due, slots: map[int]formula.Value{}}
	for _, v := range r.wait.variables {
		encoded, ok := mark.Names[v.Name]
		if !ok && v.Slot == recordSlot && !p.renames {
			continue
		}
		if !ok {
			return nil, fmt.Errorf("it passed its Wait before the Map gave the name %s: give that name after the Wait, or dismiss it", v.Name)
		}
		var err error
		if r.slots[v.Slot], err = formula.Decode(encoded, v.Type); err != nil {
			return nil, fmt.Errorf("%s: %w", v.Name, err)
		}
	}
	for i, l := range r.wait.loops {
		list, err := formula.Decode(mark.Loops[i], formula.List(l.item))
		if err != nil {
			return nil, err
		}
		items, err := formula.NewCursor(list)
		if r.loops = append(r.loops, items); err != nil {
			return nil, err
		}
	}
	return r, nil
}
