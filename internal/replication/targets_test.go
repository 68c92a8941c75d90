package replication_test

import "testing"

func TestGeneratedColumnsAreLeftOutAndIDsAreKept(t *testing.T) {
	each(t, alike, func(w *world) {
		w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, twice INTEGER); INSERT INTO t VALUES (5, 1, 0), (9, 2, 0)")
		id := "INTEGER"
		if w.dst.IsPostgres() {
			id = "int GENERATED ALWAYS AS IDENTITY"
		} else if w.dst.IsMySQL() {
			id = "int AUTO_INCREMENT"
		}
		w.dst.Exec("CREATE TABLE t (id " + id + " PRIMARY KEY, n INTEGER, twice INTEGER GENERATED ALWAYS AS (n * 2) STORED)")
		w.sync("").completes(2, 0)
		w.src.Exec("UPDATE t SET n = 3 WHERE id = 9")
		w.sync("").completes(2, 0)
		w.dst.Exec("INSERT INTO t (n) VALUES (4)")
		w.dst.Expect("SELECT * FROM t ORDER BY id", "5|1|2", "9|3|6", "10|4|8")
	})
}

func TestAnIdentityColumnOutsideTheKeyDoesNotBlockUpdates(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.src.Exec("CREATE TABLE t (id int, code text PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a', 'old'), (2, 'b', 'old')")
		w.dst.Exec("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, code text PRIMARY KEY, v text)")
		w.sync("").completes(2, 0)
		w.src.Exec("UPDATE t SET v = 'new', id = id * id")
		w.sync("").completes(2, 1)
		w.dst.Expect("SELECT * FROM t ORDER BY code", "1|a|new", "2|b|old")
		w.expectFailures("code=b…id")
	})
}

func TestASequenceNeverMovesBack(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("n", 2)
		w.dst.Exec("CREATE TABLE n (id serial PRIMARY KEY, note text); ALTER SEQUENCE n_id_seq RESTART WITH 5000")
		w.sync("").completes(2, 0)
		w.dst.Expect("SELECT nextval('n_id_seq')", "5000")
	})
}

func TestAPartitionedSourceGivesEachRowOnce(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec(`CREATE TABLE n (id int PRIMARY KEY) PARTITION BY HASH (id);
			CREATE TABLE n0 PARTITION OF n FOR VALUES WITH (MODULUS 2, REMAINDER 0); CREATE TABLE n1 PARTITION OF n FOR VALUES WITH (MODULUS 2, REMAINDER 1);
			INSERT INTO n SELECT generate_series(1, 20)`)
		w.sync("").completes(20, 0)
		w.dst.ExpectExact("n", 20)
		w.expectTables("n")
	})
}

func TestParentsLoadFirstAndLoseTheirRowsLast(t *testing.T) {
	each(t, []pair{sqliteToPG}, func(w *world) {
		const tables = `CREATE TABLE z (id INTEGER PRIMARY KEY); CREATE TABLE m (id INTEGER PRIMARY KEY REFERENCES z);
			CREATE TABLE a (id INTEGER PRIMARY KEY REFERENCES m DEFERRABLE INITIALLY DEFERRED)`
		w.dst.Exec(tables)
		w.src.Exec(tables + "; INSERT INTO z VALUES (1), (2); INSERT INTO m VALUES (1), (2); INSERT INTO a VALUES (1), (2)")
		w.sync("deletes: mirror").completes(6, 0)
		w.src.Exec("DELETE FROM a WHERE id = 2; DELETE FROM m WHERE id = 2; DELETE FROM z WHERE id = 2")
		w.sync("deletes: mirror").completes(3, 0)
		w.dst.Expect("SELECT * FROM z, m, a", "1|1|1")
		w.expectTables("a", "m", "z")
	})
}

func TestADeleteThatAnotherTableBlocksFailsTheEntity(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("n", 1)
		w.dst.Numbers("n", 2)
		w.dst.Exec("CREATE TABLE theirs (id int REFERENCES n); INSERT INTO theirs VALUES (2)")
		w.sync("deletes: mirror").fails("delete from n", "theirs")
		w.dst.ExpectExact("n", 2)
	})
}

func TestARowMayReferToALaterOneOfItsTable(t *testing.T) {
	each(t, intoPostgres, func(w *world) {
		const table = "CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES staff)"
		w.dst.Exec(table)
		w.src.Exec(table + "; INSERT INTO staff VALUES (1, 3), (2, 1), (3, NULL)")
		w.sync("").completes(3, 0)
		w.src.Exec("INSERT INTO staff VALUES (4, NULL); UPDATE staff SET boss = 4 WHERE id = 1")
		w.sync("").completes(4, 0)
		w.expectSame("SELECT * FROM staff ORDER BY id")
	})
}

func TestASlowQueryDoesNotPartARowFromTheOneItRefersTo(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.dst.Exec("CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff)")
		w.src.Exec("CREATE VIEW staff AS SELECT id, 2 AS boss FROM generate_series(1, 2) id, pg_sleep(0.15)")
		w.sync("entities: [staff]").completes(2, 0)
	})
}

func TestAnUnchangedRowIsNotWrittenAgain(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.src.Numbers("n", 3)
		w.sync("").completes(3, 0)
		w.dst.Exec("CREATE TABLE versions AS SELECT id, xmin::text AS version FROM n; GRANT SELECT ON n TO PUBLIC")
		w.src.Exec("UPDATE n SET note = 'changed' WHERE id = 2")
		w.sync("").completes(3, 0)
		w.dst.Expect("SELECT id, has_table_privilege('public', 'n', 'SELECT') FROM n JOIN versions USING (id) WHERE n.xmin::text <> version", "2|t")
	})
}

func TestAConflictClauseDropsNoRowUnseen(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec(`CREATE TABLE bare (v TEXT); INSERT INTO bare VALUES ('a'), ('a');
			CREATE TABLE keyed (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO keyed VALUES (1, 'taken')`)
		w.dst.Exec(`CREATE TABLE bare (v TEXT UNIQUE ON CONFLICT IGNORE);
			CREATE TABLE keyed (id INTEGER PRIMARY KEY, v TEXT UNIQUE ON CONFLICT REPLACE); INSERT INTO keyed VALUES (1, 'old'), (2, 'taken')`)
		w.sync("").completes(3, 2)
		w.dst.Expect("SELECT * FROM keyed ORDER BY id", "1|old", "2|taken")
	})
}

func TestATableIsCopiedWithinOneSQLiteFile(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.dst = w.src
		w.src.Numbers("n", 100)
		w.src.Exec("CREATE TABLE bare AS SELECT * FROM n; CREATE TABLE declared AS SELECT * FROM n; PRAGMA journal_mode = delete")
		w.sync("entities: [n]").fails("the same table")
		w.sync("entities: [{name: n, into: a}, {name: bare, into: b}, {name: declared, into: c, key: [id]}]").completes(300, 0)
		for _, table := range []string{"a", "b", "c"} {
			w.dst.ExpectExact(table, 100)
		}
	})
}
