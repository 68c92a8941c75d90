package replication_test

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// expectOmissions checks the notes that check gives for the first entity, and that a run gives them too.
func expectOmissions(w *world, settings string, expectedNotes ...string) {
	w.Helper()
	outlines, err := w.job(settings).Check(w.Context())
	if err != nil {
		w.Fatal(err)
	}
	if !slices.Equal(outlines[0].Notes, expectedNotes) {
		w.Errorf("the notes of check are %q, expected %q", outlines[0].Notes, expectedNotes)
	}
	w.sync(settings).says(expectedNotes...)
}

func TestRelationsThatAreNotCopiedAreListed(t *testing.T) {
	once(t, []pair{sqliteToSQLite}, func(w *world) {
		const heading = "not copied unless named as an entity: "
		const tableAndView = "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE VIEW recent AS SELECT * FROM a;"
		w.src.Exec(tableAndView + "CREATE VIRTUAL TABLE search USING fts5(body)")
		expectOmissions(w, "", heading+"view recent, virtual table search")
		expectOmissions(w, `entities: ["*", "!s*"]`, heading+"view recent")
		expectOmissions(w, "entities: [a]")
		expectOmissions(w, `entities: [a, recent, search, "*"]`)

		w.src, w.dst = testenv.MySQL(w), testenv.SQLite(w)
		w.src.Exec(tableAndView)
		expectOmissions(w, "", heading+"view recent")

		w.src, w.dst = testenv.Postgres(w), testenv.SQLite(w)
		w.src.Exec(tableAndView + `CREATE MATERIALIZED VIEW totals AS SELECT 1;
			CREATE SCHEMA audit; CREATE TABLE audit.log (id int) PARTITION BY LIST (id);
			CREATE TABLE audit.log_rest PARTITION OF audit.log DEFAULT`)
		expectOmissions(w, "", heading+"materialized view totals, view recent",
			"not copied unless schema is set on the source connection: table audit.log")
	})
}

func TestDroppedSourceTableIsListed(t *testing.T) {
	once(t, []pair{{"sqlite", "postgres"}, {"sqlite", "mysql"}, sqliteToSQLite}, func(w *world) {
		w.src.Numbers("a", 1)
		w.src.Numbers("b", 1)
		w.sync("").completes(2, 0)
		w.src.Exec("DROP TABLE b")
		expectOmissions(w, "", "no longer in the source, and left unchanged in the target: b")
		w.dst.Exec("DROP TABLE b")
		expectOmissions(w, "")
	})
}
