package replication_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/step"
)

const (
	dropKeys   = `, files: {p: "p_*.csv"}, settle: 0s`
	byFile     = "entities: [{name: p, net_change: file}]"
	byFileAtID = "entities: [{name: p, net_change: file, key: [id], deletes: mirror}]"
)

// numbered returns a file's lines, with the ids from first to last.
func numbered(first, last int) []string {
	lines := []string{"id,n"}
	for id := first; id <= last; id++ {
		lines = append(lines, fmt.Sprint(id, ",1"))
	}
	return lines
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) archive(name string) { w.must(os.Remove(filepath.Join(w.dir, name+".csv"))) }

func (w *world) grow(name, text string) {
	path := filepath.Join(w.dir, name+".csv")
	before, _ := os.ReadFile(path)
	w.must(os.WriteFile(path, append(before, text...), 0o600))
}

func (w *world) date(name string, at time.Time) {
	w.must(os.Chtimes(filepath.Join(w.dir, name+".csv"), at, at))
}

func TestEachFileOfADropFolderLandsOnce(t *testing.T) {
	each(t, append([]pair{{"csv", "mysql"}}, files...), func(w *world) {
		w.sourceKeys = dropKeys
		w.sync(byFile).completes(0, 0).says("no file p_*.csv is waiting")
		w.csv("p_2", "id,n", "1,1", "1,1", "2,1,too long")
		w.csv("p_3", "N; Id", "1;1")
		w.csv("p_4", "id,n")
		w.sync(byFile).completes(4, 1)
		w.sync(byFile).completes(0, 0)

		w.archive("p_2")
		w.date("p_3", time.Unix(1e9, 0))
		w.csv("p_1", "ID,n,more", "3,1,x") // late, and wider
		w.sync(byFile).completes(1, 0)
		w.csv("p_4", "n,id", "four,4")
		w.sync(byFile).completes(1, 0).says("read again: 1, such as p_4.csv")
		w.dst.Expect("SELECT id, count(*) FROM p GROUP BY id ORDER BY id", "1|3", "3|1", "4|1")
		w.dst.Expect("SELECT n FROM p WHERE id = 4", "four")
		w.expectFailures("line 4 …3 fields")
		for _, pass := range w.kept["p"] {
			for _, f := range pass {
				if f.File != "p_2.csv" {
					w.Errorf("the failed record is of the file %q", f.File)
				}
			}
		}

		w.rewinds = []step.Rewind{{Number: 1}}
		w.dst.Exec("DELETE FROM p WHERE id = 3")
		w.sync(byFile).completes(3, 0)
		w.dst.Expect("SELECT id, count(*) FROM p GROUP BY id ORDER BY id", "1|3", "3|1", "4|1")
		w.dst.Exec("DROP TABLE p")
		w.sync(byFile).completes(3, 0)
	})
}

func TestLaterFilesWinAndDeleteNothing(t *testing.T) {
	each(t, files, func(w *world) {
		w.sourceKeys = dropKeys
		w.csv("p_b", "id,n", "1,2")
		w.csv("p_a", "id,n", "1,1", "2,1")
		w.date("p_a", time.Unix(1e9, 0))
		w.sync(byFileAtID).completes(3, 0)
		w.csv("p_c", "id,n", "3,3")
		w.sync(byFileAtID).completes(1, 0).says("nothing is deleted")
		w.dst.Expect("SELECT * FROM p ORDER BY id", "1|2", "2|1", "3|3")
		w.rewinds = []step.Rewind{{Number: 1, To: "2010-01-01"}}
		w.sync(byFileAtID).completes(2, 0)
		w.sync(byFileAtID).completes(0, 0)
	})
}

func TestAStoppedFileIsTakenUpWhateverArrivesOrLeaves(t *testing.T) {
	t.Parallel()
	eachWay(t, files, []way{straight}, func(w *world) {
		w.sourceKeys = dropKeys
		w.csv("p_2", numbered(1, 1)...)
		w.csv("p_3", numbered(2, 3000)...)
		r := w.start(byFile).stopAfter("p", 2)
		w.archive("p_2")
		w.csv("p_1", "id,n,more", "3001,one,x")
		r.resume().completes(3000, 0).says("p_1.csv")

		w.csv("p_4", numbered(3002, 6000)...)
		w.start(byFile).stopAfter("p", 2)
		w.csv("p_0", numbered(6001, 6001)...)
		w.date("p_4", time.Unix(1e9, 0))
		w.must(w.sync(byFile).err) // not a resume
		w.dst.Expect("SELECT count(*), count(DISTINCT id) FROM p", "6001|6001")

		w.csv("p_5", numbered(7001, 9000)...)
		r = w.start(byFile).stopAfter("p", 1)
		w.csv("p_5", numbered(9001, 9002)...)
		r.resume().fails("p_5.csv was changed or removed")
		w.sync(byFile).fails("p_5.csv has changed", "deletes: keep")
		w.sync(byFile+"\ndeletes: keep").completes(2, 0).says("p_5.csv was changed or removed")
	})
}

func TestAFileThatGrowsGoesOnFromWhereItWasLeft(t *testing.T) {
	each(t, files, func(w *world) {
		w.sourceKeys = dropKeys
		w.grow("p_1", "id,n\n1,1\n1,1")
		w.sync(byFile).completes(2, 0)
		w.grow("p_1", "\n1,1\n2")
		w.sync(byFile).completes(2, 1).says("files that have grown")
		w.grow("p_1", ",2\n3,3")
		w.sync(byFile).completes(2, 0)
		w.grow("p_1", "3\n4,4\n")
		w.sync(byFile).completes(2, 1)
		w.dst.Expect("SELECT * FROM p ORDER BY id", "1|1", "1|1", "1|1", "2|2", "3|3", "4|4")
		if failures := fmt.Sprint(w.failures()); !strings.Contains(failures, "cut short") {
			w.Errorf("the failures are %s", failures)
		}

		w.must(os.Truncate(filepath.Join(w.dir, "p_1.csv"), 0)) // and is sent again
		w.sync(byFile).completes(0, 0)
		w.csv("p_1", "id,n", "1,1", "1,1", "1,1", "2,2", "3,33", "4,4", "5,5")
		w.sync(byFile).completes(1, 0)
	})
}

func TestWithAKeyARowThatWasCutShortIsMended(t *testing.T) {
	t.Parallel()
	eachWay(t, files, []way{straight}, func(w *world) {
		w.sourceKeys = dropKeys
		w.grow("p_2", "id,n\n1,1\n2,2")
		w.sync(byFileAtID).completes(2, 0)
		w.grow("p_2", "2\n")
		w.sync(byFileAtID).completes(1, 0).says("p_2.csv: line 3 was cut short")
		w.dst.Expect("SELECT * FROM p ORDER BY id", "1|1", "2|22")
		r := w.start(byFileAtID)
		r.reprocess = true
		r.finish().completes(0, 0).says("failed rows are not tried again")
	})
}

func TestAHalfReadFileMayGrowOrBeAwayForAWhile(t *testing.T) {
	t.Parallel()
	eachWay(t, files, []way{straight}, func(w *world) {
		w.sourceKeys = dropKeys
		w.csv("p_1", numbered(1, 3000)...)
		r := w.start(byFile).stopAfter("p", 1)
		w.csv("p_1", numbered(1, 9000)...)
		r.resume().fails("without --resume")
		w.start(byFile).stopAfter("p", 1)
		w.archive("p_1")
		w.sync(byFile).completes(0, 0)
		w.csv("p_1", numbered(1, 9000)...)
		w.must(w.sync(byFile).err)
		w.dst.Expect("SELECT count(*), count(DISTINCT id) FROM p", "9000|9000")
	})
}

func TestWithoutNetChangeEveryRunReadsTheSettledFiles(t *testing.T) {
	t.Parallel()
	const mirror = "entities: [{name: p, key: [id], deletes: mirror}]"
	eachWay(t, files, []way{straight}, func(w *world) {
		w.sourceKeys = `, files: {p: "p_*"}, settle: 1h`
		old := func(name string, lines ...string) {
			w.csv(name, lines...)
			w.date(name, time.Unix(1e9, 0))
		}
		old("p_1", numbered(1, 2000)...)
		old("p_2", numbered(2001, 2002)...)
		r := w.start(mirror).stopAfter("p", 1)
		w.csv("p_0", numbered(0, 0)...)
		w.must(os.WriteFile(filepath.Join(w.dir, "p_9.csv.part"), []byte("id,"), 0o600))
		r.resume().completes(2002, 0)

		w.csv("p_2", numbered(2001, 2001)...)
		w.sync(mirror).completes(2000, 0).says("p_0.csv and 1 more have not settled", "nothing is deleted")
		old("p_0", "id,n")
		old("p_2", numbered(2001, 2001)...)
		w.sync(mirror).completes(2001, 0).says("nothing is deleted, because p_0.csv has no rows")
		w.archive("p_0")
		w.sync(mirror).completes(2001, 0).says("1 deleted")
	})
}

func TestAnEmptyExportLeavesTheRows(t *testing.T) {
	t.Parallel()
	eachWay(t, files, []way{straight}, func(w *world) {
		for _, settings := range []string{"", ", deletes: mirror", ", key: [id]", ", key: [id], deletes: mirror", ", key: [id], deletes: soft"} {
			entities := "entities: [{name: p" + settings + "}]"
			w.dst.Exec("DROP TABLE IF EXISTS p")
			w.csv("p", numbered(1, 2)...)
			w.sync(entities).completes(2, 0)
			w.csv("p")
			w.sync(entities).completes(0, 0).says("the file is empty")
			w.csv("p", "id,n")
			if r := w.sync(entities); r.err != nil {
				r.fails("max_deletes")
			}
			w.dst.Expect("SELECT count(*) FROM p", "2")
		}
	})
}

func TestWhatIsLeftOutOrKeptAsTextIsTold(t *testing.T) {
	t.Parallel()
	eachWay(t, files, []way{straight}, func(w *world) {
		w.csv("p", "Sales", "", "id;day;sum", "1;01.02.2027;1,5", "2;02.02.2027;2", "Total;;3,5")
		w.sync("").completes(2, 0).says("line 1 was skipped as a title", "line 6 was skipped as totals", "DD.MM.YYYY or MM.DD.YYYY", `set decimal to ","`, "drop p and load it again")
		w.dst.Expect("SELECT * FROM p WHERE id < 2", "1|01.02.2027|1,5")
	})
}
