package history

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

func (s *shop) outbox(want int) []store.Mail {
	s.t.Helper()
	all, err := s.store.Unsent(s.t.Context())
	if err != nil || len(all) != want {
		s.t.Fatalf("want %d in the outbox, got %+v, %v", want, all, err)
	}
	return all
}

func TestTheMailSaysWhoWhenWhyHowMuchAndHowToResume(t *testing.T) {
	s := started(t)
	s.stop(wire.Stop{By: dana, Reason: "month end", Force: true}, true)
	s.outbox(0) // not before the run has really ended
	run := s.end("r1", wire.Stopped, step("customers", wire.CompletedWithErrors, 100, 1), step("orders", wire.Stopped, 40, 0))
	want := `The Solution shop was stopped.

Result:        Stopped
Requested by:  dana@example.com
Requested at:  2027-01-05 09:00:07 UTC
Reason:        month end
Forced by:     dana@example.com
Forced at:     2027-01-05 09:00:07 UTC
Started at:    2027-01-05 09:00:00 UTC
Ended at:      ` + run.EndedAt.Text() + `
Records:       140 processed, 1 failed
Run:           r1

  customers  CompletedWithErrors  100 processed, 1 failed
  orders     Stopped              40 processed, 0 failed

The next run starts again from the first entity. To resume from where this one ended instead:

  sluice run shop.yaml --resume

For more: sluice history shop
`
	if m := s.outbox(1)[0]; m.To != dana || m.Subject != "Sluice: shop was stopped" || m.Body != want {
		t.Errorf("got %+v", m)
	}
}

func TestTheStopperIsMailedIfTheStopGaveAnAddressAndElseTheOwner(t *testing.T) {
	for _, c := range []struct {
		by    string
		named bool
		want  string
	}{
		{dana, true, dana},
		{"Dana <" + dana + ">", true, dana},
		{"dana", true, owner},
		{"1234@laptop.example.com", false, owner},
		{"", false, owner},
		{dana + ", eli@example.com", true, owner},
		{dana + "\r\nBcc: eli@example.com", true, owner},
	} {
		s := started(t)
		s.stop(wire.Stop{By: c.by}, c.named)
		expectNotIn(t, s.end("r1", wire.Stopped).Details, "request of .", "\n")
		if to := s.outbox(1)[0].To; to != c.want {
			t.Errorf("%q: mailed %q, want %q", c.by, to, c.want)
		}
	}
}

func TestWhoeverForcesAnotherRequestersStopIsMailedToo(t *testing.T) {
	const eli, user = "eli@example.com", "fay@example.com"
	for _, c := range []struct {
		stoppedBy, forcedBy string
		isForcerNamed       bool
		expected            []string
	}{
		{dana, eli, true, []string{dana, eli}},
		{dana, "Dana <DANA@example.com>", true, []string{dana}},
		{dana, "1234@laptop.example.com", false, []string{dana}},
		{dana, user, false, []string{dana, user}},
		{"dana", eli, true, []string{eli, owner}},
	} {
		s := started(t)
		_, err := s.store.SaveUser(t.Context(), user, "operator")
		s.must(err)
		s.stop(wire.Stop{By: c.stoppedBy}, true)
		s.stop(wire.Stop{By: c.forcedBy, Force: true}, c.isForcerNamed)
		s.end("r1", wire.Stopped)
		s.end("r1", wire.Stopped) // a retried activity
		var actual []string
		for _, message := range s.outbox(len(c.expected)) {
			actual = append(actual, message.To)
		}
		slices.Sort(actual)
		if !slices.Equal(actual, c.expected) {
			t.Errorf("forced by %q: recipients are %q, expected %q", c.forcedBy, actual, c.expected)
		}
	}
}

func TestTheHistorySaysOnceThatNobodyCouldBeMailed(t *testing.T) {
	s := newShop(t)
	s.solution.Owner = ""
	s.save()
	s.must(s.begin("r1", false))
	s.stop(wire.Stop{By: "1234@laptop.example.com"}, false)
	s.end("r1", wire.Stopped)
	if details := s.end("r1", wire.Stopped).Details; strings.Count(details, "Nobody could be mailed") != 1 {
		t.Errorf("got %q", details)
	}
	s.outbox(0)
}

func TestALateStopKeepsTheResultAndIsToldSo(t *testing.T) {
	for _, afterTheEnd := range []bool{false, true} {
		s := started(t)
		if afterTheEnd {
			s.end("r1", wire.CompletedSuccessfully)
			s.outbox(0)
		}
		s.stop(wire.Stop{By: dana}, true)
		s.end("r1", wire.CompletedSuccessfully)
		if run := s.end("r1", wire.CompletedSuccessfully); run.Result != wire.CompletedSuccessfully || run.Details != "The stop came late: the run had reached its end." {
			t.Errorf("got %+v", run)
		}
		m := s.outbox(1)[0]
		expectIn(t, m.Subject+m.Body, "ended before it could be stopped", "came late", "CompletedSuccessfully", "none given")
		expectNotIn(t, m.Body, "resume", "Forced")
	}
}

func TestARunTerminatedWhileStoppingIsNotSaidToHaveFinished(t *testing.T) {
	s := started(t)
	s.stop(wire.Stop{By: dana}, true)
	s.must(Abandon(t.Context(), s.store, "r1"))
	body := s.outbox(1)[0].Body
	expectIn(t, body, "terminated or lost", resumeCommand)
	expectNotIn(t, body+s.run("r1").Details, "came late", "was stopped")
}

func TestOnlyTheWorkflowCanCallTheWorkUnconfirmed(t *testing.T) {
	for notes, want := range map[string]bool{"": false, "The work in flight on orders is unconfirmed: the counts may lack its last operation.": true} {
		s := started(t)
		s.report("order 7 is unconfirmed", wire.Step{})
		s.stop(wire.Stop{By: dana, Force: true}, true)
		_, err := End(t.Context(), s.store, wire.Run{ID: "r1", Result: wire.Stopped, Details: notes})
		s.must(err)
		if body := s.outbox(1)[0].Body; strings.Contains(body, "unconfirmed") != want {
			t.Errorf("with the notes %q:\n%s", notes, body)
		}
	}
}

func TestUsersTextStaysOnItsLine(t *testing.T) {
	const text = "a\r\nResult:\tforged\u2028\x1b[2J %s"
	s := started(t)
	s.stop(wire.Stop{By: text, Reason: text}, true)
	run := s.end("r1", wire.Stopped, step(text, wire.Stopped, 0, 0))
	m := s.outbox(1)[0]
	if n := strings.Count(m.Body, "a Result: forged [2J %s"); n != 3 {
		t.Errorf("the text is there %d times:\n%s", n, m.Body)
	}
	expectNotIn(t, m.To+m.Subject+m.Body+run.Details, "\r", "\x1b", "\u2028", "\nResult: forged")
}

func TestNoRowDataOrSecretReachesTheMail(t *testing.T) {
	s := newShop(t)
	s.solution.Connections = map[string]definition.Connection{"db": {URL: "postgres://dana:CANARY@example.com/db"}}
	s.save()
	s.must(s.begin("r1", false))
	broken := step("orders", wire.FatalError, 0, 0)
	broken.Details = "the row (CANARY) is too long"
	s.report("the key (CANARY) exists", broken)
	s.stop(wire.Stop{By: dana}, true)
	expectIn(t, s.end("r1", wire.Stopped, broken).Details, "the row (CANARY)", "the key (CANARY)")
	m := s.outbox(1)[0]
	expectNotIn(t, m.Subject+m.Body, "CANARY")
}
