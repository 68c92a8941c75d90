package mapping_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestAMapsReadThatRowSecurityFiltersIsRefusedUnlessAccepted(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Numbers("n", 1)
	db.Numbers("private", 2)
	db.Exec(`CREATE TABLE out (id bigint); CREATE VIEW private_view WITH (security_invoker) AS SELECT * FROM private;
		ALTER TABLE private ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON private USING (id = 1)`)
	roleURL := db.CreateRole("ALL").URL
	const create = "{create: {into: writer.out, set: {id: r.id}}}"
	for _, text := range []string{
		"query: {from: reader.private, as: r}\nblocks: [" + create + "]",
		"blocks: [{lookup: {from: reader.private, match: {id: r.id}, as: p}}, " + create + "]",
		"blocks: [{lookup: {from: writer.private, match: {id: r.id}, as: p}}, " + create + "]",
		"blocks: [{fetch: {from: writer.private_view, match: {id: r.id}, as: p}}, " + create + "]",
		"blocks: [{execute: {connection: writer, sql: 'SELECT id FROM private', as: p}}, " + create + "]",
	} {
		w := newWorld(t, nil, straight)
		w.src = db
		const connections = "reader: {url: '%[1]s?connect_timeout=9'%[2]s}, writer: {url: '%[1]s'%[2]s}"
		w.connections = fmt.Sprintf(connections, roleURL, "")
		w.play(text).expectError("row_security: true")
		db.Expect("SELECT count(*) FROM out", "0")
		w.connections = fmt.Sprintf(connections, roleURL, ", row_security: true")
		w.play(text).expect(1, 0)
		db.Exec("TRUNCATE out; DROP TABLE IF EXISTS _sluice_checkpoints")
	}
}

func TestAMapHandlesAChangeThatCommitsAfterTheLookback(t *testing.T) {
	on(t, []string{"postgres", "mysql"}, []way{straight}, func(w *world) {
		stamped(w, "TIMESTAMP", "(1, '2020-01-01')")
		w.handles(changing(""), "1")
		late := testenv.Connect(w, w.src.URL)
		late.Exec("BEGIN; INSERT INTO n (id, at) VALUES (2, '2020-01-02')")
		w.src.Exec("INSERT INTO n (id, at) VALUES (3, '2020-01-03')")
		w.handles(changing(""), "3")
		w.handles(changing(""))
		late.Exec("COMMIT")
		w.handles(changing(""), "2")
		w.handles(changing(""))
	})
}
