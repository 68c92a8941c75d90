package replication_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// awkward is PostgreSQL's values that tools get wrong, each with what SQLite must hold for it, as quote() spells that.
var awkward = []struct{ declared, literal, inSQLite string }{
	{"numeric(38,18)", "12345678901234567890.123456789012345678", "'12345678901234567890.123456789012345678'"},
	{"numeric", "NaN", "'NaN'"},
	{"numeric", "-0.000100", "'-0.000100'"},
	{"bigint", "9007199254740993", "9007199254740993"},
	{"smallint", "-32768", "-32768"},
	{"boolean", "true", "1"},
	{"real", "0.1", "0.1"},
	{"float8", "NaN", "'NaN'"},
	{"float8", "-Infinity", "-9.0e+999"},
	{"text", "", "''"},
	{"text", "NULL", "'NULL'"},
	{"text", `\N`, `'\N'`},
	{"text", " x\t\r\n", "' x\t\r\n'"},
	{"varchar(5)", "007", "'007'"},
	{"char(3)", "a", "'a  '"},
	{"bytea", "", "X''"},
	{"bytea", `\x00ff5c`, "X'00FF5C'"},
	{"json", `{"b": 1,  "a": 9007199254740993}`, `'{"b": 1,  "a": 9007199254740993}'`},
	{"jsonb", "null", "'null'"},
	{"jsonb", "1.10", "'1.10'"},
	{"uuid", "00000000-0000-0000-0000-00000000e001", "'00000000-0000-0000-0000-00000000e001'"},
	{"date", "0005-01-02", "'0005-01-02'"},
	{"date", "0044-03-15 BC", "'0044-03-15 BC'"},
	{"time", "24:00:00", "'24:00:00'"},
	{"timestamp", "2027-03-28 02:30:00.000001", "'2027-03-28 02:30:00.000001'"},
	{"timestamp(3)", "infinity", "'infinity'"},
	{"timestamptz", "2027-03-28 02:30:00+02", "'2027-03-28 00:30:00+00:00'"},
}

// opaque is values that travel as text. One in a table takes all of its rows off the binary path.
var opaque = []struct{ declared, literal, inSQLite string }{
	{"int[]", "{1,NULL}", "'{1,NULL}'"},
	{"text[]", `{"a\\b",NULL,"NULL"}`, `'{"a\\b",NULL,"NULL"}'`},
	{"interval", "1 mon -2 days 00:00:00.000001", "'1 mon -2 days +00:00:00.000001'"},
	{"tsvector", "a:1 b:2", "'''a'':1 ''b'':2'"},
	{"bit(9)", "101010101", "'101010101'"},
	{"money", "12.34", "'12.34'"},
	{"timetz", "10:00+02", "'10:00:00+02'"},
	{"int4range", "[1,5)", "'[1,5)'"},
	{"point", "(1,2)", "'(1,2)'"},
}

func TestPostgresValuesArriveExactly(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec("SET lc_monetary = 'C'")
		for table, values := range map[string][]struct{ declared, literal, inSQLite string }{"plain": awkward, "mixed": append(opaque, awkward...)} {
			var columns, literals, quoted, want []string
			for i, v := range values {
				columns, literals = append(columns, fmt.Sprintf("c%d %s", i, v.declared)), append(literals, "'"+v.literal+"'")
				quoted, want = append(quoted, fmt.Sprintf("quote(c%d)", i)), append(want, v.inSQLite)
			}
			w.src.Exec(fmt.Sprintf("CREATE TABLE %[1]s (id int PRIMARY KEY, %s); INSERT INTO %[1]s VALUES (1, %[3]s); INSERT INTO %[1]s VALUES (2)",
				table, strings.Join(columns, ", "), strings.Join(literals, ", ")))
			for _, id := range []string{"1", "2"} { // the second run updates each value to NULL, and each NULL to a value
				w.sync("entities: ["+table+"]").completes(2, 0)
				if w.dst.IsPostgres() {
					w.dst.Exec("SET lc_monetary = 'C'")
					w.expectSame("SELECT * FROM " + table + " ORDER BY id")
					w.expectSame("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '" + table + "'::regclass ORDER BY attnum")
				} else {
					w.dst.Expect("SELECT "+strings.Join(quoted, ", ")+" FROM "+table+" ORDER BY id <> "+id,
						strings.Join(want, "|"), strings.Repeat("|NULL", len(want))[1:])
				}
				w.src.Exec("UPDATE " + table + " SET id = id + 2; UPDATE " + table + " SET id = 5 - id")
			}
		}
	})
}

func TestValuesComeBackFromSQLiteUnchanged(t *testing.T) {
	each(t, []pair{pgToSQLite}, func(w *world) {
		var columns, literals []string
		for i, v := range awkward {
			columns, literals = append(columns, fmt.Sprintf("c%d %s", i, v.declared)), append(literals, "'"+v.literal+"'")
		}
		w.src.Exec("CREATE TABLE t (id int PRIMARY KEY, " + strings.Join(columns, ", ") + "); INSERT INTO t VALUES (1, " + strings.Join(literals, ", ") + "); INSERT INTO t VALUES (2)")
		w.sync("").completes(2, 0)
		w.src, w.dst = w.dst, w.src
		w.takeOver("entities: [{name: t, into: back}]").completes(2, 0)
		w.dst.Expect("SELECT * FROM back ORDER BY id", w.dst.Query("SELECT * FROM t ORDER BY id"))
	})
}

func TestUserTypesReachADatabaseThatLacksThem(t *testing.T) {
	each(t, fromPostgres, func(w *world) {
		w.src.Exec(`CREATE TYPE mood AS ENUM ('sad', 'a,b'); CREATE DOMAIN price AS numeric(6,2) CHECK (VALUE > 0); CREATE TYPE spot AS (x int, y text);
			CREATE TABLE t (m mood PRIMARY KEY, ms mood[], p price, s spot);
			INSERT INTO t VALUES ('sad', '{sad,NULL}', 1.5, '(1,"a b")'), ('a,b', NULL, NULL, '(,)')`)
		for range 2 {
			w.sync("").completes(2, 0)
			w.dst.Expect("SELECT * FROM t ORDER BY m", "a,b|∅|∅|(,)", `sad|{sad,NULL}|`+in(w.dst, "1.50", "", "1.5")+`|(1,"a b")`)
		}
		if w.dst.IsPostgres() {
			w.dst.Expect("SELECT pg_typeof(m), pg_typeof(ms), pg_typeof(p), pg_typeof(s) FROM t LIMIT 1", "text|text[]|numeric|text")
		}
	})
}

func TestAnyValueInAnySQLiteColumnIsKept(t *testing.T) {
	each(t, []pair{sqliteToPG, sqliteToSQLite}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, words INTEGER, fractions INTEGER, day DATE, stamp DATETIME, untyped, flag BOOLEAN);
			INSERT INTO t VALUES (1, 7, 7, '2027-01-31', '2027-01-31 09:30:00', 1, 3), (2, 'abc', 1.5, 'soon', NULL, 'x', 0)`)
		for range 2 {
			w.sync("").completes(2, 0)
			rows := "SELECT * FROM t ORDER BY id"
			if !w.dst.IsPostgres() {
				rows = "SELECT id, words, fractions, +day, +stamp, untyped, flag FROM t ORDER BY id"
			}
			w.dst.Expect(rows, "1|7|7|2027-01-31|2027-01-31 09:30:00|1|3", "2|abc|1.5|soon|∅|x|0")
		}
	})
}

func TestTextThatPostgresCannotHoldFailsAlone(t *testing.T) {
	each(t, []pair{sqliteToPG}, func(w *world) {
		w.src.Numbers("n", 5)
		w.src.Exec("UPDATE n SET note = CASE id WHEN 2 THEN 'a' || char(0) || 'b' WHEN 4 THEN CAST(x'ff' AS TEXT) ELSE note END")
		w.sync("").completes(5, 2)
		w.dst.Expect("SELECT id FROM n ORDER BY id", "1", "3", "5")
		w.expectFailures("id=2", "id=4")
	})
}

func TestRowsWithNoKeyThatDifferAfterANULAreDistinct(t *testing.T) {
	each(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE t (v TEXT); INSERT INTO t VALUES (CAST(x'610062' AS TEXT))")
		w.dst.Exec("CREATE TABLE t (v TEXT); INSERT INTO t VALUES (CAST(x'610063' AS TEXT))")
		w.sync("").completes(1, 0)
		w.dst.Expect("SELECT hex(v) FROM t ORDER BY 1", "610062", "610063")
	})
}

func TestAnExistingColumnNeverRoundsCutsOrReinterprets(t *testing.T) {
	each(t, []pair{pgToPG}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8, s text, at timestamp, r float8);
			INSERT INTO t VALUES (1, 1.2, 3, 'abc', '2027-01-01 10:00:01', 0.5);
			INSERT INTO t (id, n) VALUES (2, 1.23456); INSERT INTO t (id, f) VALUES (3, 1.5); INSERT INTO t (id, s) VALUES (4, 'abc ');
			INSERT INTO t (id, at) VALUES (5, '2027-01-01 10:00:01.5'); INSERT INTO t (id, r) VALUES (6, 0.123456789012)`)
		w.dst.Exec("CREATE TABLE t (id smallint PRIMARY KEY, n numeric(12,2), f bigint, s varchar(3), at timestamp(0), r real)")
		w.sync("").completes(6, 5)
		w.dst.Expect("SELECT * FROM t", "1|1.20|3|abc|2027-01-01 10:00:01|0.5")
		w.expectFailures("id=2…rounded", "id=3…rounded", "id=4…too long", "id=5…rounded", "id=6…rounded")

		w.dst.Exec("ALTER TABLE t ALTER at TYPE timestamptz")
		w.sync("").fails("the column at is timestamp", "timestamptz")
	})
}

func TestANumericSQLiteColumnNeverChangesAValue(t *testing.T) {
	each(t, []pair{pgToSQLite}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, n numeric, s text);
			INSERT INTO t VALUES (1, 1.25, 'abc'), (2, 1.00000000000000000001, NULL), (3, NULL, '007')`)
		w.dst.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, n NUMERIC, s STRING)")
		w.sync("").completes(3, 2)
		w.dst.Expect("SELECT * FROM t", "1|1.25|abc")
		w.expectFailures("id=2…would change", "id=3…would change")
	})
}

func TestAFilesTypesComeFromAllOfItsRowsUnlessDeclared(t *testing.T) {
	each(t, files, func(w *world) {
		w.csv("t", "id,zip,power,na,late,word,text,amount", "1,00420,1e5,NA,1,1,NULL,1.5", `2,10001,2,3,2,2,\N,2`, "3,10002,3,4,2.5,two, x ,3")
		w.sync(`entities: [{name: t, columns: {amount: {type: "decimal(6,2)"}}}]`).completes(3, 0)
		amounts := in(w.dst, []string{"1.50", "2.00", "3.00"}, nil, []string{"1.5", "2", "3"})
		w.dst.Expect("SELECT * FROM t ORDER BY id",
			"1|00420|1e5|NA|1|1|NULL|"+amounts[0], `2|10001|2|3|2|2|\N|`+amounts[1], "3|10002|3|4|2.5|two| x |"+amounts[2])
		expectTypes(w.dst, "bigint text text text numeric text text numeric(6,2)", "INTEGER TEXT TEXT TEXT DECIMAL_TEXT TEXT TEXT DECIMAL(6,2)")
	})
}

// expectTypes checks the columns of the table t.
func expectTypes(db *testenv.DB, inPostgres, inSQLite string) {
	if db.IsPostgres() {
		db.Expect("SELECT string_agg(format_type(atttypid, atttypmod), ' ' ORDER BY attnum) FROM pg_attribute WHERE attnum > 0 AND attrelid = 't'::regclass", inPostgres)
	} else {
		db.Expect("SELECT group_concat(type, ' ') FROM pragma_table_info('t')", inSQLite)
	}
}
