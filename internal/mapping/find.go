package mapping

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
)

// finder is what lookup and fetch share: one query for all the records of a window.
type finder struct {
	table  *table
	match  []assignment
	route  *route
	order  []connector.Order
	most   int
	result *result
	// matched holds the columns of match, and memo is the connector's.
	matched []connector.Column
	memo    string
	// isFetch says that an answer may have any number of rows, and loops that Blocks run for each.
	isFetch, loops bool
	// search is nil unless the entity is an API's.
	search *search
}

func (c *compiler) finder(at *place, path string, from definition.Ref, match definition.Assignments, order []definition.Order) (f *finder, err error) {
	if c.apiOf(from) != nil {
		return c.search(at, path, from, match, order)
	}
	f = &finder{}
	if f.table, err = c.table(path+"/from", from); err != nil {
		return nil, err
	}
	if err := connector.CheckUnfiltered(c.ctx, f.table.link.Source, f.table.entity); err != nil {
		return nil, refusal(c.ctx, path+"/from", err)
	}
	if f.match, err = c.matching(path+"/match", f.table, match); err != nil {
		return nil, err
	}
	for i := range f.match {
		if t := &f.match[i].column.Type; t.Kind == record.Text {
			t.Size = 0 // a longer text is no fault: it just matches nothing
		}
	}
	for _, by := range order {
		at, err := f.table.column(path+"/order_by", by.Column)
		if err != nil {
			return nil, err
		}
		f.order = append(f.order, connector.Order{Column: f.table.columns[at].Name, Descending: by.Descending})
	}
	f.matched = columnsOf(f.match)
	f.table.reads, f.route = true, f.table.route(placesOf(f.match), false)
	return f, nil
}

// answer is the rows that some values match.
type answer struct {
	values []record.Value
	rows   []formula.Value
	err    error
	// first is the first record to ask.
	first int
	// spooled, if it is not nil, is the list of the rows, in place of rows.
	spooled formula.Value
}

// getList returns the rows as a list.
func (a *answer) getList() formula.Value {
	if a.spooled.IsNil() {
		return formula.ListOf(a.rows)
	}
	return a.spooled
}

func (a *answer) hasNull() bool { return slices.ContainsFunc(a.values, record.Value.IsNull) }

// find returns each frame's answer. Records that match the same values share one.
func (b *finder) find(w *window, frames []*frame) ([]*answer, error) {
	if b.search != nil {
		return b.findRemote(w, frames)
	}
	answers, distinct := make([]*answer, len(frames)), make(map[string]*answer, len(frames))
	asked, cells := make([]*answer, 0, len(frames)), make([]record.Value, 0, len(frames)*len(b.match))
	values := make([]record.Value, len(b.match))
	var image []record.Value
	if b.table.writes && w.shares() {
		image = make([]record.Value, len(b.table.columns))
	}
	var key []byte
	for i, f := range frames {
		if err := b.evaluate(f, values); err != nil || slices.ContainsFunc(values, record.Value.IsNull) {
			answers[i] = &answer{values: slices.Clone(values), err: err}
			continue
		}
		if image != nil && w.shares() {
			overlay(image, b.match, values)
			w.touch(f, b.route, b.route.places, image, false)
		}
		if err := w.guard(b.table, b.match, values); err != nil {
			return nil, err
		}
		key = record.Encode(key[:0], values...)
		if answers[i] = distinct[string(key)]; answers[i] == nil {
			cells = append(cells, values...)
			answers[i] = &answer{values: cells[len(cells)-len(values):], first: f.index}
			distinct[string(key)], asked = answers[i], append(asked, answers[i])
		}
	}
	l := connector.Lookup{
		Match: b.matched, Values: record.NewCountedBatch(len(b.match), len(asked), cells), Columns: b.result.columns,
		OrderBy: b.order, Most: b.most, Budget: windowBudget, Memo: &b.memo, Lock: b.table.locked,
	}
	answered, err := b.readAnswers(w, l, asked)
	if answered == 0 && len(asked) > 1 && err == nil { // the first answer alone exceeds the budget
		l.Values = l.Values.Slice(0, 1)
		answered, err = b.readAnswers(w, l, asked[:1])
	}
	if answered < len(asked) {
		w.cut(asked[answered].first)
	}
	return answers, err
}

// readAnswers fills in an answer for each row of l.Values that the budget allows, and returns their count.
func (b *finder) readAnswers(w *window, l connector.Lookup, asked []*answer) (int, error) {
	addRow := func(i int, row []record.Value) {
		asked[i].rows = append(asked[i].rows, b.table.row(b.result.places, row))
	}
	reject := func(i int, cause error) { asked[i].err = cause }
	// A service's reply is encoded after its window has ended, so its lists must be in memory.
	if !b.isFetch || (w.serves && !b.loops) || b.table.entity.IsFile() || len(asked) == 0 {
		return b.table.lookUp(w, l, addRow, reject)
	}
	if len(asked) > 1 {
		l.StrictBudget = true
		return b.table.lookUp(w, l, addRow, reject)
	}
	spool := &rowSpool{result: b.result}
	l.Visit = spool.addRow
	answered, err := b.table.lookUp(w, l, addRow, reject)
	if spool.file != nil {
		w.spools = append(w.spools, spool)
		if b.loops { // the footprint of a shared window would grow with every turn
			w.cut(max(asked[0].first, 1))
		}
	}
	if err == nil && asked[0].err == nil {
		asked[0].spooled, err = spool.finishList()
	}
	return answered, err
}

func (b *finder) evaluate(f *frame, values []record.Value) (err error) {
	for i := range b.match {
		a := &b.match[i]
		if !b.table.entity.IsFile() {
			if values[i], _, err = a.value(f); err != nil {
				return err
			}
			continue
		}
		// A file's types are only what its values happen to fit, so one that does not fit just matches nothing.
		result, err := a.formula.Eval(f.slots)
		if err != nil {
			return fmt.Errorf("%s: %w", a.column.Name, err)
		}
		if values[i] = result.Record(); record.Spells(values[i], &a.column.Type, record.Notation{}) { // 00420 is not 420
			values[i], _ = record.Convert(values[i], &a.column.Type, record.Notation{})
		}
	}
	return nil
}

func overlay(image []record.Value, assignments []assignment, values []record.Value) {
	for i := range assignments {
		image[assignments[i].at] = values[i]
	}
}

// lookUp gives each row found, and each row of Values that the database rejects.
// It returns how many rows of Values it got to.
func (t *table) lookUp(w *window, l connector.Lookup, found func(int, []record.Value), rejected func(int, error)) (int, error) {
	t.link.reading.Lock()
	defer t.link.reading.Unlock()
	l.Entity = t.entity
	query, values, answered := t.lookUpInFile, l.Values, l.Values.Len()
	if finder, ok := t.link.Source.(connector.Finder); ok {
		query = finder.Lookup
		if s := w.findSecondary(t.link); s != nil {
			query = s.logLookups(finder)
		}
	}
	sieve := connector.Sieve{
		Write: func(lo, hi int) error {
			l.Values = values.Slice(lo, hi)
			answer, err := query(w.ctx, l)
			if answer.Unanswered > 0 {
				answered = min(answered, hi-answer.Unanswered)
			}
			for i := 0; i < len(answer.For) && err == nil; i++ {
				found(lo+answer.For[i], answer.Rows.Row(i))
			}
			return err
		},
		Reject: func(i int, cause error) error {
			rejected(i, cause)
			return nil
		},
	}
	// Only a value that the database has to parse can be rejected, and so spoil a transaction.
	parsed := func(c connector.Column) bool { return c.Type.Kind != record.Int && c.Type.Kind != record.UUID }
	if t.link.within != nil && (t.entity.Borrows || slices.ContainsFunc(l.Match, parsed)) {
		sieve.Within = t.link.within
	}
	_, err := sieve.Sift(w.ctx, 0, values.Len())
	return answered, err
}
