package mail

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
)

func (o *office) queue(id string, route store.Route) {
	m := letter
	m.ID, m.Route, m.Body = id, route, `{"event":"run.failed"}`
	must(o.t, o.Store.Enqueue(o.t.Context(), m))
}

func TestARoundSendsTheCloudsMailAtOnceAndACommandsLater(t *testing.T) {
	sender := &fakeSender{}
	o := newOffice(t, sender, "foreground")
	o.queue("cloud", store.ByCloud)
	o.queue("event", store.ByWebhook)
	must(t, o.Round(t.Context()))
	sender.expect(t, "cloud")
	o.age()
	must(t, errors.Join(o.Round(t.Context()), o.Flush(t.Context())))
	sender.expect(t, "cloud", "foreground")
}

func TestARoundPausesAfterAFailureAndGoesOnToOtherMail(t *testing.T) {
	sender := &fakeSender{failures: []error{errDown}}
	o := newOffice(t, sender)
	o.queue("a", store.ByCloud)
	o.queue("b", store.ByCloud)
	testenv.Connect(t, "sqlite:"+filepath.Join(o.home, "sluice.db")).Exec("UPDATE outbox SET attempts = 100")
	must(t, errors.Join(o.Round(t.Context()), o.Round(t.Context())))
	sender.expect(t, "b")
	o.age()
	must(t, o.Round(t.Context()))
	sender.expect(t, "a", "b")
}

func TestACommandWithNoMailServiceLeavesTheCloudsMail(t *testing.T) {
	sender, err := NewSender(Config{Folder: t.TempDir()})
	must(t, err)
	o := newOffice(t, sender)
	o.queue("cloud", store.ByCloud)
	o.age()
	must(t, o.Flush(t.Context()))
	o.unsent(1)
}

func TestAWebhookGetsASignedEventUntilItAcceptsIt(t *testing.T) {
	statuses := make(chan int, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature := hmac.New(sha256.New, []byte("key"))
		signature.Write(body)
		if !strings.Contains(string(body), "run.failed") || r.Header.Get("Idempotency-Key") != "event" ||
			r.Header.Get("Sluice-Signature") != fmt.Sprintf("sha256=%x", signature.Sum(nil)) {
			t.Errorf("got %s %s with %v", r.Method, body, r.Header)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(<-statuses)
	}))
	defer server.Close()
	o := newOffice(t, NewWebhook(server.URL+"/CANARY", "key"))
	o.queue("event", store.ByWebhook)
	statuses <- http.StatusFound
	must(t, o.Round(t.Context()))
	o.expectQueued(1, "answered 302")
	o.age()
	statuses <- http.StatusNoContent
	must(t, o.Round(t.Context()))
	o.unsent(0)

	server.Close()
	o.queue("later", store.ByWebhook)
	must(t, o.Round(t.Context()))
	o.expectQueued(1, "refused")
}

func TestAMessageIsNotSentAgainBecauseTheStoreFailedAsItWasAccepted(t *testing.T) {
	sender := &fakeSender{}
	o := newOffice(t, sender)
	o.queue("a", store.ByCloud)
	db := testenv.Connect(t, "sqlite:"+filepath.Join(o.home, "sluice.db"))
	// FAIL keeps what the trigger has done, so it fails once.
	db.Exec(`CREATE TABLE failures (n); CREATE TRIGGER outage BEFORE UPDATE OF sent_at ON outbox WHEN NOT EXISTS (SELECT 1 FROM failures)
		BEGIN INSERT INTO failures VALUES (1); SELECT RAISE(FAIL, 'the store is out'); END`)
	must(t, o.Round(t.Context()))
	db.Expect("SELECT count(*) FROM failures", "1")
	o.age()
	must(t, o.Round(t.Context()))
	sender.expect(t, "a")
}
