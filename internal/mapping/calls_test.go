package mapping_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

func withAPI(t *testing.T, ways []way, test func(w *world, api *webapi.API)) {
	on(t, []string{"sqlite"}, ways, func(w *world) {
		api := webapi.Start(w.T)
		w.connections = fmt.Sprintf("api: {url: %q, headers: {X-Test: %q}}", api.URL, w.dir)
		test(w, api)
	})
}

var straightOnly = []way{straight}

func (w *world) expectSent(got []string, want ...string) {
	w.Helper()
	if !slices.Equal(got, want) {
		w.Errorf("the API got %q, want %q", got, want)
	}
}

func TestEachCallIsSentOnceUnderAKeyOfItsOwn(t *testing.T) {
	withAPI(t, everyWay, func(w *world, api *webapi.API) {
		records := []string{`{"id":1,"lines":[{"sku":"a"},{"sku":"a"}]}`, `{"id":2,"lines":[]}`, `{"id":3,"lines":[{"sku":"bad"}]}`}
		api.Handle("GET /orders", webapi.Pages(&records, 2))
		api.Answer("POST /invoices", http.StatusCreated, `{"data":{"id":9007199254740993}}`)
		api.Answer("POST /invoices/", http.StatusNoContent, "")
		w.dst.Exec("CREATE TABLE sent (id INTEGER CHECK (id < 3), invoice BIGINT)")
		const blocks = `query: {from: api.orders, as: r}
blocks:
- create: {into: api.invoices, as: invoice, set: {order: r.id, note: r.note}}
- for_each: {in: r.lines, as: line, blocks: [{execute: {connection: api, method: POST, path: '/invoices/{id}', args: {id: invoice.id}, body: line}}]}
- wait: 1ms
- create: {into: dst.sent, set: {id: r.id, invoice: invoice.id}}`
		for run := 1; run <= 2; run++ {
			w.play(blocks).expect(3, 1)
			keys := map[string]bool{}
			for _, r := range api.Requests("POST") {
				keys[r.Key()] = true
			}
			if len(keys) != 6*run || len(api.Requests("POST")) != 6*run {
				w.Fatalf("run %d has sent %q under %d keys", run, api.Sent("POST"), len(keys))
			}
		}
		w.expectSent(api.Sent("POST")[:2], `POST /invoices {"order":1}`, `POST /invoices/9007199254740993 {"sku":"a"}`)
		w.dst.Expect("SELECT DISTINCT id, invoice FROM sent", "1|9007199254740993", "2|9007199254740993")
	})
}

func TestEqualRowsOfAFileGetDifferentKeys(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		api.Answer("/log", http.StatusOK, "")
		w.csv("rows", "a", "x", "x")
		w.play("query: {from: files.rows, as: r}\nblocks: [{create: {into: api.log, set: {a: r.a}}}]").expect(2, 0)
		if sent := api.Requests(""); sent[0].Key() == sent[1].Key() {
			w.Error("both rows have one key")
		}
	})
}

const twoCalls = `blocks:
- create: {into: api.first, as: first, set: {id: r.id}}
- create: {into: api.second, set: {id: r.id, after: first.n}}`

func TestAStopInAPauseLeavesNoCallToBeRepeated(t *testing.T) {
	for _, resumes := range []bool{true, false} {
		t.Run(fmt.Sprint("resumes: ", resumes), func(t *testing.T) {
			withAPI(t, straightOnly, func(w *world, api *webapi.API) {
				w.src.Numbers("n", 1)
				r := w.start(twoCalls)
				var earliest time.Time
				api.Answer("/first", http.StatusOK, `{"n":7}`)
				api.HandleFunc("/second", func(out http.ResponseWriter, _ *http.Request) {
					if earliest.IsZero() {
						earliest = time.Now().Add(1200 * time.Millisecond)
						out.Header().Set("Retry-After", "1.2")
						out.WriteHeader(http.StatusTooManyRequests)
					}
				})
				r.haltsAt = "a pause"
				r.turn(false, nil)
				w.expectSent(api.Sent(""), `POST /first {"id":1}`, `POST /second {"id":1,"after":7}`)
				w.connections = strings.Replace(w.connections, "X-Test", "X-Another-Process", 1)
				origin, next := w.origin, w.start(twoCalls)
				if resumes {
					w.origin = origin
				}
				next.finish().expect(1, 0)
				if sent := api.Requests(""); len(sent) != 3 || sent[2].Body != sent[1].Body || sent[2].Key() != sent[1].Key() || sent[2].At.Before(earliest) {
					w.Errorf("the API got %+v, want the second call again from %s", sent, earliest)
				}
			})
		})
	}
}

func TestReprocessSendsOnlyWhatWasRefusedAndUnderANewKey(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		w.src.Numbers("n", 3)
		refused := `"id":2`
		api.Answer("/first", http.StatusOK, `{"n":7}`)
		api.HandleFunc("/second", func(out http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), refused) {
				webapi.Write(out, http.StatusUnprocessableEntity, "no such account")
			}
		})
		w.play(twoCalls).expect(3, 1)
		if failed := w.failed(); !strings.Contains(failed[0], "422 Unprocessable Entity: no such account") {
			w.Errorf("the failed records are %q", failed)
		}
		api.Do(func() { refused = "nothing" })
		w.reprocess(twoCalls).expect(1, 0)
		if w.expectSent(api.Sent("")[6:], `POST /second {"id":2,"after":7}`); api.Requests("")[6].Key() == api.Requests("")[3].Key() {
			w.Error("the API would answer from its memory of the refusal")
		}
	})
}

func TestWriteBlocksFindTheirRecordsInAnAPI(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		w.src.Numbers("n", 2)
		api.Answer("/people/1", http.StatusOK, `{"id":1}`)
		api.Answer("POST /people", http.StatusCreated, "")
		const blocks = `blocks:
- upsert: {into: api.people, match: {id: r.id}, set: {at: 'timestamp("2027-01-05 09:00:00")', gone: nil}, set_on_create: {new: true}}
- delete: {from: api.people, match: {id: r.id}, as: deleted}
- if: (deleted == nil) != (r.id == 2)
  then: [{fail: '"wrong"'}]`
		job, _ := w.job(blocks)
		_, err := job.DryRun(w.Context(), "", func(string) step.Shelf { return nil }, 5)
		w.must(err)
		_, err = job.Check(w.Context())
		w.must(err)
		w.play(blocks).expect(2, 0)
		const set = `"at":"2027-01-05T09:00:00","gone":null`
		w.expectSent(api.Sent(""), "PATCH /people/1 {"+set+"}", "DELETE /people/1", "PATCH /people/2 {"+set+"}", `POST /people {"id":2,`+set+`,"new":true}`, "DELETE /people/2")
	})
}

func TestAWindowsLookupsAreSharedAndAMissingRecordFailsOnlyItsOwn(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		w.src.Numbers("n", 200)
		w.dst.Exec("CREATE TABLE out (id INTEGER, name TEXT, notes INTEGER)")
		api.Answer("/people/0", http.StatusOK, `{"id":0,"name":"Ann"}`)
		api.Answer("/notes", http.StatusOK, `[{"person":0},{"person":0},{"person":5}]`)
		w.play(`blocks:
- lookup: {from: api.people, as: person, match: {id: 'r.id == 150 ? 1 : 0'}}
- fetch: {from: api.notes, as: notes, match: {person: person.id}}
- execute: {connection: api, method: GET, path: /people/$1, args: [person.id], as: again}
- create: {into: dst.out, set: {id: r.id, name: again.name, notes: len(notes)}}`).expect(200, 1)
		w.expectFailed("id=150; 1 lookup api.people; no row has id=1")
		if w.dst.Expect("SELECT count(*), name, notes FROM out GROUP BY 2, 3", "199|Ann|2"); len(api.Requests("")) >= 300 {
			w.Errorf("there were %d requests", len(api.Requests("")))
		}
	})
}

func TestAMapTakesEachVersionOfAnAPIsRecordOnce(t *testing.T) {
	withAPI(t, everyWay, func(w *world, api *webapi.API) {
		records := []string{`{"id":1,"at":"2020-01-01T00:00:00Z","name":"Ann","n":"5"}`, `{"id":2,"at":"2020-01-02T00:00:00Z","name":"Bob","n":"6"}`}
		api.Handle("/people", webapi.Pages(&records, 1))
		w.connections = fmt.Sprintf(`api: {url: %q, entities: {people: {path: "/people?$filter=ok", since_param: "$filter=at ge {since}"}}}`, api.URL)
		w.dst.Exec("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, n INTEGER)")
		const blocks = `query: {from: api.people, as: r, net_change: at, types: {n: int}}
blocks: [{upsert: {into: dst.people, match: {id: r.id}, set: {name: r.name, n: r.n + 1}}}]`
		w.play(blocks).expect(2, 0)
		api.Do(func() { records[0] = `{"id":1,"at":"2020-01-03T00:00:00Z","n":"8"}` })
		w.play(blocks).expect(1, 0)
		w.dst.Expect("SELECT name, n FROM people", "Ann|9", "Bob|7")
		if len(api.Requests("GET /people?$filter=%28ok%29%20and%20at%20ge%202020-01-01T23%3A49%3A59")) == 0 {
			w.Errorf("the API got %q", api.Sent(""))
		}
	})
}

func TestAnActivityAsksForNoPageAgain(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		records := webapi.Numbered(1, 12)
		api.Handle("/people", webapi.Pages(&records, 4))
		w.settings = "records_per_activity: 1"
		w.play("query: {from: api.people, as: r}\nblocks: [{let: {x: r.id}}]").expect(12, 0)
		w.expectSent(api.Sent(""), "GET /people", "GET /people?after=4", "GET /people?after=8")
	})
}

func TestCheckFindsWhatACallCouldNeverDo(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		w.src.Numbers("n", 1)
		for block, want := range map[string]string{
			"{connection: api, method: POST, path: '/a/{di}', args: {id: r.id}}": "place for di",
			"{connection: api, method: POST, path: /a, args: [r.id]}":            "no place $1",
			"{connection: api, sql: SELECT 1}":                                   "sql needs a database",
			"{connection: dst, method: POST}":                                    "need an API",
		} {
			w.play("blocks: [{execute: " + block + "}]").expectError(want)
		}
		api.Answer("/people", http.StatusOK, `[{"id":1,"email":"a"}]`)
		job, _ := w.job("query: {from: api.people, as: r}\nblocks: [{let: {x: r.emial}}]")
		if outlines, err := job.Check(w.Context()); err != nil || !strings.Contains(fmt.Sprint(outlines), `did you mean "email"`) {
			w.Errorf("check gave %v, %v", outlines, err)
		}
	})
}

func TestReprocessDoesNotPassOverACallThatToldAnotherKey(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		w.src.Numbers("n", 2)
		w.dst.Exec("CREATE TABLE made (id INTEGER PRIMARY KEY, n INTEGER)")
		w.dst.Exec("CREATE TABLE allowed (id INTEGER PRIMARY KEY)")
		w.dst.Exec("INSERT INTO allowed VALUES (2)")
		api.Answer("/", http.StatusOK, "")
		const blocks = `blocks:
- create: {into: api.first, set: {n: r.id}}
- create: {into: dst.made, as: made, set: {n: r.id}}
- create: {into: api.second, set: {key: made.id}}
- lookup: {from: dst.allowed, as: allowed, match: {id: r.id}}`
		w.play(blocks).expect(2, 1)
		w.dst.Exec("INSERT INTO allowed VALUES (1)")
		w.reprocess(blocks).expectCounts(1, 1)
		if failed := w.failed(); !strings.Contains(failed[0], "other values") {
			w.Errorf("the failed records are %q", failed)
		}
		w.reprocess(blocks).expect(1, 0)
		w.expectSent(api.Sent("")[4:], `POST /second {"key":2}`)
	})
}

func TestAMapThatShortensItsOwnListTakesEachRecordOnce(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		records := webapi.Numbered(1, 23)
		api.Handle("GET /open", webapi.Pages(&records, 4))
		api.HandleFunc("DELETE /open/{id}", func(_ http.ResponseWriter, r *http.Request) {
			records = slices.DeleteFunc(records, func(record string) bool { return record == `{"id":`+r.PathValue("id")+"}" })
		})
		w.connections = fmt.Sprintf("api: {url: %q, entities: {open: {paging: {page: page}}}}", api.URL)
		w.play("query: {from: api.open, as: r}\nblocks: [{delete: {from: api.open, match: {id: r.id}}}]").expect(23, 0)
	})
}
