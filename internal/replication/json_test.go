package replication_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (w *world) jsonl(name string, lines ...string) {
	if err := os.WriteFile(filepath.Join(w.dir, name+".jsonl"), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		w.Fatal(err)
	}
}

func TestJSONKeepsItsOwnTypesAndWidensWhenALaterFileNeedsIt(t *testing.T) {
	each(t, files, func(w *world) {
		const keyed = "entities: [{name: t, key: id}]"
		w.jsonl("t",
			`{"id": 9007199254740993, "zip": "10001", "price": 1, "day": "2027-01-31", "tags": "7", "n": 1}`,
			`{"id": 2, "zip": "20002", "price": 0.10, "tags": [1.50], "late": "x"}`)
		w.sync(keyed).completes(2, 0)
		w.dst.Expect("SELECT id, zip, price, tags FROM t ORDER BY id", "2|20002|0.10|[1.50]", `9007199254740993|10001|1|"7"`)
		expectTypes(w.dst, "bigint text numeric date json bigint text", "INTEGER TEXT DECIMAL_TEXT DATE JSON_TEXT INTEGER TEXT")

		w.jsonl("t", `{"id": 2, "zip": 3, "price": null, "day": null, "tags": 5, "n": "NA"}`, `{"id": 3, "id": 4}`)
		w.sync(keyed).completes(2, 1)
		w.dst.Expect("SELECT zip, tags, n FROM t WHERE id = 2 AND price IS NULL", "3|5|NA")
		expectTypes(w.dst, "bigint text numeric date json text text", "INTEGER TEXT DECIMAL_TEXT DATE JSON_TEXT TEXT TEXT")
	})
}
