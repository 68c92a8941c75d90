package replication_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/compare"
	"github.com/sluice/sluice/internal/replication"
)

func (w *world) verdicts(settings string, limit int) (verdicts []replication.Verdict) {
	w.Helper()
	if err := w.job(settings).Verify(w.Context(), limit, func(v replication.Verdict) { verdicts = append(verdicts, v) }); err != nil {
		w.Fatal(err)
	}
	return verdicts
}

// verifies checks all that verify lists, each as "kind key column: source → target", and returns the first entity's counts.
func (w *world) verifies(settings string, want ...string) compare.Counts {
	w.Helper()
	var got []string
	verdicts := w.verdicts(settings, 100)
	for _, v := range verdicts {
		if got = append(got, v.Lacks...); v.Problem != "" {
			w.Fatalf("%s was not compared: %s", v.Name, v.Problem)
		}
		for _, row := range v.Rows {
			words := []string{string(row.Kind)}
			for _, field := range row.Key {
				words = append(words, field.Value.String())
			}
			for _, c := range row.Columns {
				words = append(words, fmt.Sprintf("%s: %s → %s", c.Column, c.Source, c.Target))
			}
			if row.Reason != "" {
				words = append(words, fmt.Sprint("line ", row.Line))
			}
			got = append(got, slices.Repeat([]string{strings.Join(words, " ")}, int(row.Times))...)
		}
	}
	if !slices.Equal(got, want) {
		w.Errorf("verify lists\n%.3000s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return verdicts[0].Counts
}

func (w *world) expectCounts(got, want compare.Counts) {
	w.Helper()
	if got != want {
		w.Errorf("verify counts %+v, want %+v", got, want)
	}
}

func TestVerifyNamesEachRowThatDiffers(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Numbers("n", 50)
		w.sync("").completes(50, 0)
		w.expectCounts(w.verifies(""), compare.Counts{Same: 50})
		w.dst.Exec(`UPDATE n SET note = 'Row 7' WHERE id = 7; UPDATE n SET note = NULL WHERE id = 8; UPDATE n SET note = 'row 9 ' WHERE id = 9;
			DELETE FROM n WHERE id = 20; INSERT INTO n VALUES (99, 'x')`)
		got := w.verifies("", "different 7 note: row 7 → Row 7", "different 8 note: row 8 → NULL", "different 9 note: row 9 → row 9 ", "missing 20", "extra 99")
		w.expectCounts(got, compare.Counts{Same: 46, Different: 3, Missing: 1, Extra: 1})
		if v := w.verdicts("", 2)[0]; len(v.Rows) != 2 || v.Counts != got {
			w.Errorf("with a limit of 2, the verdict is %+v", v)
		}
		w.sync("").completes(50, 0)
		w.verifies("")
	})
}

func TestVerifyWritesNothingAndSaysWhatTheTargetLacks(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		w.src.Numbers("n", 2)
		w.verifies("", "the table n", "missing 1", "missing 2")
		if _, err := w.dst.Try("SELECT * FROM _sluice_tables"); err == nil {
			w.Error("verify made the ledger")
		}
		w.sync("").completes(2, 0)
		w.src.Exec("ALTER TABLE n ADD more INTEGER; UPDATE n SET more = 5 WHERE id = 2")
		w.verifies("", "the column more", "different 2 more: 5 → NULL")
	})
}

func TestVerifyFollowsTheDefinition(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		const settings = `entities: [{name: t, into: u, where: "id < 2 OR id > 2", exclude_columns: [card],
			columns: {amt: {into: amount, type: "decimal(6,2)"}, n: {type: text}}}]`
		w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, card TEXT, amt TEXT, n INTEGER); INSERT INTO t VALUES (1, 'a', '1.5', 7), (2, 'b', '2', 7), (3, 'c', '03', 7)")
		oneLine := strings.ReplaceAll(settings, "\n\t\t\t", " ")
		w.sync(oneLine).completes(2, 0)
		w.src.Exec("UPDATE t SET card = 'changed'; UPDATE t SET amt = 'changed' WHERE id = 2")
		w.expectCounts(w.verifies(oneLine), compare.Counts{Same: 2})
		w.dst.Exec("UPDATE u SET amount = '1.51', n = '07' WHERE id = 1")
		w.verifies(oneLine, "different 1 amt: 1.5 → 1.51 n: 7 → 07")
	})
}

func TestVerifyTakesAMarkedRowAsGone(t *testing.T) {
	for settings, mark := range map[string]string{"deletes: soft": "_sluice_deleted_at", "audit_columns: scribe": `"SCRIBE_DELETEDON"`} {
		t.Run(settings, func(t *testing.T) {
			once(t, eachSystem(), func(w *world) {
				w.src.Numbers("n", 3)
				w.sync(settings).completes(3, 0)
				w.src.Exec("DELETE FROM n WHERE id = 3")
				w.verifies(settings, "extra 3")
				w.sync(settings).completes(2, 0)
				w.expectCounts(w.verifies(settings), compare.Counts{Same: 2})
				w.dst.Exec("UPDATE n SET " + mark + " = '2027-01-01 00:00:00' WHERE id = 1")
				w.verifies(settings, "missing 1")
			})
		})
	}
}

func TestVerifyLeavesOutRowsThatNoRunWouldDelete(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		w.src.Numbers("n", 4)
		const low, high = "entities: [{name: n, where: id < 3}]", "entities: [{name: n, where: id > 2}]"
		w.sync("").completes(4, 0)
		w.verifies(low, "extra 3", "extra 4")
		w.expectCounts(w.verifies(low+"\ndeletes: keep"), compare.Counts{Same: 2, Kept: 2})
		w.solution = "other"
		w.sync(high).completes(2, 0)
		w.solution = "test"
		w.expectCounts(w.verifies(low), compare.Counts{Same: 2, Kept: 2})
	})
}

func TestVerifyCountsRowsThatHaveNoKey(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Exec("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('x'), ('x'), ('x'), (NULL), ('')")
		w.sync("").completes(5, 0)
		w.expectCounts(w.verifies(""), compare.Counts{Same: 5})
		w.dst.Exec("DELETE FROM t WHERE v = 'x'; INSERT INTO t VALUES ('x'), (NULL)")
		w.verifies("", "extra NULL", "missing x", "missing x")
	})
}

func TestVerifyNeedsNoCommonCollation(t *testing.T) {
	once(t, []pair{sqliteToPG}, func(w *world) {
		w.src.Exec("CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY); INSERT INTO t VALUES ('a'), ('B'), ('_'), ('é'), ('Z')")
		w.dst.Exec(`CREATE TABLE t (k text COLLATE "C" PRIMARY KEY)`)
		w.sync("").completes(5, 0)
		w.verifies("")
		w.dst.Exec("UPDATE t SET k = 'b' WHERE k = 'B'")
		w.verifies("deletes: mirror", "missing B", "extra b")
	})
}

func TestVerifyReadsAFileAsARunDoes(t *testing.T) {
	once(t, files, func(w *world) {
		const keyed = "entities: [{name: t, key: [id]}]"
		w.csv("t", "id,zip,price,day,paid", "1,00420,1.10,2027-01-31,true", "2,old,2,2027-02-01,false", "2,new,2,2027-02-01,false", "3,short")
		w.sync(keyed).completes(4, 1)
		w.expectCounts(w.verifies(keyed, "missing line 5"), compare.Counts{Same: 2, Missing: 1})
		w.dst.Exec("UPDATE t SET zip = '420', price = '1.1' WHERE id = 1; UPDATE t SET zip = 'old' WHERE id = 2")
		w.verifies(keyed, "missing line 5", "different 1 zip: 00420 → 420 price: 1.10 → 1.1", "different 2 zip: new → old")
	})
}

// The target holds what a careless copy would have made of each value.
func TestVerifyCatchesALossyConversion(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		var want []string
		for i, c := range []struct{ from, value, to, became string }{
			{"numeric", "1.23456", "numeric(12,2)", "1.23"},
			{"numeric", "1.10", "numeric", "1.1"},
			{"numeric", "0.1000000000000000000001", "float8", "0.1"},
			{"bigint", "9007199254740993", "float8", "9.007199254740992e+15"},
			{"float8", "1.5", "bigint", "2"},
			{"float8", "0.123456789012", "real", "0.12345679"},
			{"integer", "3", "boolean", "true"},
			{"text", "abcd", "varchar(3)", "abc"},
			{"timestamp", "2027-01-01 10:00:00.4", "timestamp(0)", "2027-01-01 10:00:00"},
			{"timestamp", "2027-01-01 10:00:00", "date", "2027-01-01"},
			{"timestamp", "2027-01-01 10:00:00", "timestamptz", "2027-01-01 10:00:00+00:00"},
			{"json", "[9007199254740993]", "jsonb", "[9007199254740992]"},
			{"json", `{"a":1,"a":2}`, "jsonb", `{"a": 2}`},
		} {
			const table = "CREATE TABLE t%02d (id int PRIMARY KEY, v %s); INSERT INTO t%02[1]d VALUES (1, '%[3]s');"
			w.src.Exec(fmt.Sprintf(table, i, c.from, c.value))
			w.dst.Exec(fmt.Sprintf(table, i, c.to, c.became))
			want = append(want, fmt.Sprintf("different 1 v: %s → %s", c.value, c.became))
		}
		w.verifies("", want...)
	})
}

func TestVerifyAcceptsATargetsOwnSpellingOfAValue(t *testing.T) {
	once(t, []pair{pgToPG}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, n numeric, j json, s text, d date, f float8, r float8, b int, z tstzrange);
			INSERT INTO t VALUES (1, 1.5, '{"b":1e2,  "a":"\u00e9"}', 'a', '2027-01-31', 4611686018427387904, 0.1::real, 1, '[2027-01-01 00:00+00,)')`)
		w.dst.Exec("CREATE TABLE t (id numeric(5,1) PRIMARY KEY, n numeric(9,4), j jsonb, s char(4), d timestamp, f bigint, r real, b boolean, z tstzrange)")
		w.dst.URL = withSetting(w.dst.URL, "timezone=Asia/Tokyo")
		w.sync("").completes(1, 0)
		w.verifies("")
	})
}

func TestVerifyGoesOnAfterAnEntityThatCannotBeCompared(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		w.src.Numbers("a", 1)
		w.src.Numbers("b", 1)
		w.sync("").completes(2, 0)
		if v := w.verdicts("entities: [{name: a, where: nonsense = 1}, b]", 1); !strings.Contains(v[0].Problem, "nonsense") || v[1].Same != 1 {
			w.Errorf("the verdicts are %+v", v)
		}
	})
}
