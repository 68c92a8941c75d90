package replication_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/step"
)

// kind is one way in which a pass under net change finds its rows. Every kind must give the same result.
type kind struct{ name, key, deletes string }

var kinds = []kind{
	{"by stamp alone", "INTEGER PRIMARY KEY", "keep"},
	{"beside the target's keys", "INTEGER PRIMARY KEY", "mirror"},
	{"by text keys", "VARCHAR(9) NOT NULL PRIMARY KEY", "mirror"},
	{"with no index", "INTEGER", "mirror"},
}

// eachKind runs a case on every system and in every kind.
// The table t has the columns id, v and at, and settings takes further keys of its entity.
func eachKind(t *testing.T, how way, test func(w *world, k kind, settings func(more string) string)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			eachWay(t, eachSystem(), []way{how}, func(w *world) {
				w.src.Exec("CREATE TABLE t (id " + k.key + ", v INTEGER, at TIMESTAMP)")
				test(w, k, func(more string) string {
					return "entities: [{name: t, key: [id], net_change: at, deletes: " + k.deletes + ", " + more + "}]"
				})
			})
		})
	}
}

const (
	ancient, old, recent = "'2019-01-01 00:00:00'", "'2020-01-01 00:00:00'", "'2021-01-01 12:00:00'"
	threeRows            = "INSERT INTO t VALUES (1, 1, " + ancient + "), (2, 2, " + old + "), (3, 3, " + recent + ")"
	idsAndValues         = "SELECT id, v FROM t ORDER BY id"
)

func TestALaterRunCopiesOnlyWhatIsStampedWithinTheLookback(t *testing.T) {
	eachKind(t, stopped, func(w *world, _ kind, settings func(string) string) {
		w.src.Exec(threeRows + ", (4, 4, NULL), (9, 9, '2200-01-01 00:00:00')")
		w.sync(settings("")).completes(5, 0)
		// Row 5 was stamped before that run, and commits after it. Row 2 changes with no new stamp.
		w.src.Exec("INSERT INTO t VALUES (5, 5, '2021-01-01 11:51:00'), (6, 6, NULL); UPDATE t SET v = 0 WHERE v IN (2, 4)")
		w.sync(settings("")).completes(5, 0)
		w.dst.Expect(idsAndValues, "1|1", "2|2", "3|3", "4|0", "5|5", "6|6", "9|9")
		w.src.Exec("UPDATE t SET v = 7, at = '2022-01-01 00:00:00' WHERE v = 1")
		w.sync(settings("")).completes(6, 0)
		w.sync(settings("")).completes(4, 0)
		w.dst.Expect("SELECT v FROM t WHERE id = '1'", "7")
	})
}

func TestRowsThatShareAStampArriveOnceEach(t *testing.T) {
	eachKind(t, straight, func(w *world, _ kind, settings func(string) string) {
		w.src.Exec("INSERT INTO t VALUES (5, 5, " + old + "), (6, 6, " + old + "), (7, 7, " + old + ")")
		w.start(settings("lookback: 0s")).stopAfter("t", 1).resume().completes(3, 0)
		w.src.Exec("INSERT INTO t VALUES (1, 1, " + old + ")")
		w.sync(settings("lookback: 0s")).completes(4, 0)
		w.dst.Expect(idsAndValues, "1|1", "5|5", "6|6", "7|7")
	})
}

func TestAStoppedPassLeavesTheMarkAndAMovingStampSkipsNoRow(t *testing.T) {
	eachKind(t, straight, func(w *world, _ kind, settings func(string) string) {
		w.src.Exec(threeRows)
		w.sync(settings("")).completes(3, 0)
		w.src.Exec("UPDATE t SET v = 0, at = '2022-01-01 00:00:00'; UPDATE t SET at = '2023-01-01 00:00:00' WHERE v = 0 AND id = '1'")
		w.start(settings("")).stopAfter("t", 1)
		r := w.start(settings("")).stopAfter("t", 1)
		w.src.Exec("UPDATE t SET v = 8, at = '2024-01-01 00:00:00' WHERE id = '1'")
		r.resume().completes(3, 0)
		w.dst.Expect(idsAndValues, "1|0", "2|0", "3|0")
		w.sync(settings("")).completes(1, 0)
		w.expectSame(idsAndValues)
	})
}

func TestAFailedRowIsTriedAgainWhateverItsStamp(t *testing.T) {
	eachKind(t, abandoned, func(w *world, k kind, settings func(string) string) {
		w.src.Exec(threeRows)
		w.dst.Exec("CREATE TABLE t (id " + k.key + ", v INTEGER CHECK (v <> 1), at TIMESTAMP); INSERT INTO t VALUES (1, 0, NULL)")
		w.sync(settings("")).completes(3, 1)
		w.sync(settings("")).completes(2, 1)
		w.expectFailures("id=1")
		w.dst.Expect(idsAndValues, "1|0", "2|2", "3|3")
		w.src.Exec("UPDATE t SET v = 5 WHERE v = 1")
		w.sync(settings("")).completes(2, 0)
		w.expectFailures()
		w.expectSame(idsAndValues)
		w.sync(settings("")).completes(1, 0)
	})
}

func TestMoreFailuresThanACheckpointNamesHaveEveryRowReadAgain(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		const settings = "entities: [{name: n, net_change: id, lookback: 0s, columns: {note: {type: int}}}]"
		w.src.Numbers("n", 1100)
		w.sync(settings).completes(1100, 1100)
		w.src.Exec("UPDATE n SET note = id")
		w.dst.Exec("INSERT INTO n VALUES (1, 0)")
		w.sync(settings).completes(1100, 0)
		w.sync(settings).completes(1, 0)
		w.dst.ExpectExact("n", 1100)
	})
}

func TestDeletesAreFoundUnderNetChangeAndARowComesBackWithItsOldStamp(t *testing.T) {
	t.Parallel()
	for _, k := range kinds[1:] {
		for deletes, live := range map[string]string{"mirror": "1 = 1", "soft": "_sluice_deleted_at IS NULL"} {
			t.Run(k.name+"/"+deletes, func(t *testing.T) {
				eachWay(t, eachSystem(), []way{straight}, func(w *world) {
					settings := "entities: [{name: t, key: [id], net_change: at, where: v >= 0, deletes: " + deletes + "}]"
					ids := "SELECT id FROM t WHERE " + live + " ORDER BY id"
					w.src.Exec("CREATE TABLE t (id " + k.key + ", v INTEGER, at TIMESTAMP); " + threeRows + ", (4, 4, " + old + ")")
					w.sync(settings).completes(4, 0)
					w.src.Exec("DELETE FROM t WHERE v = 1; UPDATE t SET v = -4 WHERE v = 4")
					w.start(settings).stopAfter("t", 1)
					w.dst.Expect(ids, "1", "2", "3", "4")
					w.sync(settings).completes(1, 0).says("2 ")
					w.dst.Expect(ids, "2", "3")
					w.src.Exec("INSERT INTO t VALUES (1, 7, " + ancient + ")")
					w.dst.Exec("DELETE FROM t WHERE v = 2")
					w.sync(settings).completes(3, 0)
					w.dst.Expect("SELECT v FROM t WHERE "+live+" ORDER BY id", "7", "2", "3")
					w.src.Exec("DELETE FROM t")
					w.sync(settings).fails("max_deletes")
					w.dst.Expect(ids, "1", "2", "3")
				})
			})
		}
	}
}

func TestOldRowsAreCopiedAgainWhenWhatIsCopiedChanges(t *testing.T) {
	t.Parallel()
	eachWay(t, eachSystem(), []way{straight}, func(w *world) {
		settings := func(more string) string { return "entities: [{name: t, net_change: at, deletes: keep, " + more + "}]" }
		again := func(more string, rows int64) {
			w.Helper()
			w.start(settings(more)).stopAfter("t", 1) // the next run must still know that the table is incomplete
			w.sync(settings(more)).completes(rows, 0)
			w.sync(settings(more)).completes(1, 0)
		}
		w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER, at TIMESTAMP); " + threeRows)
		again("where: id > 1, exclude_columns: [v, at]", 2)
		again("exclude_columns: [v, at]", 3)
		again("", 3)
		w.src.Exec("ALTER TABLE t ADD COLUMN more INTEGER DEFAULT 9")
		again("", 3)
		for _, loss := range []string{"DROP TABLE t", "DELETE FROM t", "ALTER TABLE t DROP COLUMN more"} {
			w.dst.Exec(loss)
			again("", 3)
			w.expectSame("SELECT id, v, more FROM t ORDER BY id")
		}
		again("into: u, columns: {at: {into: changed}, v: {type: text}}", 3)
		w.dst.Expect("SELECT count(changed), max(v) FROM u", "3|3")
	})
}

func TestATableThatTwoEntitiesShareIsFilledAgainByBoth(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		const both = "entities: [{name: n, net_change: id, lookback: 0s}, {name: more, into: n, net_change: id, lookback: 0s}]"
		w.src.Numbers("n", 2)
		w.src.Exec("CREATE TABLE more (id INTEGER PRIMARY KEY); INSERT INTO more VALUES (3), (4)")
		w.sync(both).completes(4, 0)
		w.sync(both).completes(2, 0)
		w.dst.Exec("DROP TABLE n")
		w.sync(both).completes(4, 0)
		w.dst.ExpectExact("n", 4)
	})
}

func TestARewindHasRowsCopiedAgainOnce(t *testing.T) {
	eachKind(t, straight, func(w *world, _ kind, settings func(string) string) {
		w.src.Exec(threeRows)
		w.sync(settings("")).completes(3, 0)
		w.dst.Exec("UPDATE t SET v = 0")
		w.rewinds = []step.Rewind{{Number: 1, To: "2019-06-01"}}
		w.sync(settings("")).completes(2, 0)
		w.sync(settings("")).completes(1, 0)
		w.dst.Expect(idsAndValues, "1|0", "2|2", "3|3")
		w.rewinds = append(w.rewinds, step.Rewind{Number: 2})
		w.sync(settings("")).completes(3, 0)
		w.expectSame(idsAndValues)
	})
}

func TestNetChangeMissesNoRowInAnyZoneAcrossAChangeOfTheClocks(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{"UTC", "Europe/Berlin", "America/Los_Angeles"} {
		t.Run(zone, func(t *testing.T) {
			eachWay(t, eachSystem(), []way{straight}, func(w *world) {
				if w.src.IsPostgres() {
					w.src.URL = withSetting(w.src.URL, "TimeZone="+zone)
				}
				const settings = "entities: [{name: t, net_change: at, deletes: keep}]"
				w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, at TIMESTAMPTZ)")
				// Berlin's clocks go back at 01:00. Each run after the first also gets a row that commits late.
				at := time.Date(2020, 10, 25, 0, 20, 0, 0, time.UTC)
				for id := range 4 {
					stamp := func(late time.Duration) string {
						return at.Add(time.Duration(id)*30*time.Minute-late).Format(time.DateTime) + in(w.src, "+00", "", "+00:00")
					}
					w.src.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, '%s'), (%d, '%s')", 2*id+1, stamp(39*time.Minute), 2*id+2, stamp(0)))
					if r := w.sync(settings); r.err != nil {
						w.Fatal(r.err)
					}
					w.dst.ExpectExact("t", 2*id+2)
				}
			})
		})
	}
}

func TestAChangedRowDoesNotOverwriteAnOldOneWhoseKeyItMeets(t *testing.T) {
	each(t, []pair{sqliteToPG, sqliteToSQLite}, func(w *world) {
		const settings = "entities: [{name: t, net_change: at}]"
		w.src.Exec("CREATE TABLE t (id TEXT NOT NULL PRIMARY KEY, v INTEGER, at TIMESTAMP); INSERT INTO t VALUES ('07', 1, " + old + "), ('8', 2, " + recent + ")")
		w.dst.Exec("CREATE TABLE t (id INTEGER, v INTEGER, at TIMESTAMP)")
		w.sync(settings).completes(2, 0)
		w.src.Exec("INSERT INTO t VALUES ('7', 3, " + recent + ")")
		w.sync(settings).completes(3, 1)
		w.dst.Expect(idsAndValues, "7|1", "8|2")
	})
}

func TestNetChangeNeedsItsColumnAndAKeyUnlessAGlobAsksForIt(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, v BOOLEAN, at TIMESTAMP); CREATE TABLE bare (at TIMESTAMP); INSERT INTO bare VALUES (NULL)")
		w.src.Exec("INSERT INTO t VALUES (1, 1, " + old + "), (2, 1, " + recent + ")")
		w.sync("entities: [{name: t, net_change: ats}]").fails(`"ats"`, `"at"`)
		w.sync("entities: [{name: t, net_change: v}]").fails("needs a time or a rising whole number")
		w.sync("entities: [{name: bare, net_change: at}]").fails("needs a key")
		w.sync(`entities: [{name: "*", net_change: at}]`).completes(3, 0).says("every row is read")
		w.sync(`entities: [{name: "*", net_change: at}]`).completes(2, 0)
	})
}

func TestAWidenedColumnIsCopiedAgain(t *testing.T) {
	once(t, []pair{sqliteToPG}, func(w *world) {
		const settings = "entities: [{name: t, net_change: at}]"
		w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, v BOOLEAN, at TIMESTAMP); INSERT INTO t VALUES (1, 1, " + old + "), (2, 0, " + recent + ")")
		w.sync(settings).completes(2, 0)
		w.src.Exec("INSERT INTO t VALUES (3, 'n/a', " + recent + ")")
		w.sync(settings).completes(3, 0)
		w.dst.Expect(idsAndValues, "1|1", "2|0", "3|n/a")
	})
}

func TestADeleteDoesNotCascadeToARowThatHasMoved(t *testing.T) {
	once(t, []pair{sqliteToPG}, func(w *world) {
		const tables = `CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1), (2), (3);
			CREATE TABLE c (id INTEGER PRIMARY KEY, p INTEGER REFERENCES p ON DELETE CASCADE); INSERT INTO c VALUES (1, 1);`
		w.src.Exec(tables + "UPDATE c SET p = 2; DELETE FROM p WHERE id = 1")
		w.dst.Exec(tables + "CREATE TABLE notes (c INTEGER REFERENCES c ON DELETE CASCADE); INSERT INTO notes VALUES (1)")
		w.sync("deletes: mirror").completes(3, 0)
		w.dst.Expect("SELECT (SELECT count(*) FROM p), (SELECT p FROM c), (SELECT count(*) FROM notes)", "2|2|1")
	})
}

func TestAFileHasNetChangeToo(t *testing.T) {
	each(t, files, func(w *world) {
		const settings = "entities: [{name: t, key: [id], net_change: at}]"
		w.csv("t", "id,v,at", "1,1,2020-01-01", "2,2,2021-01-01")
		w.sync(settings).completes(2, 0)
		w.csv("t", "id,v,at", "1,0,2020-01-01", "2,0,2022-01-01", "3,0,")
		w.sync(settings).completes(2, 0)
		w.dst.Expect(idsAndValues, "1|1", "2|0", "3|0")
	})
}
