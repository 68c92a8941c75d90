package replication_test

import "testing"

func TestASecondRunBringsEveryChange(t *testing.T) {
	each(t, databases, func(w *world) {
		const rows = "SELECT * FROM n ORDER BY id"
		w.src.Numbers("n", 20)
		w.sync("").completes(20, 0)
		w.expectSame(rows)

		w.src.Exec("UPDATE n SET note = NULL WHERE id % 3 = 0; DELETE FROM n WHERE id IN (1, 11); INSERT INTO n VALUES (0, ''), (21, 'new')")
		w.sync("").completes(20, 0).says("2 deleted")
		w.expectSame(rows)
		w.expectTables("n")
	})
}

func TestALaterFileUpdatesAndAddsButDeletesNothing(t *testing.T) {
	each(t, files, func(w *world) {
		const keyed = "entities: [{name: prices, key: [id]}]"
		w.csv("prices", "id,price,name", "1,1.50,a", "2,2.25,", `3,3,""`)
		w.sync(keyed).completes(3, 0)
		w.dst.Expect("SELECT * FROM prices ORDER BY id", "1|1.50|a", "2|2.25|∅", "3|3|")

		w.csv("prices", "id,price,name", "4,4,d", "2,2.75,b")
		w.sync(keyed).completes(2, 0)
		w.dst.Expect("SELECT * FROM prices ORDER BY id", "1|1.50|a", "2|2.75|b", "3|3|", "4|4|d")
		w.expectTables("prices")
	})
}
