package service_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestARequestFindsItsServiceOrLearnsWhyNot(t *testing.T) {
	each(t, func(w *world) {
		w.apply("services:" + customer + `
- {name: new, request: {path: /customers/new}, blocks: [reply: {body: '"a word before a field"'}]}
- {name: drop, request: {method: DELETE, path: "/customers/{n}"}, blocks: [delete: {from: db.customers, match: {id: request.n}}]}
- {name: open, public: true, request: {path: "/open/{word}"}, blocks: [reply: {status: 201, body: request.word}]}`)
		ok := w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
		w.expect("HEAD /customers/1", "", 200, "")
		w.expect("GET /customers/new", "", 200, `"a word before a field"`)
		w.expect("GET /open/a%2Fb%20%22c", "", 201, `"a/b \"c"`, "Authorization", "")
		w.expect("DELETE /customers/2", "", 204, "")
		missing := w.expect("GET /customers/2", "", 404, `{"title":"Not Found","status":404,"detail":"No customer matches the request."}`)
		w.expect("GET /customers/", "", 404, "/services/crm/openapi.json lists")
		w.expect("GET s/customers/1", "", 404, `no package named \"crms\"`)
		wrong := w.expect("PUT /customers/1", "", 405, "This path takes")
		got := fmt.Sprint(ok.header["Content-Type"], missing.header["Content-Type"], wrong.header["Allow"])
		if got != "[application/json] [application/problem+json] [DELETE, GET, HEAD]" {
			w.Errorf("the headers are %s", got)
		}
		for _, request := range []string{"GET /customers/1", "GET /customers/x", "PUT /customers/1", "GET /nothing", "GET s/customers/1"} {
			w.expect(request, "", 401, "No token", "Authorization", "Bearer bad")
		}
		w.put.Paused = true
		w.must(w.host.Put(w.put))
		if paused := w.expect("GET /customers/1", "", 503, "crm is paused"); paused.header.Get("Retry-After") == "" {
			w.Error("no Retry-After")
		}
	})
}

const signUp = `services:
- name: sign-up
  request: {method: POST, fields: {id: int, name: text, email: {type: text, optional: true}, credit: int}}
  blocks:
  - create: {into: db.notes, set: {k: request.name}}
  - if: request.name == "nobody"
    then: [fail: '"We need a name."']
  - if: request.name == "garble"
    then: [fail: 'string(request.id / 0) + request.email']
  - create: {into: db.customers, as: made, set: {id: request.id, name: request.name, email: request.email, credit: request.credit}}
  - reply: {status: 201, body: {id: made.id, share: 100 / request.credit}}
- {name: unset, request: {}, blocks: [lookup: {from: unset.t, as: t, match: {id: 1}}]}
- {name: lost, request: {}, blocks: [lookup: {from: db.secret_table, as: t, match: {id: 1}}]}`

func TestARequestThatFailsWritesNothingAndRevealsNothing(t *testing.T) {
	each(t, func(w *world) {
		w.apply(signUp)
		var told string
		refused := func(request, body string, status int, want string) {
			told += w.expect(request, body, status, want).body
		}
		refused("POST /sign-up", `{"id": 3, "name": "nobody", "credit": 1}`, 422, `"detail":"We need a name."`)
		refused("POST /sign-up", `{"id": 3, "name": "CANARY", "email": "ada@example.com", "credit": 1}`, 409, "repeats a unique value")
		refused("POST /sign-up", `{"id": 3, "name": "CANARY", "credit": -1}`, 422, "cannot be stored")
		refused("POST /sign-up", `{"id": 3, "name": "CANARY", "credit": 0}`, 500, `"reference"`)
		refused("POST /sign-up", `{"id": 3, "name": "garble", "email": "CANARY", "credit": 1}`, 500, "Its log has the cause")
		refused("GET /unset", "", 500, "Its log has the cause")
		refused("GET /lost", "", 500, "Its log has the cause")
		if w.db.IsPostgres() {
			refused("POST /sign-up", `{"id": 3, "name": "CANARY is too long", "credit": 1}`, 422, `"field":"name"`)
		}
		w.db.Expect("SELECT (SELECT count(*) FROM notes), (SELECT count(*) FROM customers)", "0|2")
		for _, word := range []string{"CANARY", "ada@", "customers", "secret_table", "UNSET"} {
			if strings.Contains(told, word) {
				w.Errorf("a caller learnt of %s: %s", word, told)
			}
		}
		log := w.log()
		if strings.Contains(log, "CANARY") || strings.Contains(log, "ada@") || !strings.Contains(log, "secret_table") || !strings.Contains(log, "UNSET is not set") ||
			!strings.Contains(log, "Block 5 reply") {
			w.Errorf("the log is:\n%s", log)
		}
		w.expect("POST /sign-up", `{"id": 3, "name": "Cy", "credit": 8}`, 201, `{"id":3,"share":12.5}`)
		w.db.Expect("SELECT k FROM notes", "Cy")
	})
}

func TestNoReplyIsSentForACommitThatFails(t *testing.T) {
	w := onPostgres(t)
	w.db.Exec("ALTER TABLE notes ADD UNIQUE (k) DEFERRABLE; INSERT INTO notes VALUES ('taken')")
	w.apply(`services:
- name: late
  request: {method: POST}
  blocks:
  - execute: {connection: db, sql: SET CONSTRAINTS ALL DEFERRED}
  - create: {into: db.notes, set: {k: '"taken"'}}
  - reply: {body: '"done"'}`)
	w.expect("POST /late", "", 409, "conflicts")
}

func TestRequestsThatMeetOnARowTakeTurns(t *testing.T) {
	each(t, func(w *world) {
		w.apply(`services:
- name: earn
  request: {method: POST}
  blocks:
  - upsert: {into: db.notes, match: {k: '"no unique index"'}, set: {v: '"x"'}}
- name: spend
  request: {method: POST}
  blocks:
  - lookup: {from: db.customers, as: c, match: {id: 1}}
  - update: {into: db.customers, match: {id: c.id}, set: {credit: c.credit + 1}}`)
		for _, request := range []string{"POST /spend", "POST /earn"} {
			var callers sync.WaitGroup
			for range 40 {
				callers.Go(func() { w.expect(request, "", 204, "") })
			}
			callers.Wait()
		}
		w.db.Expect("SELECT credit, (SELECT count(*) FROM notes) FROM customers WHERE id = 1", "40|1")
	})
}

func TestNoUpdateIsLostHoweverItsRowIsFound(t *testing.T) {
	each(t, func(w *world) {
		w.apply(`services:
- name: by-id
  request: {method: POST}
  blocks:
  - lookup: {from: db.customers, as: c, match: {id: 1}}
  - execute: {connection: db, sql: "UPDATE customers SET credit = $1 WHERE id = 1", args: [c.credit + 1]}
- name: by-name
  request: {method: POST}
  blocks:
  - lookup: {from: db.customers, as: c, match: {name: '"Ada"'}}
  - update: {into: db.customers, match: {id: c.id}, set: {credit: c.credit + 1}}`)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { w.expect("POST /by-id", "", 204, "") })
			callers.Go(func() { w.expect("POST /by-name", "", 204, "") })
		}
		callers.Wait()
		w.db.Expect("SELECT credit FROM customers WHERE id = 1", "40")
	})
}

func TestAnArgumentThatAnErrorQuotesIsNotLogged(t *testing.T) {
	w := onPostgres(t)
	w.apply(`services: [{name: search, request: {fields: {q: text}}, blocks: [execute: {connection: db, sql: "SELECT to_tsquery($1)::text", args: [request.q], as: found}]}]`)
	if w.expect("GET /search?q=CANARY+b+c", "", 500, ""); strings.Contains(w.log(), "CANARY") || !strings.Contains(w.log(), "42601") {
		t.Errorf("the log has %s", w.log())
	}
}

func TestABrokenServiceLeavesTheOthersDescribed(t *testing.T) {
	w := onSQLite(t)
	w.apply("services:" + customer + `
- {name: broken, request: {}, blocks: [lookup: {from: db.absent, as: a, match: {id: 1}}, reply: {body: a}]}`)
	if body := w.call("GET /openapi.json", "").body; !strings.Contains(body, `"operationId": "broken"`) || !strings.Contains(body, `"200"`) {
		t.Errorf("got %s", body)
	}
}

func TestAFullPoolAnswers503AndNamesItsLimit(t *testing.T) {
	w := onPostgres(t)
	w.apply("pool: {max_active: 2, max_idle: 1, max_wait: 50ms}\nservices:" + held + customer)
	w.db.Exec("SELECT pg_advisory_lock(1)")
	var callers sync.WaitGroup
	for range 2 {
		callers.Go(func() { w.expect("POST /held", "", 204, "") })
	}
	w.db.Await(blocked, "2")
	busy := w.expect("GET /customers/1", "", 503, `(max_active: 2), and none came free in time (max_wait: 50ms).","package":"crm","maxActive":2`)
	if busy.header.Get("Retry-After") != "1" {
		t.Errorf("Retry-After is %q", busy.header.Get("Retry-After"))
	}
	w.apply("pool: {max_active: 3, max_idle: 1}\nservices:" + customer)
	w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
	w.db.Exec("SELECT pg_advisory_unlock(1)")
	callers.Wait()
	w.db.Expect("SELECT count(*) FROM notes", "2")
	w.db.Await("SELECT count(*)"+ourSessions, "1")
}

func TestATimeLimitOrACallerWhoLeavesEndsTheStatementOnTheServer(t *testing.T) {
	w := onPostgres(t)
	w.db.Exec("SELECT pg_advisory_lock(1)")
	w.apply("services:" + held + "\n  timeout: 300ms")
	w.expect("POST /held", "", 504, "timeout of 300ms")
	w.db.Expect(blocked, "0")

	w.apply("services:" + held + "\n  timeout: 10m")
	ctx, leave := context.WithCancel(t.Context())
	var caller sync.WaitGroup
	caller.Go(func() { w.callWithin(ctx, "POST /held", "") })
	w.db.Await(blocked, "1")
	leave()
	caller.Wait()
	w.db.Await("SELECT count(*)"+ourSessions, "0")
	w.db.Expect("SELECT count(*) FROM notes", "0")
	testenv.Await(t, "the place to come back", func() bool { return w.host.Pool("crm").Figures().Active == 0 })
}

func TestATimeLimitEndsAStatementOfSQLite(t *testing.T) {
	w := onSQLite(t)
	w.apply(`services:
- name: endless
  request: {}
  timeout: 100ms
  blocks: [execute: {connection: db, as: n, sql: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"}]` + customer)
	w.expect("GET /endless", "", 504, "timeout of 100ms")
	w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
}

func TestNoRequestFailsWhileAPackageIsAppliedAndCleared(t *testing.T) {
	each(t, func(w *world) {
		w.apply("services:" + customer)
		var callers sync.WaitGroup
		done := make(chan struct{})
		for range 4 {
			callers.Go(func() {
				for range 60 {
					w.expect("GET /customers/1", "", 200, `{"name":"Ada"}`)
					select {
					case done <- struct{}{}:
					default:
					}
				}
			})
		}
		go func() {
			callers.Wait()
			close(done)
		}()
		turn := 0
		for range done {
			if turn++; turn%10 == 0 {
				w.apply(fmt.Sprintf("pool: {max_active: %d}\nservices:%s\n  timeout: %dm", 1+turn%3, customer, 1+turn%7))
				w.host.Pool("crm").Clear()
			}
		}
	})
}

func TestTheExampleOfReplyGivesWhatItsPageSays(t *testing.T) {
	w := onSQLite(t)
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "blocks.md"))
	w.must(err)
	example := regexp.MustCompile("(?s)## reply.*?```yaml\n(.*?)```.*the body is `(.*?)`").FindStringSubmatch(string(page))
	w.db.Exec("INSERT INTO customers (id, name) VALUES (10, 'Acme')")
	w.apply("services:\n- name: a\n  request: {fields: {id: int}}\n  blocks:\n  " + strings.ReplaceAll(example[1], "\n", "\n  "))
	w.expect("GET /a?id=10", "", 200, example[2])
}
