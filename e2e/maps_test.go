package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// desk is an Integration Solution named shop, on one SQLite file, whose Maps write what they do to a log.
type desk struct {
	*user
	db *testenv.DB
}

func newDesk(t *testing.T, records int) desk {
	t.Helper()
	d := desk{user: newUser(t), db: testenv.SQLite(t)}
	d.db.Numbers("n", records)
	d.db.Exec("CREATE TABLE log (at INTEGER PRIMARY KEY, what TEXT, ms TIMESTAMPTZ)")
	return d
}

func note(word string) string {
	return `{create: {into: db.log, set: {what: '"` + word + ` " + string(r.id)', ms: now()}}}`
}

// define writes the Maps first, with those Blocks and further keys of its query, and second.
func (d desk) define(query string, blocks ...string) {
	d.t.Helper()
	d.write("shop.yaml", `name: shop
type: integration
connections: {db: {url: "`+d.db.URL+`"}}
maps:
  - name: first
    query: {from: db.n, as: r, `+query+`}
    blocks: [`+strings.Join(blocks, ", ")+`]
  - name: second
    query: {from: db.n, as: r, where: id = 1}
    blocks: [`+note("second")+`]
`)
}

func (d desk) expectLog(want string) {
	d.t.Helper()
	d.db.Expect("SELECT what FROM log ORDER BY at", strings.Split(want, ", ")...)
}

func (d desk) startWaiting() *process {
	d.t.Helper()
	p := d.start("run", "shop.yaml", "--json")
	d.db.Await("SELECT count(*) > 0 FROM log", "1")
	d.awaitRun("in its Wait", func(run wire.Run) bool {
		return strings.Contains(run.Details, "a record's Wait in first, until 2")
	})
	return p
}

// expectWaited checks that the first Wait was served in full.
func (d desk) expectWaited(length time.Duration) {
	d.t.Helper()
	d.db.Expect("SELECT (unixepoch(max(ms), 'subsec') - unixepoch(min(ms), 'subsec')) * 1000 >= "+itoa(int(length.Milliseconds())-1)+" FROM log WHERE at <= 2", "1")
}

// The first record waits long enough for a test to act meanwhile.
const longWait = "{if: r.id == 1, then: [{wait: 8s}]}"

func TestAStopDuringAWaitFinishesThatRecordAndNoOther(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.define("", note("before"), longWait, note("after"))
	p := d.startWaiting()
	p.signal(os.Interrupt)
	p.says("Stopping. Waiting for a record's Wait in first, until ")
	run := p.exits(exitStopped).run()
	equal(t, "the records", run.Processed, 1)
	d.expectLog("before 1, after 1")
	d.expectWaited(8 * time.Second)
	d.expectMail(typist, "first Map", "would repeat the creates of first", "--resume")

	d.sluice(exitCompleted, "run", "shop.yaml", "--resume")
	d.expectLog("before 1, after 1, before 2, after 2, second 1")
}

func TestARunThatIsKilledDuringAWaitKeepsItsTimer(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.define("", note("before"), longWait, note("after"))
	defer d.keepServer()()
	d.startWaiting().kill()
	d.killServer()
	equal(t, "the records", d.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Processed, 3)
	d.expectLog("before 1, after 1, before 2, after 2, second 1")
	d.expectWaited(8 * time.Second)
	equal(t, "the runs in the history", len(d.history()), 1)
	equal(t, "the timers of Waits", d.countEvents("Wait in first"), 1)
}

func TestForceKeepsAWaitingRecordForTheNextRun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.define("", note("before"), longWait, note("after"))
	p := d.startWaiting()
	d.sluice(exitCompleted, "stop", "shop", "--force")
	contains(t, p.exits(exitStopped).run().Details, "Records kept in a Wait: 1")
	d.expectLog("before 1")
	d.expectMail(typist, "Records kept in a Wait: 1")

	d.sluice(exitCompleted, "run", "shop.yaml", "--resume")
	d.expectLog("before 1, after 1, before 2, after 2, second 1")
	d.expectWaited(8 * time.Second)
}

func TestAWaitHoldsNoConnection(t *testing.T) {
	t.Parallel()
	d := desk{user: newUser(t), db: testenv.Postgres(t)}
	d.db.Numbers("n", 1)
	d.db.Exec("CREATE TABLE log (at serial, what text, ms timestamptz)")
	d.define("", note("before"), "{wait: 1d}")
	p := d.start("run", "shop.yaml")
	d.db.Await("SELECT count(*) FROM log", "1")
	d.db.Await(sessions, "0")
	d.sluice(exitCompleted, "stop", "shop", "--force")
	p.exits(exitStopped)

	d.write("shop.yaml", strings.Replace(read(t, filepath.Join(d.dir, "shop.yaml")), "name: first", "name: renamed", 1))
	d.db.Exec("DELETE FROM n")
	d.sluice(exitFailedRecords, "run", "shop.yaml")
	contains(t, d.sluice(exitCompleted, "failed", "shop").stdout.String(), "id=1", "removed or renamed")
}

func TestManyWaitsContinueAsNewEvenWhileStopping(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.useOutsideCluster("limit.historyCount.suggestContinueAsNew=30")
	d.define("", "{for_each: {in: 1..8, as: turn, blocks: ["+note("turn")+", {wait: 300ms}]}}")
	p := d.start("run", "shop.yaml", "--json")
	d.db.Await("SELECT count(*) > 0 FROM log", "1")
	d.workflow("cancel")
	run := p.exits(exitStopped).run()
	d.db.Expect("SELECT what, count(*) FROM log GROUP BY 1", "turn 1|8")
	contains(t, d.workflow("show", "--run-id", run.ID).stdout.String(), "WorkflowExecutionContinuedAsNew")
	equal(t, "the runs in the history", len(d.history()), 1)
}

func TestFailedRecordsGoThroughTheCorrectedMapOnce(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 3)
	d.db.Exec("ALTER TABLE n ADD COLUMN at TIMESTAMP DEFAULT '2026-01-01 00:00:00'")
	d.define("net_change: at", note("seen"), "{let: {x: 1 / (r.id - 2)}}")
	d.sluice(exitFailedRecords, "run", "shop.yaml")
	contains(t, d.sluice(exitCompleted, "failed", "shop").stdout.String(), "id=2", "Block 2 let", "zero")
	d.sluice(exitFailedRecords, "reprocess", "shop")

	d.define("net_change: at", note("seen"))
	equal(t, "the records", d.sluice(exitCompleted, "reprocess", "shop", "--json").run().Processed, 1)
	equal(t, "the records of a second time", d.sluice(exitCompleted, "reprocess", "shop", "--json").run().Processed, 0)
	d.sluice(exitCompleted, "run", "shop.yaml")
	d.expectLog("seen 1, seen 3, second 1, seen 2, second 1")

	d.sluice(exitInvalid, "rewind", "shop", "--to", "yesterday")
	d.sluice(exitInvalid, "rewind", "shop", "--step", "second")
	d.sluice(exitCompleted, "rewind", "shop", "--to", "2025-12-31")
	d.define("net_change: at", `{fail: '"no"'}`)
	d.sluice(exitFailedRecords, "run", "shop.yaml")
	equal(t, "the records dismissed", decode[struct{ Dismissed int }](d.sluice(exitCompleted, "dismiss", "shop", "--json")).Dismissed, 3)
	contains(t, d.sluice(exitCompleted, "failed", "shop").stdout.String(), "no failed records")
}

func TestAFaultInAMapEndsTheRunBeforeAnyLaterMap(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.define("", note("seen"), "{let: {x: r.nte}}")
	contains(t, d.sluice(exitInvalid, "run", "shop.yaml").stderr.String(), "shop.yaml:7: first: ", `(did you mean "note"?)`)
	d.define("", note("seen"), "{if: r.id == 2, then: [{exit: {error: the books are closed}}]}")
	contains(t, d.sluice(exitFailed, "run", "shop.yaml").stderr.String(), "the books are closed")
	d.expectLog("seen 1")
}

func TestAReplicationsFailedRecordsAreReprocessedExactly(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.release()
	s.target.Exec("ALTER TABLE middle ADD CONSTRAINT picky CHECK (id <> 550)")
	s.sluice(exitFailedRecords, "run", "shop.yaml")
	s.target.Exec("ALTER TABLE middle DROP CONSTRAINT picky")
	equal(t, "the entities", len(s.sluice(exitCompleted, "reprocess", "shop", "--json").run().Steps), 1)
	s.expectComplete()
}

func TestTheREADMEsMapIsTheExampleAndRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	must(t, os.CopyFS(u.dir, os.DirFS(filepath.Join(testenv.Root(), "examples"))))
	must(t, os.RemoveAll(filepath.Join(u.dir, "invoices", "erp.db")))
	example := read(t, filepath.Join(u.dir, "invoices", "invoices.yaml"))
	_, maps, _ := strings.Cut(example, "\nmaps:")
	contains(t, read(t, filepath.Join(testenv.Root(), "README.md")), "maps:"+maps+"```")

	u.sluice(exitCompleted, "run", "invoices/setup.yaml")
	contains(t, u.sluice(exitCompleted, "check", "invoices/invoices.yaml").stdout.String(), "one record at a time", "up to 16s in all", "repeats its creates")
	contains(t, u.sluice(exitCompleted, "run", "invoices/invoices.yaml", "--dry-run", "--limit", "1").stdout.String(), "would create order_id=1001", "would wait 2s")
	erp := u.open("invoices/erp.db")
	erp.Expect("SELECT count(*) FROM invoices", "0")

	u.write("invoices/invoices.yaml", strings.Replace(example, "2s", "1ms", 1))
	u.sluice(exitCompleted, "run", "invoices/invoices.yaml")
	erp.Expect("SELECT customer, amount, priority, count(*) OVER () FROM invoices JOIN audit USING (order_id) LIMIT 1 OFFSET 1", "EXAMPLE BAKERY|224.91|high|6")
}
