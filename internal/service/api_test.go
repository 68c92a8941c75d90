package service_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

func TestServicesCallAnAPIAndSayWhatMayHaveBeenSent(t *testing.T) {
	w, api := onSQLite(t), webapi.Start(t)
	api.Answer("GET /people/1", http.StatusOK, `{"id":1,"name":"Ann"}`)
	api.Answer("POST /people", http.StatusCreated, "")
	api.Answer("POST /locked", http.StatusUnauthorized, "ROWDATA")
	file, err := definition.Parse("crm.yaml", []byte(`name: crm
type: package
connections: {api: {url: "`+api.URL+`", idempotent: true}}
services:
- name: person
  request: {fields: {id: int}}
  blocks: [{lookup: {from: api.people, as: p, match: {id: request.id}}}, {reply: {body: {name: p.name}}}]
- name: both
  request: {method: POST}
  blocks: [{create: {into: api.people, set: {a: 1}}}, {create: {into: api.locked, set: {a: 1}}}]
- name: note
  message: {}
  blocks: [{create: {into: api.people, set: {a: 2}}}]
`))
	w.must(err)
	w.must(w.host.Put(service.Package{Definition: file.Solution, Revision: 1}))
	w.expect("GET /person?id=1", "", 200, `{"name":"Ann"}`)
	w.expect("GET /person?id=2", "", 404, "No p matches")
	w.expect("POST /both", "{}", 500, "may or may not")
	w.expect("POST /both", "{}", 500, "may or may not")
	if log := w.log(); !strings.Contains(log, "401") || strings.Contains(log, "ROWDATA") {
		t.Errorf("the log is %s", log)
	}
	d := w.post("{}")
	for number := range int64(2) {
		w.must(w.deliver(d, number+1, attempt{settle: func(mapping.Passage) error { return nil }}))
	}
	if sent := api.Requests("POST /people"); len(sent) != 4 || sent[0].Key() == sent[1].Key() || sent[2].Key() != sent[3].Key() {
		t.Errorf("the API got %+v, want a key for each request and one for the message", sent)
	}
}
