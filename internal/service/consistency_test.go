package service_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/testenv"
)

func TestARequestRightAfterAColumnIsNarrowedIsNotRounded(t *testing.T) {
	each(t, func(w *world) {
		w.db.Exec("CREATE TABLE prices (amount DECIMAL(6, 2))")
		w.apply(`pool: {max_active: 1}
services:
- name: price
  request: {method: POST, fields: {amount: decimal}}
  blocks: [create: {into: db.prices, set: {amount: request.amount}}]`)
		w.expect("POST /price?amount=1.25", "", 204, "")
		w.db.Exec("DROP TABLE prices; CREATE TABLE prices (amount DECIMAL(6, 1))")
		w.expect("POST /price?amount=1.25", "", 422, "does not fit")
		w.expect("POST /price?amount=1.2", "", 204, "")
		w.db.Expect("SELECT count(*) FROM prices", "1")
	})
}

func TestAMessageRepeatsNoCreateAfterACrashBetweenTheCommitsOfTwoDatabases(t *testing.T) {
	each(t, func(w *world) {
		second := testenv.SQLite(w.T)
		second.Exec("CREATE TABLE copies (id INTEGER PRIMARY KEY, k TEXT)")
		w.applyWithConnection(fmt.Sprintf("second: {url: %q}", second.URL), `services:
- name: note
  message: {fields: {k: text}}
  blocks:
  - create: {into: db.notes, set: {k: request.k}}
  - create: {into: second.copies, as: copy, set: {k: request.k}}
  - update: {into: db.notes, match: {k: request.k}, set: {v: string(copy.id)}}`)
		d := w.post(`{"k": "a"}`)
		err := w.deliver(d, 1, attempt{settle: func(mapping.Passage) error { return errors.New("crash") }})
		if !errors.Is(err, mapping.ErrUnconfirmed) {
			w.Fatal(err)
		}
		w.db.Exec("DELETE FROM notes; UPDATE _sluice_checkpoints SET state = NULL")
		w.must(w.deliver(d, 2, attempt{settle: func(mapping.Passage) error { return nil }}))
		w.db.Expect("SELECT k, v FROM notes", "a|1")
		second.Expect("SELECT id, k FROM copies", "1|a")
		second.Expect("SELECT count(*) FROM _sluice_checkpoints", "0")
	})
}
