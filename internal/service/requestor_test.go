package service_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/testenv"
)

func TestTheNextRequestHasTheSameConnectionAndNothingOfTheLast(t *testing.T) {
	w := onPostgres(t)
	w.apply(`pool: {max_active: 1}
services:
- name: soil
  request: {method: POST, fields: {fails: boolean}}
  blocks:
  - execute: {connection: db, sql: SELECT pg_advisory_lock(7)}
  - execute: {connection: db, sql: CREATE TEMPORARY TABLE mine (id int)}
  - execute: {connection: db, sql: "DECLARE mine CURSOR WITH HOLD FOR SELECT 1"}
  - execute: {connection: db, sql: "SET work_mem = '77MB'"}
  - execute: {connection: db, sql: SET ROLE pg_monitor}
  - {if: request.fails, then: [fail: '"no"']}
- {name: prepare, request: {method: POST}, blocks: [execute: {connection: db, sql: PREPARE mine AS SELECT 1}]}
- name: look
  request: {}
  blocks:
  - execute:
      connection: db
      as: seen
      sql: >
        SELECT pg_backend_pid() AS pid, current_setting('work_mem') = '77MB' OR current_user <> session_user OR to_regclass('mine') IS NOT NULL
          OR EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
          OR EXISTS (SELECT FROM pg_cursors WHERE name = 'mine') AS soiled
  - reply: {body: 'seen[0]'}`)
	w.expect("POST /soil?fails=false", "", 204, "")
	clean := `{"pid":` + w.db.Query("SELECT pid"+ourSessions) + `,"soiled":false}`
	w.expect("GET /look", "", 200, clean)
	w.expect("POST /soil?fails=true", "", 422, "no")
	w.db.Expect("SELECT state"+ourSessions, "idle")
	w.expect("GET /look", "", 200, clean)
	w.expect("POST /prepare", "", 204, "")
	w.expect("POST /prepare", "", 204, "")
}

func TestALostConnectionIsReplacedUnseen(t *testing.T) {
	w := onPostgres(t)
	w.apply("services:" + customer + held)
	for range 2 {
		for request, want := range map[string]answer{"GET /customers/1": {status: 200, body: `{"name":"Ada"}`}, "POST /held": {status: 204}} {
			w.expect(request, "", want.status, want.body)
			w.db.Expect("SELECT pg_terminate_backend(pid)"+ourSessions, "t")
			w.db.Await("SELECT count(*)"+ourSessions, "0")
		}
	}
	w.db.Expect("SELECT count(*) FROM notes", "2")
}

func TestTheServerWatchesARequestorsConnection(t *testing.T) {
	w := onPostgres(t)
	w.apply(`services:
- name: setting
  request: {}
  blocks:
  - execute: {connection: db, sql: "SELECT current_setting('client_connection_check_interval') AS v", as: rows}
  - reply: {body: "rows[0].v"}`)
	for range 2 {
		w.expect("GET /setting", "", 200, `"1s"`)
	}
}

func TestATableMayBeAlteredUnderARequestor(t *testing.T) {
	w := onPostgres(t)
	w.apply("pool: {max_active: 1}\nservices:" + customer + `
- {name: rename, request: {method: POST, fields: {name: text}}, blocks: [update: {into: db.customers, match: {id: 1}, set: {name: request.name}}]}`)
	w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
	w.expect("POST /rename?name=Ada+Lovelace", "", 422, "does not fit")
	w.db.Exec("ALTER TABLE customers ALTER name TYPE text")
	w.expect("POST /rename?name=Ada+Lovelace", "", 204, "")
	w.expect("GET /customers/1", "", 200, `{"name":"Ada Lovelace"}`)
	w.db.Exec("ALTER TABLE customers ALTER name TYPE integer USING length(name)")
	w.expect("GET /customers/1", "", 200, `{"name":12}`)
	w.db.Exec("ALTER TABLE customers RENAME TO away")
	w.expect("GET /customers/1", "", 500, "Its log")
	w.db.Exec("ALTER TABLE away RENAME TO customers")
	w.expect("GET /customers/1", "", 200, `{"name":12}`)
}

func TestAServiceFollowsAFileThatChanges(t *testing.T) {
	w := onSQLite(t)
	w.apply(`services: [{name: price, request: {}, blocks: [lookup: {from: files.prices, as: p, match: {id: 1}}, reply: {body: p.price}]}]`)
	for _, price := range []string{"1.50", "22.75"} {
		w.must(os.WriteFile(filepath.Join(w.dir, "prices.csv"), []byte("id,price\n1,"+price+"\n"), 0o600))
		testenv.Await(t, "the price "+price, func() bool { return w.call("GET /price", "").body == price })
	}
}

func TestARunBorrowsARequestorsConnectionAndGivesItBackClean(t *testing.T) {
	w := onPostgres(t)
	w.apply("services:" + customer)
	w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
	warm := w.db.Query("SELECT pid" + ourSessions)
	lease, err := w.host.Pool("crm").Borrow(t.Context())
	w.must(err)
	cfg := connector.Config{URL: w.db.URL, Access: connector.ReadWrite, Tag: connector.Tag{Work: "work"}, Lender: lease.Requestor()}
	first, err := systems.Open(t.Context(), cfg)
	w.must(err)
	w.db.Expect("SELECT pid, application_name"+ourSessions, warm+"|sluice work 0 0")
	_, err = first.(connector.Executor).Execute(t.Context(), "INSERT INTO notes VALUES ('by a run')")
	w.must(err)
	second, err := systems.Open(t.Context(), cfg)
	w.must(err)
	w.db.Expect("SELECT count(*)"+ourSessions, "2")
	w.must(first.Close())
	w.must(second.Close())
	lease.Release()
	w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
	w.db.Await("SELECT string_agg(pid || application_name, '')"+ourSessions, warm+"sluice")
}

func TestEveryRequestorLearnsOfAChangeThatBreaksNothing(t *testing.T) {
	w := onPostgres(t)
	w.apply(`services:
- name: row
  request: {}
  blocks:
  - execute: {connection: db, sql: SELECT pg_advisory_xact_lock_shared(1)}
  - lookup: {from: db.customers, as: c, match: {id: 2}}
  - reply: {body: 'len(keys(c))'}`)
	threeAtOnce := func(want string) {
		w.db.Exec("SELECT pg_advisory_lock(1)")
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() { w.expect("GET /row", "", 200, want) })
		}
		w.db.Await(blocked, "3")
		w.db.Exec("SELECT pg_advisory_unlock(1)")
		callers.Wait()
	}
	threeAtOnce("4")
	w.db.Exec("ALTER TABLE customers ADD more text")
	testenv.Await(t, "one requestor to see the column", func() bool { return w.call("GET /row", "").body == "5" })
	threeAtOnce("5")
}
