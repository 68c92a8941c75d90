package service_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
)

const noting = `services:
- name: note
  message: {fields: {k: text, v: {type: text, optional: true}}}
  blocks:
  - let: {loud: upper(message.k)}
  - create: {into: db.notes, set: {k: request.k, v: '"before"'}}
  - wait: 0s
  - create: {into: db.notes, set: {k: loud, v: 'message.v ?? "after"'}}
`

// attempt is a mapping.Inbox that does what a test tells it.
type attempt struct {
	confirm func() error
	settle  func(mapping.Passage) error
	// staged is shared by the attempts at one message.
	staged *mapping.Passage
}

func (a attempt) Stage(_ context.Context, p mapping.Passage) error {
	*a.staged = p
	return nil
}

func (a attempt) LoadStaged(context.Context) (mapping.Passage, error) { return *a.staged, nil }

func (a attempt) SaveCalls(context.Context, step.Calls) error { return nil }

func (a attempt) Confirm(context.Context) error {
	if a.confirm == nil {
		return nil
	}
	return a.confirm()
}

func (a attempt) Settle(_ context.Context, p mapping.Passage) error { return a.settle(p) }

// post returns the first Delivery of a message.
func (w *world) post(body string) (d mapping.Delivery) {
	w.accept = func(m service.Message) (string, error) {
		d = mapping.Delivery{Key: connector.CheckpointKey{Store: "store", Solution: m.Package, Step: "1"}, Kept: m.Kept}
		d.Inbox = attempt{staged: &mapping.Passage{}}
		return "1", nil
	}
	w.expect("POST /note", body, 202, `{"id":"1"}`)
	return d
}

func (w *world) deliver(d mapping.Delivery, number int64, a attempt) error {
	a.staged = d.Inbox.(attempt).staged
	d.Attempt, d.Inbox = number, a
	return w.host.Deliver(w.Context(), "crm", "note", d)
}

func TestEachLegOfAMessageLandsOnceThoughTheStoreNeverHeardOfItsCommit(t *testing.T) {
	each(t, func(w *world) {
		w.apply(noting)
		d, number := w.post(`{"k": "a"}`), int64(0)
		for leg := range int64(2) {
			d.Leg, number = leg, number+2
			if err := w.deliver(d, number-1, attempt{settle: func(mapping.Passage) error { return errors.New("crash") }}); !errors.Is(err, mapping.ErrUnconfirmed) {
				w.Fatal(err)
			}
			w.must(w.deliver(d, number, attempt{settle: func(p mapping.Passage) error {
				if d.Kept.Bookmark = p.Bookmark; p.Due.IsZero() != (leg == 1) {
					w.Errorf("leg %d ends in %+v", leg, p)
				}
				return nil
			}}))
		}
		// An attempt that was frozen until all was over.
		if err := w.deliver(d, 1, attempt{confirm: func() error { return connector.ErrFenced }}); !errors.Is(err, connector.ErrFenced) {
			w.Fatal(err)
		}
		w.db.Expect("SELECT k, v FROM notes ORDER BY v", "A|after", "a|before")
		w.db.Expect("SELECT count(*) FROM _sluice_checkpoints", "0")
	})
}

func TestTheCheckpointOfAWaitingMessageHasOnlyAReference(t *testing.T) {
	each(t, func(w *world) {
		w.apply(noting)
		w.must(w.deliver(w.post(`{"k": "a"}`), 1, attempt{settle: func(mapping.Passage) error {
			w.db.Expect("SELECT state FROM _sluice_checkpoints", `{"leg":0,"staged":true}`)
			return nil
		}}))
	})
}

func TestAMessageCheckpointWithAnInlineBookmarkIsSettled(t *testing.T) {
	each(t, func(w *world) {
		w.apply(noting)
		d := w.post(`{"k": "a"}`)
		err := w.deliver(d, 1, attempt{settle: func(mapping.Passage) error { return errors.New("crash") }})
		if !errors.Is(err, mapping.ErrUnconfirmed) {
			w.Fatal(err)
		}
		w.db.Exec(`UPDATE _sluice_checkpoints SET state = '{"leg":0,"due":"2027-01-01T00:00:00Z","bookmark":"e30="}'`)
		var settled mapping.Passage
		w.must(w.deliver(d, 2, attempt{settle: func(p mapping.Passage) error {
			settled = p
			return nil
		}}))
		if string(settled.Bookmark) != "{}" || settled.Due.Year() != 2027 {
			w.Errorf("settled %+v, expected the due time and the bookmark of the checkpoint", settled)
		}
	})
}

func TestAnAttemptThatIsOvertakenCommitsNothing(t *testing.T) {
	each(t, func(w *world) {
		w.apply(noting)
		d, settled := w.post(`{"k": "a"}`), attempt{settle: func(mapping.Passage) error { return nil }}
		overtaken := false
		err := w.deliver(d, 1, attempt{confirm: func() error {
			if overtaken {
				return connector.ErrFenced
			}
			overtaken = true
			return w.deliver(d, 2, settled)
		}})
		if !errors.Is(err, connector.ErrFenced) {
			w.Errorf("got %v", err)
		}
		w.db.Expect("SELECT count(*) FROM notes", "1")
	})
}

func TestALaterAttemptEndsTheSessionOfOneThatHangs(t *testing.T) {
	w := onPostgres(t)
	w.apply(`services:
- name: note
  message: {}
  blocks:
  - update: {into: db.customers, match: {id: 1}, set: {credit: 5}}
  - execute: {connection: db, sql: "SELECT pg_sleep(600) WHERE current_setting('application_name') LIKE '% 1'"}`)
	d, superseded := w.post(""), make(chan struct{})
	var first sync.WaitGroup
	first.Go(func() {
		err := w.deliver(d, 1, attempt{confirm: func() error {
			select {
			case <-superseded:
				return connector.ErrFenced
			default:
				return nil
			}
		}})
		if !errors.Is(err, connector.ErrFenced) {
			t.Errorf("got %v", err)
		}
	})
	w.db.Await("SELECT count(*)"+ourSessions+" AND wait_event = 'PgSleep'", "1")
	close(superseded)
	w.must(w.deliver(d, 2, attempt{settle: func(mapping.Passage) error { return nil }}))
	first.Wait()
	w.db.Expect("SELECT credit FROM customers WHERE id = 1", "5")
}

func TestAMessageThatWritesThroughAFunctionLandsOnce(t *testing.T) {
	w := onPostgres(t)
	w.db.Exec("CREATE FUNCTION note(text) RETURNS text LANGUAGE sql AS 'INSERT INTO notes (k) VALUES ($1) RETURNING k'")
	w.apply(`services: [{name: note, message: {fields: {k: text}}, blocks: [execute: {connection: db, sql: "SELECT note($1)", args: [request.k], as: noted}]}]`)
	d := w.post(`{"k": "a"}`)
	if err := w.deliver(d, 1, attempt{settle: func(mapping.Passage) error { return errors.New("crash") }}); !errors.Is(err, mapping.ErrUnconfirmed) {
		t.Fatal(err)
	}
	w.must(w.deliver(d, 2, attempt{settle: func(mapping.Passage) error { return nil }}))
	w.db.Expect("SELECT k FROM notes", "a")
}

func TestAMessageWaitsForADatabaseThatDoesNotAnswer(t *testing.T) {
	w := onPostgres(t)
	w.apply(`services: [{name: note, timeout: 100ms, message: {fields: {k: text}}, blocks: [create: {into: db.notes, set: {k: request.k}}]}]`)
	d := w.post(`{"k": "a"}`)
	w.db.Exec("CREATE TABLE _sluice_checkpoints (); BEGIN; LOCK _sluice_checkpoints")
	if err := w.deliver(d, 1, attempt{}); !connector.IsPassing(err) {
		t.Errorf("got %v", err)
	}
}

func TestAMessageIsCheckedBeforeItIsAccepted(t *testing.T) {
	w := onSQLite(t)
	w.apply(noting)
	w.accept = func(m service.Message) (string, error) {
		if m.Key == "used" {
			return "", store.ErrKeyReused
		}
		return "", connector.Passing(errors.New("the store is down"))
	}
	w.expect("POST /note", `{}`, 400, "k is missing")
	w.expect("POST /note", `{"k": "a"}`, 400, "255", "Idempotency-Key", strings.Repeat("k", 256))
	w.expect("POST /note", `{"k": "a"}`, 422, "needs a new key", "Idempotency-Key", "used")
	w.expect("POST /note", `{"k": "a"}`, 503, "at the moment")
}
