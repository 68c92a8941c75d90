package e2e

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

var itoa = strconv.Itoa

func TestEveryWayToStopEndsTheRunAfterItsOperation(t *testing.T) {
	t.Parallel()
	const asker = "asker@example.com"
	signal := func(args ...string) func(*shop, *process) {
		return func(s *shop, _ *process) { s.workflow(append([]string{"signal", "--name", "stop"}, args...)...) }
	}
	for name, c := range map[string]struct {
		stop               func(*shop, *process)
		by, reason, mailed string
	}{
		"Ctrl-C":  {func(_ *shop, p *process) { p.signal(os.Interrupt) }, typist, "", typist},
		"SIGTERM": {func(_ *shop, p *process) { p.signal(syscall.SIGTERM) }, typist, "", typist},
		"sluice stop": {func(s *shop, _ *process) {
			s.with("SLUICE_USER="+asker).sluice(exitCompleted, "stop", "shop", "--reason", "month end")
		}, asker, "month end", asker},
		"a bare signal":      {signal(), "temporal-cli", "", owner},
		"a signal with by":   {signal("--input", `{"by":"`+asker+`","reason":"month end"}`), asker, "month end", asker},
		"a mistyped signal":  {signal("--input", `{"by":7,"reason":"month end"}`), "temporal-cli", "month end", owner},
		"Cancel":             {func(s *shop, _ *process) { s.workflow("cancel") }, "temporal-cli", "", owner},
		"tctl":               {func(s *shop, _ *process) { s.tctlSignal() }, "tctl@example.com", "", owner},
		"tctl with a reason": {func(s *shop, _ *process) { s.tctlSignal(`"month end"`) }, "tctl@example.com", "month end", owner},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, "")
			p := s.startHeld()
			c.stop(s, p)
			s.awaitRun("waiting for its write", func(run wire.Run) bool {
				return run.Status == wire.Stopping && run.Details == "Waiting for the write to middle."
			})
			equal(t, "the mail sent before the run has ended", len(s.outbox()), 0)
			s.release()

			run := p.exits(exitStopped).run()
			s.expectStoppedMidway(run)
			if run.Steps[1].Processed < 50 {
				t.Errorf("the write under way did not complete: %+v", run)
			}
			entered := s.history()[0]
			contains(t, entered.StoppedBy, c.by)
			equal(t, "the reason", entered.Reason, c.reason)
			if at := entered.StopRequestedAt; !at.After(entered.StartedAt.Time) || at.After(entered.EndedAt.Time) {
				t.Errorf("the time of the stop is not within the run: %+v", entered)
			}
			s.expectMail(c.mailed, "shop", c.by, c.reason, itoa(int(run.Processed))+" processed", "shop.yaml --resume")
			s.expectExactResume(run)
		})
	}
}

func TestAfterAStopTheNextRunStartsFromTheFirstEntity(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.sluice(exitCompleted, "stop", "shop")
	s.release()
	p.exits(exitStopped)

	s.source.Exec("UPDATE first SET note = 'changed' WHERE id = 1")
	equal(t, "the records", s.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Processed, allRows)
	s.target.Expect("SELECT note FROM first WHERE id = 1", "changed")
	s.expectComplete()
	contains(t, s.sluice(exitWrongState, "run", "shop.yaml", "--resume").stderr.String(), "nothing to resume")
}

func TestTwoStopsAreOneAndTheFirstIsCredited(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.sluice(exitCompleted, "stop", "shop", "--reason", "the first")
	second := s.with("SLUICE_USER=second@example.com").sluice(exitCompleted, "stop", "shop", "--reason", "the second", "--force", "--wait", "--json")
	run := p.exits(exitStopped).run()
	equal(t, "the result that stop waited for", second.run().Result, wire.Stopped)
	if run.StoppedBy != typist || run.Reason != "the first" || !run.Forced {
		t.Errorf("the run is %+v", run)
	}
	var recipients []string
	for _, message := range s.outbox() {
		recipients = append(recipients, message.to)
		contains(t, message.body, "the first", "Requested by:  "+typist, "Forced by:     second@example.com")
	}
	slices.Sort(recipients)
	equal(t, "the recipients", strings.Join(recipients, " "), "second@example.com "+typist)
}

func TestASecondCtrlCRollsTheWriteBack(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	p.signal(os.Interrupt)
	p.says("Waiting for the write to middle")
	p.signal(os.Interrupt)
	run := p.exits(exitStopped).run()
	s.expectStoppedMidway(run)
	if !run.Forced || run.Steps[1].Processed >= 50 || strings.Contains(run.Details, "unconfirmed") {
		t.Errorf("the run is %+v", run)
	}
	s.expectExactResume(run)
}

func TestForceEndsASlowQueryOnTheServer(t *testing.T) {
	t.Parallel()
	u, source := newUser(t), testenv.Postgres(t)
	source.Exec("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600)")
	u.define("shop", source.URL, "sqlite:out.db", "entities: [{name: slow, key: id}]")
	p := u.start("run", "shop.yaml", "--json")
	source.Await(sessions+" AND wait_event = 'PgSleep'", "1")

	u.sluice(exitCompleted, "stop", "shop")
	p.says("Stopping. Waiting for the query of slow.")
	u.sluice(exitCompleted, "stop", "shop", "--force")
	equal(t, "forced", p.exits(exitStopped).run().Forced, true)
	source.Await(sessions, "0")
}

func TestAStopWhileBackingOffEndsTheRun(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.target.Exec(`
		CREATE SEQUENCE attempts;
		CREATE OR REPLACE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN PERFORM nextval('attempts'); RAISE 'try later' USING ERRCODE = 'lock_not_available'; END $$;
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`)
	s.target.Await("SELECT last_value >= 3 FROM attempts", "t")
	p.says("Waiting to try again: write to middle: try later")
	s.sluice(exitCompleted, "stop", "shop")
	s.expectStoppedMidway(p.exits(exitStopped).run())
}

func TestAStopThatComesLateSaysSo(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.target.Exec("DROP TRIGGER hold_50 ON middle; CREATE TABLE last (id bigint, note text)")
	s.source.Exec("DELETE FROM last WHERE id > 1")
	s.hold("last", 1)
	p := s.startHeld()
	s.sluice(exitCompleted, "stop", "shop")
	s.release()
	run := p.exits(exitCompleted).run()
	equal(t, "who asked", run.StoppedBy, typist)
	contains(t, run.Details, "came late")
	s.expectMail(typist, "came late", "CompletedSuccessfully")
}

func TestASolutionHasOneRunAtATime(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	contains(t, s.sluice(exitWrongState, "stop", "shop").stderr.String(), "not running")
	p := s.startHeld()
	contains(t, s.sluice(exitWrongState, "run", "shop.yaml").stderr.String(), "already running")
	contains(t, s.sluice(exitCompleted, "list").stdout.String(), "shop", "Running")
	s.release()
	p.exits(exitCompleted)
	s.expectComplete()
	contains(t, s.sluice(exitWrongState, "stop", "shop").stderr.String(), "not running")
	contains(t, s.sluice(exitCompleted, "list").stdout.String(), "Idle", "CompletedSuccessfully")
	equal(t, "the runs in the history", len(s.history()), 1)
}

func TestResumeIsRefusedAfterAChange(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	var csv strings.Builder
	csv.WriteString("id,note\n")
	for id := 1; id <= middleRows; id++ {
		csv.WriteString(itoa(id) + ",\"two\nlines\"\n")
	}
	s.write("middle.csv", csv.String())
	s.define("shop", "file:middle.csv", s.target.URL, "")
	p := s.startHeld()
	s.sluice(exitCompleted, "stop", "shop")
	s.release()
	p.exits(exitStopped)

	s.write("middle.csv", strings.Replace(csv.String(), "two", "TWO", 1))
	contains(t, s.sluice(exitInvalid, "run", "shop.yaml", "--resume").stderr.String(), "the source changed")
	s.write("middle.csv", csv.String())
	s.define("shop", "file:middle.csv", s.target.URL, "entities: [{name: middle, exclude_columns: note}]")
	contains(t, s.sluice(exitInvalid, "run", "shop.yaml", "--resume").stderr.String(), "the definition changed")
	s.define("shop", "file:middle.csv", s.target.URL, "")
	s.sluice(exitCompleted, "run", "shop.yaml", "--resume")
	s.target.ExpectExact("middle", middleRows)
}
