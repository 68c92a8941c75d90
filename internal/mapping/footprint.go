package mapping

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// footprint is the rows that a window's records have read and written, in the tables that the Map writes.
//
// Going Block by Block lets a later record act before an earlier one, or at the same time. That makes no difference
// unless both touch one row and either writes it. So each read is noted under the values that it matched, each write
// under every way to its row, and the window is cut at the later record of any such pair that is out of order.
type footprint struct {
	// turn counts the Blocks that have run. All that one of them does happens at the same time.
	turn int32
	// reads and writes lead from the hash of a route and its values to their latest touch, counting from 1.
	reads, writes map[uint64]int32
	touches       []touch
	// lastDependent is the last record that has touched a row which an earlier one had written.
	lastDependent int
	key           []byte
}

type touch struct{ record, turn, previous int32 }

// route is a set of columns by which a table's rows are found: a match, a unique index or the end of a foreign key.
type route struct {
	// id tells it from the Map's other routes.
	id      string
	places  []int
	columns []connector.Column
	// exclusive says that two writes with the same values may meet, and not just a write and a read.
	exclusive bool
}

// reach is how a table's rows can be reached, and what its writes reach in turn.
type reach struct {
	routes []*route
	// parents are its foreign keys to tables that the Map writes, which each write reads.
	parents []parent
	// watched holds the columns of both.
	watched []int
}

type parent struct {
	route *route
	// places are the child's columns, in the order of the route's.
	places []int
}

func (t *table) route(places []int, exclusive bool) *route {
	places = union(places)
	at := slices.IndexFunc(t.routes, func(r *route) bool { return slices.Equal(r.places, places) })
	if at < 0 {
		at = len(t.routes)
		t.routes = append(t.routes, &route{id: digest(t.entity.ID, strconv.Itoa(at)), places: places, columns: t.pick(places)})
	}
	t.routes[at].exclusive = t.routes[at].exclusive || exclusive
	return t.routes[at]
}

// shares reports whether the window has records that could meet.
func (w *window) shares() bool { return w.limit > 1 }

// touchRow notes a write of a row, of which image has some columns, and NULL for the others.
func (w *window) touchRow(f *frame, t *table, image []record.Value) {
	for _, r := range t.routes {
		w.touch(f, r, r.places, image, true)
	}
	for _, p := range t.parents {
		w.touch(f, p.route, p.places, image, false)
	}
}

// touch notes that a record reads or writes what the route leads to, given the values at those places of image.
func (w *window) touch(f *frame, r *route, places []int, image []record.Value, writes bool) {
	fp := &w.footprint
	fp.key = append(fp.key[:0], r.id...)
	for i, at := range places {
		if image[at].IsNull() {
			return // it matches nothing, and clashes with nothing
		}
		fp.key = append(appendLikeness(fp.key, &r.columns[i], image[at]), 0)
	}
	if fp.reads == nil {
		fp.reads, fp.writes = map[uint64]int32{}, make(map[uint64]int32, w.limit)
	}
	key, own := xxhash.Sum64(fp.key), fp.reads
	if !writes || r.exclusive {
		w.meet(f, fp.writes[key], true)
	}
	if writes {
		w.meet(f, fp.reads[key], false)
		own = fp.writes
	}
	if latest := own[key]; latest != 0 && fp.touches[latest-1].record == int32(f.index) {
		fp.touches[latest-1].turn = fp.turn // so that a long loop on one row makes no long chain
	} else {
		fp.touches = append(fp.touches, touch{record: int32(f.index), turn: fp.turn, previous: latest})
		own[key] = int32(len(fp.touches))
	}
}

// meet holds a record against the others in a chain of touches.
func (w *window) meet(f *frame, chain int32, areWrites bool) {
	for fp := &w.footprint; chain != 0 && f.index < w.limit; chain = fp.touches[chain-1].previous {
		switch other := fp.touches[chain-1]; {
		case int(other.record) == f.index:
		case int(other.record) > f.index || other.turn == fp.turn:
			w.cut(max(int(other.record), f.index))
		case areWrites:
			fp.lastDependent = max(fp.lastDependent, f.index)
		}
	}
}

// appendLikeness appends the same bytes for any two values that the column could take as equal.
func appendLikeness(b []byte, column *connector.Column, v record.Value) []byte {
	if v.Kind() != column.Type.Kind {
		if converted, err := record.Convert(v, &column.Type, record.Notation{}); err == nil {
			v = converted
		}
	}
	switch kind := v.Kind(); {
	case kind == record.Bool, kind == record.Int && column.Type.Kind == record.Int:
		return strconv.AppendInt(b, v.Int(), 10)
	case kind == record.Int, kind == record.Decimal, kind == record.Float:
		number, _ := strconv.ParseFloat(v.String(), 64)
		if number == 0 {
			number = math.Abs(number)
		}
		return strconv.AppendFloat(b, number, 'f', -1, 64)
	case !column.Loose:
		return v.AppendText(b)
	case column.Collation != "" || strings.HasPrefix(column.Type.Native, "bpchar"):
		return append(b, strings.ToLower(strings.TrimRight(v.String(), " "))...)
	default:
		return b // only the database knows, so any two may be
	}
}
