package replication_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/step"
)

func TestValuesThatLookAlikeStayApartOnEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		const wide = "12345678901234567890.123456789012345678"
		w.src.Exec(fmt.Sprintf(`CREATE TABLE t (id BIGINT PRIMARY KEY, s TEXT, b %s, j json, n %s, day DATE, wall TIMESTAMP);
			INSERT INTO t (id, s, b, j) VALUES (1, '', '', 'null'), (2, NULL, NULL, NULL), (3, 'NULL', NULL, NULL), (4, '\N', NULL, NULL), (5, ' x ', NULL, NULL);
			INSERT INTO t (id, j, n, day, wall) VALUES (9007199254740993, '[9007199254740993]', '%s', '0005-01-02', '2027-03-28 02:30:00')`,
			in(w.src, "bytea", "blob", "BLOB"), in(w.src, "numeric(38,18)", "decimal(38,18)", "DECIMAL_TEXT(38,18)"), wide))
		w.sync("").completes(6, 0)
		w.dst.Expect("SELECT s, length(b), j FROM t WHERE id < 9 ORDER BY id", "|0|null", "∅|∅|∅", "NULL|∅|∅", `\N|∅|∅`, " x |∅|∅")
		w.dst.Expect("SELECT id, j, n, CAST(day AS TEXT), substr(CAST(wall AS TEXT), 1, 19) FROM t WHERE id > 9",
			"9007199254740993|[9007199254740993]|"+wide+"|0005-01-02|2027-03-28 02:30:00")
	})
}

func TestMySQLsOwnValuesAreKept(t *testing.T) {
	once(t, from("mysql"), func(w *world) {
		w.src.Exec(`CREATE TABLE t (id bigint unsigned PRIMARY KEY, flag tinyint(1), bits bit(9), label enum('a,b', 'c'));
			INSERT INTO t VALUES (18446744073709551615, 3, b'101010101', 'a,b'), (18446744073709551614, 0, 0, 'c')`)
		for range 2 {
			w.sync("").completes(2, 0)
			w.dst.Expect("SELECT id, flag, bits + 0, label FROM t ORDER BY id", "18446744073709551614|0|0|c", "18446744073709551615|3|341|a,b")
		}
	})
}

func TestAZeroDateFailsItsRecordUnlessItIsToBeNull(t *testing.T) {
	once(t, []pair{{"mysql", "postgres"}, {"mysql", "sqlite"}}, func(w *world) {
		w.src.Exec("CREATE TABLE t (id int PRIMARY KEY, day date); INSERT INTO t VALUES (1, '0000-00-00'), (2, '0005-01-02')")
		w.sync("").completes(2, 1)
		w.expectFailures("id=1…zero_dates")
		w.verifies("", "missing 1")
		w.sourceKeys = `, zero_dates: "null"`
		w.sync("").completes(2, 0)
		w.dst.Expect("SELECT id, CAST(day AS TEXT) FROM t ORDER BY id", "1|∅", "2|0005-01-02")
		w.verifies("")
	})
}

func TestANULInTextFailsOnlyWhereTheTargetCannotHoldIt(t *testing.T) {
	once(t, append(from("mysql"), from("sqlite")...), func(w *world) {
		w.src.Numbers("n", 3)
		w.src.Exec("UPDATE n SET note = CAST(x'610062' AS TEXT) WHERE id = 2")
		if w.sync("").completes(3, in[int64](w.dst, 1, 0, 0)); w.dst.IsPostgres() {
			w.verifies("", "missing 2")
		} else {
			w.dst.Expect("SELECT hex(note) FROM n WHERE id = 2", "610062")
		}
	})
}

func TestSQLitesMixedColumnsAreWidenedOnEveryTarget(t *testing.T) {
	once(t, from("sqlite"), func(w *world) {
		w.src.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, b BLOB); INSERT INTO t VALUES (1, 7, '\x41')`)
		w.sync("").completes(1, 0)
		w.src.Exec("INSERT INTO t VALUES (2, 'abc', x'00'), (3, 1.5, '')")
		w.sync("").completes(3, 0)
		w.dst.Expect("SELECT n, length(b) FROM t ORDER BY id", "7|4", "abc|1", "1.5|0")
		w.verifies("")
	})
}

func TestTypesThatNameTheSourcesCatalogArriveAsText(t *testing.T) {
	once(t, from("postgres"), func(w *world) {
		w.src.Exec("CREATE TABLE only_here (); CREATE TABLE t (c regclass, cs regclass[]); INSERT INTO t VALUES ('only_here', '{only_here}')")
		w.sync("entities: [t]").completes(1, 0)
		w.dst.Expect("SELECT * FROM t", "only_here|{only_here}")
		w.verifies("entities: [t]")
	})
}

func TestOddNamesAreKeptOnEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		const columns = `"Id", "a b", "q""x", "select", "b` + "`" + `t", "it's", "a.b", "back\slash", "? $1 %s", "größe 语", "1", "rowid"`
		longest := strings.Repeat("x", 63)
		for _, table := range []string{`"my ""t` + "`" + `'\?"`, longest, `"order"`} {
			key := map[bool]string{true: `, PRIMARY KEY ("Id", "select")`}[table != `"order"`]
			w.src.Exec(fmt.Sprintf("CREATE TABLE %s (%s INTEGER, %s INTEGER%s)", table, strings.ReplaceAll(columns, `", `, `" INTEGER NOT NULL, `), longest, key))
			w.src.Exec("INSERT INTO " + table + " VALUES (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13), (2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)")
			w.sync("").completes(w.verdictRows(), 0)
			w.src.Exec("UPDATE " + table + ` SET "q""x" = 33; DELETE FROM ` + table + ` WHERE "Id" = 2; ALTER TABLE ` + table + ` ADD "new ""one""" INTEGER DEFAULT 5`)
			w.sync("").completes(w.verdictRows(), 0)
			w.expectSame("SELECT " + columns + ", " + longest + `, "new ""one""" FROM ` + table)
		}
		w.verifies("")
	})
}

func TestAColumnCannotTakeANameOfSluicesOwn(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, _Sluice_n INTEGER); INSERT INTO t VALUES (1, 5)")
		w.sync("").fails("_Sluice_n", "rename")
		w.sync("entities: [{name: t, columns: {_Sluice_n: {into: n}}}]").completes(1, 0)
	})
}

// verdictRows counts the source's rows.
func (w *world) verdictRows() (rows int64) {
	for _, v := range w.verdicts("", 0) {
		rows += v.Same + v.Different + v.Missing
	}
	return rows
}

func TestNamesThatTheTargetCannotTellApartAreRefusedBeforeAnyWrite(t *testing.T) {
	once(t, pairsWith(func(p pair) bool { return p.from != p.to }), func(w *world) {
		long := strings.Repeat("x", 63)
		first, second := in(w.src, "Id", long+"a", long+"xa"), in(w.src, "id", long+"b", long+"xb")
		w.src.Exec(fmt.Sprintf(`CREATE TABLE t ("%s" INTEGER, "%s" INTEGER); INSERT INTO t VALUES (1, 2)`, first, second))
		if r := w.sync(""); !w.src.IsPostgres() && in(w.dst, false, false, true) {
			r.completes(1, 0)
			w.expectSame(fmt.Sprintf(`SELECT "%s", "%s" FROM t`, first, second))
		} else {
			r.fails(first, second)
			if _, err := w.dst.Try("SELECT * FROM t"); err == nil {
				w.Error("the table was made")
			}
		}
	})
}

func TestAnotherSchemaIsReadAndWritten(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Numbers("n", 1)
		w.dst.Numbers("n", 1)
		const name = "SELECT current_schema() || ' S'"
		sourceTable, targetTable := "m", "m"
		if schema := in(w.src, name, "SELECT database() || ' S'", ""); schema != "" {
			schema = w.src.Query(schema)
			sourceTable, w.sourceKeys = `"`+schema+`".n`, fmt.Sprintf(", schema: %q", schema)
			w.src.Exec(`CREATE SCHEMA "` + schema + `"`)
			w.Cleanup(func() { w.src.Exec(`DROP SCHEMA "` + schema + `"` + in(w.src, " CASCADE", "", "")) })
		}
		if schema := in(w.dst, name, "SELECT database() || ' S'", ""); schema != "" {
			schema = w.dst.Query(schema)
			targetTable, w.targetKeys = `"`+schema+`".m`, fmt.Sprintf(", schema: %q", schema)
			w.Cleanup(func() { w.dst.Exec(`DROP SCHEMA IF EXISTS "` + schema + `"` + in(w.dst, " CASCADE", "", "")) })
		}
		w.src.Numbers(sourceTable, 5)
		settings := "entities: [{name: " + sourceTable[len(sourceTable)-1:] + ", into: m}]"
		for range 2 {
			w.sync(settings).completes(5, 0)
		}
		w.verifies(settings)
		w.dst.ExpectExact(targetTable, 5)
		w.dst.ExpectExact("n", 1)
	})
}

func TestViewsAndPartitionsGiveEachRowOnceOnEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Exec("CREATE TABLE p (a INTEGER NOT NULL, b TEXT NOT NULL, PRIMARY KEY (b, a))" + in(w.src,
			" PARTITION BY RANGE (a); CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0) TO (2); CREATE TABLE p1 PARTITION OF p DEFAULT",
			" PARTITION BY HASH (a) PARTITIONS 3", " WITHOUT ROWID"))
		w.src.Exec("INSERT INTO p VALUES (1, 'a'), (1, 'A'), (2, 'a'), (3, 'a '); CREATE VIEW v AS SELECT a, count(*) AS n, max(b) AS b FROM p GROUP BY a")
		w.sync("").completes(4, 0)
		const settings = "entities: ['*', v]"
		w.sync(settings).completes(7, 0)
		w.expectSame("SELECT a, n FROM v ORDER BY a")
		w.verifies(settings)
	})
}

func TestExistingTablesKeepTheirRulesOnEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Exec(`CREATE TABLE parent (id INTEGER PRIMARY KEY, n INTEGER, twice INTEGER); CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER, boss INTEGER);
			INSERT INTO parent VALUES (0, 1, 0), (9, 2, 0); INSERT INTO child VALUES (1, 0, 2), (2, 0, NULL), (3, 9, 1)`)
		w.dst.Exec(`CREATE TABLE parent (id ` + in(w.dst, "int GENERATED ALWAYS AS IDENTITY", "int AUTO_INCREMENT", "INTEGER") + ` PRIMARY KEY,
				n INTEGER, twice INTEGER GENERATED ALWAYS AS (n * 2) STORED, own INTEGER NOT NULL DEFAULT 7);
			CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER, boss INTEGER,
				FOREIGN KEY (parent) REFERENCES parent (id), FOREIGN KEY (boss) REFERENCES child (id))`)
		w.sync("deletes: mirror").completes(5, 0)
		w.src.Exec("DELETE FROM child WHERE id = 3; DELETE FROM parent WHERE id = 9; INSERT INTO parent VALUES (20, 3, 0)")
		w.sync("deletes: mirror").completes(4, 0)
		w.verifies("deletes: mirror")
		w.dst.Exec("INSERT INTO parent (n) VALUES (4)")
		w.dst.Expect("SELECT * FROM parent ORDER BY id", "0|1|2|7", "20|3|6|7", "21|4|8|7")
	})
}

func TestATreeIsLoadedFromItsRootAndDeletedFromItsLeaves(t *testing.T) {
	once(t, pairsWith(func(p pair) bool { return p.from == "sqlite" }), func(w *world) {
		w.src.Exec("CREATE TABLE tree (id INTEGER PRIMARY KEY, up INTEGER); INSERT INTO tree VALUES (1, 2), (2, 4), (3, NULL), (4, 5), (5, NULL), (6, 1), (7, NULL)")
		w.dst.Exec("CREATE TABLE tree (id INTEGER PRIMARY KEY CHECK (id <> 3), up INTEGER, FOREIGN KEY (up) REFERENCES tree (id))")
		w.sync("deletes: mirror").completes(7, 1)
		w.expectFailures("id=3")
		w.src.Exec("DELETE FROM tree WHERE id IN (1, 2, 3, 6); INSERT INTO tree VALUES (8, 9), (9, 7); UPDATE tree SET up = 8 WHERE id = 4")
		w.sync("deletes: mirror").completes(5, 0).says("3 deleted")
		w.verifies("deletes: mirror")
	})
}

func TestAnExistingColumnChangesNoValueOnEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, n DECIMAL(9,5), f DOUBLE PRECISION, at TIMESTAMP);
			INSERT INTO t VALUES (1, 1.25, 3, NULL), (2, 1.23456, NULL, NULL), (3, NULL, 1.5, NULL), (4, NULL, NULL, '2027-01-01 10:00:00')`)
		w.dst.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, n DECIMAL(12,2), f BIGINT, at TIMESTAMPTZ)")
		w.sync("entities: [{name: t, exclude_columns: [at]}]").completes(4, 2)
		w.dst.Expect("SELECT id, n, f FROM t ORDER BY id", "1|1.25|3", "4|∅|∅")
		if r := w.sync(""); r.err == nil { // a SQLite source shows its types only value by value
			r.completes(4, 3)
		}
		w.dst.Expect("SELECT count(at) FROM t", "0")
	})
}

func TestLargeRowsKeepMemoryFlatThroughMySQL(t *testing.T) {
	eachWay(t, pairsWith(func(p pair) bool { return p == pair{"mysql", "postgres"} || p == pair{"sqlite", "mysql"} }), []way{straight}, func(w *world) {
		const settings, mostHeap = "entities: [{name: large, key: [id]}]", 100 << 20
		w.src.Numbers("n", 50)
		w.src.Exec("CREATE VIEW large AS SELECT id, " + in(w.src, "", "repeat('x', 5000000)", "CAST(printf('%.5000000c', 'x') AS TEXT)") + " AS note FROM n")
		r := w.start(settings)
		s, peak := r.supervise("large"), uint64(0)
		s.advanced = func(step.Progress) {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapAlloc)
		}
		if report, err := r.copy(s, false); err != nil || peak > mostHeap {
			w.Errorf("the attempt gave %+v, %v, and held %d MB", report, err, peak>>20)
		}
		r.finish().completes(50, 0)
		w.dst.Expect("SELECT count(*), sum(octet_length(note)) FROM large", "50|250000000")
	})
}
