package mapping_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/step"
)

// writing runs a case in which the connection out is a folder that is not there yet.
func writing(t *testing.T, ways []way, test func(w *world)) {
	on(t, []string{"sqlite", "postgres"}, ways, func(w *world) {
		w.connections = "out: {url: 'file:out'}"
		test(w)
	})
}

var everyWay = []way{straight, stopped, crashing}

// expectOut checks all that the folder holds, by names and contents in turn.
func (w *world) expectOut(want ...string) {
	w.Helper()
	var got []string
	entries, _ := os.ReadDir(filepath.Join(w.dir, "out"))
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(w.dir, "out", entry.Name()))
		got = append(got, entry.Name(), string(content))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		w.Errorf("the folder has %.500q, want %.500q", got, want)
	}
}

func TestAFileHasTheRowsInTheOrderOfItsRecords(t *testing.T) {
	writing(t, everyWay, func(w *world) {
		w.src.Numbers("n", 40)
		w.dst.Exec("CREATE TABLE seen (id integer CHECK (id <> 7))")
		w.play(`blocks:
- create: {into: out.report, set: {kind: '"head"', id: r.id}}
- for_each: {in: "[1, 2]", as: i, blocks: [{create: {into: out.report, set: {id: r.id, line: i * 0.5}}}]}
- create: {into: dst.seen, set: {id: r.id}}
- {if: r.id == 30, then: [{create: {into: out.last.tsv, set: {a: r.id, b: "[r.id]"}}}, exit]}`).expect(30, 1)
		want := []byte("kind,id,line\n")
		for id := 1; id <= 30; id++ {
			if id != 7 {
				want = fmt.Appendf(want, "head,%d,\n,%[1]d,0.5\n,%[1]d,1.0\n", id)
			}
		}
		w.expectOut("last.tsv", "a\tb\n30\t[30]\n", "report.csv", string(want))
		w.dst.Expect("SELECT count(*), count(DISTINCT id) FROM seen", "29|29")
	})
}

func TestAFileWaitsForItsWaitingRecords(t *testing.T) {
	writing(t, everyWay, func(w *world) {
		w.src.Numbers("n", 2)
		const text = "blocks: [{create: {into: out.log, set: {id: r.id, at: 1}}}, {wait: 30ms}, {create: {into: out.log, set: {id: r.id, at: 2}}}]"
		w.start(text).until(func() bool { return w.waits().Count > 0 })
		w.expectOut(".log.csv.sluice", "")
		w.play(text).expectCounts(3, 0) // the kept record, and then a whole pass
		w.expectOut("log.csv", "id,at\n1,1\n1,2\n2,1\n2,2\n")
	})
}

func TestAMapThatEndsBadlyLeavesTheEarlierFile(t *testing.T) {
	writing(t, []way{straight}, func(w *world) {
		w.src.Numbers("n", 3)
		const create = "{create: {into: out.r, set: {id: r.id}}}"
		w.play("blocks: [{if: r.id == 2, then: [{fail: '\"no\"'}]}, "+create+"]").expect(3, 1)
		w.reprocess("blocks: [" + create + "]").expectError("run the Solution again")
		w.play("blocks: [" + create + ", {if: r.id == 3, then: [{exit: {error: enough}}]}]").expectError("enough")
		w.play("blocks: [continue, " + create + "]").expectError("has 2 rows and would be left with 0")
		w.expectOut(".r.csv.sluice", "", "r.csv", "id\n1\n3\n")
		w.settings = "max_deletes: 100%"
		w.play("blocks: [continue, "+create+"]").expect(3, 0)
		w.expectOut("r.csv", "id\n")
	})
}

func TestAFailedRecordLeavesAllOfAMapsEarlierFiles(t *testing.T) {
	writing(t, everyWay, func(w *world) {
		w.src.Numbers("n", 3)
		const a, b, fail = "{create: {into: out.a, set: {id: r.id}}}", "{create: {into: out.b, set: {id: r.id}}}", `{if: r.id == 2, then: [{fail: '"no"'}]}`
		w.play("blocks: ["+b+"]").expect(3, 0)
		text := "blocks: [" + a + ", " + b + ", " + fail + "]"
		w.play(text).expectError("b.csv stays as it is, because 1 of the 3 records failed")
		w.expectOut(".a.csv.sluice", "", ".b.csv.sluice", "", "b.csv", "id\n1\n2\n3\n")
		w.settings = "max_failed: 50%"
		w.play(text).expect(3, 1)
		w.expectOut("a.csv", "id\n1\n3\n", "b.csv", "id\n1\n3\n")
	})
}

func TestARowThatTheFileCannotHoldFailsItsWholeRecord(t *testing.T) {
	writing(t, []way{straight}, func(w *world) {
		w.connections = "out: {url: 'file:out', encoding: windows-1252}"
		w.csv("names", "id,name", "1,é", "2,東")
		w.play("query: {from: files.names, as: r}\nblocks: [{create: {into: out.a, set: {id: r.id}}}, {create: {into: out.b, set: {name: r.name}}}]").expect(2, 1)
		w.expectOut("a.csv", "id\n1\n", "b.csv", "name\n\xe9\n")
	})
}

func TestADryRunWritesNoFile(t *testing.T) {
	writing(t, []way{straight}, func(w *world) {
		w.src.Numbers("n", 3)
		job, _ := w.job("blocks: [{create: {into: out.r, set: {id: r.id}}}]")
		all, err := job.DryRun(w.Context(), w.store.ID(), func(name string) step.Shelf { return w.store.Shelf("test", name, "") }, 1)
		if w.must(err); len(all) != 1 || all[0].Blocks[0].Does != "would create id=1" {
			w.Errorf("the dry run gave %+v", all)
		}
		if _, err := os.Stat(filepath.Join(w.dir, "out")); err == nil {
			w.Error("the folder was made")
		}
	})
}

func TestWhatAMapsFileCannotHonourIsRefused(t *testing.T) {
	writing(t, []way{straight}, func(w *world) {
		w.src.Numbers("n", 1)
		w.src.Exec("CREATE TABLE sent (id integer)")
		w.csv("names", "id", "1")
		w.connections += ", one: {url: 'file:out/r.csv'}, drop: {url: 'file:.', files: {all: 'n*.csv'}, settle: 0s}"
		for text, words := range map[string]string{
			"blocks: [{upsert: {into: out.r, match: {id: r.id}}}]":                                                                               "takes only create",
			"blocks: [{execute: {connection: out, sql: SELECT 1}}]":                                                                              "takes only create",
			"blocks: [{create: {into: out.r, as: x, set: {id: r.id}}}]":                                                                          "no result to name",
			"blocks: [{create: {into: out.../r, set: {id: r.id}}}]":                                                                              "a file's name cannot",
			"query: {from: src.n, as: r, net_change: id}\nblocks: [CREATE]":                                                                      "with net_change",
			"blocks: [CREATE, {delete: {into: src.n, match: {id: r.id}}}]":                                                                       "changes src.n, which it reads",
			"blocks: [CREATE, {execute: {connection: src, sql: DELETE FROM n}}]":                                                                 "execute may change",
			"blocks: [CREATE, {create: {into: one.x, set: {id: r.id}}}]":                                                                         "would replace it through one.x",
			"query: {from: drop.all, as: r}\nblocks: [{create: {into: files.new, set: {a: 1}}}]":                                                 "reads it as drop.all",
			"query: {from: files.names, as: r}\nblocks: [{create: {into: files.names, set: {a: 1}}}]":                                            "reads it as files.names",
			"query: {from: src.n, as: r, where: id NOT IN (SELECT id FROM sent)}\nblocks: [CREATE, {create: {into: src.sent, set: {id: r.id}}}]": "changes src.sent",
		} {
			w.play(strings.ReplaceAll(text, "CREATE", "{create: {into: out.r, set: {id: r.id}}}")).expectError(words)
		}
		w.expectOut()
	})
}
