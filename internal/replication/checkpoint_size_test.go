package replication_test

import "testing"

func TestACheckpointDoesNotGrowWithTheFailedRowsOfItsCommit(t *testing.T) {
	scripted(t, []pair{pgToPG}, func(w *world) {
		// Rows with no key are rejected all together, in the last commit.
		w.src.Exec("CREATE TABLE n AS SELECT generate_series(1, 300) AS id")
		w.dst.Exec("CREATE TABLE n (id integer CHECK (id <= 0)); INSERT INTO n VALUES (0)")
		w.sync("deletes: keep").completes(300, 300)
		w.dst.Expect("SELECT count(*) FROM _sluice_checkpoints WHERE length(state) > 2000", "0")
	})
}
