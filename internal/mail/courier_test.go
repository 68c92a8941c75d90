package mail

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
)

// ample is a patience that no test uses up.
const ample = time.Minute

var errDown = errors.New("the server is down")

// fakeSender fails once with each of failures, and then accepts.
type fakeSender struct {
	during func()

	mu       sync.Mutex
	failures []error
	accepted []string
}

func (f *fakeSender) Sent(m store.Mail) string { return "Sent " + m.ID }

func (f *fakeSender) Send(ctx context.Context, m store.Mail) (err error) {
	if f.during != nil {
		f.during()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err = ctx.Err(); err == nil && len(f.failures) > 0 {
		err, f.failures = f.failures[0], f.failures[1:]
	}
	if err == nil {
		f.accepted = append(f.accepted, m.ID)
	}
	return err
}

func (f *fakeSender) expect(t *testing.T, ids ...string) {
	t.Helper()
	if got := slices.Sorted(slices.Values(f.accepted)); !slices.Equal(got, ids) {
		t.Errorf("sent %q, want %q", got, ids)
	}
}

// office is a Courier with a store of its own.
type office struct {
	Courier
	t          *testing.T
	home, said string
}

func openStore(t *testing.T, home string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), home)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// newOffice queues letter for each of the runs.
func newOffice(t *testing.T, sender Sender, runs ...string) *office {
	o := &office{t: t, home: t.TempDir()}
	o.Courier = Courier{Store: openStore(t, o.home), Sender: sender, Say: func(line string) { o.said += line + "\n" }}
	for _, id := range runs {
		m := letter
		m.ID = id
		must(t, o.Store.AddRun(t.Context(), store.Run{ID: id, Solution: "shop"}))
		_, err := o.Store.AmendRun(t.Context(), id, func(*store.Run) []store.Mail { return []store.Mail{m} })
		must(t, err)
	}
	return o
}

// age moves the outbox's times into the past.
func (o *office) age() {
	testenv.Connect(o.t, "sqlite:"+filepath.Join(o.home, "sluice.db")).Exec(
		"UPDATE outbox SET queued_at = queued_at - 2 * 3600000, leased_until = leased_until - 2 * 3600000")
}

func (o *office) unsent(want int) []store.Mail {
	o.t.Helper()
	all, err := o.Store.Unsent(o.t.Context())
	if err != nil || len(all) != want {
		o.t.Fatalf("want %d queued, got %+v, %v", want, all, err)
	}
	return all
}

// expectQueued checks that one message is left, and that its cause was both stored and said, with no secret.
func (o *office) expectQueued(attempts int, cause string) {
	o.t.Helper()
	m := o.unsent(1)[0]
	if m.Attempts != attempts || !strings.Contains(m.LastError, cause) || !strings.Contains(o.said, "still queued ("+m.LastError) || strings.Contains(o.said, "CANARY") {
		o.t.Errorf("want %d attempts and %q, got %d and %q, and was told %q", attempts, cause, m.Attempts, m.LastError, o.said)
	}
}

func TestDeliverSendsItsOwnRunsMailOnce(t *testing.T) {
	sender := &fakeSender{}
	o := newOffice(t, sender, "r1", "r2")
	for _, run := range []string{"r2", "r2", "r3"} {
		must(t, o.Deliver(t.Context(), run, ample))
	}
	if sender.expect(t, "r2"); o.said != "Sent r2\n" {
		t.Errorf("said %q", o.said)
	}
}

func TestDeliverSendsEveryMessageOfTheRun(t *testing.T) {
	sender := &fakeSender{}
	expectedIDs := []string{store.FormatStopMailID("r1", 0), store.FormatStopMailID("r1", 1)}
	o := newOffice(t, sender, append(expectedIDs, "r10")...)
	must(t, o.Deliver(t.Context(), "r1", ample))
	sender.expect(t, expectedIDs...)
}

func TestSeveralCouriersSendEachMessageOnce(t *testing.T) {
	runs, sender := []string{"r1", "r2", "r3", "r4", "r5"}, &fakeSender{}
	o := newOffice(t, sender, runs...)
	o.age()
	var group sync.WaitGroup
	for _, run := range runs {
		c := Courier{Store: openStore(t, o.home), Sender: sender, Say: func(string) {}}
		group.Go(func() {
			if err := errors.Join(c.Deliver(t.Context(), run, ample), c.Flush(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	sender.expect(t, runs...)
}

func TestAMessageOnItsWayIsLeftToItsCourier(t *testing.T) {
	sender, other := &fakeSender{}, &fakeSender{}
	o := newOffice(t, sender, "r1")
	sender.during = func() { must(t, Courier{Store: o.Store, Sender: other, Say: o.Say}.Flush(t.Context())) }
	must(t, o.Deliver(t.Context(), "r1", ample))
	sender.expect(t, "r1")
	other.expect(t)
}

func TestFlushTakesOverFromARunOrACourierOnlyOnceItsTimeIsUp(t *testing.T) {
	sender := &fakeSender{}
	o := newOffice(t, sender, "leased", "new")
	_, err := o.Store.LeaseMail(t.Context(), "leased", lease)
	must(t, err)
	must(t, o.Flush(t.Context()))
	sender.expect(t)
	o.age()
	must(t, o.Flush(t.Context()))
	sender.expect(t, "leased", "new")
}

func TestAnOutageLosesNoMailAndOneFailureHoldsUpNoOther(t *testing.T) {
	sender := &fakeSender{failures: []error{errDown, errDown, errDown}}
	o := newOffice(t, sender, "r1", "r2")
	must(t, o.Deliver(t.Context(), "r1", 0))
	must(t, o.Deliver(t.Context(), "r2", 0))
	must(t, o.Flush(t.Context()))
	o.expectQueued(2, errDown.Error())
	must(t, o.Flush(t.Context()))
	sender.expect(t, "r1", "r2")
}

func TestAnInterruptEndsTheRetriesButNotTheSendUnderWay(t *testing.T) {
	for _, failures := range [][]error{nil, {errDown}} {
		ctx, interrupt := context.WithCancel(t.Context())
		o := newOffice(t, &fakeSender{during: interrupt, failures: failures}, "r1")
		must(t, o.Deliver(ctx, "r1", ample))
		if o.unsent(len(failures)); failures != nil {
			o.expectQueued(1, errDown.Error())
		}
	}
}

func TestAMessageIsMarkedSentBeforeAnyoneIsTold(t *testing.T) {
	o, told := newOffice(t, &fakeSender{}, "r1"), false
	o.Say = func(string) { told = len(o.unsent(0)) == 0 }
	if must(t, o.Deliver(t.Context(), "r1", 0)); !told {
		t.Error("nobody was told")
	}
}
