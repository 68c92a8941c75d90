package service_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
)

func TestStoredPackageWithInvalidKeyAnswersWithTheCause(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.InfoLevel)
	w := &world{T: t, logs: logs}
	file, err := definition.Parse("crm.yaml", []byte(`{name: crm, type: package, connections: {db: {url: "sqlite:a.db"}},
  services: [{name: ping, request: {}, blocks: [{reply: {body: {ok: "true"}}}]}]}`))
	w.must(err)
	s, err := store.Open(t.Context(), t.TempDir())
	w.must(err)
	defer s.Close()
	// addRevision bypasses validation, as a revision that an earlier release stored does.
	addRevision := func(connection definition.Connection) {
		file.Connections["db"] = connection
		_, err := s.AddRevision(t.Context(), "crm", store.Revision{Agent: "default", Definition: file.Encode()})
		w.must(err)
	}
	follower := &service.Follower{Store: s, Agent: "default"}
	follower.Host = service.NewHost(service.Config{
		Log: zap.New(core), Elsewhere: follower.Elsewhere, Authorize: func(*http.Request, string) error { return nil },
	})
	defer follower.Host.Close(t.Context())
	w.server = httptest.NewServer(follower.Host)
	defer w.server.Close()

	const cause = "schema is for PostgreSQL"
	addRevision(definition.Connection{URL: "sqlite:a.db", Schema: "main"})
	err = follower.Follow(t.Context())
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("Follow returned %v, expected %q", err, cause)
	}
	w.expect("GET /ping", "", http.StatusServiceUnavailable, cause)

	addRevision(definition.Connection{URL: "sqlite:a.db"})
	testenv.Await(t, "the corrected package", func() bool {
		return follower.Follow(t.Context()) == nil && w.call("GET /ping", "").status == http.StatusOK
	})
}
