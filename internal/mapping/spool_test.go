package mapping_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// createWideLines gives parent 1 more bytes of lines than a window's budget, and parents 2 and 3 one line each.
func (w *world) createWideLines() {
	const lineCount, noteSize = 1200, 8000
	w.src.Numbers("n", 3)
	w.src.Numbers("numbers", lineCount)
	w.src.Exec(fmt.Sprintf(`CREATE TABLE items (id INTEGER PRIMARY KEY, parent INTEGER, note VARCHAR(8000));
		INSERT INTO items SELECT id, 1, '%s' FROM numbers; INSERT INTO items VALUES (5000, 2, 'a'), (6000, 3, 'bc')`,
		strings.Repeat("x", noteSize)))
	w.dst.Exec("CREATE TABLE totals (id INTEGER, size INTEGER, last_id INTEGER)")
}

const (
	fetchLoop = `blocks:
- let: {size: 0, latest: 0}
- fetch:
    from: src.items
    as: item
    match: {parent: r.id}
    blocks: [let: {size: size + len(item.note), latest: item.id}]
- create: {into: dst.totals, set: {id: r.id, size: size, last_id: latest}}`
	fetchList = `blocks:
- fetch: {from: src.items, as: items, match: {parent: r.id}}
- create: {into: dst.totals, set: {id: r.id, size: 'sum(items, len(.note))', last_id: 'reverse(items)[0].id'}}`
)

func TestAFetchLargerThanTheBudgetYieldsEveryRowInOrder(t *testing.T) {
	once(t, func(w *world) {
		w.createWideLines()
		for _, text := range []string{fetchLoop, fetchList} {
			w.dst.Exec("DELETE FROM totals")
			w.play(text).expect(3, 0)
			w.dst.Expect("SELECT * FROM totals ORDER BY id", "1|9600000|1200", "2|1|5000", "3|2|6000")
		}
	})
}

func TestAFetchLargerThanTheBudgetSpillsToTheTemporaryDirectory(t *testing.T) {
	w := newWorld(t, nil, straight)
	w.createWideLines()
	t.Setenv("TMPDIR", filepath.Join(w.dir, "absent"))
	w.play(fetchLoop).expectError("spill the rows of a fetch")
	w.play(fetchList).expectError("spill the rows of a fetch")
}
