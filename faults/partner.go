package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

const partnerRecords, partnerPage = 400, 10

// partner is a slow HTTP API that lists records, and notes each that it is sent with its Idempotency-Key.
type partner struct {
	mu     sync.Mutex
	posted map[string][]write // by collection; guarded by mu
}

type partnerRecord struct {
	ID   int    `json:"id"`
	Note string `json:"note"`
}

func (r *round) startPartner() {
	r.partner.posted = map[string][]write{}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /listed", listRecords)
	routes.HandleFunc("POST /{collection}", r.partner.create)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer "+password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(w, request)
		pause(request.Context(), 100*time.Millisecond) // before the answer leaves
	}))
	r.undo = append(r.undo, server.Close)
	r.toPartner = r.newLink("Agents to the HTTP API", server.Listener.Addr().String())
}

func listRecords(w http.ResponseWriter, request *http.Request) {
	after, _ := strconv.Atoi(request.FormValue("after"))
	var page struct {
		Data []partnerRecord `json:"data"`
		Next string          `json:"next,omitempty"`
	}
	for id := after + 1; id <= after+partnerPage; id++ {
		page.Data = append(page.Data, partnerRecord{ID: id, Note: fmt.Sprint(rowMark, id)})
	}
	if after+partnerPage < partnerRecords {
		page.Next = strconv.Itoa(after + partnerPage)
	}
	_ = json.NewEncoder(w).Encode(page) // the caller may have been killed
}

func (a *partner) create(w http.ResponseWriter, request *http.Request) {
	var sent partnerRecord
	if json.NewDecoder(request.Body).Decode(&sent) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	name := request.PathValue("collection")
	a.posted[name] = append(a.posted[name], write{id: sent.ID, note: sent.Note, at: time.Now(), key: request.Header.Get("Idempotency-Key")})
	_ = json.NewEncoder(w).Encode(sent) // the caller may have been killed
}

// collection returns a part in the API, and the Block that writes it.
func (p *pass) collection(name string) (part, string) {
	a, name := &p.partner, p.name+"-"+name
	return part{name: name, unfenced: true, read: func() ([]write, error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		return slices.Clone(a.posted[name]), nil
	}}, create(table{system: "api", name: name})
}

func partnerConnection(entities string, isIdempotent bool) string {
	return fmt.Sprintf(`{url: "${API_URL}", auth: {bearer: "${API_TOKEN}"}, idempotent: %t, entities: {%s}}`,
		isIdempotent, entities)
}

func fromAPI(p *pass) {
	pulled := p.stamped(postgres, "pulled", "")
	p.steps = []step{{name: "listed", records: partnerRecords, gated: true, parts: []part{pulled.part()}}}
	p.body = fmt.Sprintf(`type: replication
connections: {source: %s, target: {url: %q}}
source: source
target: target
entities: [{name: listed, into: %s}]
`, partnerConnection("listed: {key: [id], records: data, paging: {cursor: next, param: after}}", false), p.url(postgres), pulled.name)
}

// mapToAPI has one Map with its checkpoint in a SQL target, and one that has none, which both may repeat a call.
// A third writes to an API that is not idempotent.
func mapToAPI(p *pass) {
	p.integration("", postgres)
	noted := p.stamped(postgres, "noted", "")
	beside, postBeside := p.collection("beside")
	before, postBefore := p.collection("before")
	after, postAfter := p.collection("after")
	p.body += "  api: " + partnerConnection(fmt.Sprintf("%s: {key: [id]}, %s: {key: [id]}, %s: {key: [id]}", beside.name, before.name, after.name), true) + "\n"
	paid := p.stamped(postgres, "paid", "")
	payments, _ := p.collection("payments")
	payments.isAtMostOnce = true
	p.body += "  bank: " + partnerConnection(payments.name+": {key: [id]}", false) + "\n"
	p.addMap(step{name: "at-most-once", records: 20, gated: true, parts: []part{paid.part()}, beyond: []part{payments}},
		"", "", create(paid), create(table{system: "bank", name: payments.name}))
	p.addMap(step{name: "beside", records: 30, gated: true, parts: []part{noted.part()}, beyond: []part{beside}}, "", "", create(noted), postBeside)
	p.addMap(step{name: "alone", records: 15, beyond: []part{before, after}}, "", "max_waiting: 5", postBefore, "wait: 1s", postAfter)
}
