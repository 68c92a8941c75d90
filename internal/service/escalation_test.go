package service_test

import (
	"encoding/json"
	"strconv"
	"sync"
	"testing"
)

func TestAnUpsertWithoutAUniqueIndexIsSerializedAfterManyMatches(t *testing.T) {
	w := onPostgres(t)
	w.apply(`services:
- name: upsert
  request: {method: POST, fields: {keys: json}}
  blocks:
  - for_each: {in: request.keys, as: key, blocks: [{upsert: {into: db.notes, match: {k: key}, set: {v: '"x"'}}}]}
  - execute: {connection: db, sql: SELECT pg_advisory_xact_lock_shared(1)}`)
	keys := make([]string, 300)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	w.db.Exec("SELECT pg_advisory_lock(1)")
	var callers sync.WaitGroup
	for i, requestKeys := range [][]string{keys, keys[len(keys)-1:]} {
		body, err := json.Marshal(map[string][]string{"keys": requestKeys})
		w.must(err)
		callers.Go(func() { w.expect("POST /upsert", string(body), 204, "") })
		w.db.Await(blocked, strconv.Itoa(i+1))
	}
	w.db.Exec("SELECT pg_advisory_unlock_all()")
	callers.Wait()
	w.db.Expect("SELECT count(*), count(DISTINCT k) FROM notes", "300|300")
}
