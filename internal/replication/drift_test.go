package replication_test

import (
	"fmt"
	"strings"
	"testing"
)

// retype changes a column's type in the source. SQLite can only make the table again.
func (w *world) retype(table, column, declared string) {
	w.Helper()
	switch {
	case w.src.IsPostgres():
		w.src.Exec(fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %[2]s::%[3]s", table, column, declared))
	case w.src.IsMySQL():
		w.src.Exec(fmt.Sprintf("ALTER TABLE %s MODIFY %s %s", table, column, declared))
	default:
		w.src.Exec(fmt.Sprintf(`ALTER TABLE %[1]s ADD retyped %[3]s; UPDATE %[1]s SET retyped = %[2]s;
			ALTER TABLE %[1]s DROP %[2]s; ALTER TABLE %[1]s RENAME retyped TO %[2]s`, table, column, declared))
	}
}

func TestColumnsAreAddedAndFilledWidenedAndKeptOnEveryPair(t *testing.T) {
	t.Parallel()
	eachWay(t, allPairs(), []way{stopped}, func(w *world) {
		const settings = "entities: [{name: t, net_change: version, lookback: 0s}]"
		w.src.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, version TIMESTAMP, price DECIMAL(4,1), code VARCHAR(2), old TEXT, gone TEXT);
			INSERT INTO t VALUES (1, '2020-01-01 00:00:00', 1.5, 'a', 'o', 'g'), (2, '2021-01-01 00:00:00', 2.5, 'b', 'o', 'g')`)
		w.sync(settings).completes(2, 0)
		w.src.Exec("ALTER TABLE t ADD fresh TEXT DEFAULT 'f'; ALTER TABLE t RENAME COLUMN old TO newer; ALTER TABLE t DROP COLUMN gone")
		w.retype("t", "price", "DECIMAL(8,3)")
		w.retype("t", "code", "VARCHAR(9)")
		w.src.Exec("INSERT INTO t (id, version, price, code) VALUES (3, '2022-01-01 00:00:00', 1234.567, 'too long')")
		w.sync(settings).completes(3, 0).says("new column fresh", "new column newer", "price widens", "old no longer comes", "gone no longer comes")
		w.dst.Expect("SELECT id, code, old, gone, newer, fresh FROM t ORDER BY id", "1|a|o|g|o|f", "2|b|o|g|o|f", "3|too long|∅|∅|∅|f")
		w.dst.Expect("SELECT price FROM t WHERE id = 3", "1234.567")
		w.verifies(settings)
	})
}

// change is a column that holds first under one type, and then gains second under another.
type change struct{ from, first, to, second string }

var (
	portableChanges = []change{
		{"SMALLINT", "7", "BIGINT", "9007199254740993"},
		{"INTEGER", "7", "DECIMAL(12,2)", "0.25"},
		{"INTEGER", "7", "DOUBLE PRECISION", "0.1"},
		{"INTEGER", "7", "VARCHAR(9)", "'seven'"},
		{"VARCHAR(3)", "'7'", "INTEGER", "1234567"},
		{"VARCHAR(9)", "'a'", "VARCHAR(2)", "'b'"},
		{"DECIMAL(6,1)", "1.5", "DECIMAL(6,3)", "0.125"},
		{"BOOLEAN", "true", "INTEGER", "300"},
		{"DATE", "'2027-01-31'", "TIMESTAMP", "'2027-01-31 09:30:00.5'"},
	}
	postgresChanges = []change{
		{"real", "0.1", "float8", "0.123456789012"},
		{"char(5)", "'a'", "varchar(3)", "'b'"},
		{"char(5)", "'a'", "char(2)", "'b'"},
		{"char(2)", "'a'", "char(5)", "'b'"},
		{"jsonb", "'[1]'", "json", `'{"b":1,  "b":2}'`},
		{"timestamp(0)", "'2027-01-31'", "timestamp", "'2027-01-31 09:30:00.5'"},
		{"int[]", "'{1}'", "bigint[]", "'{9007199254740993}'"},
		{"varchar(2)[]", "'{a}'", "text[]", "'{abc}'"},
		{"timestamptz(0)[]", "'{2027-01-31}'", "timestamptz[]", "'{2027-01-31 09:30:00.5}'"},
		{"bit(2)", "'01'", "varbit(8)", "'10101'"},
		{"interval(0)", "'1 s'", "interval", "'0.5 s'"},
		{"uuid", "gen_random_uuid()", "varchar(40)", "'none'"},
	}
	mysqlChanges = []change{
		{"tinyint", "7", "smallint", "300"},
		{"int", "7", "int unsigned", "4000000000"},
		{"bigint", "7", "bigint unsigned", "18446744073709551615"},
		{"enum('a')", "'a'", "enum('a', 'b')", "'b'"},
		{"tinytext", "'a'", "mediumtext", "repeat('x', 70000)"},
		{"varbinary(2)", "x'00'", "blob", "x'000102'"},
		{"char(2) CHARACTER SET latin1", "'é'", "varchar(2)", "'语 '"},
		{"bit(1)", "1", "bit(9)", "300"},
		{"float", "0.5", "double", "0.123456789012"},
		{"datetime", "'2027-01-31'", "datetime(6)", "'2027-01-31 09:30:00.5'"},
	}
)

func TestEveryChangeOfTypeThatLosesNothingIsFollowed(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		changes := append(in(w.src, postgresChanges, mysqlChanges, nil), portableChanges...)
		var columns, first, names, second []string
		for i, c := range changes {
			names, columns = append(names, fmt.Sprint("c", i)), append(columns, fmt.Sprintf("c%d %s", i, c.from))
			first, second = append(first, c.first), append(second, c.second)
		}
		w.src.Exec(fmt.Sprintf("CREATE TABLE t (id INTEGER PRIMARY KEY, %s); INSERT INTO t VALUES (1, %s)", strings.Join(columns, ", "), strings.Join(first, ", ")))
		w.sync("").completes(1, 0)
		for i, c := range changes {
			w.retype("t", names[i], c.to)
		}
		w.src.Exec(fmt.Sprintf("INSERT INTO t (id, %s) VALUES (2, %s)", strings.Join(names, ", "), strings.Join(second, ", ")))
		w.sync("").completes(2, 0)
		w.verifies("")
		if notes := strings.Join(w.sync("").completes(2, 0).notes, ""); strings.Contains(notes, "widens") {
			w.Errorf("the next run says %q", notes)
		}
	})
}

func TestAChangeThatCouldLoseDataFailsOnlyItsEntityOnEveryPair(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		w.src.Exec("CREATE TABLE a (id INTEGER PRIMARY KEY, at TIMESTAMP); INSERT INTO a VALUES (1, '2027-01-31 10:00:00')")
		w.sync("").completes(1, 0)
		w.retype("a", "at", "TIMESTAMPTZ")
		w.src.Numbers("b", 1)
		if r := w.sync(""); in(w.src, true, true, in(w.dst, false, false, true)) {
			r.fails("the column at", "could lose data")
		} else {
			r.completes(2, 0) // SQLite's values decide, and they are as before
		}
		w.dst.Expect("SELECT substr(CAST(at AS TEXT), 1, 19), note FROM a, b", "2027-01-31 10:00:00|row 1")
	})
}
