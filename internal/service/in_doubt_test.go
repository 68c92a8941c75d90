package service_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv/webapi"
	"github.com/sluice/sluice/workflows/wire"
)

// hostPayments hosts a request and a message that post a note and then a payment, which handlePayment receives.
func hostPayments(w *world, api *webapi.API, handlePayment http.HandlerFunc) {
	api.Answer("POST /notes", http.StatusCreated, "")
	api.HandleFunc("POST /payments", handlePayment)
	const blocks = "[{create: {into: api.notes, set: {a: 1}}}, {create: {into: api.payments, set: {a: 1}}}]"
	file, err := definition.Parse("crm.yaml", []byte(`name: crm
type: package
connections: {api: {url: "`+api.URL+`"}}
services:
- {name: pay, request: {method: POST}, blocks: `+blocks+`}
- {name: note, message: {}, blocks: `+blocks+`}
`))
	w.must(err)
	w.must(w.host.Put(service.Package{Definition: file.Solution, Revision: 1}))
}

func TestRequestDoesNotRepeatPostWithUnknownOutcome(t *testing.T) {
	w, api := onSQLite(t), webapi.Start(t)
	hostPayments(w, api, func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusGatewayTimeout) })
	w.expect("POST /pay", "{}", 500, "may or may not")
	if sent := api.Sent(""); len(sent) != 2 {
		t.Errorf("the API received %q, expected each call once", sent)
	}
}

func TestMessageRepeatsPostWithUnknownOutcomeOnlyOnReprocess(t *testing.T) {
	for name, isInterrupted := range map[string]bool{"504": false, "interrupted attempt": true} {
		t.Run(name, func(t *testing.T) {
			w, api := onSQLite(t), webapi.Start(t)
			firstAttempt, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			paymentCount := 0
			hostPayments(w, api, func(out http.ResponseWriter, r *http.Request) {
				paymentCount++
				if paymentCount == 1 && isInterrupted {
					interrupt()
					api.Hold(r)
				} else if paymentCount == 1 {
					out.WriteHeader(http.StatusGatewayTimeout)
				}
			})
			messages, err := store.Open(t.Context(), w.dir)
			w.must(err)
			defer messages.Close()
			id, err := messages.AcceptMessage(t.Context(), "crm", "note", "", w.post("{}").Kept)
			w.must(err)
			inbox := &service.Inbox{Store: messages, Host: w.host}
			if _, err := inbox.Deliver(firstAttempt, wire.Message{ID: id}); (err != nil) != isInterrupted {
				t.Fatalf("the first attempt returned %v", err)
			}
			leg, err := inbox.Deliver(t.Context(), wire.Message{ID: id})
			w.must(err)
			failed, err := messages.Failed(t.Context(), "crm", false, store.FailedKey{}, 10)
			w.must(err)
			isInDoubt := len(failed) == 1 && strings.Contains(failed[0].Reason, "in doubt")
			if !leg.Failed || !isInDoubt || len(api.Sent("")) != 2 {
				t.Fatalf("the failed records are %+v, and the API received %q", failed, api.Sent(""))
			}
			_, err = messages.ReopenMessages(t.Context(), "crm")
			w.must(err)
			leg, err = inbox.Deliver(t.Context(), wire.Message{ID: id, Round: 1})
			w.must(err)
			if leg.Failed || len(api.Sent("POST /notes")) != 1 || len(api.Sent("POST /payments")) != 2 {
				t.Errorf("after reprocess the leg is %+v, and the API received %q", leg, api.Sent(""))
			}
		})
	}
}
