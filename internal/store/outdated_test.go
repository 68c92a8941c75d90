package store

import (
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/step"
)

// newMapFailures is failing for the records of a Map.
func newMapFailures(values ...string) step.Handover {
	handover := failing(values...)
	for i := range handover.Failures {
		handover.Failures[i].Block = "1 fail"
	}
	return handover
}

func getSequence(t *testing.T, s *Store, solution string) int64 {
	t.Helper()
	sequence, err := s.GetFailedSequence(t.Context(), solution)
	must(t, err)
	return sequence
}

func expectDismissed(t *testing.T, s *Store, filter FailedFilter, expected int64) {
	t.Helper()
	count, err := s.Dismiss(t.Context(), "shop", filter)
	if count != expected || err != nil {
		t.Errorf("%+v dismissed %d, %v, expected %d", filter, count, err, expected)
	}
}

func TestABoundExcludesRecordsThatFailedOrBecameOutdatedLater(t *testing.T) {
	s, shelf := orders(t)
	hand(t, shelf, "1", failing("a", "b", "c"))
	hand(t, shelf, "2", step.Handover{Handled: []int64{'a'}})
	hand(t, s.Shelf("shop", "lines", "r1"), "1", failing("l"))
	bound := getSequence(t, s, "shop")
	hand(t, s.Shelf("shop", "customers", "r1"), "1", failing("d"))
	hand(t, shelf, "2", step.Handover{Handled: []int64{'b'}})
	hand(t, s.Shelf("shop", "lines", "r1"), "2", step.Handover{Complete: true})

	choice, count, err := s.ChooseUpTo(t.Context(), "shop", bound)
	must(t, err)
	steps, err := s.ChosenSteps(t.Context(), choice)
	if count != 1 || !slices.Equal(steps, []string{"orders"}) || err != nil {
		t.Errorf("chose %d records of %v, %v", count, steps, err)
	}
	expectDismissed(t, s, FailedFilter{UpTo: bound}, 1)
	expectDismissed(t, s, FailedFilter{UpTo: bound, Outdated: true}, 1)
	expectFailed(t, s, true, "customers 1 d", "lines 1 l", "orders 1 b")
}

func TestRecordsOfAnotherTypeAreOutdatedUntilThatTypeIsBack(t *testing.T) {
	s, shelf := orders(t)
	hand(t, shelf, "1", newMapFailures("a"))
	must(t, s.OutdateOtherTypes(t.Context(), "shop", definition.TypeIntegration))
	expectFailed(t, s, false, "orders 1 a")
	must(t, s.OutdateOtherTypes(t.Context(), "shop", definition.TypeReplication))
	hand(t, shelf, "2", failing("b"))
	hand(t, shelf, "2", step.Handover{Complete: true})
	expectFailed(t, s, false, "orders 2 b")
	must(t, s.OutdateOtherTypes(t.Context(), "shop", definition.TypePackage))
	expectFailed(t, s, false)
	must(t, s.OutdateOtherTypes(t.Context(), "shop", definition.TypeIntegration))
	expectFailed(t, s, false, "orders 1 a")
	expectFailed(t, s, true, "orders 1 a", "orders 2 b")
}

func TestPruningSparesOutdatedRecordsThatWereNeverProcessed(t *testing.T) {
	s, shelf := orders(t)
	hand(t, shelf, "1", newMapFailures("handled", "keyless"))
	hand(t, shelf, "2", step.Handover{Handled: []int64{'h'}})
	hand(t, shelf, "3", step.Handover{Complete: true})
	entity := s.Shelf("shop", "entity", "r1")
	hand(t, entity, "1", failing("copied"))
	hand(t, entity, "2", step.Handover{Complete: true})
	hand(t, s.Shelf("shop", "removed", "r1"), "1", newMapFailures("retyped"))
	must(t, s.OutdateOtherTypes(t.Context(), "shop", definition.TypeReplication))
	_, err := s.PruneHistory(t.Context(), time.Now().Add(time.Hour))
	must(t, err)
	expectFailed(t, s, true, "orders 1 keyless", "removed 1 retyped")
}

func TestABoundExcludesMessagesThatFailedLater(t *testing.T) {
	s := empty(t)
	older, newer := accepted(t, s, "orders", "", "x"), accepted(t, s, "orders", "", "y")
	must(t, s.FailMessage(t.Context(), claimed(t, s, newer, 0), "", "why"))
	bound := getSequence(t, s, "crm")
	must(t, s.FailMessage(t.Context(), claimed(t, s, older, 0), "", "why"))
	ids, err := s.ListFailedMessages(t.Context(), "crm", bound)
	if !slices.Equal(ids, []string{newer}) || err != nil {
		t.Errorf("got %v, %v, expected %s", ids, err, newer)
	}
}
