package replication_test

import "testing"

// mixedCase is a type of text that the source does not sort by its bytes.
func mixedCase(w *world) string {
	return "VARCHAR(9) COLLATE " + in(w.src, `"en-x-icu"`, "utf8mb4_general_ci", "NOCASE")
}

func TestKeysAreComparedInTheSourceUnderItsCollation(t *testing.T) {
	each(t, allPairs(), func(w *world) {
		w.src.Exec("CREATE TABLE t (region " + mixedCase(w) + ` NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (region, id));
			INSERT INTO t VALUES ('b', 1), ('b', 2), ('b', 3), ('A', 4), ('A', 5), ('A', 6), ('a', 7), ('a', 8), ('a', 9), ('B', 10), ('B', 11), ('B', 12)`)
		w.sync("").completes(12, 0)
		w.dst.ExpectExact("t", 12)
	})
}

func TestZeroAndEmptyTextAreKeysButNullAndRepeatsFail(t *testing.T) {
	each(t, eachSystem(), func(w *world) {
		w.src.Exec(`CREATE TABLE t (a INTEGER, b TEXT, v TEXT);
			INSERT INTO t VALUES (0, '', 'z'), (0, '', 'y'), (0, '', 'x'), (NULL, 'b', 'no a'), (1, NULL, 'no b'), (1, 'b', 'plain')`)
		for range 2 {
			w.sync("entities: [{name: t, key: [a, b]}]").completes(6, 4)
			w.dst.Expect("SELECT * FROM t ORDER BY a", "0||x", "1|b|plain")
			w.expectFailures("a=0…same key", "a=0…same key", "b=NULL…cannot be NULL", "a=NULL…cannot be NULL")
		}
	})
}

func TestKeysThatAreEqualButSpeltDifferentlyAreEachReadOnce(t *testing.T) {
	each(t, []pair{pgToSQLite, sqliteToSQLite}, func(w *world) {
		if w.src.IsPostgres() {
			w.src.Exec("CREATE TABLE t (k numeric, id int); INSERT INTO t VALUES (1.0, 1), (1.00, 2), (1, 3), (2, 4)")
		} else {
			w.src.Exec("CREATE TABLE t (k TEXT COLLATE NOCASE, id INT); INSERT INTO t VALUES ('aa', 1), ('AA', 2), ('aA', 3), ('b', 4)")
		}
		for i := 5; i <= 12; i++ {
			w.src.Exec("INSERT INTO t SELECT k, (SELECT max(id) + 1 FROM t) FROM t WHERE id = 2")
		}
		w.sync("entities: [{name: t, key: [k]}]").completes(12, 8)
		w.dst.ExpectExact("t", 4)
	})
}

func TestTwoKeysThatAreOneInTheTargetDoNotOverwriteEachOther(t *testing.T) {
	each(t, []pair{sqliteToPG, sqliteToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); INSERT INTO t VALUES ('07', 'first'), ('7', 'second'), ('8', 'other')")
		w.dst.Exec("CREATE TABLE t (k INTEGER, v TEXT)")
		for range 2 {
			w.sync("deletes: mirror").completes(3, 1)
			w.dst.Expect("SELECT * FROM t ORDER BY k", "7|first", "8|other")
			w.expectFailures("k=7…same in the target")
		}
		w.expectTables("t")
	})
}

func TestKeysThatDifferInCaseDoNotOverwriteEachOtherInACaselessTarget(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); INSERT INTO t VALUES ('A', 'first'), ('a', 'second')")
		w.dst.Exec("CREATE TABLE t (k TEXT COLLATE NOCASE PRIMARY KEY, v TEXT)")
		for range 2 {
			w.sync("").completes(2, 1)
			w.dst.Expect("SELECT * FROM t", "A|first")
		}
	})
}

func TestATableWithNoKeyKeepsItsRepeatedRows(t *testing.T) {
	each(t, eachSystem(), func(w *world) {
		const rows = "SELECT v FROM t ORDER BY v IS NULL, v"
		w.src.Exec("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('x'), ('x'), (NULL)")
		w.sync("").completes(3, 0)
		w.sync("").completes(3, 0)
		w.dst.Expect(rows, "x", "x", "∅")
		w.expectTables("t")
	})
}

func TestATableWithNoKeyIsReplacedOrSupplemented(t *testing.T) {
	each(t, alike, func(w *world) {
		const rows = "SELECT v FROM t ORDER BY v IS NULL, v"
		w.src.Exec("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('x'), ('old'), (NULL)")
		w.sync("").completes(3, 0)
		w.src.Exec("UPDATE t SET v = 'x' WHERE v = 'old'")
		w.sync("deletes: keep").completes(3, 0)
		w.dst.Expect(rows, "old", "x", "x", "∅")
		w.sync("").completes(3, 0).says("1 deleted")
		w.dst.Expect(rows, "x", "x", "∅")
	})
}

func TestAFileWithNoKeyAddsOnlyTheRowsThatTheTableLacks(t *testing.T) {
	each(t, files, func(w *world) {
		w.csv("t", "v,n", "x,1", "x,1", ",2")
		w.sync("").completes(3, 0)
		w.csv("t", "v,n", "x,1", ",2", "x,1", "x,1", "y,3")
		w.sync("").completes(5, 0)
		w.dst.Expect("SELECT * FROM t ORDER BY n", "x|1", "x|1", "x|1", "∅|2", "y|3")
	})
}

func TestTheLaterRowOfAFileWins(t *testing.T) {
	each(t, files, func(w *world) {
		w.dst.Exec("CREATE TABLE bare (id INTEGER, v TEXT); CREATE TABLE keyed (id INTEGER PRIMARY KEY, v TEXT)")
		for _, name := range []string{"bare", "keyed", "made"} {
			w.csv(name, "id,v", "1,first", "2,first", "2,last", "1,last", ",none")
		}
		w.sync("entities: [{name: bare, key: [id]}, keyed, {name: made, key: [id]}]").completes(15, 3)
		for _, name := range []string{"bare", "keyed", "made"} {
			w.dst.Expect("SELECT * FROM "+name+" ORDER BY id", "1|last", "2|last")
		}
		w.expectFailures("line 6…NULL", "line 6…NULL", "line 6…NULL")
	})
}

func TestKeysOfAFileThatDifferOnlyInTrailingZerosStayApart(t *testing.T) {
	each(t, files, func(w *world) {
		w.csv("sections", "number,title", "1.1,first", "1.10,tenth")
		w.sync("entities: [{name: sections, key: [number]}]").completes(2, 0)
		w.dst.Expect("SELECT * FROM sections ORDER BY title", "1.1|first", "1.10|tenth")
	})
}

func TestTheFilterIsBracketed(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 1000)
		w.sync(`entities: [{name: n, where: "id < 3 OR id > 998 -- the ends"}]`).completes(4, 0)
		w.dst.Expect("SELECT id FROM n ORDER BY id", "1", "2", "999", "1000")
		w.sync(`entities: [{name: n, where: "id < 3 OR id > 999"}]`).completes(3, 0).says("1 deleted")
		w.dst.Expect("SELECT id FROM n ORDER BY id", "1", "2", "1000")
	})
}

func TestATargetWithNoUniqueKeyGetsEachRowOnce(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 1000)
		w.dst.Exec("CREATE TABLE n (id INTEGER, note TEXT)")
		w.sync("").completes(1000, 0)
		w.src.Exec("UPDATE n SET note = 'changed' WHERE id % 2 = 0")
		w.sync("").completes(1000, 0)
		w.dst.ExpectExact("n", 1000)
		w.expectSame("SELECT * FROM n ORDER BY id")
	})
}

func TestAViewIsCopiedByItsDeclaredKey(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Numbers("n", 24)
		w.src.Exec("CREATE VIEW halves AS SELECT id / 2 AS id, upper(note) AS note FROM n WHERE id % 2 = 0")
		w.sync("entities: [{name: halves, key: [id]}]").completes(12, 0)
		w.expectSame("SELECT * FROM halves ORDER BY id")
	})
}
