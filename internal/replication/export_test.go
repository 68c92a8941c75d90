package replication_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/replication"
	"github.com/sluice/sluice/internal/step"
)

var (
	exports  = []pair{{"postgres", "files"}, {"sqlite", "files"}}
	fromLite = exports[1:]
)

// exporting runs a case whose target is the folder out.
func exporting(t *testing.T, pairs []pair, ways []way, test func(w *world)) {
	t.Parallel()
	eachWay(t, pairs, ways, func(w *world) {
		w.into("out")
		test(w)
	})
}

func (w *world) into(path string) { w.outlet = "file:" + path }

func (w *world) file(name string) string {
	w.Helper()
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	if err != nil {
		w.Fatal(err)
	}
	return string(content)
}

func (w *world) expectFile(name, want string) {
	w.Helper()
	if got := w.file(name); got != want {
		w.Errorf("%s has %d bytes: %.300q, want %d: %.300q", name, len(got), got, len(want), want)
	}
}

// expectOut checks all that the folder out holds, hidden or not.
func (w *world) expectOut(want ...string) {
	w.Helper()
	entries, _ := os.ReadDir(filepath.Join(w.dir, "out"))
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		w.Errorf("the folder has %q, want %q", got, want)
	}
}

func (w *world) expectVerified(settings string) {
	w.Helper()
	err := w.job(settings).Verify(w.Context(), 5, func(v replication.Verdict) {
		if v.Differs() || v.Problem != "" || v.Same == 0 {
			w.Errorf("verify gave %+v", v)
		}
	})
	if err != nil {
		w.Fatal(err)
	}
}

const manyRows = 3000

// counting fills the table t, and returns it as CSV.
func (w *world) counting(key string) string {
	w.src.Exec(fmt.Sprintf(`CREATE TABLE t (id integer NOT NULL %s, name text);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO t SELECT i, 'n' || i FROM n`, key, manyRows))
	var csv strings.Builder
	csv.WriteString("id,name\n")
	for i := 1; i <= manyRows; i++ {
		fmt.Fprintf(&csv, "%d,n%[1]d\n", i)
	}
	return csv.String()
}

func TestAFileHasEachRowOnce(t *testing.T) {
	for name, key := range map[string]string{"with a key": "PRIMARY KEY", "without": ""} {
		t.Run(name, func(t *testing.T) {
			exporting(t, exports, ways, func(w *world) {
				want := w.counting(key)
				w.sync("").completes(manyRows, 0)
				w.expectFile("out/t.csv", want)
				w.expectOut("t.csv")
				w.expectVerified("")
			})
		})
	}
}

func TestAStoppedExportLeavesTheEarlierFile(t *testing.T) {
	exporting(t, exports, []way{straight}, func(w *world) {
		want := w.counting("PRIMARY KEY")
		w.sync("").completes(manyRows, 0)
		w.src.Exec("UPDATE t SET name = 'x' WHERE id IN (1, 3000)")
		r := w.start("").stopAfter("t", 1)
		w.expectFile("out/t.csv", want)

		w.src.Exec("UPDATE t SET name = 'late' WHERE id = 2")
		r.resume().completes(manyRows, 0)
		w.expectFile("out/t.csv", strings.NewReplacer("\n1,n1\n", "\n1,x\n", ",n3000\n", ",x\n").Replace(want))
		w.expectOut("t.csv")
	})
}

func TestRowsWithANullKeyAreWrittenOnceThoughTheyMove(t *testing.T) {
	exporting(t, append([]pair{{"mysql", "files"}}, exports...), []way{straight}, func(w *world) {
		w.src.Numbers("n", 600)
		w.src.Exec("CREATE TABLE t (code integer UNIQUE, id bigint); INSERT INTO t SELECT CASE WHEN id < 9 THEN id END, id FROM n ORDER BY id")
		const settings = "entities: [{name: t, key: [code]}]"
		r := w.start(settings).stopAfter("t", 1)
		w.src.Exec("DELETE FROM t WHERE code IS NULL; INSERT INTO t SELECT NULL, id FROM n WHERE id >= 9 ORDER BY id DESC")
		r.resume().completes(600, 0)
		w.expectVerified("entities: [t]")
	})
}

func TestAbandonedDraftsGoWithTheNextRun(t *testing.T) {
	exporting(t, fromLite, []way{straight}, func(w *world) {
		want := w.counting("PRIMARY KEY")
		w.start("").stopAfter("t", 1)
		w.solution = "other"
		w.start("").stopAfter("t", 1)
		w.expectOut(".t.csv.sluice")
		w.sync("").completes(manyRows, 0)
		w.expectFile("out/t.csv", want)
		w.expectOut("t.csv")
	})
}

func TestALostDraftIsNotPublishedShort(t *testing.T) {
	for name, harm := range map[string]func(string) error{"removed": os.Remove, "cut": func(path string) error { return os.Truncate(path, 100) }} {
		t.Run(name, func(t *testing.T) {
			exporting(t, fromLite, []way{straight}, func(w *world) {
				want := w.counting("PRIMARY KEY")
				r := w.start("").stopAfter("t", 1)
				drafts, _ := filepath.Glob(filepath.Join(w.dir, "out", ".t.csv.sluice", "*"))
				if err := harm(drafts[0]); err != nil {
					w.Fatal(err)
				}
				r.resume().fails("t.csv", "gone or cut short", "from its start")
				if _, err := os.Stat(filepath.Join(w.dir, "out", "t.csv")); !errors.Is(err, fs.ErrNotExist) {
					w.Fatalf("the file is there: %v", err)
				}
				w.sync("").completes(manyRows, 0)
				w.expectFile("out/t.csv", want)
				w.expectOut("t.csv")
			})
		})
	}
}

func TestAnExportTakesTheEntitysSettings(t *testing.T) {
	exporting(t, exports, ways, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id integer PRIMARY KEY, amt text, secret text);
			INSERT INTO t VALUES (3, '1.5', 'x'), (1, '2', 'x'), (2, 'many', 'x'), (4, '9', 'x')`)
		const settings = `entities: [{name: t, into: sums.tsv, where: id < 4, exclude_columns: [id], columns: {secret: {into: s}, amt: {type: "decimal(5,2)"}}}]`
		w.sync(settings).completes(3, 1).says("lacks the 1 that failed")
		w.expectFile("out/sums.tsv", "amt\ts\n2.00\tx\n1.50\tx\n")
		w.expectFailures("id=2…amt…not a number")
	})
}

func TestAFileIsNotEmptiedUnasked(t *testing.T) {
	exporting(t, fromLite, []way{straight}, func(w *world) {
		want := w.counting("PRIMARY KEY")
		w.sync("").completes(manyRows, 0)
		w.src.Exec("DELETE FROM t WHERE id > 1000")
		w.sync("").fails("t.csv has 3000 rows and would be left with 1000", "max_deletes")
		w.solution = "other" // which has to count the file's rows
		w.sync("").fails("t.csv has 3000 rows and would be left with 1000")
		w.src.Exec("DELETE FROM t")
		w.sync("").fails("left with 0")
		w.expectFile("out/t.csv", want)
		w.sync("max_deletes: 100%").completes(0, 0)
		w.expectFile("out/t.csv", "id,name\n")
		w.sync("").completes(0, 0)
		w.expectOut("t.csv")
	})
}

func TestARecordThatFailsKeepsItsRowInTheEarlierFile(t *testing.T) {
	exporting(t, fromLite, ways, func(w *world) {
		w.src.Exec("CREATE TABLE t (id integer PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, '東')")
		w.targetKeys = ", encoding: windows-1252"
		w.sync("").completes(3, 1)
		const first = "id,name\n1,a\n2,b\n"
		w.expectFile("out/t.csv", first)

		w.src.Exec("UPDATE t SET name = iif(id = 2, '東', 'x')")
		r := w.sync("")
		r.fails("t.csv stays as it is", "1 of the 3 records failed", "max_failed")
		r.resume().fails("t.csv stays as it is")
		w.expectFailures("id=2…has no '東'")
		w.expectFile("out/t.csv", first)

		w.sync("max_failed: 1").completes(3, 1)
		w.expectFile("out/t.csv", "id,name\n1,x\n3,x\n")
		w.expectOut("t.csv")
	})
}

func TestAFileVerifiesThoughItHasOneNullAndTrimsNames(t *testing.T) {
	exporting(t, exports[:1], []way{straight}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id integer PRIMARY KEY, a json, b jsonb, " c" text);
			INSERT INTO t VALUES (1, ' null ', 'null', 'null'), (2, NULL, NULL, NULL), (3, '"null"', '[null]', '')`)
		for _, format := range []string{"jsonl", "csv", "parquet", "xlsx"} {
			w.into("out/t." + format)
			w.sync("").completes(3, 0)
			w.expectVerified("")
		}
	})
}

func TestAFileIsWrittenFromMySQL(t *testing.T) {
	exporting(t, []pair{{"mysql", "files"}}, []way{stopped}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id varchar(9) PRIMARY KEY, n bigint unsigned, d decimal(30,5), f float, b blob, flag tinyint(1), at datetime(6), span time, j json);
			INSERT INTO t VALUES ('a', 18446744073709551615, 1.5, 0.1, x'00ff', 2, '2027-01-31 00:00:00.000001', '23:59:59', '{"a": 1}'),
				('b', NULL, NULL, NULL, '', 0, NULL, '01:00:00', 'null')`)
		for _, format := range []string{"csv", "jsonl", "parquet", "xlsx"} {
			w.into("out/t." + format)
			w.sync("").completes(2, 0)
			w.expectVerified("")
		}
		w.expectFile("out/t.csv", `id,n,d,f,b,flag,at,span,j
a,18446744073709551615,1.50000,0.1,\x00ff,2,2027-01-31 00:00:00.000001,23:59:59,"{""a"": 1}"
b,,,,\x,0,,01:00:00,null
`)
	})
}

func TestTooManyFailuresLeaveTheEarlierFile(t *testing.T) {
	exporting(t, fromLite, []way{straight}, func(w *world) {
		want := w.counting("PRIMARY KEY")
		w.sync("").completes(manyRows, 0)
		w.src.Exec("UPDATE t SET name = '東' WHERE id = 2999")
		w.targetKeys = ", encoding: windows-1252"
		r := w.sync("max_failed: 0")
		if !errors.Is(r.err, step.ErrTooManyFailed) || !errors.Is(r.resume().err, step.ErrTooManyFailed) {
			w.Errorf("the run or its resume ended with %v", r.err)
		}
		w.expectFailures(`id=2999…windows-1252 has no '東'`)
		w.expectFile("out/t.csv", want)
	})
}

func TestWhatAFileCannotHonourIsRefused(t *testing.T) {
	exporting(t, fromLite, []way{straight}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id integer PRIMARY KEY, n integer); CREATE TABLE "../up" (n); CREATE TABLE u (n)`)
		for settings, words := range map[string]string{
			"entities: [{name: t, net_change: n}]":            "net_change needs a table",
			"entities: [t]\ndeletes: keep":                    "deletes: keep needs a table",
			"entities: [t]\naudit_columns: scribe":            "audit_columns needs a table",
			"entities: [../up]":                               "a file's name cannot",
			"entities: [{name: t, into: .profile}]":           "hidden",
			"entities: [t, {name: u, into: T}]":               "both t and u would be written to",
			"entities: [{name: t, columns: {n: {into: id}}}]": `would both be "id"`,
			"entities: [{name: t, exclude_columns: [id, n]}]": "no column is left",
			"entities: [{name: t, into: t.parquet.gz}]":       "cannot be gzipped",
		} {
			w.sync(settings).fails(words)
		}
		w.into("out/one.csv")
		w.sync("entities: [t, u]").fails("both t and u", "folder")
		w.into(strings.TrimPrefix(w.src.URL, "sqlite:"))
		w.sync("entities: [t]").fails("for a database write sqlite:")
		w.targetKeys = ", format: csv"
		w.sync("entities: [t]").fails("is the source")
		w.expectOut()
	})
}

func TestAFileIsNotReplacedFromPartOfADropFolder(t *testing.T) {
	exporting(t, []pair{{"csv", "files"}}, []way{straight}, func(w *world) {
		w.csv("p1", "n", "1")
		w.csv("p2", "n", "2")
		w.sourceKeys = ", files: {p: 'p*.csv'}, settle: 0s"
		w.sync("").completes(2, 0)
		w.csv("p2", "n")
		w.sync("").fails("p.csv stays as it is", "p2.csv has no rows")
		w.expectFile("out/p.csv", "n\n1\n2\n")
	})
}

func TestAFileGoesToAFileAsItIsSpelt(t *testing.T) {
	exporting(t, []pair{{"csv", "files"}}, ways, func(w *world) {
		w.csv("t", "zip;price;day;ok", "00420;1,50;31.01.2027;TRUE", "1e5;2;;false", "x")
		w.sync("").completes(3, 1)
		w.expectFile("out/t.csv", "zip,price,day,ok\n00420,\"1,50\",31.01.2027,TRUE\n1e5,2,,false\n")

		w.sourceKeys, w.targetKeys = `, decimal: ",", date_format: DD.MM.YYYY`, ", date_format: MM/DD/YYYY"
		w.sync("max_failed: 1").completes(3, 1)
		w.expectFile("out/t.csv", "zip,price,day,ok\n00420,1.50,01/31/2027,true\n1e5,2,,false\n")

		w.into("copy.csv")
		w.sync("").fails("lies in its folder")
	})
}
