package replication_test

import (
	"strings"
	"testing"
)

func TestAwkwardNamesAreKept(t *testing.T) {
	each(t, databases, func(w *world) {
		const table = `"my ""t"" %s"`
		w.src.Exec(`CREATE TABLE ` + table + ` ("Id" INTEGER PRIMARY KEY, "a b" TEXT, "q""x" TEXT, "select" TEXT, "100%d ?1 $1" TEXT);
			CREATE TABLE s (n INTEGER, image TEXT, t TEXT);
			INSERT INTO ` + table + ` VALUES (1, 'a', 'b', 'c', 'd'), (2, 'a', 'b', 'c', 'd'); INSERT INTO s VALUES (1, 'a', 'b')`)
		w.sync("").completes(3, 0)
		w.src.Exec(`UPDATE ` + table + ` SET "q""x" = 'changed'; DELETE FROM ` + table + ` WHERE "Id" = 2`)
		w.sync("entities: ['*', {name: s, deletes: keep}]").completes(2, 0)
		w.expectSame(`SELECT t."Id", t."a b", t."q""x", t."select", t."100%d ?1 $1", s.* FROM ` + table + ` t, s`)
	})
}

func TestNamesThatDifferInCaseAreKeptOrRefused(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec(`CREATE TABLE t ("Id" int PRIMARY KEY, id int); INSERT INTO t VALUES (1, 2)`)
		if r := w.sync(""); w.dst.IsPostgres() {
			w.sync("").completes(1, 0)
			w.dst.Expect(`SELECT "Id", id FROM t`, "1|2")
		} else {
			r.fails(`"Id"`, `"id"`)
			w.dst.Expect("SELECT name FROM sqlite_schema")
		}
	})
}

func TestNamesThatPostgresWouldCutAreRefusedBeforeAnyWrite(t *testing.T) {
	each(t, []pair{sqliteToPG}, func(w *world) {
		long := strings.Repeat("x", 63)
		w.src.Exec("CREATE TABLE t (" + long + "a TEXT, " + long + "b TEXT)")
		w.sync("").fails(long+"a", long+"b")
		w.src.Exec("CREATE TABLE " + long + "a (v TEXT); CREATE TABLE " + long + "b (v TEXT)")
		w.sync("entities: ['x*']").fails(long+"a", long+"b")
		w.dst.Expect("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
	})
}

func TestColumnsMatchLooselyAndCanBeRenamedOrLeftOut(t *testing.T) {
	each(t, files, func(w *world) {
		w.csv("t", "ID,First Name,amt,Card-Number", "1,Ada,5,4111")
		w.dst.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, first_name TEXT, amount INTEGER, extra TEXT NOT NULL DEFAULT 'given')")
		w.sync("entities: [{name: t, exclude_columns: [card_numbr]}]").fails("card_numbr", "does not have")
		w.sync("entities: [{name: t, exclude_columns: [card_number]}]").fails(`no column "amt"`)
		w.sync("entities: [{name: t, exclude_columns: [card_number], columns: {amt: {into: amount}}}]").completes(1, 0)
		w.dst.Expect("SELECT * FROM t", "1|Ada|5|given")
	})
}

func TestAChangedSourceGrowsItsTableAndLosesNothing(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, price numeric(4,1), day date, flag bool, old text, gone text);
			INSERT INTO t VALUES (1, 1.5, '2027-01-31', true, 'o', 'g'), (2, 2.5, '2027-02-01', false, 'o', 'g')`)
		w.sync("").completes(2, 0)
		w.dst.Exec("CREATE INDEX by_price ON t (price); CREATE VIEW ids AS SELECT id FROM t")
		w.src.Exec(`ALTER TABLE t ALTER price TYPE numeric(8,3), ALTER day TYPE timestamp, ALTER flag TYPE text, DROP gone, ADD fresh text DEFAULT 'f';
			ALTER TABLE t RENAME old TO new; UPDATE t SET price = 1234.567; DELETE FROM t WHERE id = 2`)
		w.sync("deletes: keep").completes(1, 0).says("new column fresh", "new column new", "price widens", "old no longer comes", "gone no longer comes")
		w.dst.Expect("SELECT id, CAST(price AS REAL), CAST(day AS TEXT), flag, old, gone, new, fresh FROM t JOIN ids USING (id) ORDER BY id",
			"1|1234.567|2027-01-31 00:00:00|true|o|g|o|f", "2|2.5|2027-02-01 00:00:00|false|o|g|∅|∅")
		w.dst.Exec("DROP INDEX by_price")
	})
}

func TestAWidenedKeyStillFindsItsRows(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec("CREATE TABLE t (a numeric(4,1), b int, c date, PRIMARY KEY (a, b, c)); INSERT INTO t VALUES (1.5, 2, '2027-01-31')")
		w.sync("").completes(1, 0)
		w.src.Exec("ALTER TABLE t ALTER a TYPE numeric(8,3), ALTER b TYPE numeric(30,2), ALTER c TYPE timestamp")
		w.sync("deletes: keep").completes(1, 0)
		w.dst.Expect("SELECT a, b, CAST(c AS TEXT) FROM t", in(w.dst, "1.500", "", "1.5")+"|2.00|2027-01-31 00:00:00")
	})
}

func TestAChangeThatCouldLoseDataFailsThatEntityOnly(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec("CREATE TABLE a (id int PRIMARY KEY, at timestamp); INSERT INTO a VALUES (1, '2027-01-31 10:00')")
		w.sync("").completes(1, 0)
		w.src.Exec("ALTER TABLE a ALTER at TYPE timestamptz")
		w.src.Numbers("b", 1)
		w.sync("").fails("the column at", "could lose data")
		w.dst.Expect("SELECT CAST(at AS TEXT), note FROM a, b", "2027-01-31 10:00:00|row 1")
	})
}

func TestAnInferredColumnWidensWhenALaterFileNeedsIt(t *testing.T) {
	each(t, files, func(w *world) {
		const keyed = "entities: [{name: t, key: [id]}]"
		w.csv("t", "id,n,code", "1,1,1", "2,2,2")
		w.sync(keyed).completes(2, 0)
		w.csv("t", "id,n,code", "2,2.50,007", "x,3,3")
		w.sync(keyed).completes(2, 0).says("id widens", "n widens", "code widens")
		w.dst.Expect("SELECT * FROM t ORDER BY id", "1|1|1", "2|2.50|007", "x|3|3")
		expectTypes(w.dst, "text numeric text", "TEXT DECIMAL_TEXT TEXT")
	})
}
