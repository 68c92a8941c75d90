package mapping_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

const (
	paymentQuery = "query: {from: src.orders, as: r, net_change: updated_at}\nblocks:\n"
	paymentBlock = "- create: {into: api.payments, set: {order: r.id}}"
	// paymentMap has its checkpoint in a SQL target, and an answered call before the payment.
	paymentMap = paymentQuery + "- create: {into: dst.paid, set: {id: r.id}}\n" +
		"- create: {into: api.notes, set: {order: r.id}}\n" + paymentBlock
)

var eachPaymentOnce = []string{`POST /payments {"order":1}`, `POST /payments {"order":2}`, `POST /payments {"order":3}`}

// setUpPayments creates three orders, and passes the first payment of order 2 to handleSecond.
func setUpPayments(w *world, api *webapi.API, handleSecond http.HandlerFunc) {
	w.src.Exec("CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, updated_at TIMESTAMP)")
	for id := 1; id <= 3; id++ {
		w.src.Exec(fmt.Sprintf("INSERT INTO orders VALUES (%d, 'new', '2020-01-01 00:00:00')", id))
	}
	w.dst.Exec("CREATE TABLE paid (id INTEGER)")
	api.Answer("GET /payments", http.StatusOK, "[]")
	api.Answer("POST /notes", http.StatusCreated, "")
	isHandled := false
	api.HandleFunc("POST /payments", func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !isHandled && strings.Contains(string(body), "2") {
			isHandled = true
			handleSecond(out, r)
		}
	})
}

func (w *world) expectSecondOrderInDoubt() {
	w.Helper()
	failed := w.failed()
	if len(failed) != 1 || !strings.HasPrefix(failed[0], "id=2;") || !strings.Contains(failed[0], "in doubt") {
		w.Errorf("the failed records are %q, expected order 2 in doubt", failed)
	}
}

func TestPostWithUnknownOutcomeIsSentAgainOnlyByReprocess(t *testing.T) {
	for name, text := range map[string]string{
		"create":  paymentMap,
		"ignored": paymentQuery + paymentBlock + "\n  on_error: ignore",
		"upsert":  paymentQuery + "- upsert: {into: api.payments, match: {order: r.id}, set: {}}",
		"execute": paymentQuery + "- execute: {connection: api, method: POST, path: /payments, body: {order: r.id}}",
	} {
		t.Run(name, func(t *testing.T) {
			withAPI(t, straightOnly, func(w *world, api *webapi.API) {
				setUpPayments(w, api, func(out http.ResponseWriter, _ *http.Request) {
					out.WriteHeader(http.StatusGatewayTimeout)
				})
				w.play(text).expect(3, 1)
				w.play(text).expect(0, 0)
				w.expectSecondOrderInDoubt()
				w.expectSent(api.Sent("POST /payments"), eachPaymentOnce...)
				requestCount := len(api.Sent("POST"))
				w.reprocess(text).expect(1, 0)
				w.expectSent(api.Sent("POST")[requestCount:], eachPaymentOnce[1])
			})
		})
	}
}

// AcquireCallLog discounts the commit that opens the log, so that a run which stops at its first commit progresses.
func (s *supervisor) AcquireCallLog(ctx context.Context, fence connector.Fence) (string, step.CallLogEntry, error) {
	s.commits--
	return s.Shelf.AcquireCallLog(ctx, fence)
}

// crashingShelf drops the writes to the call log after a crash, which a dead process cannot make.
type crashingShelf struct {
	*supervisor
	process context.Context
}

func (s crashingShelf) SaveCallLog(ctx context.Context, fence connector.Fence, entry step.CallLogEntry) error {
	if s.process.Err() != nil {
		return errCrash
	}
	return s.supervisor.SaveCallLog(ctx, fence, entry)
}

// runUntilCrash runs one attempt, which ends with no clean-up when process is cancelled.
func (r *run) runUntilCrash(process context.Context) {
	r.Helper()
	s, task := r.newTask(false, nil)
	defer s.halt()
	task.Shelf = crashingShelf{s, process}
	if _, err := r.job.Step(process, task); !errors.Is(err, context.Canceled) {
		r.Fatalf("the attempt ended with %v, expected the crash", err)
	}
}

func crashDuringSecondPayment(w *world, api *webapi.API) *run {
	process, crash := context.WithCancel(w.Context())
	defer crash()
	setUpPayments(w, api, func(_ http.ResponseWriter, r *http.Request) {
		crash()
		api.Hold(r)
	})
	crashed := w.start(paymentMap)
	crashed.runUntilCrash(process)
	return crashed
}

func (w *world) expectNoRepeatAfterCrash(api *webapi.API) {
	w.Helper()
	w.expectSecondOrderInDoubt()
	w.expectSent(api.Sent("POST /payments"), eachPaymentOnce...)
	w.dst.Expect("SELECT id FROM paid ORDER BY id", "1", "3")
	if notes := api.Sent("POST /notes"); len(notes) != 3 {
		w.Errorf("the notes are %q, expected each once", notes)
	}
}

func TestPostInFlightAtCrashIsNotSentAgain(t *testing.T) {
	for name, recoverRun := range map[string]func(w *world, crashed *run){
		"next attempt": func(_ *world, crashed *run) { crashed.finish() },
		"new run":      func(w *world, _ *run) { w.play(paymentMap) },
		"changed row": func(w *world, crashed *run) {
			w.src.Exec("UPDATE orders SET note = 'changed' WHERE id = 2")
			crashed.finish()
		},
	} {
		t.Run(name, func(t *testing.T) {
			withAPI(t, straightOnly, func(w *world, api *webapi.API) {
				recoverRun(w, crashDuringSecondPayment(w, api))
				w.expectNoRepeatAfterCrash(api)
			})
		})
	}
}

func TestPostInFlightIsNotSentAgainFromNewStateDirectory(t *testing.T) {
	withAPI(t, straightOnly, func(w *world, api *webapi.API) {
		crashDuringSecondPayment(w, api).releaseLease()
		successor := w.newInstallation()
		successor.play(paymentMap).expect(2, 1)
		successor.expectNoRepeatAfterCrash(api)
	})
}
