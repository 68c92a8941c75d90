package replication_test

import "testing"

func TestALaterRunMendsWhateverDiffersAndWritesNothingElse(t *testing.T) {
	once(t, allPairs(), func(w *world) {
		const all = "SELECT id, note FROM n ORDER BY id"
		w.src.Numbers("n", 90)
		w.sync("audit_columns: scribe\ndeletes: mirror").completes(90, 0)
		w.dst.Exec(`UPDATE n SET "SCRIBE_MODIFIEDON" = NULL; UPDATE n SET note = 'Row 7' WHERE id = 7; UPDATE n SET note = NULL WHERE id = 8;
			DELETE FROM n WHERE id = 9; INSERT INTO n (id) VALUES (-1), (1000)`)
		w.src.Exec("UPDATE n SET note = note || ' ' WHERE id = 80; DELETE FROM n WHERE id IN (1, 40, 90)")
		w.sync("audit_columns: scribe\ndeletes: mirror").completes(87, 0).says("5 deleted")
		w.expectSame(all)
		w.dst.Expect(`SELECT id FROM n WHERE "SCRIBE_MODIFIEDON" IS NOT NULL ORDER BY id`, "7", "8", "9", "80")
	})
}

func TestLongRunsOfGoneRowsAreFoundInBoundedSteps(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"max_deletes: 100%", "entities: [{name: n, net_change: id, lookback: 0s, max_deletes: 100%}]"} {
		eachWay(t, eachSystem(), []way{stopped}, func(w *world) {
			w.src.Numbers("n", 5000)
			w.sync(settings).completes(5000, 0)
			w.src.Exec("DELETE FROM n WHERE id NOT IN (1200, 2500, 2501, 3700)")
			w.sync(settings).says("4996 deleted")
			w.expectSame("SELECT * FROM n ORDER BY id")
		})
	}
}
