package e2e

import (
	"archive/zip"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// releaseRoot is where scripts/freeze ran the released binary. Its checkpoints depend on the source's path.
const releaseRoot = "/tmp/sluice-upgrade"

// The archives are never edited or removed: users may upgrade from any release.
func TestReleasedStateOpensAndFinishes(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/releases/*.zip")
	if len(archives) == 0 {
		t.Fatal("testdata/releases has no archive")
	}
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".zip"), func(t *testing.T) {
			release := restoreRelease(t, archive)
			release.expectWaitingRunFinishes()
			release.expectStoppedCopiesResume()
			release.expectFailedRecordsReprocess()
			release.expectScheduleContinuesFromWatermark()
			release.expectLoadedFilesAreSkipped()
			release.expectPackageServes()
			release.expectRetentionIsShortened()
		})
	}
}

// releaseFixture is the current binary, serving what a released one wrote.
type releaseFixture struct {
	*user
	cloud       cloud
	source, erp *testenv.DB
	// copyTargets holds the target of each stopped copy, by Solution.
	copyTargets map[string]*testenv.DB
}

func restoreRelease(t *testing.T, archivePath string) *releaseFixture {
	t.Helper()
	postgres, mysql := testenv.Postgres(t), testenv.MySQL(t)
	extractRelease(t, archivePath)
	u := newUser(t)
	u.home, u.dir = filepath.Join(releaseRoot, "state"), filepath.Join(releaseRoot, "data")
	u = u.with("SLUICE_HOME="+u.home, "SLUICE_HISTORY_DAYS=0", "POSTGRES_URL="+postgres.URL, "MYSQL_URL="+mysql.URL)
	postgres.Exec(read(t, filepath.Join(u.dir, "postgres.sql")))
	mysql.Exec("SET sql_mode = ''") // the dump uses backslash escapes
	for statement := range strings.SplitSeq(strings.TrimSpace(read(t, filepath.Join(u.dir, "mysql.sql"))), ";\n") {
		mysql.Exec(statement)
	}
	f := &releaseFixture{user: u}
	f.source, f.erp = f.openSQLite("source.db"), f.openSQLite("erp.db")
	f.copyTargets = map[string]*testenv.DB{
		"stopped-sqlite": f.openSQLite("stopped.db"), "stopped-postgres": postgres, "stopped-mysql": mysql,
	}
	process := u.startDaemon("serve", "--listen", "127.0.0.1:0")
	t.Cleanup(func() {
		process.kill()
		u.awaitNoServer()
	})
	token := strings.TrimSpace(read(t, filepath.Join(u.dir, "token")))
	f.cloud = cloud{daemon: process, test: t, url: process.Cloud + "/api/v1", token: token}
	return f
}

// extractRelease holds releaseRoot until the test ends, since another test process may need it too.
func extractRelease(t *testing.T, archivePath string) {
	t.Helper()
	lock := flock.New(releaseRoot + ".lock")
	must(t, lock.Lock())
	t.Cleanup(func() {
		must(t, os.RemoveAll(releaseRoot))
		must(t, lock.Unlock())
	})
	archive, err := zip.OpenReader(archivePath)
	must(t, err)
	defer archive.Close()
	must(t, os.RemoveAll(releaseRoot))
	must(t, os.CopyFS(releaseRoot, archive))
	for _, file := range archive.File {
		must(t, os.Chtimes(filepath.Join(releaseRoot, file.Name), file.Modified, file.Modified))
	}
}

func (f *releaseFixture) openSQLite(name string) *testenv.DB {
	return testenv.Connect(f.t, "sqlite:"+filepath.Join(f.dir, name))
}

func (f *releaseFixture) runToCompletion(request, body string) wire.Run {
	f.t.Helper()
	started := parse[wire.Run](f.t, f.cloud.expect(http.StatusAccepted, request, body).body)
	return f.cloud.ends(started.ID, wire.CompletedSuccessfully)
}

func (f *releaseFixture) expectWaitingRunFinishes() {
	runs := f.cloud.runs("waiting")
	equal(f.t, "the run count of waiting", len(runs), 1)
	f.cloud.ends(runs[0].ID, wire.CompletedSuccessfully)
	f.erp.Expect("SELECT phase FROM audit ORDER BY rowid", "before", "after 1")
}

func (f *releaseFixture) expectStoppedCopiesResume() {
	const rowCount = 30000
	for solution, target := range f.copyTargets {
		stopped := f.cloud.runs(solution)[0]
		equal(f.t, "the result of "+solution, stopped.Result, wire.Stopped)
		equal(f.t, "who stopped "+solution, stopped.StoppedBy, "operator@example.com")
		resumed := f.runToCompletion("POST /solutions/"+solution+"/start", `{"resume": true}`)
		equal(f.t, "the records of both runs of "+solution, stopped.Processed+resumed.Processed, rowCount)
		target.Expect("SELECT count(*), min(id), max(id) FROM items", "30000|1|30000")
	}
}

func (f *releaseFixture) expectFailedRecordsReprocess() {
	contains(f.t, f.sluice(exitCompleted, "failed", "failing").stdout.String(), "id=4", "id=5", "rejected")
	f.erp.Exec("DROP TRIGGER reject")
	equal(f.t, "the reprocessed records", f.runToCompletion("POST /solutions/failing/reprocess", "").Processed, 2)
	f.source.Exec("INSERT INTO orders VALUES (6, 63, '2026-01-06 12:00:00')")
	f.runToCompletion("POST /solutions/failing/start", "")
	f.erp.Expect("SELECT order_id FROM invoices ORDER BY 1", "1", "2", "3", "4", "5", "6")
}

func (f *releaseFixture) expectScheduleContinuesFromWatermark() {
	nextRun := get[control.Solution](f.cloud.api, "/solutions/scheduled").NextRunAt
	equal(f.t, "the next tick", nextRun.UTC().Format("2 January 15:04"), "29 February 07:30")
	previous := f.cloud.runs("scheduled")[0]
	f.temporal("schedule", "trigger", "--schedule-id", wire.ScheduleID("scheduled"))
	testenv.Await(f.t, "the triggered run", func() bool { return f.cloud.runs("scheduled")[0].ID != previous.ID })
	run := f.cloud.ends(f.cloud.runs("scheduled")[0].ID, wire.CompletedSuccessfully)
	equal(f.t, "the new record and the one within the lookback", run.Processed, 2)
	f.openSQLite("scheduled.db").Expect("SELECT count(*) FROM orders", "6")
}

func (f *releaseFixture) expectLoadedFilesAreSkipped() {
	f.write("inbox/prices_2.csv", "sku,price\nc,3\n")
	equal(f.t, "the records of the new file", f.runToCompletion("POST /solutions/drop/start", "").Processed, 1)
	f.openSQLite("drop.db").Expect("SELECT sku FROM prices ORDER BY 1", "a", "b", "c")
}

func (f *releaseFixture) expectPackageServes() {
	contains(f.t, f.cloud.outside().expect(http.StatusOK, "GET /services/crm/items/7", "").body, `"note"`)
	contains(f.t, f.sluice(exitCompleted, "pool", "show", "crm", "--json").stdout.String(), `"maxActive": 3`)
}

func (f *releaseFixture) expectRetentionIsShortened() {
	service := f.client().WorkflowService()
	testenv.Await(f.t, "a retention of 12 hours", func() bool {
		request := &workflowservice.DescribeNamespaceRequest{Namespace: "default"}
		described, err := service.DescribeNamespace(f.t.Context(), request)
		must(f.t, err)
		return described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration() == 12*time.Hour
	})
}
