package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	packageName = "desk"
	maxActive   = 4
	// requesters and the pooled runs together ask for more places than there are.
	requesters = 5
)

// The function hold keeps a place for a while, and notes from when until when.
var packageTables = fmt.Sprintf(`
	CREATE TABLE requests (id bigint, note text, %[1]s);
	CREATE TABLE received (id bigint, note text, %[1]s);
	CREATE TABLE delivered (id bigint, note text, %[1]s);
	CREATE TABLE holds (holder text, since timestamptz, until timestamptz);
	CREATE FUNCTION hold(holder text, seconds float) RETURNS void LANGUAGE plpgsql AS $$ DECLARE since timestamptz := clock_timestamp(); BEGIN
		PERFORM pg_sleep(seconds); INSERT INTO holds VALUES (holder, since, clock_timestamp()); END $$`, stamps[postgres])

func hold(holder string, seconds float64) string {
	return fmt.Sprintf(`execute: {connection: postgres, sql: "SELECT hold('%s', %g)"}`, holder, seconds)
}

var packageDefinition = fmt.Sprintf(`name: %s
type: package
agent: %s
pool: {max_active: %d, max_idle: 1, max_wait: 4s, idle_timeout: 2s}
connections: {postgres: {url: "${TO_postgres}"}}
services:
- name: request
  request: {method: POST, fields: {id: int, note: text}}
  timeout: 4s
  blocks:
  - create: {into: postgres.requests, set: {id: request.id, note: request.note}}
  - %s
- name: message
  message: {fields: {id: int, note: text}}
  timeout: 4s
  blocks:
  - create: {into: postgres.received, set: {id: request.id, note: request.note}}
  - %s
  - wait: 1s
  - create: {into: postgres.delivered, set: {id: request.id, note: request.note}}
`, packageName, agentName, maxActive, hold("request", 1.5), hold("message", 0.3))

// callers use the package's services for as long as the faults last.
type callers struct {
	lastRequest atomic.Int64
	messages    int
	// statuses has each request's by its ID, and 0 for no answer.
	statuses sync.Map
}

func (r *round) startCallers(working *sync.WaitGroup) {
	for range requesters {
		working.Go(func() {
			for r.storm.Err() == nil {
				id := int(r.callers.lastRequest.Add(1))
				status := r.call("request", id)
				if r.callers.statuses.Store(id, status); status != http.StatusNoContent {
					pause(r.storm, 500*time.Millisecond)
				}
			}
		})
	}
	working.Go(func() {
		for ; r.storm.Err() == nil; pause(r.storm, 2500*time.Millisecond) {
			r.callers.messages++
			r.eventually(nothingStuck, "send a message", func() error { // again and again, with the same key
				if status := r.call("message", r.callers.messages); status != http.StatusAccepted {
					return fmt.Errorf("status %d", status)
				}
				return nil
			})
		}
	})
}

// call returns the status, or 0 if there was no answer.
func (r *round) call(service string, id int) int {
	answer, _ := reach(r.agents, "/services/"+packageName, r.users[0]).Send(r.settled, "POST /"+service,
		fmt.Sprintf(`{"id": %d, "note": "%s%[1]d"}`, id, rowMark), "Idempotency-Key", fmt.Sprint(service, id))
	if answer.Status == http.StatusInternalServerError && !strings.Contains(answer.Body, "The commit was not confirmed") {
		r.violate(trueAnswers, "%s %d got 500 for a fault that would have passed: %s", service, id, answer.Body)
	}
	return answer.Status
}

func (r *round) serviceTable(name string) (map[int][]write, error) {
	writes, err := table{address: r.databases.inPostgres("agent", "target"), name: name, columns: "stamp, tx"}.read()
	return byRecord(writes), err
}

func (r *round) checkServices() {
	r.checkMessages()
	written, err := r.serviceTable("requests")
	r.must(err)
	for id, status := range r.callers.statuses.Range {
		var truthful bool
		switch writes := len(written[id.(int)]); status {
		case http.StatusNoContent:
			truthful = writes == 1
			r.see("requests that were served", 1)
		case http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			truthful = writes == 0
			r.see("requests that were refused", 1)
		case 0, http.StatusInternalServerError:
			truthful = writes <= 1
		}
		if !truthful {
			r.violate(trueAnswers, "request %d got the status %d, and was written %d times", id, status, len(written[id.(int)]))
		}
	}
}

// checkMessages reprocesses those that a stall has kept past their timeout, as an operator would.
func (r *round) checkMessages() {
	r.eventually(nothingStuck, "the messages", func() error {
		failed, _ := get[[]struct{ Reason string }](r, "/solutions/"+packageName+"/failed")
		for _, f := range failed {
			if r.note("a message failed: %s", f.Reason); !strings.Contains(f.Reason, "timeout") {
				r.violate(trueAnswers, "a message failed for a fault that would have passed: %s", f.Reason)
			}
		}
		if len(failed) > 0 {
			_, err := r.api(r.users[0]).Send(r.settled, "POST /packages/"+packageName+"/reprocess", "")
			return cmp.Or(err, errors.New("some have failed"))
		}
		delivered, err := r.serviceTable("delivered")
		if err == nil && len(delivered) < r.callers.messages {
			err = fmt.Errorf("%d of %d have been delivered", len(delivered), r.callers.messages)
		}
		return err
	})
	r.see("messages", r.callers.messages)
	for _, name := range []string{"received", "delivered"} {
		written, err := r.serviceTable(name)
		r.must(err)
		for id := 1; id <= r.callers.messages && r.settled.Err() == nil; id++ {
			if len(written[id]) != 1 {
				r.violate(exactlyOnce, "message %d was %s %d times", id, name, len(written[id]))
			}
		}
	}
}

// checkLimit counts only the holds that committed: a session whose client has gone sleeps on, and is nobody's place.
func (r *round) checkLimit() {
	rows, err := query(r.databases.inPostgres("agent", "target"), `
		SELECT count(*), a.since, string_agg(b.holder, ', ') FROM holds a JOIN holds b ON b.since <= a.since AND a.since < b.until
		GROUP BY a.ctid, a.since ORDER BY 1 DESC, 2`)
	r.must(err)
	for _, row := range rows {
		switch together, _ := strconv.Atoi(row[0]); {
		case together > maxActive:
			r.violate(withinLimit, "at %s, %d were at work in a pool of %d: %s", row[1], together, maxActive, row[2])
			return
		case together == maxActive:
			r.see("times that the pool was full", 1)
		}
	}
}
