package httpapi_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/httpapi"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

// recordingGuard is a connector.SendGuard that only notes its state.
type recordingGuard struct {
	isPending bool
	onAbort   func()
}

func (g *recordingGuard) Begin(context.Context) error {
	g.isPending = true
	return nil
}

func (g *recordingGuard) Abort(context.Context) error {
	g.isPending = false
	if g.onAbort != nil {
		g.onAbort()
	}
	return nil
}

func respondWith(status int, header ...string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			out.Header().Set(header[0], header[1])
		}
		out.WriteHeader(status)
	}
}

func waitForDisconnect(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func dropConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestRequestIsRetriedOnlyIfThatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		method, keys string
		firstHandler http.HandlerFunc
		isRetried    bool
	}{
		"500":                  {"POST", "", respondWith(500), false},
		"503":                  {"POST", "", respondWith(503), false},
		"504":                  {"POST", "", respondWith(504), false},
		"PATCH":                {"PATCH", "", respondWith(502), false},
		"lost connection":      {"POST", "", dropConnection, false},
		"truncated response":   {"POST", "", respondWith(201, "Content-Length", "9"), false},
		"timeout":              {"POST", "timeout: 1s", waitForDisconnect, false},
		"429":                  {"POST", "", respondWith(429), true},
		"503 with Retry-After": {"POST", "", respondWith(503, "Retry-After", "0"), true},
		"PUT":                  {"PUT", "", respondWith(504), true},
		"idempotent":           {"POST", "idempotent: true", respondWith(504), true},
	} {
		t.Run(name, func(t *testing.T) {
			w, requestCount := newWorld(t, c.keys), 0
			w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
				if requestCount++; requestCount == 1 {
					c.firstHandler(out, r)
				}
			})
			guard := &recordingGuard{}
			_, err := w.session.Call(w.Context(), connector.Call{Method: c.method, Path: "/items", Guard: guard})
			requests := w.Requests("")
			if c.isRetried && (err != nil || len(requests) != 2 || requests[0].Key() != requests[1].Key()) {
				t.Errorf("expected a retry under one key, got %+v and %v", requests, err)
			}
			if !c.isRetried && (!errors.Is(err, connector.ErrInDoubt) || len(requests) != 1 || !guard.isPending) {
				t.Errorf("expected one request in doubt, got %+v and %v", requests, err)
			}
		})
	}
}

func TestRefusedConnectionIsNotInDoubt(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	session, err := httpapi.Open(connector.Config{URL: server.URL + "/refused"})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	abortCount := 0
	guard := &recordingGuard{onAbort: func() {
		if abortCount++; abortCount == 2 {
			cancel()
		}
	}}
	_, err = session.Call(ctx, connector.Call{Method: http.MethodPost, Guard: guard})
	if !errors.Is(err, context.Canceled) || guard.isPending {
		t.Errorf("expected a retry until the cancellation, got %v after %d attempts", err, abortCount)
	}
}

func TestTransportDoesNotReplayOnReusedConnection(t *testing.T) {
	t.Parallel()
	var droppedCount atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/replay/drop" && r.Header.Get("Idempotency-Key") != "" {
			droppedCount.Add(1)
			dropConnection(out, r)
		}
		webapi.Write(out, http.StatusOK, "{}")
	}))
	defer server.Close()
	session, err := httpapi.Open(connector.Config{URL: server.URL + "/replay"})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/connect", "/drop"} {
		call := connector.Call{Method: http.MethodPost, Path: path, Guard: &recordingGuard{}}
		_, err = session.Call(t.Context(), call)
	}
	if !errors.Is(err, connector.ErrInDoubt) || droppedCount.Load() != 1 {
		t.Errorf("the request arrived %d times, and the error is %v", droppedCount.Load(), err)
	}
}
