package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/workflows/wire"
)

func TestAMailOutageDelaysTheMailAndNotTheStop(t *testing.T) {
	t.Parallel()
	var status atomic.Int32
	status.Store(http.StatusUnauthorized)
	accepted := make(chan string, 10)
	sendGrid := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); status.Load() == http.StatusAccepted {
			accepted <- string(body)
		}
		w.WriteHeader(int(status.Load()))
	}))
	defer sendGrid.Close()
	s := newShop(t, "")
	s.user = s.with("SENDGRID_API_KEY=key", "SENDGRID_HOST="+sendGrid.URL, "SLUICE_MAIL_FROM=sluice@example.com")

	p := s.startHeld()
	s.sluice(exitCompleted, "stop", "shop", "--force", "--reason", "month end")
	contains(t, p.exits(exitStopped).stderr.String(), "still queued", "401")
	equal(t, "the result", s.history()[0].Result, wire.Stopped)
	contains(t, s.sluice(exitFailed, "mail").stdout.String(), typist, "401")

	status.Store(http.StatusAccepted)
	s.release()
	contains(t, s.sluice(exitCompleted, "run", "shop.yaml", "--resume").stderr.String(), "Mailed "+typist)
	contains(t, s.sluice(exitCompleted, "mail").stdout.String(), "No mail is queued")
	equal(t, "the messages that were accepted", len(accepted), 1)
	contains(t, <-accepted, typist, "month end")
}
