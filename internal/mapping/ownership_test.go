package mapping_test

import (
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
)

// installationCount keeps apart the run numbers of installations, from which the IDs of their runs are made.
var installationCount atomic.Int64

// newInstallation returns a copy of w with an empty store.
func (w *world) newInstallation() *world {
	other := *w
	other.fence, other.origin = connector.Fence{Run: 100 * installationCount.Add(1)}, ""
	var err error
	other.store, err = store.Open(w.Context(), w.TempDir())
	w.must(err)
	w.Cleanup(func() { _ = other.store.Close() })
	return &other
}

// releaseLease does what the Agent does when a run ends.
func (r *run) releaseLease() *run {
	r.must(r.lease.Release(r.Context()))
	return r
}

// stopMidPass runs a Map until the table out has a row.
func (w *world) stopMidPass(text string) *run {
	w.settings = "records_per_activity: 1"
	defer func() { w.settings = "" }()
	return w.start(text).until(func() bool { return w.dst.Query("SELECT count(*) FROM out") != "0" }).releaseLease()
}

func (w *world) takeOver(text string) *run {
	r := w.start(text)
	r.takeOver = true
	return r.finish()
}

// dailyRows are further apart than the lookback, so that only the mark keeps the earlier ones from being read again.
const dailyRows = "(1, '2026-01-01 08:00'), (2, '2026-01-02 08:00'), (3, '2026-01-03 08:00')"

func TestNetChangeContinuesAcrossInstallationsAndURLs(t *testing.T) {
	once(t, func(first *world) {
		stamped(first, "TIMESTAMP", dailyRows)
		first.fence.Run = 1_000_000 // above those of the second installation
		first.stopMidPass(changing(""))

		second := first.newInstallation()
		second.src, second.dst = first.src.ConnectByAlias(), first.dst.ConnectByAlias()
		second.play(changing("")).expect(2, 0).releaseLease()
		first.src.Exec("INSERT INTO n (id, at) VALUES (4, '2026-01-04 08:00')")
		first.play(changing("")).expect(1, 0).releaseLease()
		second.play(changing("")).expect(0, 0)
		first.dst.ExpectExact("out", 4)
	})
}

func TestACheckpointWithoutALeaseIsAdoptedOnlyForItsSource(t *testing.T) {
	once(t, func(first *world) {
		stamped(first, "TIMESTAMP", dailyRows)
		first.play(changing("")).expect(3, 0)
		first.dst.Exec("DELETE FROM _sluice_checkpoints WHERE store_id = ''")

		staging := first.newInstallation()
		staging.src = testenv.SQLite(first.T)
		staging.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, at TIMESTAMP)")
		staging.play(changing("")).expectError("--take-over")
		first.newInstallation().play(changing("")).expect(0, 0)
		first.dst.ExpectExact("out", 3)
	})
}

func TestANewInstallationReadsEachDroppedFileOnce(t *testing.T) {
	once(t, func(first *world) {
		first.dropFolder()
		first.csv("p_1", "id,zip_code", "1,a")
		first.play(createByFile).expect(1, 0).releaseLease()
		first.csv("p_2", "id,zip_code", "2,b")
		first.newInstallation().play(createByFile).expect(1, 0)
		first.dst.ExpectExact("log", 2)
	})
}

func TestAMapFromAnotherSourceNeedsTakeOver(t *testing.T) {
	once(t, func(production *world) {
		stamped(production, "TIMESTAMP", dailyRows)
		production.play(changing("")).expect(3, 0).releaseLease()

		staging := production.newInstallation()
		staging.src = testenv.SQLite(production.T)
		staging.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, at TIMESTAMP)")
		staging.src.Exec("INSERT INTO n VALUES (4, '2020-01-01')")
		staging.play(changing("")).expectError("from another source")
		production.dst.ExpectExact("out", 3)
		staging.takeOver(changing("")).expect(1, 0).releaseLease()
		production.play(changing("")).expectError("from another source")
		production.dst.ExpectExact("out", 4)
	})
}

func TestAMapWithSwappedConnectionsIsRefused(t *testing.T) {
	const upsert = "blocks: [{upsert: {into: dst.n, match: {id: r.id}, set: {note: r.note}}}]"
	once(t, func(w *world) {
		w.src.Numbers("n", 3)
		w.dst.Numbers("n", 1)
		w.play(upsert).expect(3, 0)
		w.src, w.dst = w.dst, w.src
		w.play(upsert).expectError("swapped")
	})
}

func TestAnotherInstallationsUnfinishedCreatesAreNotRepeated(t *testing.T) {
	const create = "blocks: [{create: {into: dst.out, set: {id: r.id}}}]"
	once(t, func(first *world) {
		stamped(first, "TIMESTAMP", dailyRows)
		stoppedRun := first.stopMidPass(create)
		first.newInstallation().play(create).expectError("would create them again").releaseLease()
		stoppedRun.renew().finish().expect(3, 0)
		first.dst.ExpectExact("out", 3)
	})
}

func TestAMapThatWritesItsSourceUnderAnotherURLReadsOnlyTheOriginalRows(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 3)
		w.dst, w.settings = w.src.ConnectByAlias(), "records_per_activity: 1"
		w.play("blocks: [{if: r.id < 100, then: [{create: {into: dst.n, set: {id: r.id + 3}}}]}]").expect(3, 0)
		w.src.ExpectExact("n", 6)
	})
}
