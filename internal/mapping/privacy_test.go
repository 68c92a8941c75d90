package mapping_test

import (
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

// unmapped is a source value that no Map writes. Its repetition survives base64 at any alignment.
const unmapped = "zzzzzzzzz"

// findVersionsTable returns the name of the Map's table of versions in dst.
func (w *world) findVersionsTable() string {
	query := "SELECT name FROM sqlite_schema WHERE type = 'table' AND name"
	if w.dst.IsPostgres() {
		query = "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema() AND table_name"
	} else if w.dst.IsMySQL() {
		query = "SELECT table_name FROM information_schema.tables WHERE table_schema = database() AND table_name"
	}
	return w.dst.Query(query + " LIKE '_sluice_versions%'")
}

// expectUnreadable fails the test if a query of dst returns unmapped as text, hexadecimal or base64.
func (w *world) expectUnreadable(query string) {
	w.Helper()
	content, part := w.dst.Query(query), []byte(unmapped[:6])
	for _, form := range []string{string(part), hex.EncodeToString(part), base64.StdEncoding.EncodeToString(part)} {
		if strings.Contains(content, form) {
			w.Errorf("%s returns %s in %s", query, form, content)
		}
	}
}

const selectCheckpoints = "SELECT state FROM _sluice_checkpoints"

func TestTheTargetHasNoUnmappedColumnOfAFailedOrWaitingRecord(t *testing.T) {
	once(t, func(w *world) {
		w.src.Exec("CREATE TABLE n (ssn VARCHAR(20) PRIMARY KEY, id INTEGER, revision INTEGER);" +
			"INSERT INTO n VALUES ('" + unmapped + "1', 1, 1), ('" + unmapped + "2', 2, 1)")
		w.dst.Exec("CREATE TABLE names (id INTEGER)")
		r := w.start(`query: {from: src.n, as: r, net_change: revision}
max_waiting: 10
blocks:
- {if: r.id == 1, then: [{let: {number: int(r.ssn)}}]}
- wait: 1h
- create: {into: dst.names, set: {id: r.id}}`)
		r.until(func() bool { return w.waits().Count > 0 }).expect(1, 1)
		w.expectUnreadable(selectCheckpoints)
		w.expectUnreadable("SELECT * FROM " + w.findVersionsTable())
		w.expectFailed("ssn=" + unmapped + "1")
	})
}

func TestTheTargetHasNoResponseOfAnInterruptedRecord(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		w.src.Numbers("n", 1)
		w.dst.Exec("CREATE TABLE sent (id INTEGER, length INTEGER)")
		api.Answer("POST /first", http.StatusCreated, `{"token":"`+unmapped+`"}`)
		api.Answer("GET /second", http.StatusUnauthorized, "{}")
		const blocks = `blocks:
- create: {into: api.first, as: first, set: {id: r.id}}
- execute: {connection: api, method: GET, path: /second}
- create: {into: dst.sent, set: {id: r.id, length: len(first.token)}}`
		w.play(blocks).expectError("401")
		w.expectUnreadable(selectCheckpoints)
		const failingBlock = "- execute: {connection: api, method: GET, path: /second}\n"
		w.play(strings.Replace(blocks, failingBlock, "", 1)).expect(1, 0)
		w.expectSent(api.Sent("POST"), `POST /first {"id":1}`)
		w.dst.Expect("SELECT id, length FROM sent", "1|9")
	})
}

func TestUnhashedVersionKeysAreRehashedAndStillMatch(t *testing.T) {
	once(t, func(w *world) {
		w.src.Exec("CREATE TABLE n (ssn VARCHAR(20) PRIMARY KEY, revision INTEGER);" +
			"INSERT INTO n VALUES ('" + unmapped + "', 1)")
		w.dst.Exec("CREATE TABLE copies (revision INTEGER)")
		const text = `query: {from: src.n, as: r, net_change: revision}
blocks: [create: {into: dst.copies, set: {revision: r.revision}}]`
		w.play(text).expect(1, 0)
		plainKey := hex.EncodeToString(record.Encode(nil, record.NewText(unmapped)))
		literal := "x'" + plainKey + "'"
		if w.dst.IsPostgres() {
			literal = `'\x` + plainKey + "'"
		}
		w.dst.Exec("UPDATE " + w.findVersionsTable() + " SET row_key = " + literal)
		w.play(text).expect(0, 0)
		w.dst.Expect("SELECT length(row_key) FROM "+w.findVersionsTable(), "16")
	})
}

func TestAFailedValueLargerThanMaxAllowedPacketFailsOnlyItsRecord(t *testing.T) {
	on(t, []string{"mysql"}, []way{straight}, func(w *world) {
		const size = 13 << 20 // more than MariaDB's default of 16 MiB in base64
		w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, note LONGTEXT);" +
			"INSERT INTO n VALUES (1, 'a'), (2, REPEAT('x', 13 * 1024 * 1024)), (3, 'c')")
		w.dst.Exec("CREATE TABLE notes (id INTEGER, note VARCHAR(10))")
		w.play("blocks: [create: {into: dst.notes, set: {id: r.id, note: r.note}}]").expect(3, 1)
		w.dst.Expect("SELECT id FROM notes ORDER BY id", "1", "3")
		w.dst.Exec("ALTER TABLE notes ADD COLUMN size INTEGER")
		w.reprocess("blocks: [create: {into: dst.notes, set: {id: r.id, size: len(r.note)}}]").expect(1, 0)
		w.dst.Expect("SELECT size FROM notes WHERE id = 2", record.NewInt(size).String())
	})
}

func TestRecordsWithoutReferencesInAnotherStateDirectoryAreReportedOnce(t *testing.T) {
	once(t, func(w *world) {
		w.src.Exec("CREATE TABLE n (id INTEGER PRIMARY KEY, revision INTEGER); INSERT INTO n VALUES (1, 1)")
		w.dst.Exec("CREATE TABLE copies (id INTEGER)")
		const text = `query: {from: src.n, as: r, net_change: revision}
blocks:
- {if: r.id == 1, then: [wait: 1m]}
- create: {into: dst.copies, set: {id: r.id}}`
		w.start(text).until(func() bool { return w.waits().Count > 0 }).releaseLease()
		w.dst.Exec("DELETE FROM " + w.findVersionsTable() + " WHERE length(row_key) > 16")
		w.src.Exec("INSERT INTO n VALUES (2, 2)")
		w = w.newInstallation()
		w.play(text).expect(2, 1)
		w.expectFailed("run run-1; query; run run-1 left 0 failed and 1 waiting records that are not in this state")
		w.play(text).expect(0, 0)
		w.dst.Expect("SELECT id FROM copies", "2")
	})
}
