package replication_test

import "testing"

func TestScribesColumnsSayWhenARowWasCreatedChangedAndDeleted(t *testing.T) {
	t.Parallel()
	for _, k := range kinds[1:3] {
		for _, more := range []string{"", "net_change: at"} {
			t.Run(k.name+"/"+more, func(t *testing.T) {
				eachWay(t, eachSystem(), []way{straight}, func(w *world) {
					settings := "audit_columns: scribe\nentities: [{name: t, " + more + "}]"
					// Each row gives its id, and then c, m and d for the columns that the last run set.
					expect := func(rows ...string) {
						w.Helper()
						if r := w.sync(settings); r.err != nil {
							w.Fatal(r.err)
						}
						set := func(column, letter string) string {
							return `CASE WHEN "SCRIBE_` + column + `ON" > '2002-01-01' THEN '` + letter + `' ELSE '' END`
						}
						w.dst.Expect("SELECT id, "+set("CREATED", "c")+" || "+set("MODIFIED", "m")+" || "+set("DELETED", "d")+" FROM t ORDER BY id", rows...)
						w.dst.Exec(`UPDATE t SET "SCRIBE_CREATEDON" = '2001-01-01', "SCRIBE_MODIFIEDON" = '2001-01-01'`)
					}
					w.src.Exec("CREATE TABLE t (id " + k.key + ", v INTEGER, at TIMESTAMP); " + threeRows)
					expect("1|cm", "2|cm", "3|cm")
					expect("1|", "2|", "3|")
					w.src.Exec("DELETE FROM t WHERE v = 1; UPDATE t SET v = 0 WHERE v = 3; INSERT INTO t VALUES (4, 4, " + recent + ")")
					expect("1|md", "2|", "3|m", "4|cm")
					expect("1|d", "2|", "3|", "4|")
					w.src.Exec("INSERT INTO t VALUES (1, 1, " + ancient + ")")
					expect("1|m", "2|", "3|", "4|")
				})
			})
		}
	}
}

func TestAnExistingTableMustBringItsOwnAuditColumns(t *testing.T) {
	once(t, eachSystem(), func(w *world) {
		w.src.Numbers("n", 2)
		w.dst.Numbers("n", 3)
		w.sync("audit_columns: scribe").fails("SCRIBE_CREATEDON", "only tables that it created")
		for _, name := range []string{"scribe_createdon", "scribe_modifiedon", "scribe_deletedon"} {
			w.dst.Exec("ALTER TABLE n ADD COLUMN " + name + " TIMESTAMP")
		}
		w.dst.Exec("DELETE FROM n WHERE id = 1")
		w.sync("audit_columns: scribe").completes(2, 0).says("1 marked")
		w.dst.Expect("SELECT id, count(scribe_createdon), count(scribe_modifiedon), count(scribe_deletedon) FROM n GROUP BY id ORDER BY id", "1|1|1|0", "2|0|0|0", "3|0|1|1")
	})
}
