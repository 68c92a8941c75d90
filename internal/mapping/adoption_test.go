package mapping_test

import (
	"testing"

	"github.com/sluice/sluice/internal/step"
)

const (
	netChangeQuery = "query: {from: src.n, as: r, net_change: at}\n"
	// createFromNote fails each record whose note is no integer.
	createFromNote = "blocks: [{create: {into: dst.out, set: {id: int(r.note)}}}]"
	// createFromID is createFromNote after a correction.
	createFromID = "blocks: [{create: {into: dst.out, set: {id: r.id}}}]"
	selectOut    = "SELECT id FROM out ORDER BY id"
)

// createRowsWithInvalidNote creates three rows, of which createFromNote fails the first.
func (w *world) createRowsWithInvalidNote() {
	stamped(w, "TIMESTAMP", dailyRows)
	w.src.Exec("UPDATE n SET note = CASE id WHEN 1 THEN 'x' WHEN 2 THEN '2' ELSE '3' END")
}

// stopWhileWaiting stops a run once every row of dailyRows has reached a Wait.
func (w *world) stopWhileWaiting(text string) {
	stamped(w, "TIMESTAMP", dailyRows)
	w.start(text).until(func() bool { return w.waits().Count == 3 }).releaseLease()
}

func TestANewInstallationRetriesFailedRecordsAndWritesEachOnce(t *testing.T) {
	once(t, func(first *world) {
		first.createRowsWithInvalidNote()
		first.play(netChangeQuery+createFromNote).expect(3, 1).releaseLease()
		second := first.newInstallation()
		second.play(netChangeQuery+createFromNote).expect(1, 1).releaseLease()
		second.expectFailed("id=1")
		first.newInstallation().play(netChangeQuery+createFromID).expect(1, 0).releaseLease()

		first.reprocess(netChangeQuery+createFromID).expect(0, 0).releaseLease()
		second.reprocess(netChangeQuery+createFromID).expect(0, 0).releaseLease()
		first.newInstallation().play(netChangeQuery+createFromID).expect(0, 0)
		first.expectFailed()
		first.dst.Expect(selectOut, "1", "2", "3")
	})
}

func TestReprocessWritesNoVersionThatAnotherInstallationHasOutdated(t *testing.T) {
	once(t, func(first *world) {
		first.createRowsWithInvalidNote()
		first.play(netChangeQuery+createFromNote).expect(3, 1).releaseLease()
		first.src.Exec("UPDATE n SET note = '10', at = '2026-01-04 08:00' WHERE id = 1")
		first.newInstallation().play(netChangeQuery+createFromNote).expect(1, 0).releaseLease()
		first.reprocess(netChangeQuery+createFromID).expect(0, 0)
		first.dst.Expect(selectOut, "2", "3", "10")
	})
}

func TestReprocessWithoutNetChangeFailsOnceAfterAnotherInstallation(t *testing.T) {
	once(t, func(first *world) {
		first.createRowsWithInvalidNote()
		first.play(createFromNote).expect(3, 1).releaseLease()
		first.newInstallation().play(createFromNote).expect(3, 1).releaseLease()
		first.reprocess(createFromID).expect(1, 1)
		first.dst.Expect("SELECT count(*) FROM out WHERE id = 1", "0")
		first.reprocess(createFromID).expect(1, 0)
	})
}

func TestADismissedRecordIsNotAdoptedAfterTheNextRun(t *testing.T) {
	once(t, func(first *world) {
		first.createRowsWithInvalidNote()
		first.play(netChangeQuery+createFromNote).expect(3, 1)
		shelf := first.store.Shelf("test", "m", "")
		ids, _, err := shelf.Reprocessable(first.Context(), 1)
		first.must(err)
		first.must(shelf.Hand(first.Context(), "", step.Handover{Serial: "9", Reprocessed: ids}))
		first.play(netChangeQuery+createFromID).expect(0, 0).releaseLease()
		first.newInstallation().play(netChangeQuery+createFromID).expect(0, 0)
	})
}

func TestANewInstallationFinishesWaitingRecordsOnce(t *testing.T) {
	const createBefore = "{create: {into: dst.out, set: {id: r.id}}}"
	const createAfter = "{create: {into: dst.out, set: {id: r.id + 10}}}"
	testCases := map[string]struct{ blocks, expectedSum string }{
		"after a write": {createBefore + ", {wait: 1s}, " + createAfter, "42"},
		"with a name":   {"{let: {id: r.id + 10}}, {wait: 1s}, {create: {into: dst.out, set: {id: id}}}", "36"},
		"until":         {createBefore + ", {wait: {until: now()}}, " + createAfter, "42"},
	}
	for name, testCase := range testCases {
		t.Run(name, func(t *testing.T) {
			once(t, func(first *world) {
				text := netChangeQuery + "max_waiting: 10\nblocks: [" + testCase.blocks + "]"
				first.stopWhileWaiting(text)
				first.newInstallation().play(text).expect(3, 0).releaseLease()
				first.play(text).expect(0, 0)
				first.dst.Expect("SELECT sum(id) FROM out", testCase.expectedSum)
			})
		})
	}
}

func TestAWaitingRecordThatCannotBeAdoptedIsReportedOnceAndStaysWithItsStore(t *testing.T) {
	const text = netChangeQuery + `max_waiting: 10
blocks:
- let: {id: r.id + 10}
- create: {into: dst.out, set: {id: r.id}}
- wait: 1s
- create: {into: dst.out, set: {id: id}}`
	once(t, func(first *world) {
		first.stopWhileWaiting(text)
		first.src.Exec("DELETE FROM n WHERE id = 3")
		second := first.newInstallation()
		second.play(text).expect(3, 3).releaseLease()
		second.expectFailed("id=1; query; another installation took", "id=2", "; query; another installation left")
		first.newInstallation().play(text).expect(0, 0).releaseLease()
		first.play(text).expect(3, 0)
		first.dst.Expect(selectOut, "1", "2", "3", "11", "12", "13")
	})
}
