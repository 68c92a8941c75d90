package mapping_test

import (
	"os"
	"path/filepath"
	"testing"
)

func (w *world) jsonl(name, content string) {
	w.must(os.WriteFile(filepath.Join(w.dir, name+".jsonl"), []byte(content), 0o600))
}

func TestAFieldThatJSONLacksLeavesItsColumnAloneAndNullClearsIt(t *testing.T) {
	each(t, func(w *world) {
		w.dst.Exec("CREATE TABLE out (id INTEGER PRIMARY KEY, phone TEXT, n INTEGER); INSERT INTO out VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3), (4, 'd', 4)")
		w.jsonl("edits", `{"id": 1, "phone": "007"}
			{"id": 2, "phone": null, "n": 9}
			{"id": 3}
			{"id": 4, "n": 0}`)
		const edit = `query: {from: files.edits, as: r, types: {n: int}}
blocks:
- update: {into: dst.out, match: {id: r.id}, set: {phone: r.phone, n: r.n}}
`
		w.play(edit+"- {if: r.id == 4, then: [fail: '\"not yet\"']}").expect(4, 1)
		w.reprocess(edit).expect(1, 0)
		w.dst.Expect("SELECT id, coalesce(phone, '-'), n FROM out ORDER BY id", "1|007|1", "2|-|9", "3|c|3", "4|d|0")

		w.jsonl("edits", `{"id": 3, "phone": "e"}`)
		w.play(edit+"- fail: '\"not yet\"'").expect(1, 1)
		w.jsonl("edits", `{"id": 1, "phone": "f", "n": 5}`)
		w.reprocess(edit).expect(1, 0)
		w.dst.Expect("SELECT phone, n FROM out WHERE id = 3", "e|3")
	})
}

func TestAMapLoopsOverAListInAJSONRecord(t *testing.T) {
	once(t, func(w *world) {
		w.dst.Exec("CREATE TABLE out (id BIGINT, total TEXT)")
		w.jsonl("orders", `{"id": 9007199254740993, "lines": [{"price": 0.1}, {"price": 1e2}]}`+"\n"+`{"id": 2}`)
		w.play(`query: {from: files.orders, as: r}
blocks:
- for_each: {in: r.lines, as: line, blocks: [create: {into: dst.out, set: {id: r.id, total: line.price + 0.2}}]}`).expect(2, 0)
		w.dst.Expect("SELECT * FROM out ORDER BY total", "9007199254740993|0.3", "9007199254740993|100.2")
	})
}
