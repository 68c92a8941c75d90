package step_test

import (
	"context"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// stamps is a source of one column, with a clock.
type stamps struct {
	now    time.Time
	values []record.Value
}

func (s stamps) Now(context.Context) (time.Time, error)                          { return s.now, nil }
func (s stamps) Scan(context.Context, connector.Query) (connector.Cursor, error) { return s, nil }
func (stamps) Validate(context.Context, connector.Query) error                   { return nil }
func (stamps) Close() error                                                      { return nil }

func (s stamps) Next(context.Context, connector.Limit) (connector.Page, error) {
	return connector.Page{Rows: record.NewBatch(1, s.values), Last: true}, nil
}

func netChange(kind record.Kind, since string) *step.NetChange {
	return &step.NetChange{Column: connector.Column{Name: "at", Type: record.Type{Kind: kind}}, Lookback: 10 * time.Minute, Since: since, Basis: "basis"}
}

func beginAt(t *testing.T, n *step.NetChange, now time.Time, last *step.Mark, rewinds []step.Rewind, texts ...string) (step.Mark, step.Stamp) {
	t.Helper()
	source := stamps{now: now}
	for _, text := range texts {
		source.values = append(source.values, record.NewText(text))
	}
	mark, undone, err := n.Begin(t.Context(), source, connector.Query{}, last, rewinds)
	if err != nil {
		t.Fatal(err)
	}
	return mark, undone
}

func expectStamp(t *testing.T, n *step.NetChange, got step.Stamp, want string) {
	t.Helper()
	if stamp := n.Stamp(record.NewText(want)); got != stamp {
		t.Errorf("the stamp is %d, want %d, which is %s", got, stamp, want)
	}
}

var midsummer = time.Date(2026, 6, 21, 12, 0, 0, 0, time.UTC)

func TestTheMarkStaysALookbackBehindTheNewestStampThatIsNotInTheFuture(t *testing.T) {
	n := netChange(record.Instant, "")
	mark, _ := beginAt(t, n, midsummer, nil, nil, "2026-06-21T11:00:00Z", "2027-01-01T00:00:00Z", "soon")
	expectStamp(t, n, mark.Next, "2026-06-21T10:50:00Z")
}

func TestTheMarkAllowsForClocksThatAreAboutToGoBack(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	n := netChange(record.Timestamp, "")
	mark, _ := beginAt(t, n, time.Date(2026, 11, 1, 5, 50, 0, 0, time.UTC).In(zone), nil, nil, "2026-11-01 00:40", "2026-11-01 01:45")
	expectStamp(t, n, mark.Next, "2026-11-01 00:30")
}

func TestACountersMarkIsWhatItHadReachedALookbackAgo(t *testing.T) {
	n := netChange(record.Int, "")
	mark, _ := beginAt(t, n, midsummer, nil, nil, "10")
	if mark, _ = beginAt(t, n, midsummer.Add(9*time.Minute), &mark, nil, "20"); mark.Next != step.Beginning {
		t.Errorf("the mark has moved to %d", mark.Next)
	}
	mark, _ = beginAt(t, n, midsummer.Add(11*time.Minute), &mark, nil, "30")
	expectStamp(t, n, mark.Next, "10")
}

func TestATimeOfDayTakesInAllOfThatDate(t *testing.T) {
	n := netChange(record.Date, "2026-03-02 15:00")
	mark, _ := beginAt(t, n, midsummer, nil, nil)
	expectStamp(t, n, mark.Floor, "2026-03-02")
	mark, undone := beginAt(t, n, midsummer, &mark, []step.Rewind{{Number: 1, To: "2026-02-01 15:00"}})
	expectStamp(t, n, mark.Floor, "2026-02-01")
	expectStamp(t, n, undone, "2026-02-01")
}

func TestARewindIsAppliedOnceEvenIfTheColumnChanges(t *testing.T) {
	n, rewinds := netChange(record.Timestamp, "2026-03-01"), []step.Rewind{{Number: 1, To: "2020-01-01"}}
	mark, _ := beginAt(t, n, midsummer, nil, rewinds)
	expectStamp(t, n, mark.Floor, "2020-01-01")
	n.Column.Name = "changed_at"
	mark, undone := beginAt(t, n, midsummer, &mark, rewinds)
	if expectStamp(t, n, mark.Floor, "2026-03-01"); undone != step.Unstamped {
		t.Errorf("what was handled from %d is undone again", undone)
	}
}
