package notice

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/settings"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// cloud is a Notifier with a clock that the test moves.
type cloud struct {
	Notifier
	t     *testing.T
	store *store.Store
	now   time.Time
	runs  int
}

func newCloud(t *testing.T) *cloud {
	s, err := store.Open(t.Context(), t.TempDir())
	c := &cloud{Control: &control.Control{Store: s}, t: t, store: s, now: time.Now()}
	c.must(err)
	t.Cleanup(func() { _ = s.Close() })
	c.apply("shop", "Ops <ops@example.com>")
	return c
}

func (c *cloud) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cloud) apply(name, owner string) {
	_, err := c.store.AddRevision(c.t.Context(), name, store.Revision{Agent: "plant", Definition: definition.Solution{Name: name, Owner: owner}.Encode()})
	c.must(err)
}

func (c *cloud) begin(solution string) string {
	c.runs++
	id := fmt.Sprint("r", c.runs)
	_, err := history.Begin(c.t.Context(), c.store, wire.Begin{Run: id, Solution: solution, At: wire.Time{Time: c.now}})
	c.must(err)
	return id
}

func (c *cloud) run(solution string, result wire.Result, failed int64) {
	id, step := c.begin(solution), wire.Step{Name: "orders", Result: result, Processed: 9, Failed: failed, Details: "the row CANARY"}
	c.must(c.store.Report(c.t.Context(), id, store.Report{Fault: "CANARY", Step: store.Step{Step: step}}))
	_, err := history.End(c.t.Context(), c.store, wire.Run{ID: id, Result: result})
	c.must(err)
}

// told moves the clock on, and returns what is then queued.
func (c *cloud) told(later time.Duration) []store.Mail {
	c.t.Helper()
	c.now = c.now.Add(later)
	_, err := c.GatherRuns(c.t.Context())
	c.must(err)
	c.must(c.Tell(c.t.Context(), c.now))
	queued, err := c.store.Unsent(c.t.Context())
	c.must(err)
	for _, m := range queued {
		if c.must(c.store.MailSent(c.t.Context(), m.ID)); strings.Contains(m.Body, "CANARY") {
			c.t.Errorf("a notice quotes data: %s", m.Body)
		}
	}
	return queued
}

func (c *cloud) expect(later time.Duration, want ...string) []store.Mail {
	c.t.Helper()
	queued := c.told(later)
	var got []string
	for _, m := range queued {
		got = append(got, m.To+": "+m.Subject)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.t.Fatalf("got %q, want %q", got, want)
	}
	return queued
}

func TestEachKindOfFailureIsToldAtOnceAndSuccessIsNot(t *testing.T) {
	c := newCloud(t)
	c.run("shop", wire.CompletedSuccessfully, 0)
	c.run("shop", wire.Stopped, 0)
	c.expect(0)
	c.run("shop", wire.FatalError, 1)
	c.expect(0, "ops@example.com: Sluice: shop failed")
	c.run("shop", wire.CompletedWithErrors, 2)
	if m := c.expect(0, "ops@example.com: Sluice: shop had failed records")[0]; !strings.Contains(m.Body, "9 processed, 2 failed") {
		t.Errorf("got %s", m.Body)
	}
}

func TestASolutionThatKeepsFailingIsToldLessAndLessOftenAndNoFailureIsLeftOut(t *testing.T) {
	c := newCloud(t)
	var hours []int
	for turn := range 2 * 60 { // sixty hours, in which it also succeeds
		c.run("shop", wire.FatalError, 0)
		c.run("shop", wire.CompletedSuccessfully, 0)
		if len(c.told(30*time.Minute)) > 0 {
			hours = append(hours, turn/2)
		}
	}
	if want := []int{0, 1, 3, 7, 15, 31, 55}; !slices.Equal(hours, want) {
		t.Errorf("told in the hours %v, want %v", hours, want)
	}
	if m := c.expect(24*time.Hour, "ops@example.com: Sluice: shop failed in 9 runs")[0]; !strings.Contains(m.Body, "completed successfully") {
		t.Errorf("got %s", m.Body)
	}
	c.expect(72 * time.Hour)
	for range 2 { // the quiet time is short again
		c.run("shop", wire.FatalError, 0)
		c.expect(time.Hour, "ops@example.com: Sluice: shop failed")
	}
}

func TestTheWebhookIsToldEvenIfThereIsNoOwner(t *testing.T) {
	c := newCloud(t)
	c.Settings = settings.Cloud{WebhookURL: "https://example.com"}
	c.apply("crm", "")
	c.run("crm", wire.FatalError, 0)
	var event Event
	c.must(json.Unmarshal([]byte(c.expect(0, "the webhook: crm failed")[0].Body), &event))
	if event.Event != RunFailed || event.Solution != "crm" || event.Count != 1 || event.Run.ID != "r1" || event.Run.Result != wire.FatalError {
		t.Errorf("got %+v", event)
	}
}

func TestEachOwnerIsToldOnceOfASilentAgent(t *testing.T) {
	c := newCloud(t)
	c.apply("crm", "ops@example.com")
	c.apply("erp", "erp@example.com")
	gather := func(allowed time.Duration) {
		c.Settings.AgentSilence = allowed
		c.must(c.GatherAgents(t.Context()))
	}
	const none = -1
	c.must(c.store.Announce(t.Context(), store.Process{ID: "1", Agent: "plant"}))
	c.must(c.store.Announce(t.Context(), store.Process{ID: "2", Agent: "unused", Ended: true}))
	gather(none)
	c.must(c.store.Announce(t.Context(), store.Process{ID: "1", Agent: "plant", Ended: true}))
	gather(time.Hour)
	c.expect(0)
	gather(none)
	queued := c.expect(0, "erp@example.com: Sluice: the Agent plant is silent", "ops@example.com: Sluice: the Agent plant is silent")
	if !strings.Contains(queued[1].Body, "  crm\n  shop\n") {
		t.Errorf("got %s", queued[1].Body)
	}
	gather(none)
	c.expect(48 * time.Hour)
}

func TestAnAgentThatHasNeverBeenSeenIsMissedOnceARunWaitsForIt(t *testing.T) {
	c := newCloud(t)
	c.Settings.AgentSilence = time.Minute
	c.must(c.GatherAgents(t.Context()))
	c.expect(-time.Hour)
	c.begin("shop")
	c.must(c.GatherAgents(t.Context()))
	c.expect(0, "ops@example.com: Sluice: the Agent plant is silent")
}
