package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

func TestOurAirportsGoesOutInEveryFormatAndComesBackEqual(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), testenv.Postgres(t)
	defer u.keepServer()()
	rows := u.sluice(exitCompleted, "copy", "file:"+testenv.Shared(t, "ourairports"), db.URL, "--json").run().Processed
	db.Expect("SELECT code, continent FROM countries WHERE name IN ('Namibia', 'Canada') ORDER BY 1", "CA|NA", "NA|AF")
	db.Expect("SELECT local_code FROM regions WHERE code = 'AD-02'", "02")

	for _, format := range []string{"csv", "jsonl", "parquet", "xlsx"} {
		folder := "file:out/" + format
		equal(t, "the records in "+format, u.sluice(exitCompleted, "copy", db.URL, folder, "--format", format, "--json").run().Processed, rows)
		expectEntries(t, filepath.Join(u.dir, "out", format), "countries."+format, "navaids."+format, "regions."+format)
		u.sluice(exitCompleted, "verify", db.URL, folder, "--format", format)

		db.Exec("CREATE SCHEMA " + format)
		u.sluice(exitCompleted, "copy", folder, db.URL+"?search_path="+format)
		for _, table := range []string{"countries", "navaids", "regions"} {
			// As JSON, a number equals only a number, and a text only the same text.
			db.Expect(fmt.Sprintf(`SELECT count(*), count(*) FILTER (WHERE to_jsonb(a) = to_jsonb(b)) FROM public.%[1]s a FULL JOIN %[2]s.%[1]s b ON a.id = b.id`, table, format),
				db.Query("SELECT count(*), count(*) FROM public."+table))
		}
	}
}

func expectEntries(t *testing.T, folder string, names ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	equal(t, "the content of "+folder, fmt.Sprint(got), fmt.Sprint(names))
}

// export is a Solution that writes a file, and whose query waits at one row until the test lets it go.
type export struct {
	*shop
	name string
}

const exportRows, earlierFile = 30_000, "as it was"

func newExport(t *testing.T, name string) *export {
	t.Helper()
	db := testenv.Postgres(t)
	e := &export{shop: &shop{user: newUser(t), target: db}, name: name}
	db.Numbers("orders", exportRows)
	db.Exec(`CREATE FUNCTION held(id bigint) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN IF id = 9000 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN true; END $$;
		SELECT pg_advisory_lock(1)`)
	e.write("out/"+name, earlierFile)
	e.define("shop", db.URL, "file:out/"+name, "entities: [{name: orders, where: held(id)}]")
	return e
}

// startMidway returns once some rows are committed. The first of them is then changed, which shows if it is read again.
func (e *export) startMidway() *process {
	e.t.Helper()
	p := e.startHeld()
	e.awaitRun("under way", func(run wire.Run) bool { return run.Processed > 0 })
	e.target.Exec("UPDATE orders SET note = 'changed' WHERE id = 1")
	return p
}

func (e *export) expectEarlier() {
	e.t.Helper()
	equal(e.t, "the file", read(e.t, filepath.Join(e.dir, "out", e.name)), earlierFile)
}

func (e *export) expectEachRowOnce() {
	e.t.Helper()
	expectEntries(e.t, filepath.Join(e.dir, "out"), e.name)
	e.sluice(exitCompleted, "copy", "file:out", "sqlite:back.db")
	back := e.open("back.db")
	back.ExpectExact("orders", exportRows)
	back.Expect("SELECT count(*) FROM orders WHERE note = 'changed'", "0")
}

func TestAStoppedRunLeavesTheEarlierFileAndResumes(t *testing.T) {
	t.Parallel()
	e := newExport(t, "orders.parquet")
	p := e.startMidway()
	p.signal(syscall.SIGTERM)
	e.awaitStopping()
	e.release()
	stopped := p.exits(exitStopped).run()
	e.expectEarlier()

	resumed := e.sluice(exitCompleted, "run", "shop.yaml", "--resume", "--json").run()
	equal(t, "the records of both runs", stopped.Processed+resumed.Processed, exportRows)
	e.expectEachRowOnce()
}

func TestAFileIsWholeAfterSIGKILL(t *testing.T) {
	t.Parallel()
	e := newExport(t, "orders.csv.gz")
	e.startMidway().kill()
	e.expectEarlier()
	e.release()
	equal(t, "the records", e.sluice(exitCompleted, "run", "shop.yaml", "--json").run().Processed, exportRows)
	e.expectEachRowOnce()
}

func TestCopyKeepsTheEarlierFileUnlessRecordsMayFail(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	defer u.keepServer()()
	u.write("in.csv", "a,b\n1,x\n2\n3,z\n")
	u.write("out/t.csv", earlierFile)
	u.sluice(exitFailed, "copy", "file:in.csv", "file:out/t.csv")
	equal(t, "the file", read(t, filepath.Join(u.dir, "out", "t.csv")), earlierFile)
	u.sluice(exitCompleted, "copy", "file:in.csv", "file:out/t.csv", "--max-failed", "1", "--resume")
	equal(t, "the file", read(t, filepath.Join(u.dir, "out", "t.csv")), "a,b\n1,x\n3,z\n")
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	e := newExport(t, "orders.csv")
	e.release()
	e.target.Exec("UPDATE orders SET note = repeat('x', 600)")
	p := e.prepare("sh", "-c", `trap "" XFSZ; ulimit -f 20000; exec "$0" run shop.yaml --json`, binary).start()
	p.says("Running")
	e.awaitRun("out of room", func(run wire.Run) bool { return strings.Contains(fmt.Sprint(run), "make room") })
	p.signal(syscall.SIGTERM)
	stopped := p.exits(exitStopped).run()
	e.expectEarlier()

	resumed := e.sluice(exitCompleted, "run", "shop.yaml", "--resume", "--json").run()
	equal(t, "the records of both runs", stopped.Processed+resumed.Processed, exportRows)
	e.expectEachRowOnce()
}
