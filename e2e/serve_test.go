package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

func TestServeAloneIsTheCloudAnAgentTemporalAndItsWebUI(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "")
	s.release()
	listen, uiPort := "127.0.0.1:"+freePort(), freePort()
	s.env = append(s.env, "SLUICE_TEMPORAL_UI_PORT="+uiPort)
	p := s.start("serve", "--listen", listen)
	testenv.Await(t, "the addresses", func() bool { return strings.Contains(p.stdout.String(), uiPort) })
	contains(t, p.stdout.String(), "http://"+listen, "default", s.address(), "http://127.0.0.1:"+uiPort)
	api{test: t, url: "http://" + listen}.expect(http.StatusOK, "GET /healthz", "")

	run := s.sluice(exitCompleted, "start", "shop", "--wait", "--json").run()
	s.expectComplete()
	equal(t, "the Agent", run.Agent, "default")
	equal(t, "who started it", run.StartedBy, typist)

	ui := api{test: t, url: "http://127.0.0.1:" + uiPort}
	const workflow = "/api/v1/namespaces/default/workflows/solution-shop"
	contains(t, ui.expect(http.StatusOK, "GET /namespaces/default/workflows", "").body, "<html")
	contains(t, ui.expect(http.StatusOK, "GET "+workflow, "", "Host", "localhost:"+uiPort).body, run.ID)
	contains(t, ui.expect(http.StatusOK, "GET /api/v1/settings", "").body, `"DisableNewsFetch":true`, `"NotifyOnNewVersion":false`)
	ui.expect(http.StatusForbidden, "GET "+workflow, "", "Host", "rebound.example:"+uiPort)
	ui.expect(http.StatusForbidden, "POST "+workflow+"/signal/stop", "{}", "Origin", "http://other.example")

	contains(t, s.sluice(exitFailed, "serve", "--listen", listen).stderr.String(), "in use", "--listen")
	contains(t, s.sluice(exitFailed, "serve", "--listen", "127.0.0.1:0").stderr.String(), "in use", "SLUICE_TEMPORAL_UI_PORT")
	(&daemon{process: p}).terminate()
}

// This is the topology of docker-compose.yml, where no two processes share a state folder.
func TestWithNothingEmbeddedARunOutlivesAWorkerAndIsStoppedThroughTheAPI(t *testing.T) {
	t.Parallel()
	var in *mailbox
	s := newAppliedShop(t, "agent: plant", func(u *user) {
		u.useOutsideCluster()
		u.usePostgresStore()
		in = u.useSMTP()
	})
	apart := func() *user { return s.with("SLUICE_HOME=" + t.TempDir()) }
	c, doomed := apart().serve(), apart().worker()
	s.target.Exec("ALTER TABLE middle ADD CHECK (id NOT IN (5, 550))")
	// The hold is in the commit, which the server completes after the worker has died.
	s.target.Exec(`DROP TRIGGER hold_50 ON middle; CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON middle
		INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.id = 50) EXECUTE FUNCTION hold()`)
	s.apply("agent: plant\nschedule: {every: 1s}")
	s.target.Await(waiting, "1")
	survivor := apart().worker("--listen", "127.0.0.1:0")
	api{test: t, url: survivor.Listen}.expect(http.StatusOK, "GET /healthz", "")
	agents := decode[[]control.Agent](s.sluice(exitCompleted, "agents", "--json"))
	if len(agents) != 2 || agents[1].Name != "plant" || len(agents[1].Processes) != 2 || agents[1].LastSeenAt.IsZero() {
		t.Errorf("the Agents are %+v", agents)
	}

	s.sluice(exitCompleted, "pause", "shop")
	doomed.kill()
	s.release()
	s.target.Await("SELECT count(*) FROM middle WHERE id = 50", "1")
	run := c.ends(c.runs("shop")[0].ID, wire.CompletedWithErrors)
	equal(t, "who started it", run.StartedBy, wire.BySchedule)
	equal(t, "the counts", run.Counts, wire.Counts{Processed: allRows, Failed: 2})
	equal(t, "the runs", len(c.runs("shop")), 1)
	equal(t, "the failed records", len(get[[]struct{}](c.api, "/solutions/shop/failed")), 2)
	s.target.Expect("SELECT count(*), count(DISTINCT id) FROM middle", "998|998")
	in.await(owner, "shop had failed records")

	s.target.Exec("ALTER TABLE middle DROP CONSTRAINT middle_id_check; TRUNCATE middle; DROP TABLE last; SELECT pg_advisory_lock(1)")
	s.sluice(exitCompleted, "unpause", "shop")
	s.target.Await(waiting, "1")
	s.sluice(exitCompleted, "pause", "shop")
	const operator = "operator@example.com"
	run = c.as(s.token(operator, "operator")).stop("shop", `{"reason": "month end"}`)
	equal(t, "the status", run.Status, wire.Stopping)
	equal(t, "the mail sent before the run has ended", len(in.with("month end")), 0)
	s.release()
	run = c.ends(run.ID, wire.Stopped)
	s.expectStoppedMidway(run)
	equal(t, "who stopped it", run.StoppedBy, operator)
	contains(t, in.await(operator, "month end"), "sluice start shop --resume")
	c.expect(http.StatusConflict, "POST /solutions/shop/stop", "")

	resumed := s.sluice(exitCompleted, "start", "shop", "--resume", "--wait", "--json").run()
	equal(t, "the records of both runs", run.Processed+resumed.Processed, allRows)
	s.expectComplete()
	if embedded, _ := filepath.Glob(filepath.Join(s.home, "*", "*.db")); embedded != nil || c.TemporalUI != "" {
		t.Errorf("something is embedded: %v %s", embedded, c.TemporalUI)
	}
}

func TestApplyIsRepeatableAndLeavesARunUnderWayAlone(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "")
	equal(t, "applying it again", s.apply("").Change, control.Unchanged)
	c := s.serve()
	run := s.startHeldOn(c)

	s.define("shop", s.source.URL, "sqlite:other.db", "entities: [first]")
	contains(t, s.sluice(exitCompleted, "apply", "shop.yaml").stdout.String(), "updated")
	contains(t, s.sluice(exitWrongState, "remove", "shop").stderr.String(), "is running")
	s.sluice(exitWrongState, "start", "shop")
	s.release()
	equal(t, "the revision of the run under way", c.ends(run.ID, wire.CompletedSuccessfully).Revision, 1)
	s.expectComplete()
	next := c.ends(c.begin("shop").ID, wire.CompletedSuccessfully)
	equal(t, "the revision of the next", next.Revision, 2)
	equal(t, "its records", next.Processed, firstRows)

	s.sluice(exitCompleted, "remove", "shop")
	c.expect(http.StatusNotFound, "POST /solutions/shop/start", "")
	equal(t, "the Solutions", len(get[[]struct{}](c.api, "/solutions")), 0)
	equal(t, "the history that is left", len(s.history()), 2)
	equal(t, "the revisions", len(decode[[]struct{}](s.sluice(exitCompleted, "revisions", "shop", "--json"))), 2)
}

func TestMetricsAndLogsNameTheSolutionAndTheRun(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "agent: plant")
	s.release()
	c, w := s.serve(), s.worker("--listen", "127.0.0.1:0")
	run := c.ends(c.begin("shop").ID, wire.CompletedSuccessfully)
	c.says("run ended")
	contains(t, c.outside().expect(http.StatusOK, "GET /metrics", "").body,
		`sluice_runs_total{result="CompletedSuccessfully",solution="shop"} 1`, `sluice_records_processed_total{solution="shop"} `+itoa(allRows),
		`sluice_solution_status{solution="shop",status="Idle"} 1`, `sluice_agent_processes{agent="plant"} 1`)
	agent := api{test: t, url: w.Listen}
	agent.expect(http.StatusUnauthorized, "GET /metrics", "")
	contains(t, agent.as(c.token).expect(http.StatusOK, "GET /metrics", "").body, `sluice_activities_total{fault="",solution="shop"}`)

	type entry struct{ Level, Solution, Run string }
	for _, d := range []*daemon{w, c.daemon} {
		d.terminate()
		var entries []entry
		for line := range strings.Lines(d.stderr.String()) {
			entries = append(entries, parse[entry](t, line))
		}
		if !slices.Contains(entries, entry{"info", "shop", run.ID}) {
			t.Errorf("the log of %s lacks the run", d.cmd.Args[1])
		}
	}
}

func TestOldRunsArePrunedAndTheirFailedRecordsAreKeptUntilReprocessed(t *testing.T) {
	t.Parallel()
	var store *testenv.DB
	s := newAppliedShop(t, "", func(u *user) { store = u.usePostgresStore() })
	s.release()
	s.target.Exec("ALTER TABLE middle ADD CHECK (id <> 550)")
	c := s.serve()
	equal(t, "the failed records", s.sluice(exitFailedRecords, "start", "shop", "--wait", "--json").run().Failed, 1)
	s.define("shop", s.source.URL, s.target.URL, "entities: [first]")
	s.sluice(exitCompleted, "apply", "shop.yaml")
	var ids []string
	for range 3 {
		ids = append(ids, c.ends(c.begin("shop").ID, wire.CompletedSuccessfully).ID)
	}
	c.terminate()
	store.Exec(`UPDATE sluice.runs SET (number, started_at, ended_at) = (SELECT number - age, started_at - age, ended_at - age
		FROM (SELECT 86400000::bigint * CASE id WHEN '` + ids[2] + `' THEN 0 WHEN '` + ids[1] + `' THEN 44 ELSE 46 END) AS a(age))`)

	c = s.serve()
	c.says("history pruned")
	c.expect(http.StatusNotFound, "GET /runs/"+ids[0], "")
	c.expect(http.StatusOK, "GET /runs/"+ids[1], "")
	contains(t, c.expect(http.StatusOK, "GET /solutions/shop/failed", "").body, "550", "middle_id_check")
	s.apply("")
	s.target.Exec("ALTER TABLE middle DROP CONSTRAINT middle_id_check")
	c.ends(parse[wire.Run](t, c.expect(http.StatusAccepted, "POST /solutions/shop/reprocess", "").body).ID, wire.CompletedSuccessfully)
	s.expectComplete()
	equal(t, "the failed records that are left", len(get[[]struct{}](c.api, "/solutions/shop/failed")), 0)
}

func TestTheExampleStarterAndTemporalsOwnToolsRunAnAppliedSolution(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "starter")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, filepath.Join(testenv.Root(), "examples", "starter")).CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, output)
	}
	s := newAppliedShop(t, "")
	c := s.serve()
	cron := newUser(t).with("TEMPORAL_ADDRESS=" + c.Temporal) // it needs nothing else
	p := cron.prepare(program, "shop").start()
	s.target.Await(waiting, "1")
	cron.prepare(program, "shop").start().exits(exitWrongState)
	p.signal(syscall.SIGTERM)
	s.awaitStopping()
	s.release()
	contains(t, p.exits(exitStopped).stdout.String(), "shop: Stopped")
	s.expectStoppedMidway(c.runs("shop")[0])

	s.target.Exec("TRUNCATE middle")
	s.workflow("execute", "--type", "RunSolution", "--task-queue", "sluice", "--input", `"shop"`)
	equal(t, "the result", c.runs("shop")[0].Result, wire.CompletedSuccessfully)
	s.expectComplete()
}
