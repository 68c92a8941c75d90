package mapping_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMapReadsAndWritesOneSQLiteFileUnderAnyName(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		w.must(os.Symlink(strings.TrimPrefix(w.dst.URL, "sqlite:"), filepath.Join(w.dir, "link.db")))
		w.connections = "link: {url: 'sqlite:link.db'}"
		w.dst.Numbers("n", 1000)
		w.dst.Exec("CREATE TABLE a (id INTEGER); CREATE TABLE b (id INTEGER)")
		for _, mode := range []string{"delete", "wal"} {
			for _, query := range []string{"from: dst.n", "from: dst.n, key: note", "from: link, key: id, sql: SELECT * FROM n"} {
				w.dst.Exec("PRAGMA journal_mode = " + mode + "; DELETE FROM a; DELETE FROM b")
				w.play("query: {as: r, "+query+`}
blocks:
- create: {into: dst.a, set: {id: r.id}}
- lookup: {from: link.a, match: {id: r.id}, as: a}
- create: {into: link.b, set: {id: a.id}}`).expect(1000, 0)
				w.dst.ExpectExact("b", 1000)
			}
		}
	})
}

func TestAMapThatAddsToWhatItsSourceShowsEnds(t *testing.T) {
	on(t, []string{"sqlite", "postgres"}, []way{stopped}, func(w *world) {
		w.src.Numbers("n", 20)
		w.settings = "records_per_activity: 10"
		const guard = "\nblocks:\n- {if: r.id > 20, then: [{exit: {error: it has read its own row}}]}\n- "
		for _, m := range []string{
			"query: {from: src, as: r, key: id, sql: SELECT id FROM n}" + guard + "create: {into: src.n, set: {id: r.id + 20}}",
			"query: {from: src.n, as: r}" + guard + "execute: {connection: src, sql: 'INSERT INTO n (id) VALUES ($1)', args: [r.id + 20]}",
		} {
			w.src.Exec("DELETE FROM n WHERE id > 20")
			w.play(m).expect(20, 0)
		}
	})
}

func TestWhatACrashMustNotRepeatIsCommittedRecordByRecord(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.src.Numbers("n", 1)
		w.dst.Exec("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES a)")
		w.connections = "again: {url: '" + w.dst.URL + "&connect_timeout=9'}"
		for block, windows := range map[string]bool{
			"delete: {into: src.n, match: {id: r.id}}":                      true,
			"update: {into: src.n, match: {id: r.id}, set: {note: r.note}}": true,
			"delete: {into: src.n, match: {id: r.id}, as: gone}":            false,
			"update: {into: src.n, match: {id: r.id}, set: {id: r.id - 1}}": false,
			"upsert: {into: again.child, match: {id: r.id - 1}}":            false,
		} {
			job, _ := w.job("blocks:\n- upsert: {into: dst.a, match: {id: r.id}}\n- " + block)
			outlines, err := job.Check(w.Context())
			if w.must(err); outlines[0].Windows != windows {
				w.Errorf("%s: got %+v", block, outlines[0])
			}
		}
	})
}
