package replication_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/compare"
	"github.com/sluice/sluice/internal/step"
)

var fileTargets = append([]pair{{"csv", "mysql"}}, files...)

const selectPrices = "SELECT sku, price FROM prices ORDER BY sku, price"

func TestCorrectedKeylessFileIsRefusedUntilKeyOrDeletesIsSet(t *testing.T) {
	each(t, fileTargets, func(w *world) {
		w.csv("prices", "sku,price", "a,10", "b,20")
		w.sync("").completes(2, 0)
		w.sync("").completes(2, 0)
		w.csv("prices", "sku,price", "a,10", "b,20", "c,30")
		w.sync("").completes(3, 0)

		w.csv("prices", "sku,price", "a,11", "b,20", "c,30")
		for range 2 {
			w.sync("").fails("ambiguous", "set key", "deletes: mirror", "deletes: keep")
		}
		w.dst.Expect(selectPrices, "a|10", "b|20", "c|30")

		w.sync("entities: [{name: prices, key: sku}]").completes(3, 0)
		w.dst.Expect(selectPrices, "a|11", "b|20", "c|30")
		w.csv("prices", "sku,price", "a,12", "b,20", "c,30")
		w.sync("deletes: keep").completes(3, 0)
		w.expectCounts(w.verifies("deletes: keep"), compare.Counts{Same: 3, Kept: 1})
		w.verifies("", "extra a 11")
		w.sync("deletes: mirror").completes(3, 0)
		w.dst.Expect(selectPrices, "a|12", "b|20", "c|30")
	})
}

func TestKeylessSourceIsAppendedToAnExistingTableOnlyOnce(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE prices (sku TEXT, price INTEGER); INSERT INTO prices VALUES ('a', 10)")
		w.dst.Exec("CREATE TABLE prices (sku TEXT, price INTEGER); INSERT INTO prices VALUES ('z', 1)")
		w.sync("").completes(1, 0)
		w.sync("").completes(1, 0)
		w.src.Exec("UPDATE prices SET price = 11")
		w.sync("").fails("ambiguous")
		w.dst.Expect(selectPrices, "a|10", "z|1")
	})
}

func TestCorrectedKeylessJSONFileAndAPIAreRefused(t *testing.T) {
	each(t, fromAPI[2:], func(w *world) {
		records := []string{`{"sku":"a","price":10}`}
		api := w.serve("", &records)
		w.sync("").completes(1, 0)
		api.Do(func() { records = []string{`{"sku":"a","price":11}`} })
		w.sync("").fails("ambiguous")
		w.dst.Expect("SELECT price FROM items", "10")

		w.inlet, w.sourceKeys = "", ""
		w.writeFile("prices.json", `[{"sku":"a","price":10}]`)
		w.sync("").completes(1, 0)
		w.writeFile("prices.json", `[{"sku":"a","price":11}]`)
		w.sync("").fails("ambiguous")
	})
}

func (w *world) writeFile(name, content string) {
	w.Helper()
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

func TestCorrectedKeylessFileInADropDirectoryIsRefused(t *testing.T) {
	each(t, files[1:], func(w *world) {
		w.sourceKeys = dropKeys
		const intoOther = "entities: [{name: p, into: other}]"
		w.csv("p_1", "id,n", "1,1", "2,1")
		w.sync(intoOther).completes(2, 0)
		w.csv("p_1", "id,n", "1,5", "2,1")
		w.sync(intoOther).fails("ambiguous")

		w.sync(byFile).completes(2, 0)
		w.csv("p_1", "id,n", "1,6", "2,1")
		w.sync(byFile).fails("p_1.csv has changed", "set key", "deletes: keep")
		w.sync(byFile + "\ndeletes: mirror").fails("p_1.csv has changed")
		w.rewinds = []step.Rewind{{Number: 1}}
		for range 2 {
			w.sync(byFile).fails("ambiguous")
		}
		w.dst.Expect("SELECT id, n FROM p ORDER BY id", "1|5", "2|1")
		w.sync(byFileAtID).completes(2, 0)
		w.dst.Expect("SELECT id, n FROM p ORDER BY id", "1|6", "2|1")
	})
}

func TestSupersededRowsOfAFileAreCounted(t *testing.T) {
	each(t, fileTargets, func(w *world) {
		const expectedNote = "3 rows superseded by a later row with the same key (id)"
		w.dst.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)")
		// Repeats are adjacent, and far enough apart to be in different writes. The failed row is not superseded.
		w.csv("t", append(numbered(1, 400), "400,2", "1,1", "1,3", "2,many")...)
		for _, settings := range []string{"", "", "deletes: mirror"} {
			w.sync(settings).completes(404, 1).says(expectedNote)
			w.dst.Expect("SELECT id, n FROM t WHERE n > 1 ORDER BY id", "1|3", "400|2")
		}
		w.csv("t", append(numbered(1, 400), "400,2", "1,1", "1,3")...)
		verdict := w.verdicts("", 0)[0]
		if verdict.Superseded != 3 || !hasAll(verdict.Notes[0], []string{expectedNote}) {
			w.Errorf("the verdict is %+v, expected 3 superseded rows", verdict)
		}
		w.csv("t", numbered(1, 400)...)
		if notes := strings.Join(w.sync("").completes(400, 0).notes, ""); notes != "" {
			w.Errorf("a file with no repeated key has the notes %q", notes)
		}
		w.expectTables("t")
	})
}

func TestSupersededRecordsOfAnAPIAreCounted(t *testing.T) {
	each(t, fromAPI[2:], func(w *world) {
		records := []string{`{"id":1}`, `{"id":2}`, `{"id":3}`, `{"id":1}`}
		api := w.serve("key: id", &records)
		w.sync(eachPage).completes(4, 0).says("1 row superseded")
		// A delete makes the run list the keys a second time, which must not count.
		api.Do(func() { records = []string{`{"id":1}`, `{"id":2}`, `{"id":1,"n":2}`} })
		w.sync(eachPage+"deletes: mirror").completes(3, 0).says("1 row superseded", "1 deleted")
	})
}
