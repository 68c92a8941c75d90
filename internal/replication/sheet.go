package replication

import (
	"context"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// sheet is a page of the source as a pass reads it: whole rows, or where the pass is thin, only their keys.
type sheet struct {
	*parcel
	// key holds the places of the key among its columns.
	key []int
	// old says, by row, that its stamp is below the floor. It is nil where the pass reads every row.
	old []bool
	// asRead is the rows of a thin pass before conversion.
	asRead record.Batch
}

// scan is what a pass asks of the source, and how it makes a sheet of the answer.
type scan struct {
	// thin says that only keys and stamps are scanned, and that the rows which are needed are then looked up.
	thin bool
	// converter is for whole rows, and keys for a thin pass.
	converter, keys *converter
	query           connector.Query
	floor           step.Stamp
	// stamp is the place of the stamp among the query's columns, of which the first width are wanted. It is -1 if due says it all.
	stamp, width int
	// due holds the hashes of the keys to copy whatever their stamps.
	due map[uint64]bool
}

func newScan(p *plan, last checkpoint, changed map[uint64]bool) scan {
	r := scan{converter: newConverter(p), query: p.query(nil), floor: step.Beginning, width: len(p.fields)}
	if !narrows(last.Mark) || p.netChange == nil {
		return r
	}
	r.floor, r.due = last.Mark.Floor, map[uint64]bool{}
	for _, hash := range last.Mark.Retry {
		r.due[hash] = true
	}
	if r.thin = last.State.Lists && p.strict(); r.thin {
		keys := p.keysOnly()
		r.keys, r.query, r.width = newConverter(keys), keys.query(nil), len(keys.fields)
	}
	if r.thin && changed != nil {
		maps.Copy(r.due, changed)
		r.stamp = -1
		return r
	}
	if !last.State.Lists {
		r.query.Since = p.netChange.Filter(r.floor)
	}
	name := p.netChange.Column.Name
	if r.stamp = connector.Index(r.query.Columns, name); r.stamp < 0 {
		r.stamp, r.query.Columns = r.width, append(r.query.Columns, connector.Select(p.source.Columns, []string{name})...)
	}
	return r
}

// keysOnly returns the plan less every field that is not in the key.
func (p *plan) keysOnly() *plan {
	keys := *p
	keys.fields, keys.key = nil, sequence(0, len(p.key))
	for _, at := range p.key {
		keys.fields = append(keys.fields, p.fields[at])
	}
	return &keys
}

// strict reports whether the source's key has an index, and is unique and never NULL.
func (p *plan) strict() bool {
	columns := p.sourceColumns()
	return len(p.key) > 0 && !p.source.IsFile() && p.source.Identifies(connector.Select(columns, p.keyNames(columns)))
}

func (r *scan) prepare(_ context.Context, page connector.Page) *sheet {
	s, converter := &sheet{asRead: page.Rows}, r.converter
	if r.floor != step.Beginning {
		s.old = make([]bool, page.Rows.Len())
		for row := range s.old {
			s.old[row] = r.stamp < 0 || r.converter.plan.netChange.Stamp(page.Rows.Cell(row, r.stamp)) < r.floor
		}
	}
	if r.thin {
		converter = r.keys
	}
	if (r.thin && len(converter.work) > 0) || len(r.query.Columns) > r.width {
		page.Rows = page.Rows.Project(sequence(0, r.width)) // a copy, since conversion is in place
	}
	s.parcel, s.key = converter.convert(page), converter.plan.key
	return s
}

// portion is the part of a sheet that one operation accounts for: the rows from lo up to hi.
type portion struct {
	lo, hi int
	// rows are those that must be written, whole, and places says where each is in the sheet.
	rows   *parcel
	places []int
	// spared are the places of old rows whose keys must still be gathered.
	spared []int
	// gone are the keys that only the target has, and before holds for each the place of the row that follows it.
	gone   record.Batch
	before []int
	// until is set where the portion ends at a row of the target, and not at one of the sheet.
	until connector.Position
	// supersededCount counts the rows that its write replaced, under detectByOutcome.
	supersededCount int64
}

// cut ends the portion before the nth of its rows to write.
func (p *portion) cut(n int) {
	if n == len(p.places) {
		return
	}
	p.hi, p.places, p.until = p.places[n], p.places[:n], nil
	gone, _ := slices.BinarySearch(p.before, p.hi)
	spared, _ := slices.BinarySearch(p.spared, p.hi)
	p.gone, p.before, p.spared = p.gone.Slice(0, gone), p.before[:gone], p.spared[:spared]
}

// take returns a parcel of the rows at the places, which rise.
func (s *sheet) take(places []int) *parcel {
	taken := &parcel{Rows: pick(s.Rows, places), failed: map[int]failure{}}
	for i := 0; i < len(places) && len(s.failed) > 0; i++ {
		if f, failed := s.failed[places[i]]; failed {
			taken.failed[i] = f
		}
	}
	taken.Lines, taken.Files = gather(s.Lines, places), gather(s.Files, places)
	return taken
}

// gather returns the items at the places, which rise, or nil if there are no items.
func gather[T any](items []T, places []int) []T {
	if items == nil {
		return nil
	}
	gathered := make([]T, len(places))
	for i, place := range places {
		gathered[i] = items[place]
	}
	return gathered
}

// pick returns the rows at the places, which rise.
func pick(rows record.Batch, places []int) record.Batch {
	if len(places) == 0 {
		return rows.Slice(0, 0)
	}
	first, next := places[0], 0
	if rows = rows.Slice(first, places[len(places)-1]+1); rows.Len() == len(places) {
		return rows
	}
	return rows.Pick(func(i int) bool {
		wanted := places[next] == first+i
		if wanted {
			next++
		}
		return wanted
	})
}

// sequence returns the numbers from lo up to hi.
func sequence(lo, hi int) []int {
	numbers := make([]int, hi-lo)
	for i := range numbers {
		numbers[i] = lo + i
	}
	return numbers
}
