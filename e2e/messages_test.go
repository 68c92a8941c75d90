package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

const messageTables = "CREATE TABLE before (id int, note text); CREATE TABLE after (id int, note text); CREATE TABLE known (id int)"

func messagePackage(pool, middle string) string {
	return "agent: plant\npool: " + pool + `
services:
- name: orders
  message: {fields: {id: int, note: text}}
  blocks:
  - create: {into: db.before, set: {id: request.id, note: request.note}}
  - wait: 100ms
  - ` + middle + `
  - create: {into: db.after, set: {id: request.id, note: request.note}}
`
}

// order sends a message whose key follows from its id, and returns the message's ID.
func order(crm api, id int) string {
	crm.test.Helper()
	got := crm.expect(http.StatusAccepted, "POST /orders", fmt.Sprintf(`{"id": %d, "note": "CANARY"}`, id), "Idempotency-Key", fmt.Sprint("key ", id))
	return parse[struct{ ID string }](crm.test, got.body).ID
}

func TestAnAcceptedMessageLandsOnceThroughAFullPoolAndKilledAgents(t *testing.T) {
	t.Parallel()
	const count = 30
	u, db := newUser(t), testenv.Postgres(t)
	u.usePostgresStore()
	db.Exec(messageTables + "; SELECT pg_advisory_lock(9)")
	c, token := u.serve(), u.crmToken()
	const gate = "execute: {connection: db, sql: SELECT pg_advisory_xact_lock_shared(9)}"
	u.applyCRM(db, messagePackage("{max_active: 2, max_wait: 0}", gate))
	first := u.worker("--listen", "127.0.0.1:0")
	crm, ids := crmOn(first, token), map[int]string{}
	for id := 1; id < count; id++ {
		ids[id] = order(crm, id)
	}
	db.Await(crmHeld, "2")
	ids[count] = order(crm, count)
	first.kill()
	u.applyCRM(db, messagePackage("{max_active: 4, max_wait: 0}", gate)) // spares the test the wait for the dead process's lease

	second := u.worker("--listen", "127.0.0.1:0")
	crm = crmOn(second, token)
	equal(t, "the ID of a message that comes again", order(crm, 1), ids[1])
	crm.expect(http.StatusUnprocessableEntity, "POST /orders", `{"id": 1, "note": "another"}`, "Idempotency-Key", "key 1")
	db.Exec("SELECT pg_advisory_unlock(9)")
	db.Await("SELECT count(DISTINCT id) FROM after", fmt.Sprint(count))
	db.Await("SELECT count(*) FROM _sluice_checkpoints", "0")
	db.ExpectExact("before", count)
	db.ExpectExact("after", count)

	id := "message-crm-" + ids[1]
	u.temporal("workflow", "result", "--workflow-id", id)
	history := u.temporal("workflow", "show", "--workflow-id", id, "--detailed").stdout.String()
	if contains(t, history, "TimerFired", ids[1]); strings.Contains(history+first.stderr.String()+second.stderr.String(), "CANARY") {
		t.Error("a message's field is in Temporal or a log")
	}
	second.terminate()
	c.terminate()
}

func TestAFailedMessageIsKeptAndGoesOnFromItsWait(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), testenv.Postgres(t)
	db.Exec(messageTables)
	c := u.serve()
	u.applyCRM(db, strings.TrimPrefix(messagePackage("{}", "lookup: {from: db.known, as: it, match: {id: request.id}}"), "agent: plant\n"))
	crm := crmOn(c.daemon, c.token)
	failed := func() []struct{ Step, Key, Reason string } {
		return get[[]struct{ Step, Key, Reason string }](c.api, "/solutions/crm/failed")
	}
	id := order(crm, 1)
	order(crm, 2)
	testenv.Await(t, "both to fail", func() bool { return len(failed()) == 2 })
	equal(t, "the failed record", failed()[0], struct{ Step, Key, Reason string }{"orders", "message " + id, "no row has id=1"})
	contains(t, u.sluice(exitCompleted, "failed", "crm", "--json").stdout.String(), `"record":{"id":1,"note":"CANARY"}`)
	testenv.Await(t, "the owner's mail", func() bool { return len(u.outbox()) > 0 })
	u.expectMail(owner, "sluice failed crm")

	db.Exec("INSERT INTO known VALUES (1)")
	contains(t, u.sluice(exitFailedRecords, "reprocess", "crm").stdout.String(), "reprocessed: 2. Failed again: 1.")
	db.ExpectExact("before", 2)
	db.ExpectExact("after", 1)
	contains(t, u.sluice(exitCompleted, "dismiss", "crm").stdout.String(), "dismissed: 1")
	contains(t, c.expect(http.StatusAccepted, "POST /packages/crm/reprocess", "").body, `"reprocessed":0`)
	db.Expect("SELECT count(*) FROM _sluice_checkpoints", "0")
	c.terminate()
}
