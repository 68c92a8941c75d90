package replication_test

import (
	"errors"
	"testing"

	"github.com/sluice/sluice/internal/step"
)

func TestARejectedRowFailsAloneAndLandsOnceItCan(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 1000)
		w.dst.Exec("CREATE TABLE n (id INTEGER, note TEXT, CONSTRAINT not_550 CHECK (id <> 550))")
		w.sync("").completes(1000, 1)
		w.dst.Expect("SELECT count(*), count(DISTINCT id) FROM n", "999|999")
		w.expectFailures("id=550…not_550")

		w.dst.Exec("ALTER TABLE n RENAME TO checked; CREATE TABLE n AS SELECT * FROM checked")
		w.sync("").completes(1000, 0)
		w.dst.ExpectExact("n", 1000)
		w.expectFailures()
	})
}

func TestAMalformedRowOfAFileFailsWithItsLine(t *testing.T) {
	each(t, files, func(w *world) {
		w.csv("t", "id;note", "1;a", "2;b;extra", "3", `4;"two`, `lines"`, "5;e", "6;f", "7;g")
		for range 2 { // the second run is staged
			w.sync("").completes(7, 2)
			w.dst.Expect("SELECT id FROM t ORDER BY id", "1", "4", "5", "6", "7")
			w.expectFailures("line 3 …3 fields", "line 4 …1 field")
		}
	})
}

func TestARowThatMatchesSeveralFails(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 2)
		w.dst.Exec("CREATE TABLE n (id INTEGER, note TEXT); INSERT INTO n VALUES (1, 'a'), (1, 'b')")
		w.sync("").completes(2, 1)
		w.dst.Expect("SELECT * FROM n ORDER BY id, note", "1|a", "1|b", "2|row 2")
		w.expectFailures("id=1…several")
	})
}

func TestMaxFailedEndsTheRunOnlyWhenItIsPassed(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Numbers("a", 100)
		w.src.Numbers("b", 100)
		w.src.Numbers("c", 1)
		w.dst.Exec("CREATE TABLE a (id INTEGER CHECK (id > 2), note TEXT); CREATE TABLE b (id INTEGER CHECK (id > 2), note TEXT)")
		for _, limit := range []string{"3", "1.5%"} {
			if r := w.sync("max_failed: " + limit); !errors.Is(r.err, step.ErrTooManyFailed) {
				w.Errorf("max_failed: %s gave %v", limit, r.err)
			}
		}
		w.expectTables("a", "b")
		w.sync("max_failed: 4").completes(201, 4)
		w.sync("max_failed: 2%").completes(201, 4)
	})
}
