package mapping_test

import (
	"fmt"
	"testing"
)

func changing(options string) string {
	return "query: {from: src.n, as: r, net_change: at" + options + "}\nblocks: [{create: {into: dst.out, set: {id: r.id}}}]"
}

func stamped(w *world, kind, rows string) {
	w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, at " + kind + ", note TEXT); INSERT INTO n (id, at) VALUES " + rows)
	w.dst.Exec("CREATE TABLE out (id INTEGER)")
}

// handles checks which records a run takes.
func (w *world) handles(text string, ids ...string) {
	w.Helper()
	w.play(text).expect(int64(len(ids)), 0)
	w.dst.Expect("SELECT id FROM out ORDER BY id", ids...)
	w.dst.Exec("DELETE FROM out")
}

func TestEachVersionOfARowIsHandledOnce(t *testing.T) {
	each(t, func(w *world) {
		stamped(w, "TIMESTAMP", "(4, '2026-01-01 08:00'), (5, '2026-01-01 10:00'), (6, '2026-01-01 10:00'), (7, '2026-01-01 10:00'), (8, NULL), (9, '2999-01-01')")
		w.handles(changing(""), "4", "5", "6", "7", "8", "9")
		w.handles(changing(""))

		// A tie, a late commit within the lookback, one beyond it, a new NULL, and changes that leave the stamp alone.
		w.src.Exec(`INSERT INTO n (id, at) VALUES (1, '2026-01-01 10:00'), (2, '2026-01-01T09:51:00'), (3, '2026-01-01 09:49'), (10, NULL);
			UPDATE n SET note = 'x' WHERE id IN (6, 8); ALTER TABLE n ADD COLUMN extra TEXT`)
		w.handles(changing(""), "1", "2", "6", "8", "10")
		w.src.Exec("UPDATE n SET note = NULL WHERE id = 8; UPDATE n SET at = '2026-02-01' WHERE id = 4")
		w.handles(changing(""), "4", "8")
		w.handles(changing(""))
		w.dst.Expect("SELECT count(*) FROM "+w.versions(), "4") // those that are read again: 4, 8, 9 and 10
	})
}

func (w *world) versions() string {
	if w.dst.IsPostgres() {
		return w.dst.Query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE '%versions%'")
	}
	if w.dst.IsMySQL() {
		return w.dst.Query("SHOW TABLES LIKE '%versions%'")
	}
	return w.dst.Query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name LIKE '%versions%'")
}

func TestARunFromTheStartRepeatsNothingThatAStoppedOneHandled(t *testing.T) {
	once(t, func(w *world) {
		stamped(w, "TIMESTAMP", "(1000, '2026-06-01')")
		w.src.Numbers("ids", 999)
		w.src.Exec("INSERT INTO n (id, at) SELECT id, '2026-01-01' FROM ids")
		w.start(changing("")).until(func() bool { return w.dst.Query("SELECT count(*) FROM out") != "0" })
		w.must(w.play(changing("")).err)
		w.dst.ExpectExact("out", 1000)
	})
}

func TestAnExitLeavesTheRestForTheNextRun(t *testing.T) {
	once(t, func(w *world) {
		stamped(w, "DATE", "(1, '2026-06-01'), (2, '2026-01-01')")
		w.handles("query: {from: src.n, as: r, net_change: at}\nblocks: [{create: {into: dst.out, set: {id: r.id}}}, exit]", "1")
		w.handles(changing(""), "2")
		w.src.Exec("INSERT INTO n (id, at) VALUES (3, '2026-05-31'), (4, '2026-05-30')") // the first committed just after midnight
		w.handles(changing(""), "3")
	})
}

func TestSinceAndRewind(t *testing.T) {
	each(t, func(w *world) {
		rows := "(1, '2026-01-01 00:00Z'), (2, '2026-02-01 00:00Z'), (3, '2026-03-01 01:00+02:00')"
		if w.src.IsMySQL() {
			rows = "(1, '2026-01-01'), (2, '2026-02-01'), (3, '2026-02-28 23:00')"
		}
		stamped(w, "TIMESTAMPTZ", rows)
		rewind := func(to string) { w.must(w.store.Shelf("test", "m", "").Rewind(w.Context(), to)) }
		w.handles(changing(", since: 2026-01-15"), "2", "3")
		rewind("2026-02-28T23:00:00Z")
		w.handles(changing(""), "3")
		rewind("")
		w.handles(changing(""), "2", "3")
		rewind("2020-01-01")
		w.handles(changing(""), "1", "2", "3")
		w.handles(changing(""))
	})
}

func TestSinceNowSkipsWhatIsThereAndAChangedFilterStartsFromThere(t *testing.T) {
	once(t, func(w *world) {
		stamped(w, "TIMESTAMP", "(1, '2026-01-01'), (2, '2026-02-01')")
		w.handles(changing(", since: now, where: id <> 3"))
		w.src.Exec("INSERT INTO n (id, at) VALUES (3, '2026-03-01'), (4, '2026-04-01')")
		w.handles(changing(", since: now, where: id <> 3"), "4")
		w.handles(changing(", since: now"), "3")
	})
}

func TestACounterMissesNoLateCommit(t *testing.T) {
	once(t, func(w *world) {
		stamped(w, "BIGINT", "(1, 10), (3, 30)")
		w.handles(changing(""), "1", "3")
		w.src.Exec("INSERT INTO n (id, at) VALUES (2, 20)")
		w.handles(changing(", lookback: 0"), "2")
		w.src.Exec("INSERT INTO n (id, at) VALUES (4, 25), (5, 31)")
		w.handles(changing(""), "5")
	})
}

func TestAFileHandlesEachVersionOnce(t *testing.T) {
	once(t, func(w *world) {
		w.dst.Exec("CREATE TABLE out (id INTEGER)")
		const m = "query: {from: files.n, as: r, key: id, net_change: at}\nblocks: [{create: {into: dst.out, set: {id: r.id}}}]"
		rows := []string{"id,at", "1,2026-01-01 10:00", "1,2026-01-01 10:01", "1,2026-01-01 10:01", "2,soon"}
		w.csv("n", rows...)
		w.handles(m, "1", "1", "2")
		w.csv("n", append(rows, "3,2026-01-01 10:02", "4,2025-01-01")...)
		w.handles(m, "3")
	})
}

func TestATransactionThatStaysOpenAcrossARunIsNotMissedInAnyZone(t *testing.T) {
	onPostgres(t, func(w *world) {
		for i, zone := range []string{"Pacific/Kiritimati", "UTC", "Pacific/Pago_Pago"} {
			for _, stamp := range []string{"localtimestamp", "(now() AT TIME ZONE 'UTC')"} {
				w.src.Exec("DROP TABLE IF EXISTS n; SET TIME ZONE '" + zone + "'")
				w.dst.Exec("DROP TABLE IF EXISTS out")
				stamped(w, "TIMESTAMP", fmt.Sprintf("(1, %s), (2, %[1]s + interval '3 hours'), (3, %[1]s + interval '1 year')", stamp))
				w.connections = fmt.Sprintf("zoned: {url: '%s&timezone=%s'}", w.src.URL, zone)
				m := fmt.Sprintf("query: {from: zoned.n, as: r, net_change: at, where: id <> -%d}\nblocks: [{create: {into: dst.out, set: {id: r.id}}}]", i*100+len(stamp))
				w.src.Exec("BEGIN; INSERT INTO n VALUES (4, " + stamp + " - interval '9 minutes')")
				w.handles(m, "1", "2", "3")
				w.src.Exec("COMMIT")
				w.handles(m, "4")
			}
		}
	})
}

func TestRowsWithNullKeysAreNotTakenForEachOther(t *testing.T) {
	once(t, func(w *world) {
		stamped(w, "TIMESTAMP", "(1, '2026-01-01'), (2, '2026-01-01')")
		m := changing(", key: note")
		w.handles(m, "1", "2")
		w.handles(m)

		w.src.Exec("INSERT INTO n (id, at) VALUES (3, '2026-01-01')")
		w.play("query: {from: src.n, as: r, net_change: at, key: note}\nblocks: [{create: {into: dst.out, set: {id: 1 / (r.id - 3)}}}]").expect(1, 1)
		w.src.Exec("INSERT INTO n (id, at) VALUES (4, '2026-01-01')")
		w.handles(m, "4")
		w.expectFailed("note=")
	})
}
