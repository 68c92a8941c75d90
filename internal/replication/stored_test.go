package replication_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
)

// formatOne is what the first release left in a target, when it was stopped after four rows of a second run.
const formatOne = `
	CREATE TABLE n (id integer PRIMARY KEY, note text);
	INSERT INTO n VALUES (1, 'row 1'), (2, 'row 2'), (3, 'row 3'), (4, 'row 4'), (50, 'stale'), (500, 'gone');
	CREATE TABLE _sluice_scratch_af590f336113cbac (id integer, _sluice_n bigint);
	INSERT INTO _sluice_scratch_af590f336113cbac VALUES (1, 0), (2, 0), (3, 1), (4, 2);
	CREATE TABLE _sluice_checkpoints (store_id text, solution text, step text, key_range text, fence_run bigint, fence_attempt bigint, state text,
		PRIMARY KEY (store_id, solution, step, key_range));
	INSERT INTO _sluice_checkpoints VALUES ('20c991b2-3ffe-4b66-b4b3-5f86cb774541', 'test', 'n', '', 1799078336615, 2,
		'{"version":1,"origin":"01a2e16c-d867-73c9-a2a5-b60348ad9688","run":"01a2e16c-d867-73c9-a2a5-b60348ad9688","processed":4,"failed":0,"pass":"001799078336615.000000002.000000001","failures":0,"done":false,"state":{"shape":"fccd69470d4d550b","method":"merge","sweeps":true,"position":"AgICCA==","read":4,"pace":{"rows":0,"fastest":32326349}}}')`

// shapeOne is that release's hash of the source, which covers its address.
func shapeOne(address, schema string) string {
	return fmt.Sprintf("%x", xxhash.Sum64String(`["postgres://`+address+` (schema `+schema+`)" "id" "integer" "note" "text"] [0]`))
}

func TestACheckpointOfTheFirstReleaseIsResumed(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		recorded := shapeOne("127.0.0.1:5545/engine_rel", "a")
		if !strings.Contains(formatOne, recorded) {
			w.Fatalf("the recorded shape is not %s", recorded)
		}
		source, _ := url.Parse(w.src.URL)
		w.dst.Exec(strings.Replace(formatOne, recorded, shapeOne(source.Host+source.Path, w.src.Query("SELECT current_schema()")), 1))
		w.large(12_000) // so that the rest is divided
		w.store, w.fence = "20c991b2-3ffe-4b66-b4b3-5f86cb774541", connector.Fence{Run: 1799078336615, Attempt: 2}
		r := w.start("deletes: mirror")
		r.origin = "01a2e16c-d867-73c9-a2a5-b60348ad9688"
		if err := r.job.CheckResume(w.Context(), w.store, r.origin); err != nil {
			w.Fatal(err)
		}
		w.dst.Exec("INSERT INTO n VALUES (50000, 'gone')")
		r.together("n").completes(12_000-4, 0)
		w.dst.ExpectExact("n", 12_000)
		w.dst.Expect("SELECT note, count(*) FROM n WHERE id > 4 GROUP BY 1", "row|11996")
		w.expectTables("n")
	})
}
