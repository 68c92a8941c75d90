package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

func TestOwnersAndTheWebhookAreToldOnceOfEachKindOfTrouble(t *testing.T) {
	t.Parallel()
	const key = "the webhook's key"
	posted := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature := hmac.New(sha256.New, []byte(key))
		signature.Write(body)
		equal(t, "the signature", r.Header.Get("Sluice-Signature"), fmt.Sprintf("sha256=%x", signature.Sum(nil)))
		posted <- string(body)
	}))
	defer hook.Close()
	u := newUser(t).with("SLUICE_WEBHOOK_URL="+hook.URL, "SLUICE_WEBHOOK_SECRET="+key, "SLUICE_AGENT_SILENCE=1s", "SLUICE_URL=https://sluice.example.com")
	in := u.useSMTP()
	u.write("in/a.csv", "id,note\n1,x\n2,ROWCANARY,too long\n")
	u.define("broken", "file:absent", "sqlite:out.db", "schedule: {every: 1s}")
	u.define("ragged", "file:in", "sqlite:ragged.db", "schedule: {every: 1s}")
	u.define("remote", "file:in", "sqlite:remote.db", "agent: plant")
	c, w := u.serve(), u.worker()
	u.serve() // a second Cloud must not double anything
	u.sluice(exitCompleted, "apply", "broken.yaml", "ragged.yaml", "remote.yaml")
	w.terminate()

	testenv.Await(t, "both to fail again and again", func() bool { return len(c.runs("broken")) > 3 && len(c.runs("ragged")) > 3 })
	failed := c.runs("broken")
	equal(t, "the result", failed[1].Result, wire.FatalError)
	contains(t, in.await(owner, "broken failed"), "https://sluice.example.com/runs/")
	contains(t, in.await(owner, "ragged had failed records"), "sluice failed ragged")
	contains(t, in.await(owner, "plant is silent"), "remote", "last seen")
	testenv.Await(t, "the webhook", func() bool { return len(posted) >= 3 })
	equal(t, "the messages", len(in.with("")), 3)
	equal(t, "the messages with row data", len(in.with("ROWCANARY")), 0)

	var events []string
	for range len(posted) {
		body := <-posted
		equal(t, "row data in an event", strings.Contains(body, "ROWCANARY"), false)
		events = append(events, parse[struct{ Event string }](t, body).Event)
	}
	slices.Sort(events)
	equal(t, "the events", strings.Join(events, " "), "agent.silent records.failed run.failed")
}
