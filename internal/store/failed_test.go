package store

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/step"
)

var serial atomic.Int64

func hand(t *testing.T, shelf Shelf, pass string, h step.Handover) {
	t.Helper()
	h.Serial = cmp.Or(h.Serial, fmt.Sprintf("%09d", serial.Add(1)))
	must(t, shelf.Hand(t.Context(), pass, h))
}

// failing returns records whose identities are their first bytes.
func failing(values ...string) (h step.Handover) {
	for i, value := range values {
		h.Failures = append(h.Failures, step.Failure{Number: int64(i + 1), Values: []byte(value), Identity: int64(value[0])})
	}
	return h
}

func expectFailed(t *testing.T, s *Store, outdatedToo bool, want ...string) {
	t.Helper()
	var got []string
	for after := (FailedKey{}); ; {
		page, err := s.Failed(t.Context(), "shop", outdatedToo, after, 2)
		if must(t, err); len(page) == 0 {
			break
		}
		for _, r := range page {
			got, after = append(got, fmt.Sprintf("%s %s %s", r.Step, r.Pass, r.Values)), FailedKey{Step: r.Step, Pass: r.Pass, Number: r.Number}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func orders(t *testing.T) (*Store, Shelf) {
	s := empty(t)
	return s, s.Shelf("shop", "orders", "r1")
}

func TestAFailedRecordComesBackAsItWasKept(t *testing.T) {
	s, shelf := orders(t)
	want := step.Failure{Number: 1, Block: "2 upsert erp.invoices", Reason: "violates a check",
		Key: "id=550", Line: 551, Identity: -7, Columns: []string{"id", `q"x`}, Values: []byte{0, 0xff, 'a'}, Bookmark: []byte{1}}
	hand(t, shelf, "1", step.Handover{Failures: []step.Failure{want, {Number: 2}}})
	got, err := one(s.Failed(t.Context(), "shop", false, FailedKey{}, 1))
	if err != nil || !reflect.DeepEqual(got.Failure, want) || got.Run != "r1" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAHandoverThatComesAgainOrLateIsIgnored(t *testing.T) {
	s, shelf := orders(t)
	first := failing("a", "a")
	first.Serial, first.Waiting = "1", []step.Waiter{{ID: "w", Due: morning}}
	hand(t, shelf, "1", first)
	hand(t, shelf, "1", first)
	hand(t, shelf, "1", step.Handover{Serial: "2", Woken: []string{"w"}})
	hand(t, shelf, "1", first)
	expectFailed(t, s, true, "orders 1 a", "orders 1 a")
	if waits, err := shelf.Waits(t.Context()); err != nil || waits != (step.Waits{}) {
		t.Errorf("a woken record came back: %+v, %v", waits, err)
	}
}

func TestARecordThatFailsInEveryRunIsKeptOnce(t *testing.T) {
	s, shelf := orders(t)
	hand(t, shelf, "1", failing("a", "b"))
	hand(t, shelf, "2", failing("b"))
	expectFailed(t, s, true, "orders 1 a", "orders 2 b")
}

func TestACompletePassOutdatesOnlyItsStepsEarlierFailures(t *testing.T) {
	s, shelf := orders(t)
	hand(t, shelf, "1", failing("a", "b"))
	hand(t, s.Shelf("shop", "customers", "r1"), "1", failing("b"))
	hand(t, shelf, "2", failing("b"))
	hand(t, shelf, "2", step.Handover{Complete: true})
	hand(t, s.Shelf("crm", "customers", "r1"), "3", step.Handover{Complete: true})
	expectFailed(t, s, false, "customers 1 b", "orders 2 b")
	expectFailed(t, s, true, "customers 1 b", "orders 1 a", "orders 2 b")

	filter := FailedFilter{Step: "orders", UpTo: Unbounded}
	if dismissed, err := s.Dismiss(t.Context(), "shop", filter); dismissed != 1 || err != nil {
		t.Errorf("dismissed %d, %v", dismissed, err)
	}
	expectFailed(t, s, true, "customers 1 b", "orders 1 a")
	filter.Outdated = true
	if dismissed, err := s.Dismiss(t.Context(), "shop", filter); dismissed != 1 || err != nil {
		t.Errorf("dismissed %d outdated, %v", dismissed, err)
	}
	expectFailed(t, s, true, "customers 1 b")
}

func TestReprocessingTakesNeitherHandledRecordsNorItsOwn(t *testing.T) {
	s, shelf := orders(t)
	hand(t, shelf, "1", failing("a", "b", "c"))
	hand(t, shelf, "2", step.Handover{Handled: []int64{'a'}})
	again, reprocessing := failing("b"), s.Shelf("shop", "orders", "r2")
	again.Reprocessed = []step.FailureID{{Pass: "1", Number: 2}}
	hand(t, reprocessing, "3", again)
	if ids, _, err := reprocessing.Reprocessable(t.Context(), 10); err != nil || !slices.Equal(ids, []step.FailureID{{Pass: "1", Number: 3}}) {
		t.Errorf("got %v, %v", ids, err)
	}
	expectFailed(t, s, false, "orders 1 c", "orders 3 b")
}
