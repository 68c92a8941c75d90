package history

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

func applied(t *testing.T) *shop {
	s := newShop(t)
	onAgent := s.solution
	onAgent.Agent = "plant"
	_, err := s.store.AddRevision(t.Context(), "shop", store.Revision{Agent: "plant", Definition: onAgent.Encode()})
	s.must(err)
	return s
}

func TestARunTakesTheAppliedDefinitionUnlessItIsInTheForeground(t *testing.T) {
	s := applied(t)
	s.must(s.begin("r1", false))
	if run := s.run("r1"); run.Agent != "plant" || run.Revision != 1 || run.Definition == s.solution.Encode() {
		t.Errorf("got %+v", run)
	}
	if run, err := Begin(t.Context(), s.store, wire.Begin{Run: "r2", Solution: "shop", Foreground: true}); err != nil || run.Agent != "" || run.Definition != s.solution.Encode() {
		t.Errorf("got %+v, %v", run, err)
	}
	s.must(s.store.RemoveSolution(t.Context(), "shop"))
	if err := s.begin("r3", false); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("once it is removed: %v", err)
	}
}

func TestTheStarterAndTheWorkflowMayBothEnterARun(t *testing.T) {
	s := applied(t)
	var both sync.WaitGroup
	for range 4 {
		for _, enter := range []func(context.Context, *store.Store, wire.Begin) (store.Run, error){Begin, Expect} {
			both.Go(func() {
				if run, err := enter(t.Context(), s.store, wire.Begin{Run: "r1", Solution: "shop"}); err != nil || run.Result != wire.InProgress {
					t.Errorf("got %+v, %v", run, err)
				}
			})
		}
	}
	both.Wait()
	if _, err := Expect(t.Context(), s.store, wire.Begin{Run: "r0", Solution: "shop"}); err == nil || s.run("r1").Result != wire.InProgress {
		t.Errorf("a starter that came late ended a newer run: %v", err)
	}
}

func TestATemporalIdentityIsMailedOnlyIfItIsAUsers(t *testing.T) {
	for identity, want := range map[string]string{"Dana@example.com": "Dana@example.com", "1234@laptop": owner} {
		s := applied(t)
		_, err := s.store.SaveUser(t.Context(), dana, "viewer")
		s.must(err)
		s.must(s.begin("r1", false))
		s.stop(wire.Stop{By: identity}, false)
		s.end("r1", wire.Stopped)
		mail, err := s.store.Unsent(t.Context())
		if err != nil || len(mail) != 1 || mail[0].To != want || mail[0].Route != store.ByCloud {
			t.Fatalf("got %+v, %v", mail, err)
		}
		expectIn(t, mail[0].Body, "sluice start shop --resume")
	}
}

func TestARunNamesWhoIsAbsent(t *testing.T) {
	s := applied(t)
	s.must(s.begin("r1", false))
	expect := func(status wire.Status, details string, after ...store.Process) {
		t.Helper()
		for _, process := range after {
			s.must(s.store.Announce(t.Context(), process))
		}
		presence, err := Look(t.Context(), s.store)
		s.must(err)
		shown := presence.Show(t.Context(), s.run("r1"))
		if expectIn(t, shown.Details, details); shown.Status != status {
			t.Errorf("it is %s: %s", shown.Status, shown.Details)
		}
	}
	expect(wire.Queued, "the Agent plant, which has never been seen", store.Process{ID: "other", Agent: "default"})
	expect(wire.Queued, "the Cloud", store.Process{ID: "1", Agent: "plant"}, store.Process{ID: "2", Agent: "plant"})
	expect(wire.Queued, "Waiting for the Agent plant.", store.Process{ID: "cloud"})
	s.must(s.store.Report(t.Context(), "r1", store.Report{Doing: "a write"}))
	expect(wire.Running, "a write", store.Process{ID: "1", Agent: "plant", Ended: true})
	expect(wire.Queued, "the Agent plant, last seen at 20", store.Process{ID: "2", Agent: "plant", Ended: true})
}
