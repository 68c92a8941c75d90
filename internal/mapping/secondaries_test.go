package mapping_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// addSecondDatabase creates the connection second, on dst's system, and three source records.
func (w *world) addSecondDatabase() *testenv.DB {
	second := testenv.SQLite(w.T)
	if w.dst.IsPostgres() {
		second = testenv.Postgres(w.T)
	} else if w.dst.IsMySQL() {
		second = testenv.MySQL(w.T)
	}
	w.connections = fmt.Sprintf("second: {url: %q}", second.URL)
	w.src.Numbers("n", 3)
	w.dst.Exec("CREATE TABLE links (id INTEGER, invoice INTEGER)")
	second.Exec("CREATE TABLE invoices (number " + w.serial() + ", id INTEGER, note TEXT)")
	return second
}

// crashBetweenCommits leaves the record with id 2 committed in second, and rolled back in dst with its checkpoint.
func (w *world) crashBetweenCommits(text string) *run {
	hasLinks := func(count string) func() bool {
		return func() bool { return w.dst.Query("SELECT count(*) FROM links") == count }
	}
	r := w.start(text).until(hasLinks("1"))
	w.dst.Exec("CREATE TABLE saved AS SELECT state FROM _sluice_checkpoints WHERE step = 'm'")
	r.until(hasLinks("2"))
	w.dst.Exec("DELETE FROM links WHERE id = 2;" +
		"UPDATE _sluice_checkpoints SET state = (SELECT state FROM saved) WHERE step = 'm'")
	return r
}

func TestACrashBetweenTheCommitsOfTwoDatabasesRepeatsNoCreate(t *testing.T) {
	once(t, func(w *world) {
		second := w.addSecondDatabase()
		w.crashBetweenCommits(`blocks:
- create: {into: dst.links, set: {id: r.id}}
- fetch: {from: second.invoices, as: earlier, match: {id: r.id}}
- if: len(earlier) == 0
  then:
  - create: {into: second.invoices, as: invoice, set: {id: r.id, note: string(uuid())}}
  - update: {into: dst.links, match: {id: r.id}, set: {invoice: invoice.number}}
- execute: {connection: second, sql: 'INSERT INTO invoices (id) VALUES ($1)', args: [-r.id]}`).
			finish().expect(3, 0)
		second.Expect("SELECT id FROM invoices ORDER BY id", "-3", "-2", "-1", "1", "2", "3")
		w.dst.Expect("SELECT id, invoice FROM links ORDER BY id",
			second.Query("SELECT id, number FROM invoices WHERE id > 0 ORDER BY id"))
	})
}

func TestARecordThatChangedAfterAPartialCommitFailsAndIsNotRepeated(t *testing.T) {
	once(t, func(w *world) {
		second := w.addSecondDatabase()
		r := w.crashBetweenCommits(`blocks:
- create: {into: dst.links, set: {id: r.id}}
- create: {into: second.invoices, set: {id: r.id, note: r.note}}
  on_error: ignore`)
		w.src.Exec("UPDATE n SET note = 'changed' WHERE id = 2")
		r.finish().expect(3, 1)
		w.expectFailed("id=2; commit; an interrupted attempt committed this record's writes in second only")
		second.Expect("SELECT id FROM invoices ORDER BY id", "1", "2", "3")
		w.dst.Expect("SELECT id FROM links ORDER BY id", "1", "3")
	})
}
