package replication_test

import "testing"

func TestShortDecimalsCompareAsNumbersInSQLite(t *testing.T) {
	once(t, []pair{pgToSQLite}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id int PRIMARY KEY, amount numeric(10,2), whole numeric(18));
			INSERT INTO t VALUES (1, 9.5, 9), (2, 25, 999999999999999999), (3, 1000, 10), (4, -0.07, NULL)`)
		for range 2 {
			w.sync("").completes(4, 0)
			w.verifies("")
		}
		w.dst.Expect("SELECT id FROM t WHERE amount > 200", "3")
		w.dst.Expect("SELECT max(amount), min(amount), min(whole), max(whole) FROM t", "1000|-0.07|9|999999999999999999")
	})
}

func TestDecimalKeyKeepsItsRowsWhenWidenedToTextInSQLite(t *testing.T) {
	once(t, []pair{pgToSQLite}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (amount numeric(15,2) PRIMARY KEY);
			INSERT INTO t VALUES (9.5), (25), (9999999999999.99), ('NaN')`)
		w.sync("deletes: keep").completes(4, 0)
		w.src.Exec("ALTER TABLE t ALTER amount TYPE numeric(30,3)")
		w.sync("deletes: keep").completes(4, 0)
		w.dst.Expect("SELECT amount FROM t ORDER BY 1", "25.000", "9.500", "9999999999999.990", "NaN")
	})
}

func TestFilterComparesTextDecimalsAsNumbersInSQLite(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		w.src.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, amount DECIMAL_TEXT(30,2));
			INSERT INTO t VALUES (1, '9.50'), (2, '25.00'), (3, '1000.00'), (4, '12345678901234567890.01'),
			                     (5, '12345678901234567890.02'), (6, '-30.00'), (7, NULL)`)
		for where, expectedIDs := range map[string]string{
			"amount > 200":                                   "3,4,5",
			"t.amount IN (25, 9.5) AND t.id > 0":             "1,2",
			"amount > '12345678901234567890.01'":             "5",
			"AMOUNT BETWEEN -100 AND 1e1":                    "1,6",
			"id IN (SELECT id FROM t o WHERE o.amount < 10)": "1,6",

			"coalesce(t.amount, 0) < 10":                          "1,6,7",
			"ifnull((amount), 0) IN (0, 25)":                      "2,7",
			"coalesce(amount, 0) > '12345678901234567890.01'":     "5",
			"max(amount, 10 + 20) = 30 AND nullif(amount, 25)":    "1,6",
			"CASE WHEN id > 1 THEN amount ELSE 500 END > 1e3 - 1": "3,4,5",
			"iif(amount > 200, 'high', 'low') = 'high'":           "3,4,5",
			"coalesce(amount, 0) * 2 = 19":                        "1",
			"amount = (SELECT max(amount) FROM t)":                "5",

			"(SELECT min(amount) FROM t o WHERE o.id = t.id) < 100":                   "1,2,6",
			"id IN (SELECT id FROM t GROUP BY id HAVING max(amount) < 100)":           "1,2,6",
			"id = 1 AND 25 IN (SELECT max(amount) OVER (PARTITION BY id) FROM t)":     "1",
			"id = 2 AND (SELECT max(amount) FILTER (WHERE id < 3) FROM t) < 100":      "2",
			"id = (SELECT id FROM t ORDER BY coalesce(amount, 0) DESC, id LIMIT 1)":   "5",
			"EXISTS (SELECT amount FROM t o WHERE o.id = t.id + 6) AND amount IS 9.5": "1",
		} {
			settings := `entities: [{name: t, max_deletes: 100%, where: "` + where + `"}]`
			w.sync(settings)
			w.dst.Expect("SELECT group_concat(id ORDER BY id) FROM t", expectedIDs)
			w.verifies(settings)
		}
	})
}

func TestForeignKeyViolationFailsItsRecordInSQLite(t *testing.T) {
	for _, deferral := range []string{"NOT DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED"} {
		t.Run(deferral, func(t *testing.T) {
			each(t, []pair{sqliteToSQLite}, func(w *world) {
				w.src.Exec(`CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER);
					INSERT INTO child VALUES (1, 1), (2, 99), (3, 1)`)
				w.dst.Exec(`CREATE TABLE parent (id INTEGER PRIMARY KEY); INSERT INTO parent VALUES (1);
					CREATE TABLE child (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES parent ` + deferral + ")")
				w.sync("").completes(3, 1)
				w.expectFailures("id=2…FOREIGN KEY")
				w.src.Exec("UPDATE child SET parent = 100 - parent WHERE id > 1")
				w.sync("").completes(3, 1)
				w.dst.Expect("SELECT * FROM child", "1|1", "2|1", "3|1")
			})
		})
	}
}

func TestWideningKeepsReferencingRowsInSQLite(t *testing.T) {
	once(t, []pair{pgToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE parent (id int PRIMARY KEY, amount numeric(4,1)); INSERT INTO parent VALUES (1, 1.5)")
		w.sync("").completes(1, 0)
		w.dst.Exec("CREATE TABLE child (parent REFERENCES parent ON DELETE CASCADE); INSERT INTO child VALUES (1)")
		w.src.Exec("ALTER TABLE parent ALTER amount TYPE numeric(8,2)")
		w.sync("").completes(1, 0).says("widens")
		w.dst.Expect(`SELECT parent, "table" FROM child, pragma_foreign_key_list('child')`, "1|parent")
	})
}

func TestVerifyTellsBlobFromTextInSQLite(t *testing.T) {
	once(t, []pair{pgToSQLite}, func(w *world) {
		w.src.Exec("CREATE TABLE t (id int PRIMARY KEY, name text, data bytea); INSERT INTO t VALUES (1, 'a', 'b')")
		w.sync("").completes(1, 0)
		w.dst.Exec("UPDATE t SET name = CAST(name AS BLOB), data = CAST(data AS TEXT)")
		w.verifies("", `different 1 name: a → \x61 data: \x62 → b`)
		w.sync("").completes(1, 0)
		w.verifies("")
	})
}
