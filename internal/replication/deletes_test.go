package replication_test

import (
	"testing"

	"github.com/sluice/sluice/internal/step"
)

func TestSoftDeletesMarkARowUntilItComesBack(t *testing.T) {
	each(t, eachSystem(), func(w *world) {
		const marked = "SELECT id FROM n WHERE _sluice_deleted_at IS NOT NULL"
		w.src.Numbers("n", 3)
		w.sync("deletes: soft").completes(3, 0)
		w.src.Exec("DELETE FROM n WHERE id = 2")
		w.sync("deletes: soft").completes(2, 0).says("1 marked as deleted")
		w.dst.Expect(marked, "2")
		w.src.Exec("INSERT INTO n VALUES (2, 'back')")
		w.sync("deletes: soft").completes(3, 0)
		w.dst.Expect(marked)
		w.expectSame("SELECT id, note FROM n ORDER BY id")
	})
}

func TestARowThatComesBackIsUnmarkedEvenWhenNothingMayBeDeleted(t *testing.T) {
	each(t, files, func(w *world) {
		const soft = "entities: [{name: n, key: [id], deletes: soft, columns: {id: {type: int}}}]"
		w.csv("n", "id", "1", "2", "3")
		w.sync(soft).completes(3, 0)
		w.csv("n", "id", "1", "3")
		w.sync(soft).completes(2, 0)
		w.csv("n", "id", "1", "2", "3x")
		w.sync(soft).completes(3, 1).says("nothing is deleted")
		w.dst.Expect("SELECT id FROM n WHERE _sluice_deleted_at IS NULL ORDER BY id", "1", "2", "3")
	})
}

func TestATableThatSluiceDidNotCreateKeepsItsRowsUnlessAsked(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 2)
		w.dst.Numbers("n", 3)
		w.sync("").completes(2, 0)
		w.dst.ExpectExact("n", 3)
		w.sync("deletes: soft").fails("_sluice_deleted_at", "only tables that it created")
		w.sync("deletes: mirror").completes(2, 0)
		w.dst.ExpectExact("n", 2)
	})
}

func TestAStoppedScanDeletesNothing(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 30)
		w.sync("").completes(30, 0)
		w.src.Exec("UPDATE n SET note = 'changed'; DELETE FROM n WHERE id = 1")
		r := w.start("").stopAfter("n", 2)
		w.dst.ExpectExact("n", 30)
		r.resume().completes(29, 0)
		w.expectSame("SELECT * FROM n ORDER BY id")
	})
}

func TestARowThatFailsToLoadIsNotDeleted(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 3)
		w.src.Exec("UPDATE n SET note = CASE id WHEN 1 THEN 'bad' WHEN 2 THEN '2' ELSE '-3' END")
		w.dst.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, note INTEGER CHECK (note > 0)); INSERT INTO n VALUES (1, 7), (3, 7), (4, 7)")
		w.sync("deletes: mirror").completes(3, 2)
		w.dst.Expect("SELECT * FROM n ORDER BY id", "1|7", "2|2", "3|7")
	})
}

func TestWithNoKeyOneRejectedRowRulesOutDeleting(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Exec("CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (1), (-2), (3)")
		w.dst.Exec("CREATE TABLE t (v INTEGER CHECK (v > 0)); INSERT INTO t VALUES (1), (2)")
		w.sync("deletes: mirror").completes(3, 1).says("nothing is deleted")
		w.dst.Expect("SELECT v FROM t ORDER BY v", "1", "2", "3")
		w.expectFailures("constraint")
	})
}

func TestAnEmptiedSourceFailsAndTheRowsStay(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Exec("CREATE TABLE keyed (id INTEGER PRIMARY KEY); CREATE TABLE bare (id INTEGER); INSERT INTO keyed VALUES (1); INSERT INTO bare VALUES (1)")
		w.sync("").completes(2, 0)
		w.src.Exec("DELETE FROM keyed; DELETE FROM bare")
		w.sync("").fails("1 of the 1 rows of keyed", "1 of the 1 rows of bare", "max_deletes")
		w.dst.Expect("SELECT * FROM keyed, bare", "1|1")
		w.sync("max_deletes: 100%").completes(0, 0)
		w.dst.Expect("SELECT * FROM keyed UNION ALL SELECT * FROM bare")
		w.expectTables("bare", "keyed")
	})
}

func TestDeletingMostOfALargeTableNeedsMaxDeletes(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Numbers("n", 102)
		w.sync("").completes(102, 0)
		w.src.Exec("DELETE FROM n WHERE id > 50")
		w.sync("").fails("52 of the 102 rows")
		w.sync("max_deletes: 51").fails("52 of the 102 rows")
		w.dst.ExpectExact("n", 102)
		w.sync("max_deletes: 52").completes(50, 0)
		w.dst.ExpectExact("n", 50)
	})
}

func TestTwoSolutionsOnOneTableDeleteNoneOfEachOthersRows(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 4)
		for _, name := range []string{"low", "high", "low"} {
			w.solution = name
			where := map[string]string{"low": "id < 4", "high": "id = 4"}[name]
			if r := w.sync("entities: [{name: n, deletes: mirror, where: " + where + "}]"); r.err != nil {
				w.Fatal(r.err)
			}
		}
		w.dst.ExpectExact("n", 4)
	})
}

func TestASolutionThatJoinsInMidRunKeepsItsRows(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"keyed": "PRIMARY KEY", "keyless": ""} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, alike, []way{straight}, func(w *world) {
				const low = "entities: [{name: n, where: id < 4}]"
				w.src.Exec("CREATE TABLE n (id INTEGER " + key + "); INSERT INTO n VALUES (1), (2), (3), (4)")
				w.sync(low).completes(3, 0)
				r := w.start(low)
				s := r.supervise("n")
				s.advanced = func(step.Progress) {
					s.advanced, w.solution = nil, "other"
					w.sync("entities: [{name: n, where: id = 4}]").completes(1, 0)
				}
				if report, err := r.copy(s, false); err != nil || !report.Done || !hasAll(report.Notes, []string{"the Solution other"}) {
					w.Errorf("the run gave %+v, %v", report, err)
				}
				w.dst.ExpectExact("n", 4)
			})
		})
	}
}

func TestTwoEntitiesOfOneSolutionShareATable(t *testing.T) {
	each(t, alike, func(w *world) {
		const both = "entities: [n, {name: more, into: n}]"
		w.src.Numbers("n", 2)
		w.src.Exec("CREATE TABLE more (id INTEGER PRIMARY KEY); INSERT INTO more VALUES (3)")
		w.sync(both).completes(3, 0)
		w.sync(both).completes(3, 0).says("the entity more writes to it too")
		w.dst.ExpectExact("n", 3)
	})
}

func TestADroppedOrEmptiedTableIsLoadedInFullAgain(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 12)
		for _, loss := range []string{"DROP TABLE n", "DELETE FROM n"} {
			r := w.start("").stopAfter("n", 1)
			w.dst.Exec(loss)
			r.resume().completes(1+12, 0)
			w.dst.ExpectExact("n", 12)
		}
	})
}

func TestATableMadeInPlaceOfOursIsNotOurs(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 2)
		w.sync("").completes(2, 0)
		w.dst.Exec("DROP TABLE n")
		w.dst.Numbers("n", 3)
		w.sync("").completes(2, 0)
		w.dst.ExpectExact("n", 3)
	})
}
