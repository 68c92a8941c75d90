package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// onHold replaces what the held row's write does.
func (s *shop) onHold(statements string) {
	s.t.Helper()
	s.target.Exec("CREATE OR REPLACE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + statements + "; RETURN NEW; END $$")
}

func TestSIGTERMHandsARunOverAndDoesNotStopIt(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "agent: plant")
	s.target.Exec("ALTER TABLE middle ADD CHECK (id NOT IN (5, 550))")
	c, w := s.serve(), s.worker()
	run := s.startHeldOn(c)

	w.signal(syscall.SIGTERM)
	w.says("handing over")
	s.target.Expect(waiting, "1") // the write under way is left to complete
	s.onHold("PERFORM pg_sleep(0.02)")
	s.target.Exec("SELECT pg_sleep(2)") // a slow write makes the next ones small, so that rows are left for every worker
	s.release()
	s.target.Exec("CREATE TRIGGER slow BEFORE INSERT ON middle FOR EACH ROW EXECUTE FUNCTION hold()")
	w.exits(exitCompleted)
	for range 9 {
		before := s.target.Query("SELECT count(*) FROM middle")
		w = s.worker()
		s.target.Await("SELECT count(*) > "+before+" FROM middle", "t")
		w.terminate()
	}
	run = get[wire.Run](c.api, "/runs/"+run.ID)
	equal(t, "the status with no worker", run.Status, wire.Queued)
	s.target.Expect("SELECT count(*) FROM middle", itoa(int(run.Steps[1].Processed-run.Failed)))

	c.terminate() // nor does the Cloud's own end stop it
	s.onHold("NULL")
	s.worker()
	run = s.serve().ends(run.ID, wire.CompletedWithErrors)
	equal(t, "the counts", run.Counts, wire.Counts{Processed: allRows, Failed: 2})
	equal(t, "the stopper", run.StoppedBy, "")
	s.target.Expect("SELECT count(*), count(DISTINCT id) FROM middle", "998|998")
}

func TestAWorkerThatWakesAfterItsWorkWasTakenOverWritesNothing(t *testing.T) {
	t.Parallel()
	for name, stopped := range map[string]bool{"and the run completes": false, "and a stop comes meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newAppliedShop(t, "agent: plant", func(u *user) { u.usePostgresStore() })
			c, frozen := s.serve(), s.worker()
			run := s.startHeldOn(c)
			frozen.signal(syscall.SIGSTOP)
			s.release() // its transaction stays open, with its locks
			result := wire.CompletedSuccessfully
			if stopped {
				result = wire.Stopped
				equal(t, "the status", c.stop("shop", "").Status, wire.Stopping)
			}
			s.worker()
			run = c.ends(run.ID, result)

			frozen.signal(syscall.SIGCONT)
			frozen.terminate()
			equal(t, "the run afterwards", fmt.Sprint(c.runs("shop")), fmt.Sprint([]wire.Run{run}))
			if stopped {
				s.expectStoppedMidway(run)
				run.Processed += s.sluice(exitCompleted, "start", "shop", "--resume", "--wait", "--json").run().Processed
			}
			equal(t, "the records", run.Processed, allRows)
			s.expectComplete()
		})
	}
}

func TestARunThatIsQueuedNamesItsAgentAndCanBeStopped(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "agent: plant")
	in := s.useSMTP()
	c := s.serve()
	expectQueued := func(solution, details string) {
		t.Helper()
		run := c.begin(solution)
		equal(t, "the status", run.Status, wire.Queued)
		contains(t, run.Details, details)
		contains(t, s.sluice(exitCompleted, "list").stdout.String(), "Queued", details)
		run = s.sluice(exitCompleted, "stop", solution, "--reason", details+"!", "--wait", "--json").run()
		equal(t, "the result", run.Result, wire.Stopped)
		equal(t, "the steps", len(run.Steps), 0)
		in.await(typist, details+"!")
	}
	expectQueued("shop", "plant, which has never been seen")
	s.worker().terminate()
	expectQueued("shop", "plant, last seen")
	s.target.Expect("SELECT to_regclass('first')", testenv.Null)

	s.worker("--max-slots", "1")
	held := s.startHeldOn(c)
	s.define("other", s.source.URL, "sqlite:other.db", "agent: plant")
	s.sluice(exitCompleted, "apply", "other.yaml")
	expectQueued("other", "the Agent plant.")
	s.release()
	c.ends(held.ID, wire.CompletedSuccessfully)
	s.expectComplete()
}

func TestAStopOnAnAgentWaitsForItsOperationUntilForce(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "agent: plant")
	s.target.Exec("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600)")
	s.define("slow", s.target.URL, "sqlite:out.db", "agent: plant\nentities: [{name: slow, key: id}]")
	s.sluice(exitCompleted, "apply", "slow.yaml")
	c := s.serve()
	s.worker()
	var run wire.Run
	for _, op := range []struct{ solution, event, details string }{
		{"slow", "PgSleep", "Waiting for the query of slow."},
		{"shop", "advisory", "Waiting for the write to middle."},
	} {
		c.begin(op.solution)
		s.target.Await(sessions+" AND wait_event = '"+op.event+"'", "1")
		c.await(c.stop(op.solution, "").ID, "stopping", func(run wire.Run) bool { return run.Status == wire.Stopping && run.Details == op.details })
		run = c.ends(c.stop(op.solution, `{"force": true}`).ID, wire.Stopped)
		equal(t, "forced", run.Forced, true)
		s.target.Await(sessions, "0")
	}
	s.expectStoppedMidway(run)

	s.release()
	s.target.Exec("CREATE SEQUENCE attempts")
	s.onHold("PERFORM nextval('attempts'); RAISE 'try later' USING ERRCODE = 'lock_not_available'")
	resume := func() string {
		return parse[wire.Run](t, c.expect(http.StatusAccepted, "POST /solutions/shop/start", `{"resume": true}`).body).ID
	}
	c.await(resume(), "backing off", func(run wire.Run) bool { return strings.Contains(run.Details, "try later") })
	run.Processed += c.ends(c.stop("shop", "").ID, wire.Stopped).Processed
	attempts := s.target.Query("SELECT last_value FROM attempts")
	s.onHold("NULL")
	equal(t, "the records of all three runs", run.Processed+c.ends(resume(), wire.CompletedSuccessfully).Processed, allRows)
	s.target.Expect("SELECT last_value FROM attempts", attempts)
	s.expectComplete()
}

// Each stop comes a little later in its run, up to racing the last record.
func TestFiftyStartsAndStopsLeaveOneResultEachAndNoSession(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), testenv.Postgres(t)
	role := db.Query("SELECT current_database()")
	db.Numbers("n", 100)
	db.Exec(fmt.Sprintf("CREATE ROLE %[1]s LOGIN CONNECTION LIMIT 5; GRANT SELECT ON n TO %[1]s; GRANT CREATE ON SCHEMA public TO %[1]s", role))
	t.Cleanup(func() { db.Exec(fmt.Sprintf("DROP OWNED BY %[1]s; DROP ROLE %[1]s", role)) })
	limited, err := url.Parse(db.URL)
	must(t, err)
	limited.User = url.User(role)
	u.define("shop", limited.String(), limited.String(), "agent: plant\nentities: [{name: n, into: copied}]")
	u.sluice(exitCompleted, "apply", "shop.yaml")
	c := u.serve()
	u.worker()

	results := map[string]wire.Run{}
	for turn := range 50 {
		id := c.begin("shop").ID
		db.Exec(fmt.Sprintf("SELECT pg_sleep(%d / 500.0)", turn))
		if got := c.send("POST /solutions/shop/stop", ""); got.status != http.StatusAccepted && got.status != http.StatusConflict {
			t.Fatalf("the stop gave %+v", got)
		}
		results[id] = c.await(id, "over", func(run wire.Run) bool { return run.Result != wire.InProgress })
	}
	runs := c.runs("shop")
	equal(t, "the runs", len(runs), 50)
	for _, run := range runs {
		if first := results[run.ID]; run.Result != first.Result || run.Counts != first.Counts || run.Result == wire.FatalError {
			t.Errorf("a run ended as %+v, and is now %+v", first, run)
		}
	}
	db.Await(sessions, "0")
	c.ends(c.begin("shop").ID, wire.CompletedSuccessfully)
	db.ExpectExact("copied", 100)
}

func TestARecordThatWaitsGoesOnInAnotherWorker(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.usePostgresStore()
	d.define("", note("before"), "{if: r.id == 1, then: [{wait: 3s}]}", note("after"))
	d.write("shop.yaml", read(t, filepath.Join(d.dir, "shop.yaml"))+"agent: plant\n")
	d.sluice(exitCompleted, "apply", "shop.yaml")
	dir := filepath.Dir(strings.TrimPrefix(d.db.URL, "sqlite:"))
	c, w := d.serve(), d.worker("--dir", dir)
	run := c.await(c.begin("shop").ID, "in its Wait", func(run wire.Run) bool { return strings.Contains(run.Details, "Wait in first") })
	c.stop("shop", "")
	w.terminate()

	d.worker("--dir", dir)
	equal(t, "the records", c.ends(run.ID, wire.Stopped).Processed, 1)
	d.expectLog("before 1, after 1")
	d.expectWaited(3 * time.Second)
}

func TestARunOutlivesAnOutageOfTheStoreAndOfTemporal(t *testing.T) {
	t.Parallel()
	var store *testenv.DB
	s := newAppliedShop(t, "agent: plant", func(u *user) { store = u.usePostgresStore() })
	c := s.serve()
	s.worker()
	run := s.startHeldOn(c)
	allow := "ALTER DATABASE " + store.Query("SELECT current_database()") + " ALLOW_CONNECTIONS "
	s.target.Exec(allow + "false")
	store.Exec("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	contains(t, c.outside().refused(http.StatusServiceUnavailable, "GET /healthz", ""), "The store does not answer")
	c.refused(http.StatusServiceUnavailable, "GET /solutions", "")
	s.release()
	s.target.Await(sessions, "0") // with no store to say whether it may go on, the Agent does not
	s.killServer()
	s.target.Exec(allow + "true")

	equal(t, "the records", c.ends(run.ID, wire.CompletedSuccessfully).Processed, allRows)
	s.expectComplete()
	c.outside().expect(http.StatusOK, "GET /healthz", "")
	ui := api{test: t, url: c.TemporalUI}
	testenv.Await(t, "the Web UI to have the server again", func() bool {
		return strings.Contains(ui.send("GET /api/v1/namespaces/default/workflows/solution-shop", "").body, run.ID)
	})
}

func TestACommandThatLacksTheClustersAddressLeavesItsRunsAlone(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "agent: plant", func(u *user) { u.useOutsideCluster() })
	c := s.serve()
	run := c.begin("shop")
	c.terminate()
	forgetful := s.with("TEMPORAL_ADDRESS=")
	forgetful.sluice(exitFailed, "stop", "shop").says("set TEMPORAL_ADDRESS")
	equal(t, "the status", forgetful.history()[0].Status, wire.Queued)
	s.release()
	s.worker()
	s.serve().ends(run.ID, wire.CompletedSuccessfully)
}
