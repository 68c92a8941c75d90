package store

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func unsent(t *testing.T, s *Store) []Mail {
	t.Helper()
	all, err := s.Unsent(t.Context())
	must(t, err)
	return all
}

func TestARunsMailIsQueuedOnceEvenAfterItHasGone(t *testing.T) {
	s := running(t)
	end(t, s, &Mail{ID: "r1", To: "dana@example.com", Subject: "first", Body: "text"})
	end(t, s, &Mail{ID: "r1", Subject: "second"})
	if all := unsent(t, s); len(all) != 1 || all[0].QueuedAt.IsZero() ||
		all[0] != (Mail{ID: "r1", To: "dana@example.com", Subject: "first", Body: "text", QueuedAt: all[0].QueuedAt}) {
		t.Errorf("got %+v", all)
	}
	must(t, s.MailSent(t.Context(), "r1"))
	end(t, s, &Mail{ID: "r1", Subject: "third"})
	if all := unsent(t, s); len(all) != 0 {
		t.Errorf("got %+v", all)
	}
}

func TestOnlyMailThatHasFailedIsDropped(t *testing.T) {
	s := empty(t)
	must(t, errors.Join(s.Enqueue(t.Context(), Mail{ID: "new"}), s.Enqueue(t.Context(), Mail{ID: "refused"})))
	must(t, s.MailFailed(t.Context(), "refused", "no such user", time.Time{}))
	if dropped, err := s.DropFailedMail(t.Context()); dropped != 1 || err != nil || unsent(t, s)[0].ID != "new" {
		t.Errorf("dropped %d, %v, and left %+v", dropped, err, unsent(t, s))
	}
}

func TestALeaseIsGivenOnlyWhenNobodyElseMaySend(t *testing.T) {
	s := running(t)
	end(t, s, &Mail{ID: "r1"})
	lease := func(when string, length time.Duration, want bool) {
		t.Helper()
		if got, err := s.LeaseMail(t.Context(), "r1", length); got != want || err != nil {
			t.Errorf("%s: got %t, %v", when, got, err)
		}
	}
	lease("at first", -time.Hour, true)
	lease("once a lease has run out", time.Hour, true)
	lease("during a lease", time.Hour, false)
	must(t, s.MailFailed(t.Context(), "r1", "down", time.Time{}))
	lease("after a failure", time.Hour, true)
	must(t, s.MailFailed(t.Context(), "r1", "slow down", time.Now().Add(time.Hour)))
	lease("before the time that the server named", time.Hour, false)
	if m := unsent(t, s)[0]; m.Attempts != 3 || m.LastError != "slow down" {
		t.Errorf("got %+v", m)
	}
	must(t, s.MailSent(t.Context(), "r1"))
	must(t, s.MailFailed(t.Context(), "r1", "a slower courier's failure", time.Time{}))
	lease("once it is sent", time.Hour, false)
}

func TestOneOfSeveralStoresGetsTheLease(t *testing.T) {
	place := newPlace(t)
	stores := []*Store{open(t, place), open(t, place), open(t, place), open(t, place)}
	must(t, stores[0].AddRun(t.Context(), shopRun("r1", morning)))
	end(t, stores[0], &Mail{ID: "r1"})
	var leases atomic.Int32
	var group sync.WaitGroup
	for _, s := range stores {
		group.Go(func() {
			if leased, err := s.LeaseMail(t.Context(), "r1", time.Hour); err != nil {
				t.Error(err)
			} else if leased {
				leases.Add(1)
			}
		})
	}
	if group.Wait(); leases.Load() != 1 {
		t.Errorf("%d leases", leases.Load())
	}
}
