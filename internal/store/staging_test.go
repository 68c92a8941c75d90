package store

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/step"
)

func stageHandover(t *testing.T, shelf Shelf, serial string, h step.Handover) {
	t.Helper()
	h.Serial = serial
	must(t, shelf.Stage(t.Context(), "1", h))
}

func expectPromoted(t *testing.T, shelf Shelf, serial string, expectedFound bool, expectedFailed int64) {
	t.Helper()
	found, err := shelf.Promote(t.Context(), serial)
	must(t, err)
	failedCount, err := shelf.store.CountFailed(t.Context(), shelf.solution)
	must(t, err)
	if found != expectedFound || failedCount != expectedFailed {
		t.Errorf("Promote(%q) returned %t and left %d failed records, expected %t and %d",
			serial, found, failedCount, expectedFound, expectedFailed)
	}
}

func TestAStagedHandoverIsInvisibleUntilItIsPromotedOnce(t *testing.T) {
	s, shelf := orders(t)
	h := failing("a", "b", "c")
	for i := range h.Failures {
		h.Failures[i].Reason = strings.Repeat("x", stagedPartBytes) // one part each
	}
	stageHandover(t, shelf, "2", h)
	expectPromoted(t, shelf, "1", false, 0)
	expectPromoted(t, shelf, "2", true, 3)
	_, err := s.Dismiss(t.Context(), "shop", FailedFilter{UpTo: Unbounded})
	must(t, err)
	expectPromoted(t, shelf, "2", true, 0)
	expectPromoted(t, shelf, "3", false, 0)
}

func TestOnlyTheReferencedHandoverIsPromotedAndEarlierOnesAreDiscarded(t *testing.T) {
	s, shelf := orders(t)
	stageHandover(t, shelf, "1", failing("uncommitted", "uncommitted too"))
	stageHandover(t, shelf, "2", failing("committed"))
	stageHandover(t, shelf, "4", failing("of a later attempt"))
	expectPromoted(t, shelf, "2", true, 1)
	must(t, shelf.DiscardStaged(t.Context(), "3"))
	serials, err := collect(t.Context(), s.reads, itself[string], "SELECT serial FROM staged_handovers")
	if must(t, err); len(serials) != 1 || serials[0] != "4" {
		t.Errorf("the staged serials are %q, expected only 4", serials)
	}
}
