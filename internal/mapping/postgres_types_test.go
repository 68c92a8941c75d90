package mapping_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestMapReadsAndWritesMoneyAsDecimal(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.src = testenv.PostgresWithMonetaryLocale(w, "ja_JP.UTF-8")
		w.dst = testenv.PostgresWithMonetaryLocale(w, "de_DE.UTF-8")
		w.src.Exec("CREATE TABLE n AS SELECT id, (id * 150)::money AS amount FROM generate_series(1, 40) AS id")
		w.src.Exec("ALTER TABLE n ADD PRIMARY KEY (id)")
		w.dst.Exec(`CREATE TABLE created (amount money CHECK (amount::numeric <> 3)); CREATE TABLE executed (amount money)`)
		w.play("blocks:\n- create: {into: dst.created, set: {amount: r.amount / 100}}").expect(40, 1)
		w.play(`blocks:
- execute: {connection: dst, sql: "INSERT INTO executed VALUES ($1)", args: [r.amount / 100]}`).expect(40, 0)
		w.dst.Expect("SELECT count(*), sum(amount)::numeric FROM created", "39|1227.00")
		w.dst.Expect("SELECT count(*), sum(amount)::numeric FROM executed", "40|1230.00")
	})
}

func TestMapWritesToParentLeaveChildRowsUnchanged(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.src.Numbers("n", 2)
		w.dst.Exec(`CREATE TABLE parent (id int PRIMARY KEY, note text); CREATE TABLE child () INHERITS (parent);
			INSERT INTO parent VALUES (1, 'old'); INSERT INTO child VALUES (1, 'child'), (2, 'child')`)
		w.play("blocks:\n- upsert: {into: dst.parent, match: {id: r.id}, set: {note: r.note}}").expect(2, 0)
		w.dst.Expect("SELECT * FROM parent ORDER BY note, id", "1|child", "2|child", "1|row 1", "2|row 2")
		w.play("blocks:\n- delete: {into: dst.parent, match: {id: r.id}}").expect(2, 0)
		w.dst.Expect("SELECT * FROM parent ORDER BY id", "1|child", "2|child")
	})
}

func TestMapFailsOnlyTheRecordWithInvalidText(t *testing.T) {
	onPostgres(t, func(w *world) {
		w.src, w.dst = testenv.PostgresWithEncoding(w, "SQL_ASCII"), testenv.SQLite(w)
		w.src.Exec(`CREATE TABLE n (id int PRIMARY KEY, name text); INSERT INTO n VALUES (1, 'Zoë'), (2, E'Zo\xeb')`)
		w.dst.Exec("CREATE TABLE names (name TEXT)")
		w.play("blocks:\n- create: {into: dst.names, set: {name: r.name}}").expect(2, 1)
		w.dst.Expect("SELECT * FROM names", "Zoë")
	})
}

func TestMapQueryComparesTextDecimalsAsNumbersInSQLite(t *testing.T) {
	on(t, []string{"sqlite"}, []way{straight}, func(w *world) {
		w.src.Exec(`CREATE TABLE n (amount DECIMAL_TEXT(30,2));
			INSERT INTO n VALUES ('9.50'), ('25.00'), ('300.00'), ('1000.00')`)
		w.dst.Exec("CREATE TABLE totals (row_count INTEGER, highest TEXT)")
		w.play(`query: {from: src, as: r, key: [n], sql: "SELECT count(*) n, max(amount) m FROM n WHERE amount > 20;"}
blocks:
- create: {into: dst.totals, set: {row_count: r.n, highest: r.m}}`).expect(1, 0)
		w.dst.Expect("SELECT * FROM totals", "3|1000.00")
		w.play(`query: {from: src, as: r, key: [n], sql: "SELECT count(*) n, min(amount) m, max(amount) FROM n
  GROUP BY amount > 200 HAVING m < 10 AND max(amount) < 100"}
blocks:
- create: {into: dst.totals, set: {row_count: r.n, highest: 'r["max(amount)"]'}}`).expect(1, 0)
		w.dst.Expect("SELECT * FROM totals", "3|1000.00", "2|25.00")
	})
}

func TestMapAdvancesSequencePastExplicitValues(t *testing.T) {
	once(t, func(w *world) {
		w.src.Numbers("n", 3)
		w.dst.Exec("CREATE TABLE t (id " + w.serial() + ", note TEXT)")
		w.play("blocks:\n- upsert: {into: dst.t, match: {id: r.id}, set: {note: r.note}}").expect(3, 0)
		w.dst.Exec("INSERT INTO t (note) VALUES ('generated')")
		w.dst.ExpectExact("t", 4)
	})
}

func TestMapWritesExplicitValuesWithoutPrivilegesOnTheSequence(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Numbers("n", 3)
	db.Exec(`CREATE SCHEMA private; CREATE SEQUENCE private.codes;
		CREATE TABLE t (id serial PRIMARY KEY, code int DEFAULT nextval('private.codes'))`)
	w := newWorld(t, nil, straight)
	w.src, w.connections = db, "writer: {url: '"+db.CreateRole("ALL").URL+"'}"
	const text = "blocks:\n- upsert: {into: writer.t, match: {id: r.id}, set: {code: r.id}}"
	w.play(text).expect(3, 0)
	job, _ := w.job(text)
	outlines, err := job.Check(t.Context())
	w.must(err)
	notes := strings.Join(outlines[0].Notes, "\n")
	for _, expected := range []string{"t_id_seq is not advanced", "grant the role USAGE on the schema private and"} {
		if !strings.Contains(notes, expected) {
			t.Errorf("the notes are %q, expected them to contain %q", notes, expected)
		}
	}
}
