package replication_test

import "testing"

func TestSequencesThatColumnsDoNotOwnAreAdvanced(t *testing.T) {
	once(t, intoPostgres, func(w *world) {
		for table, rowCount := range map[string]int{"a": 30, "b": 50, "c": 10, "d": 7} {
			w.src.Numbers(table, rowCount)
		}
		w.src.Exec("UPDATE d SET id = -id")
		w.dst.Exec(`CREATE SEQUENCE "it's shared"; CREATE SEQUENCE late_bound; CREATE SEQUENCE descending INCREMENT -1;
			CREATE TABLE a (id int PRIMARY KEY DEFAULT nextval('"it''s shared"'), note text);
			CREATE TABLE b (id numeric PRIMARY KEY DEFAULT nextval('"it''s shared"')::numeric, note text);
			CREATE TABLE c (id int PRIMARY KEY DEFAULT nextval('late_bound'::text), note text);
			CREATE TABLE d (id int PRIMARY KEY DEFAULT nextval('descending'), note text)`)
		w.sync("entities: [b, a, c, d]").completes(97, 0)
		for table, expectedID := range map[string]string{"a": "51", "c": "11", "d": "-8"} {
			w.dst.Expect("INSERT INTO "+table+" DEFAULT VALUES RETURNING id", expectedID)
		}
	})
}
