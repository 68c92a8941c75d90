package step

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// Sight is a Mark's part for an API, which is not read beforehand. A pass learns how far the API has come from the records that it meets.
type Sight struct {
	// Kind is that of the stamps, and so how the API is told one. It is Null until one has been met.
	Kind record.Kind `json:"kind,omitempty"`
	// Began is when the pass did, and Highest its highest stamp from before then.
	Began   time.Time `json:"began"`
	Highest Stamp     `json:"highest"`
}

// SinceNotes tells of a since_param that has no effect.
func SinceNotes(source *connector.Entity, netChange string) []string {
	if !source.TakesSince || netChange != "" {
		return nil
	}
	return []string{"every record is read: since_param takes effect only with net_change, which names the field that shows when a record changed"}
}

// beginUnread is Begin for an API.
func (n *NetChange) beginUnread(mark Mark, fresh bool) Mark {
	sight := Sight{Began: time.Now().UTC(), Highest: Beginning}
	if fresh && n.Since == definition.SinceNow {
		mark.Start, mark.Floor = Stamp(sight.Began.UnixMicro()), Stamp(sight.Began.UnixMicro())
	}
	if mark.Floor != Beginning {
		sight.Kind = cmp.Or(mark.Sight.Kind, record.Instant)
	}
	mark.Next, mark.Sight = mark.Floor, sight
	return mark
}

// of returns the NetChange for stamps of the kind that a Mark has met.
func (n *NetChange) of(mark *Mark) *NetChange {
	known := *n
	known.Column.Type = record.Type{Kind: cmp.Or(mark.Sight.Kind, record.Any)}
	return &known
}

// Narrow is Filter for a Mark's floor. An API is told a stamp just below it, since it may leave out the records that have the stamp itself.
func (n *NetChange) Narrow(mark *Mark) *connector.Since {
	if !n.Unread {
		return n.Filter(mark.Floor)
	}
	since := n.of(mark).Filter(mark.Floor)
	if since != nil && mark.Sight.Kind == record.Int {
		since.From = record.NewInt(int64(mark.Floor) - 1)
	}
	return since
}

var stampTypes = []record.Type{{Kind: record.Date}, {Kind: record.Timestamp, Scale: 9}, {Kind: record.Instant, Scale: 9}}

// Observe returns the Mark of a pass over an API, after it has met the stamps in a column.
func (n *NetChange) Observe(mark Mark, rows record.Batch, column int) (*Mark, error) {
	sight, earliest := &mark.Sight, Beginning
	for i := range rows.Len() {
		v := rows.Cell(i, column)
		stamp := n.Stamp(v)
		if stamp == Unstamped {
			continue
		}
		if counts := v.Kind() == record.Int; sight.Kind != record.Null && counts != (sight.Kind == record.Int) {
			return nil, fmt.Errorf("net change has both times and whole numbers for %s: rewind it, and leave out any since", n.Column.Name)
		}
		if earliest == Beginning {
			sight.Kind = record.Int
			for t := len(stampTypes) - 1; t >= 0 && v.Kind() != record.Int; t-- {
				if record.Spells(v, &stampTypes[t], n.Notation) {
					sight.Kind = stampTypes[t].Kind
				}
			}
			earliest, _ = n.of(&mark).present(sight.Began)
		}
		if stamp <= earliest { // a later one may be above those of records that have changed since their page was read
			sight.Highest = max(sight.Highest, stamp)
		}
	}
	return &mark, nil
}

// Conclude returns the Mark with the Next that a complete pass has earned.
func (n *NetChange) Conclude(mark Mark) Mark {
	if n != nil && n.Unread {
		mark.Next = max(mark.Floor, n.of(&mark).behind(&mark, mark.Sight.Highest, time.Now()))
	}
	return mark
}
