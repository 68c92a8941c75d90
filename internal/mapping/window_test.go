package mapping_test

import (
	"strings"
	"testing"
)

// Records 20 and 21 share a window in each of these, and would meet in the wrong order but for one rule of the footprint.
func TestAWindowIsCutWhereTwoRecordsMeet(t *testing.T) {
	const failLast = "\n- {if: r.id == 20, then: [{fail: '\"late\"'}]}"
	onPostgres(t, func(w *world) {
		w.src.Numbers("n", 30)
		for name, c := range map[string]struct {
			tables, later, earlier, rest string
			failed                       []string
		}{
			"on a match": {
				tables:  "CREATE TABLE t (k int)",
				later:   "lookup: {from: dst.t, match: {k: 1}, as: x}",
				earlier: "create: {into: dst.t, set: {k: 1}}",
			},
			"on a unique index": {
				tables:  "CREATE TABLE t (k int, u int UNIQUE)",
				later:   "create: {into: dst.t, set: {k: 1, u: 1}}",
				earlier: "create: {into: dst.t, set: {k: 2, u: 1}}",
				failed:  []string{"id=21;"},
			},
			"on a foreign key": {
				tables:  "CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE child (k int REFERENCES t)",
				later:   "create: {into: dst.child, set: {k: 1}}",
				earlier: "create: {into: dst.t, set: {k: 1}}",
			},
			"on a value that one gives up": {
				tables:  "CREATE TABLE t (k int, u int UNIQUE); INSERT INTO t VALUES (1, 1)",
				later:   "create: {into: dst.t, set: {k: 2, u: 1}}",
				earlier: "update: {into: dst.t, match: {k: 1}, set: {u: 2}}",
			},
			"on a key that one changes": {
				tables:  "CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t VALUES (1)",
				later:   "lookup: {from: dst.t, match: {k: 2}, as: x}",
				earlier: "update: {into: dst.t, match: {k: 1}, set: {k: 2}}",
			},
			"on numbers that are spelt differently": {
				tables:  "CREATE TABLE t (k numeric)",
				later:   "lookup: {from: dst.t, match: {k: 1.50}, as: x}",
				earlier: "create: {into: dst.t, set: {k: 1.5}}",
			},
			"on padded text": {
				tables:  "CREATE TABLE t (k char(4))",
				later:   `lookup: {from: dst.t, match: {k: '"a "'}, as: x}`,
				earlier: `create: {into: dst.t, set: {k: '"a"'}}`,
			},
			"on values that only the database can compare": {
				tables:  "CREATE TABLE t (k interval)",
				later:   `lookup: {from: dst.t, match: {k: '"24 hours"'}, as: x}`,
				earlier: `create: {into: dst.t, set: {k: '"1 day"'}}`,
			},
			"on a default": {
				tables:  "CREATE TABLE t (k int, u int DEFAULT 7)",
				later:   "lookup: {from: dst.t, match: {u: 7}, as: x}",
				earlier: "create: {into: dst.t, set: {k: 1}}",
			},
			"on a generated value that is refused": {
				tables:  "CREATE TABLE t (k int, u int UNIQUE GENERATED ALWAYS AS (k % 2) STORED); INSERT INTO t VALUES (1)",
				later:   "create: {into: dst.t, set: {k: 3}}",
				earlier: "delete: {into: dst.t, match: {k: 1}}",
			},
			"on a default that is refused": {
				tables:  "CREATE TABLE t (tenant int DEFAULT 1, k int, UNIQUE (tenant, k)); INSERT INTO t VALUES (1, 1)",
				later:   "create: {into: dst.t, set: {k: 1}}",
				earlier: "delete: {into: dst.t, match: {tenant: 1}}",
			},
			"on a default that is a foreign key": {
				tables:  "CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE child (id int, k int DEFAULT 1 REFERENCES t)",
				later:   "create: {into: dst.child, set: {id: 1}}",
				earlier: "create: {into: dst.t, set: {k: 1}}",
			},
			"on a generated value of a row that no longer matches": {
				tables:  "CREATE TABLE t (k int, u int UNIQUE GENERATED ALWAYS AS (k % 2) STORED); INSERT INTO t VALUES (1)",
				later:   "create: {into: dst.t, set: {k: 3}}",
				earlier: "update: {into: dst.t, match: {k: 1}, set: {k: nil}}",
			},
			"on what a failed record wrote": {
				tables:  "CREATE TABLE t (k int UNIQUE)",
				earlier: "create: {into: dst.t, set: {k: 1}}",
				rest:    "\n- {if: r.id == 21, then: [{create: {into: dst.t, set: {k: 1}}}]}" + failLast,
				failed:  []string{"id=20;"},
			},
		} {
			w.dst.Exec("DROP TABLE IF EXISTS child, t; " + c.tables)
			// Windows start small, so the records before these let one grow.
			blocks := "blocks:\n- {if: r.id == 20, then: [{" + c.earlier + "}]}" + c.rest
			if c.later != "" {
				blocks = strings.Replace(blocks, "\n", "\n- {if: r.id == 21, then: [{"+c.later+"}]}\n", 1)
			}
			w.must(w.play(blocks).err)
			if got := w.failed(); len(got) != len(c.failed) || (got != nil && !strings.HasPrefix(got[0], c.failed[0])) {
				w.Errorf("%s: the failed records are %q, want %q", name, got, c.failed)
			}
		}
	})
}

func TestAWindowThatGrewOnSkippedRecordsDoesNotFetchForAllOfThemAtOnce(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		w.src.Numbers("n", 3000)
		w.src.Exec("CREATE TABLE lines (n INTEGER, id INTEGER, PRIMARY KEY (n, id)); INSERT INTO lines SELECT a.id, b.id FROM n a, n b WHERE a.id > 2700 AND b.id <= 500")
		w.dst.Exec("CREATE TABLE out (id INTEGER, lines INTEGER)")
		r := w.start(`blocks:
- {if: r.id <= 2700, then: [continue]}
- fetch: {from: src.lines, match: {n: r.id}, as: lines}
- create: {into: dst.out, set: {id: r.id, lines: len(lines)}}`).until(func() bool { return w.dst.Query("SELECT count(*) FROM out") != "0" })
		w.dst.Expect("SELECT count(*) < 300 FROM out", "1")
		r.renew().finish().expect(3000, 0)
		w.dst.Expect("SELECT count(DISTINCT id), sum(lines) FROM out", "300|150000")
	})
}
