package mapping_test

import (
	"strings"
	"testing"
	"time"
)

func logged(w *world, records int) {
	w.src.Numbers("n", records)
	w.dst.Exec("CREATE TABLE log (at " + w.serial() + ", what TEXT CHECK (what <> 'after 2 refused'))")
}

func (w *world) expectLog(want string) {
	w.Helper()
	w.dst.Expect("SELECT what FROM log ORDER BY at", strings.Split(want, ", ")...)
}

const aroundAWait = `blocks:
- let: {name: string(r.id)}
- create: {into: dst.log, set: {what: '"before " + name'}}
- wait: 10ms
- create: {into: dst.log, set: {what: '"after " + name'}}`

func TestOneRecordWaitsAtATime(t *testing.T) {
	each(t, func(w *world) {
		logged(w, 3)
		began := time.Now()
		w.play(aroundAWait).expect(3, 0)
		w.expectLog("before 1, after 1, before 2, after 2, before 3, after 3")
		if took := time.Since(began); took < 30*time.Millisecond {
			w.Errorf("three Waits of 10 ms were over in %s", took)
		}
	})
}

func TestAWaitWorksWithinBranchesAndLoops(t *testing.T) {
	each(t, func(w *world) {
		logged(w, 2)
		w.play(`blocks:
- let: {turns: 0}
- fetch:
    from: src.n
    as: other
    blocks:
    - for_each:
        in: ['"a"', '"b"']
        as: letter
        blocks:
        - let: {turns: turns + 1, word: 'string(r.id) + string(other.id) + letter'}
        - if: other.id == r.id
          then: [{wait: 1ms}, {let: {word: word + "+"}}]
          else: [{if: letter == "b", then: [{wait: {until: now()}}, break]}]
        - create: {into: dst.log, set: {what: word}}
- create: {into: dst.log, set: {what: turns}}`).expect(2, 0)
		w.expectLog("11a+, 11b+, 12a, 4, 21a, 22a+, 22b+, 4")
	})
}

func TestMaxWaitingLetsThatManyWaitAndNoMore(t *testing.T) {
	each(t, func(w *world) {
		logged(w, 100)
		r := w.play("max_waiting: 30\n"+strings.Replace(aroundAWait, "10ms", "100ms", 1)).expect(100, 0)
		w.dst.Expect("SELECT count(*), count(DISTINCT what) FROM log", "200|200")
		if r.mostWaiting > 30 || r.mostWaiting < 2 {
			w.Errorf("%d records were waiting at once", r.mostWaiting)
		}
	})
}

func TestTheNextRunFirstFinishesAKeptRecord(t *testing.T) {
	once(t, func(w *world) {
		logged(w, 2)
		w.start(aroundAWait).until(func() bool { return w.waits().Count > 0 })
		w.play(aroundAWait).expect(3, 0)
		w.expectLog("before 1, after 1, before 1, after 1, before 2, after 2")
	})
}

func TestAKeptRecordFailsIfItsMapChangedAndReprocessServesTheRestOfItsWait(t *testing.T) {
	once(t, func(w *world) {
		logged(w, 1)
		w.start(strings.Replace(aroundAWait, "10ms", "300ms", 1)).until(func() bool { return w.waits().Count > 0 })
		due := w.waits().Next
		w.src.Exec("DELETE FROM n")
		changed := strings.Replace(aroundAWait, "after", "later", 1)
		w.play(changed).expect(1, 1)
		w.expectFailed("id=1; wait; the Map changed")

		w.reprocess(changed+"\n- wait: 1ms").expect(1, 1)
		w.expectFailed("id=1; wait; it had got to Wait 1 of 1")
		w.reprocess(strings.Replace(changed, "{name:", "{extra: 1, name:", 1)).expect(1, 1)
		w.expectFailed("id=1; wait; it passed its Wait before the Map gave the name extra")
		w.reprocess(changed).expect(1, 0)
		w.expectLog("before 1, later 1")
		if early := time.Until(due); early > time.Millisecond {
			w.Errorf("the Wait was cut short by %s", early)
		}
	})
}

func TestARecordThatFailsAfterItsWaitGoesOnFromThere(t *testing.T) {
	each(t, func(w *world) {
		logged(w, 2)
		w.play(aroundAWait+"\n- create: {into: dst.log, set: {what: '\"after \" + name + \" refused\"'}}").expect(2, 1)
		w.expectLog("before 1, after 1, after 1 refused, before 2")
		w.reprocess(aroundAWait).expect(1, 0)
		w.expectLog("before 1, after 1, after 1 refused, before 2, after 2")
	})
}

func TestWaitingRecordsAllFinishEvenIfEachOfThemFails(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		logged(w, 150)
		w.settings = "records_per_activity: 20"
		const doomed = "max_waiting: 200\nblocks: [{wait: 300ms}, {create: {into: dst.log, set: {what: 1 / (r.id - r.id)}}}]"
		if r := w.play(doomed); r.err == nil {
			r.expect(150, 150)
		} else { // on a slow machine, 100 have failed before the last has been read
			r.expectError("records failed before any got through")
		}
	})
}

func TestTheRecordsNameKeepsWhatItWasGivenAcrossAWait(t *testing.T) {
	once(t, func(w *world) {
		logged(w, 1)
		w.play("blocks: [{wait: 1ms}, {let: {r: r.note + r.note}}, {wait: 1ms}, {create: {into: dst.log, set: {what: r}}}]").expect(1, 0)
		w.expectLog("row 1row 1")
	})
}
