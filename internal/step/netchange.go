package step

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// Stamp orders the versions of a source's rows: a counter's value, or microseconds since 1970 with a wall time taken as UTC.
type Stamp int64

const (
	// Beginning is before every row.
	Beginning Stamp = math.MinInt64
	// Unstamped is a row whose stamp is NULL or unreadable. No floor leaves it out.
	Unstamped Stamp = math.MaxInt64

	day = Stamp(24 * time.Hour / time.Microsecond)
)

// Mark is how far net change has come. It outlasts runs.
type Mark struct {
	// Column and Basis say what the stamps are of. Under another, they mean nothing.
	Column string `json:"column"`
	Basis  string `json:"basis"`
	// Start is the first Floor. Rows stamped below Floor are not read, and a complete pass raises it to Next.
	Start Stamp `json:"start"`
	Floor Stamp `json:"floor"`
	Next  Stamp `json:"next"`
	// Deferred is the next watermark, if open transactions of the source kept Next below it.
	Deferred *DeferredWatermark `json:"deferred,omitempty"`
	// Sightings are a counter's highest values at the starts of recent passes.
	Sightings []Sighting `json:"sightings,omitempty"`
	// Rewound is the number of the last Rewind that has been applied.
	Rewound int64 `json:"rewound,omitempty"`
	// Retry holds a hash of the key of each row that an entity's last complete pass failed. No Floor leaves those out.
	Retry []uint64 `json:"retry,omitempty"`
	// Note is what the user should know of the pass under way.
	Note  string `json:"note,omitempty"`
	Sight Sight  `json:"sight,omitzero"`
}

// Sighting is the highest stamp that a source had at some time.
type Sighting struct {
	At    time.Time `json:"at"`
	Stamp Stamp     `json:"stamp"`
}

// Rewind is a request to move a Mark back.
type Rewind struct {
	Number int64
	// To is a time or a counter's value. Empty means the Mark's Start.
	To string
}

// NetChange reads only the rows that may have changed since the last complete pass.
type NetChange struct {
	Column   connector.Column
	Notation record.Notation
	Lookback time.Duration
	// Since is definition.Query's.
	Since string
	// Basis changes with the source or its filter.
	Basis string
	// Unread says that the source is an API. Its stamps are times or whole numbers, as they come.
	Unread bool
	// Changed, if not nil, is given the Beside columns of the rows that Begin finds at or above the floor, if there is a floor.
	Changed func(record.Batch)
	Beside  []connector.Column
}

// Lookback returns a definition's lookback, which is nil if it gives none.
func Lookback(given *definition.Duration) time.Duration {
	if given == nil {
		return definition.DefaultLookback
	}
	return time.Duration(*given)
}

func (n *NetChange) counts() bool { return n.Column.Type.Kind == record.Int }

// Check says why the column or Since cannot be used.
func (n *NetChange) Check() error {
	switch n.Column.Type.Kind {
	case record.Int, record.Date, record.Timestamp, record.Instant, record.Text, record.Any:
	default:
		return fmt.Errorf("%s is %s, and net change needs a time or a rising whole number", n.Column.Name, n.Column.Type)
	}
	if n.Since != "" && n.Since != definition.SinceNow && n.Stamp(record.NewText(n.Since)) == Unstamped {
		return fmt.Errorf("since is a time, and %s holds whole numbers", n.Column.Name)
	}
	return nil
}

var (
	counterTypes = []record.Type{{Kind: record.Int}}
	timeTypes    = []record.Type{{Kind: record.Timestamp, Scale: 9}, {Kind: record.Instant, Scale: 9}}
)

// Stamp reads a value of the column.
func (n *NetChange) Stamp(v record.Value) Stamp {
	types := timeTypes
	switch {
	case v.IsNull():
		return Unstamped
	case n.Unread && v.Kind() == record.Int:
		return Stamp(v.Int())
	case n.counts():
		types = counterTypes
	case v.Kind() == record.Timestamp, v.Kind() == record.Instant:
		return microseconds(v)
	}
	for i := range types {
		switch stamp, err := record.Convert(v, &types[i], n.Notation); {
		case err != nil:
		case n.counts():
			return Stamp(stamp.Int())
		default:
			return microseconds(stamp)
		}
	}
	return Unstamped
}

func microseconds(clock record.Value) Stamp {
	if clock.Int() <= math.MinInt64/1_000_000 || clock.Int() >= math.MaxInt64/1_000_000 {
		return Unstamped
	}
	return Stamp(clock.Int()*1_000_000 + int64(clock.Nanos()/1000))
}

// IsStamp reports whether a text is a time or a counter's value.
func IsStamp(text string) bool {
	times, counter := NetChange{}, NetChange{Column: connector.Column{Type: counterTypes[0]}}
	return min(times.Stamp(record.NewText(text)), counter.Stamp(record.NewText(text))) != Unstamped
}

// Filter returns what spares the source most of the rows below a floor, or nil. The caller must still compare each Stamp.
func (n *NetChange) Filter(floor Stamp) *connector.Since {
	since, kind := &connector.Since{Column: n.Column.Name}, n.Column.Type.Kind
	switch second := int64(floor/1_000_000) - 1; {
	case floor == Beginning:
		return nil
	case kind == record.Int:
		since.From = record.NewInt(int64(floor))
	case kind == record.Date:
		since.From = record.NewDate(int64(floor/day) - 1)
	case kind == record.Instant:
		since.From = record.NewClock(kind, second, 0)
	case kind == record.Timestamp || n.Column.Candidates != nil:
		since.From = record.NewClock(record.Timestamp, second, 0)
	default:
		return nil // text does not sort as the times that it spells
	}
	return since
}

// Begin returns the Mark of a new pass over q. It also returns the stamp from which rewinds have undone
// what was handled, which is Unstamped if there were none, and Beginning for all of it.
func (n *NetChange) Begin(ctx context.Context, source connector.Scanner, q connector.Query, last *Mark, rewinds []Rewind) (mark Mark, undone Stamp, err error) {
	fresh := last == nil || last.Column != n.Column.Name
	if last != nil {
		mark = *last
	}
	if fresh {
		mark = Mark{Column: n.Column.Name, Start: Beginning, Rewound: mark.Rewound}
		if n.Since != "" && n.Since != definition.SinceNow {
			mark.Start = n.whole(n.Stamp(record.NewText(n.Since)))
		}
	}
	if mark.Basis != n.Basis {
		mark.Basis, mark.Floor, mark.Sightings, mark.Deferred = n.Basis, mark.Start, nil, nil
	}
	if n.Unread {
		undone = n.of(&mark).rewind(&mark, rewinds)
		return n.beginUnread(mark, fresh), undone, nil
	}
	undone = n.rewind(&mark, rewinds)

	now := time.Now()
	if clock, ok := source.(connector.Clock); ok {
		if now, err = clock.Now(ctx); err != nil {
			return mark, undone, fmt.Errorf("read the source's clock: %w", err)
		}
	}
	earliest, latest := n.present(now)
	settled, newest := Beginning, Beginning
	key := connector.Select(q.Columns, q.Key)
	q.Columns, q.Key, q.Since = []connector.Column{n.Column}, nil, n.Filter(mark.Floor)
	if _, lists := source.(connector.TransactionLister); lists && n.counts() && n.Lookback == 0 {
		// A counter has no clock. Only a value that it reached before the transactions are listed is safe.
		earliest, err = n.findHighestStamp(ctx, source, q)
		if err != nil {
			return mark, undone, err
		}
	}
	tells := n.Changed != nil && mark.Floor != Beginning
	if tells {
		q.Columns = append(q.Columns, n.Beside...)
	}
	limit, err := n.newWatermarkLimit(ctx, source, &q, key, &mark, now)
	if err != nil {
		return mark, undone, fmt.Errorf("look for the source's open transactions: %w", err)
	}
	defer limit.close()
	err = EachPage(ctx, source, q, func(page connector.Page) {
		limit.observe(page)
		if tells {
			changed := page.Rows.Pick(func(i int) bool { return n.Stamp(page.Rows.Cell(i, 0)) >= mark.Floor })
			places := make([]int, len(n.Beside))
			for i := range places {
				places[i] = i + 1
			}
			n.Changed(changed.Project(places))
		}
		for i := range page.Rows.Len() {
			// A stamp in the future says nothing of how far the source has come.
			if stamp := n.Stamp(page.Rows.Cell(i, 0)); stamp <= earliest {
				settled, newest = max(settled, stamp), max(newest, stamp)
			} else if stamp <= latest {
				newest = max(newest, stamp)
			}
		}
	})
	if err != nil {
		return mark, undone, err
	}
	if fresh && n.Since == definition.SinceNow && newest != Beginning {
		mark.Start, mark.Floor = n.whole(newest+1), n.whole(newest+1)
	}
	candidate := n.behind(&mark, settled, now)
	next, err := limit.apply(ctx, &mark, candidate)
	mark.Next = max(mark.Floor, next)
	return mark, undone, err
}

func (n *NetChange) rewind(mark *Mark, rewinds []Rewind) Stamp {
	undone := Unstamped
	mark.Note = ""
	for _, r := range rewinds {
		switch to := n.whole(n.Stamp(record.NewText(r.To))); {
		case r.Number <= mark.Rewound:
			continue
		case r.To != "" && n.Stamp(record.NewText(r.To)) == Unstamped:
			mark.Note = fmt.Sprintf("the rewind to %s did nothing, since that is no value of %s", r.To, n.Column.Name)
		case r.To == "":
			mark.Floor, undone = min(mark.Floor, mark.Start), Beginning
		default:
			mark.Floor, undone = min(mark.Floor, to), min(undone, to)
		}
		mark.Rewound = r.Number
	}
	return undone
}

// present returns the lowest stamp that a row could get from now on, and the highest that it could have got so far.
// A wall time may be UTC's or the source's own, whose clocks may be about to go back.
func (n *NetChange) present(now time.Time) (earliest, latest Stamp) {
	utc := Stamp(now.UnixMicro())
	switch {
	case n.counts():
		return Unstamped - 1, Unstamped - 1
	case n.Column.Type.Kind == record.Instant:
		return utc, utc
	}
	_, offset := now.Zone()
	_, coming := now.Add(time.Hour).Zone()
	return utc + Stamp(min(0, offset, coming))*1_000_000, utc + Stamp(max(0, offset))*1_000_000
}

// behind returns a floor that no row is below which commits within the lookback of taking its stamp.
func (n *NetChange) behind(mark *Mark, highest Stamp, now time.Time) Stamp {
	switch {
	case highest == Beginning:
		return Beginning
	case !n.counts():
		return n.whole(highest - Stamp(n.Lookback.Microseconds()))
	}
	// A counter has no unit to subtract in. But a value that it had reached a lookback ago will do.
	floor, sightings := Beginning, append(slices.Clone(mark.Sightings), Sighting{At: now.UTC(), Stamp: highest})
	for len(sightings) > 0 && now.Sub(sightings[0].At) >= n.Lookback {
		floor, sightings = sightings[0].Stamp, sightings[1:]
	}
	const mostSightings = 100
	mark.Sightings = sightings[:min(len(sightings), mostSightings)]
	return floor
}

// whole takes a floor back to the start of its day, if the stamps are dates.
func (n *NetChange) whole(floor Stamp) Stamp {
	if n.Column.Type.Kind != record.Date {
		return floor
	}
	return floor - (floor%day+day)%day
}
