package replication_test

import "testing"

func TestNullForAutoIncrementColumnFailsItsRecord(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		w.src.Exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, number INTEGER); INSERT INTO t VALUES (1, NULL), (2, 7)`)
		w.dst.Exec("CREATE TABLE t (id INTEGER NOT NULL UNIQUE, number " +
			in(w.dst, "serial UNIQUE", "INTEGER AUTO_INCREMENT UNIQUE", "INTEGER PRIMARY KEY") + ")")
		for range 2 { // by insert, and then by upsert
			w.sync("").completes(2, 1)
			w.dst.Expect("SELECT * FROM t", "2|7")
		}
	})
}
