package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/workflows/wire"
)

func TestFailedRecordsAreDroppedOnlyOnceTheUserHasSeenThem(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 0)
	d.dir = filepath.Dir(strings.TrimPrefix(d.db.URL, "sqlite:"))
	applyMap := func(source, block string) {
		d.write("shop.yaml", fmt.Sprintf(`name: shop
type: integration
connections: {db: {url: %q}, files: {url: "file:in"}}
maps: [{name: n, query: {from: %s, as: r}, blocks: [%s]}]`, d.db.URL, source, block))
		d.sluice(exitCompleted, "apply", "shop.yaml")
	}
	const failBlock = `{fail: '"no " + string(r.id)'}`
	d.write("in/n.csv", "id\n101\n")
	c := d.serve()
	applyMap("db.n", failBlock)
	failRows := func(rows string) {
		d.db.Exec("DELETE FROM n; INSERT INTO n (id) VALUES " + rows)
		c.ends(c.begin("shop").ID, wire.CompletedWithErrors)
	}
	type failedRecord struct {
		Reason   string
		Outdated bool
		Sequence int64
	}
	expectFailed := func(expected ...string) {
		t.Helper()
		var lines []string
		for _, record := range get[[]failedRecord](c.api, "/solutions/shop/failed?all=true") {
			lines = append(lines, fmt.Sprint(record.Reason, " outdated=", record.Outdated))
		}
		equal(t, "the failed records", strings.Join(lines, ", "), strings.Join(expected, ", "))
	}
	b := asAdmin(t, c)

	// Dismiss all spares what a run adds while its dialog is open.
	failRows("(1), (2)")
	b.open("/solutions/shop/failed")
	b.click("#dismiss-all")
	b.reads("#confirm", "(2)")
	failRows("(3)")
	b.reads("#tabs", "Failed records 3")
	b.click("#confirm .danger")
	b.reads("#toasts", "Dismissed 2 failed records.")
	expectFailed("no 3 outdated=false")

	// The API and the command line take the same bound.
	bound := fmt.Sprint(get[[]failedRecord](c.api, "/solutions/shop/failed")[0].Sequence)
	failRows("(4)")
	contains(t, d.sluice(exitCompleted, "dismiss", "shop", "--up-to", bound).stdout.String(), "dismissed: 1")
	contains(t, c.expect(http.StatusOK, "POST /solutions/shop/dismiss", `{"upTo": `+bound+`}`).body, `"dismissed":0`)
	c.refused(http.StatusConflict, "POST /solutions/shop/reprocess", `{"upTo": `+bound+`}`)

	// Reprocess all on a stale page takes only what the page listed.
	b.open("/solutions/shop/failed")
	b.suspendUpdates()
	failRows("(5)")
	applyMap("db.n", note("reprocessed"))
	b.click("#reprocess-all")
	b.reads("#toasts", "Reprocessing has started")
	c.ends(c.runs("shop")[0].ID, wire.CompletedSuccessfully)
	d.expectLog("reprocessed 4")

	// A Replication of the same name cannot reprocess the Map's records, and keeps them.
	d.sluice(exitCompleted, "remove", "shop")
	d.user.define("shop", d.db.URL, "sqlite:copy.db", "entities: [n]")
	d.sluice(exitCompleted, "apply", "shop.yaml")
	b.open("/solutions/shop/failed")
	b.reads("#outdated", "no 5")
	b.lacks("#reprocess-all")
	contains(t, d.sluice(exitCompleted, "dismiss", "shop").stdout.String(), "dismissed: 0")
	expectFailed("no 5 outdated=true")

	// A later pass over a keyless file leaves the earlier records on the page.
	applyMap("files.n", failBlock)
	expectFailed("no 5 outdated=false")
	c.ends(c.begin("shop").ID, wire.CompletedWithErrors)
	d.write("in/n.csv", "id\n102\n103\n")
	c.ends(c.begin("shop").ID, wire.CompletedWithErrors)
	b.reads("#failed", "no 102", "no 103")
	b.reads("#outdated", "no 5", "no 101")
	b.click("#dismiss-all")
	b.click("#confirm .danger")
	b.lacks("#failed")
	expectFailed("no 5 outdated=true", "no 101 outdated=true")
	b.click("#dismiss-all-outdated")
	b.click("#confirm .danger")
	b.lacks("#outdated")
	expectFailed()
}
