package mail

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sluice/sluice/internal/testenv"
)

// sendGridServer gives each of its statuses once, and then 202. Its refusals quote the key.
type sendGridServer struct {
	statuses []int
	reset    time.Time
	// schema, if set, turns a request that does not fit it into a 400.
	schema *jsonschema.Schema

	requests atomic.Int32
	last     atomic.Value
}

func (s *sendGridServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.last.Store(string(body))
	n, status, message := int(s.requests.Add(1)), http.StatusAccepted, "refused "+r.Header.Get("Authorization")
	request, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err == nil && s.schema != nil {
		err = s.schema.Validate(request)
	}
	switch {
	case r.Method != http.MethodPost || r.URL.Path != "/v3/mail/send" || r.Header.Get("Content-Type") != "application/json":
		status = http.StatusNotFound
	case r.Header.Get("Authorization") != "Bearer "+canary:
		status = http.StatusUnauthorized
	case err != nil:
		status, message = http.StatusBadRequest, err.Error()
	case n <= len(s.statuses):
		status = s.statuses[n-1]
	}
	if !s.reset.IsZero() {
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(s.reset.Unix(), 10))
	}
	if w.WriteHeader(status); status != http.StatusAccepted {
		fmt.Fprintf(w, `{"errors": [{"message": %q}]}`, message)
	}
}

func (s *sendGridServer) start(t *testing.T) Config {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return Config{SendGridKey: canary + "\n", SendGridHost: server.URL + "/"}
}

func TestTheRequestFitsSendGridsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(testenv.Shared(t, "sendgrid-oai/tsg_mail_v3.json") + "#/components/requestBodies/PostMailSend/content/application~1json/schema")
	must(t, err)
	sender := newSender(t, (&sendGridServer{schema: schema}).start(t))
	must(t, sender.Send(t.Context(), letter))
	misaddressed := letter
	misaddressed.To = "dana"
	if err := sender.Send(t.Context(), misaddressed); err == nil || !strings.Contains(err.Error(), "400 Bad Request") {
		t.Errorf("the schema let a bad request through: %v", err)
	}
}

func TestSendGridGetsPlainTextWithItsLinksLeftAlone(t *testing.T) {
	server := &sendGridServer{}
	must(t, newSender(t, server.start(t)).Send(t.Context(), letter))
	for _, part := range []string{
		`"from":{"name":"Sluice","email":"sluice@example.com"}`, `"to":[{"email":"dana@example.com"}]`, `"subject":"Sluice: shop was stopped"`,
		`"content":[{"type":"text/plain","value":"Reason: Monatsabschluß`, `"click_tracking":{"enable":false,"enable_text":false}`,
	} {
		if request := server.last.Load().(string); !strings.Contains(request, part) {
			t.Errorf("%s is not in %s", part, request)
		}
	}
}

func TestSendGridsPassingFaultsAreRetried(t *testing.T) {
	for _, status := range []int{408, 429, 500, 503} {
		server := &sendGridServer{statuses: []int{status}}
		o := newOffice(t, newSender(t, server.start(t)), "r1")
		must(t, o.Deliver(t.Context(), "r1", ample))
		if o.unsent(0); server.requests.Load() != 2 {
			t.Errorf("%d: %d requests", status, server.requests.Load())
		}
	}
}

func TestSendGridsOtherAnswersLeaveTheMailForALaterCommand(t *testing.T) {
	for _, status := range []int{200, 400, 401, 403} {
		o := newOffice(t, newSender(t, (&sendGridServer{statuses: []int{status}}).start(t)), "r1")
		must(t, o.Deliver(t.Context(), "r1", ample))
		o.expectQueued(1, fmt.Sprintf("SendGrid answered %d %s: refused Bearer xxxxx", status, http.StatusText(status)))
		must(t, o.Flush(t.Context()))
		o.unsent(0)
	}
}

func TestNobodyTriesAgainBeforeTheRateLimitResetsOrAnHourHasPassed(t *testing.T) {
	for _, wait := range []time.Duration{30 * time.Minute, 1000 * time.Hour} {
		server := &sendGridServer{statuses: []int{429}, reset: time.Now().Add(wait)}
		o := newOffice(t, newSender(t, server.start(t)), "r1")
		must(t, o.Deliver(t.Context(), "r1", ample))
		must(t, o.Flush(t.Context()))
		o.expectQueued(1, "429 Too Many Requests")
		o.age()
		must(t, o.Flush(t.Context()))
		o.unsent(0)
	}
}

func TestALostAnswerFromSendGridLeavesTheMailQueued(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	o := newOffice(t, newSender(t, Config{SendGridKey: canary, SendGridHost: server.URL}), "r1")
	must(t, o.Deliver(t.Context(), "r1", 0))
	o.expectQueued(1, "reach SendGrid")
}
