package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/step"
)

func accepted(t *testing.T, s *Store, service, key, values string) string {
	t.Helper()
	id, err := s.AcceptMessage(t.Context(), "crm", service, key, step.Kept{Columns: []string{"a"}, Values: []byte(values)})
	must(t, err)
	return id
}

func claimed(t *testing.T, s *Store, id string, round int64) Message {
	t.Helper()
	m, err := s.ClaimMessage(t.Context(), id, round)
	must(t, err)
	return m
}

func TestAKeyNamesOneMessageOfOneServiceUntilItIsPruned(t *testing.T) {
	s, ctx := empty(t), t.Context()
	id := accepted(t, s, "orders", "k\xff", "x")
	must(t, s.FinishMessage(ctx, claimed(t, s, id, 0)))
	if accepted(t, s, "orders", "k\xff", "x") != id || accepted(t, s, "orders", "k\xfe", "x") == id || accepted(t, s, "other", "k\xff", "x") == id {
		t.Error("the same key gives another message, or another key the same")
	}
	if one, two := accepted(t, s, "orders", "", "x"), accepted(t, s, "orders", "", "x"); one == two {
		t.Error("two messages with no key are one")
	}
	if _, err := s.AcceptMessage(ctx, "crm", "orders", "k\xff", step.Kept{Columns: []string{"b"}, Values: []byte("x")}); !errors.Is(err, ErrKeyReused) {
		t.Errorf("other fields give %v", err)
	}
	failed := claimed(t, s, accepted(t, s, "orders", "failed", "x"), 0)
	must(t, s.FailMessage(ctx, failed, "", "why"))
	must(t, s.PruneMessages(ctx, time.Now().Add(time.Hour)))
	open, err := s.CountOpenMessages(ctx, "crm")
	if must(t, err); open != 4 || accepted(t, s, "orders", "k\xff", "y") == id || accepted(t, s, "orders", "failed", "x") != failed.ID {
		t.Errorf("pruning must take only the finished message, and left %d open", open)
	}
}

func TestOnlyTheLatestAttemptChangesAMessage(t *testing.T) {
	s, ctx := empty(t), t.Context()
	id := accepted(t, s, "orders", "", "x")
	stale, latest := claimed(t, s, id, 0), claimed(t, s, id, 0)
	must(t, s.ParkMessage(ctx, latest, morning, []byte("mark")))
	for i, err := range []error{
		s.ConfirmMessage(ctx, stale), s.ParkMessage(ctx, stale, morning, nil), s.FinishMessage(ctx, stale), s.FailMessage(ctx, stale, "", ""),
		s.FailMessage(ctx, latest, "", "it would be reprocessed from before its Wait"),
	} {
		if !errors.Is(err, ErrNotFound) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
	must(t, s.FailMessage(ctx, claimed(t, s, id, 0), "2 lookup", "why"))
	ids, err := s.ReopenMessages(ctx, "crm")
	must(t, err)
	failed, err := s.CountFailed(ctx, "crm")
	must(t, err)
	m := claimed(t, s, id, 1)
	if got := fmt.Sprintf("%v %d %s %d %s %s", ids, failed, m.State, m.Leg, m.Kept.Values, m.Kept.Bookmark); got != "["+id+"] 0 open 1 x mark" {
		t.Errorf("got %s", got)
	}
	if _, err := s.ClaimMessage(ctx, id, 0); !errors.Is(err, ErrNotFound) {
		t.Errorf("the round before gives %v", err)
	}
}

func TestAMessageIsOfferedForDispatchUntilItHasEnded(t *testing.T) {
	s, ctx := empty(t), t.Context()
	id := accepted(t, s, "orders", "", "x")
	expect := func(when string, lease time.Duration, want int) {
		t.Helper()
		if got, err := s.Undispatched(ctx, lease, 10); err != nil || len(got) != want {
			t.Errorf("%s: got %v, %v", when, got, err)
		}
	}
	expect("once accepted", 0, 1)
	expect("after its dispatcher has died", time.Hour, 1)
	expect("while its dispatcher has it", time.Hour, 0)
	must(t, s.FailMessage(ctx, claimed(t, s, id, 0), "", ""))
	_, err := s.ReopenMessages(ctx, "crm")
	must(t, errors.Join(err, s.Dispatched(ctx, []string{id}, time.Hour)))
	expect("reprocessed before its first dispatch was recorded", time.Hour, 1)
	must(t, s.Dispatched(ctx, []string{id}, 0))
	expect("when its workflow is to be made sure of", 0, 1)
	must(t, s.FinishMessage(ctx, claimed(t, s, id, 1)))
	expect("once done", 0, 0)
}

func TestOnlyTheNamedMessagesAreReopened(t *testing.T) {
	s, ctx := empty(t), t.Context()
	ids := []string{accepted(t, s, "orders", "", "x"), accepted(t, s, "orders", "", "y")}
	for _, id := range ids {
		must(t, s.FailMessage(ctx, claimed(t, s, id, 0), "", "why"))
	}
	reopened, err := s.ReopenMessages(ctx, "crm", ids[1])
	if left, _ := s.CountFailed(ctx, "crm"); err != nil || len(reopened) != 1 || reopened[0] != ids[1] || left != 1 {
		t.Errorf("%v were reopened, and %d left: %v", reopened, left, err)
	}
}
