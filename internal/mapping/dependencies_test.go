package mapping_test

import (
	"fmt"
	"testing"
)

func TestACheckOrDefaultThatReadsOtherRowsSeesEveryEarlierRecord(t *testing.T) {
	const countRows = "CREATE FUNCTION count_rows() RETURNS bigint LANGUAGE plpgsql %s AS " +
		"$$BEGIN RETURN (SELECT count(*) FROM second); END$$;"
	for name, schema := range map[string]string{
		"column default": fmt.Sprintf(countRows, "VOLATILE") +
			"CREATE TABLE first (id int, seen bigint DEFAULT count_rows())",
		"stable function": fmt.Sprintf(countRows, "STABLE") +
			"CREATE TABLE first (id int, seen bigint DEFAULT count_rows())",
		"domain default": fmt.Sprintf(countRows, "VOLATILE") +
			"CREATE DOMAIN counted AS bigint DEFAULT count_rows(); CREATE TABLE first (id int, seen counted)",
		"check": fmt.Sprintf(countRows, "VOLATILE") +
			"CREATE TABLE first (id int CHECK (id = count_rows() + 1), " +
			"seen bigint GENERATED ALWAYS AS (id - 1) STORED)",
	} {
		t.Run(name, func(t *testing.T) {
			onPostgres(t, func(w *world) {
				w.src.Numbers("n", 300)
				w.dst.Exec("CREATE TABLE second (id int);" + schema)
				w.play(`blocks:
- create: {into: dst.first, set: {id: r.id}}
- create: {into: dst.second, set: {id: r.id}}`).expect(300, 0)
				w.dst.Expect("SELECT count(*) FROM first WHERE seen = id - 1", "300")
			})
		})
	}
}

func TestADefaultThatReadsTheLastGeneratedKeyGetsItsOwnRecordsKey(t *testing.T) {
	on(t, []string{"sqlite", "postgres"}, straightOnly, func(w *world) {
		lastKey := "(last_insert_rowid())"
		if w.dst.IsPostgres() {
			lastKey = "lastval()"
		}
		w.src.Numbers("n", 300)
		w.dst.Exec("CREATE TABLE parent (id " + w.serial() + ", number INTEGER);" +
			"CREATE TABLE child (parent INTEGER DEFAULT " + lastKey + ", number INTEGER)")
		w.play(`blocks:
- create: {into: dst.parent, set: {number: r.id}}
- create: {into: dst.child, set: {number: r.id}}`).expect(300, 0)
		w.dst.Expect("SELECT count(*) FROM child c JOIN parent p ON p.id = c.parent AND p.number = c.number", "300")
	})
}

func TestAnUpdateThatCascadesThroughAnUnnamedTableIsSeenInOrder(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 50)
		w.dst.Exec(`CREATE TABLE top (id INTEGER PRIMARY KEY, code INTEGER UNIQUE);
			CREATE TABLE middle (code INTEGER UNIQUE, FOREIGN KEY (code) REFERENCES top (code) ON UPDATE CASCADE);
			CREATE TABLE bottom (id INTEGER PRIMARY KEY, code INTEGER,
				FOREIGN KEY (code) REFERENCES middle (code) ON UPDATE CASCADE);
			CREATE TABLE seen (id INTEGER, code INTEGER);
			INSERT INTO top VALUES (1, 0), (2, -1); INSERT INTO middle VALUES (0); INSERT INTO bottom VALUES (1, 0)`)
		w.play(`blocks:
- {if: r.id == 25, then: [update: {into: dst.top, match: {id: 1}, set: {code: r.id}}]}
- lookup: {from: dst.bottom, as: b, match: {id: 1}}
- create: {into: dst.seen, set: {id: r.id, code: b.code}}`).expect(50, 0)
		w.dst.Expect("SELECT code, min(id), max(id) FROM seen GROUP BY code ORDER BY code", "0|1|24", "25|25|50")
	})
}
