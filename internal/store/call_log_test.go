package store

import (
	"errors"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
)

func TestCallLogFencesEarlierAttempts(t *testing.T) {
	_, shelf := orders(t)
	earlier, later := connector.Fence{Run: 1, Attempt: 5}, connector.Fence{Run: 2, Attempt: 1}
	firstID, _, err := shelf.AcquireCallLog(t.Context(), earlier)
	err = errors.Join(err, shelf.SaveCallLog(t.Context(), earlier, step.CallLogEntry{Sequence: 7}))
	secondID, entry, acquireErr := shelf.AcquireCallLog(t.Context(), later)
	if err = errors.Join(err, acquireErr); err != nil || firstID != secondID || entry.Sequence != 7 {
		t.Fatalf("the later attempt got log %s (expected %s) with %+v: %v", secondID, firstID, entry, err)
	}
	_, _, acquireErr = shelf.AcquireCallLog(t.Context(), earlier)
	saveErr := shelf.SaveCallLog(t.Context(), earlier, step.CallLogEntry{Sequence: 8})
	if !errors.Is(acquireErr, connector.ErrFenced) || !errors.Is(saveErr, connector.ErrFenced) {
		t.Errorf("the earlier attempt got %v and %v, expected ErrFenced", acquireErr, saveErr)
	}
}

func TestMessageCallsReachOnlyLaterAttempts(t *testing.T) {
	s := empty(t)
	id := accepted(t, s, "orders", "", "x")
	earlier := claimed(t, s, id, 0)
	earlier.Calls.InDoubt = true
	must(t, s.SaveMessageCalls(t.Context(), earlier))
	if later := claimed(t, s, id, 0); !later.Calls.InDoubt {
		t.Errorf("the later attempt got %+v, expected InDoubt", later.Calls)
	}
	if err := s.SaveMessageCalls(t.Context(), earlier); !errors.Is(err, ErrNotFound) {
		t.Errorf("the earlier attempt got %v, expected ErrNotFound", err)
	}
}
