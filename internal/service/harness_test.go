package service_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/service"
	"github.com/sluice/sluice/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const tables = `
	CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(10) NOT NULL, email TEXT UNIQUE, credit INTEGER CHECK (credit >= 0));
	INSERT INTO customers VALUES (1, 'Ada', 'ada@example.com', 0), (2, 'Bob', NULL, 0);
	CREATE TABLE notes (k TEXT, v TEXT)`

// world is the package crm on one database, behind a real HTTP server.
type world struct {
	*testing.T
	db     *testenv.DB
	dir    string
	host   *service.Host
	server *httptest.Server
	logs   *observer.ObservedLogs
	put    service.Package
	// accept stands for the store.
	accept func(service.Message) (string, error)
}

func each(t *testing.T, test func(w *world)) {
	t.Parallel()
	for name, system := range testenv.Systems {
		t.Run(name, func(t *testing.T) { test(newWorld(t, system(t))) })
	}
}

func onPostgres(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, testenv.Postgres(t))
}

func onSQLite(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, testenv.SQLite(t))
}

func newWorld(t *testing.T, db *testenv.DB) *world {
	core, logs := observer.New(zap.InfoLevel)
	w := &world{T: t, db: db, dir: t.TempDir(), logs: logs}
	db.Exec(tables)
	w.host = service.NewHost(service.Config{
		Environment: systems.Environment{Dir: w.dir, Lookup: func(string) (string, bool) { return "", false }}, Log: zap.New(core),
		Authorize: func(r *http.Request, _ string) error {
			if r.Header.Get("Authorization") != "Bearer good" {
				return &problem.Details{Status: http.StatusUnauthorized, Detail: "No token."}
			}
			return nil
		},
		Accept: func(_ context.Context, m service.Message) (string, error) { return w.accept(m) },
	})
	w.server = httptest.NewServer(w.host)
	t.Cleanup(func() {
		w.server.Close()
		w.must(w.host.Close(context.Background()))
	})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// apply hosts a package whose connection db is the world's. The text is the rest of its file.
func (w *world) apply(text string) {
	w.Helper()
	w.applyWithConnection("", text)
}

// applyWithConnection is apply with a further entry under connections.
func (w *world) applyWithConnection(connection, text string) {
	w.Helper()
	file, err := definition.Parse("crm.yaml", fmt.Appendf(nil,
		"name: crm\ntype: package\nconnections: {db: {url: %q}, files: {url: 'file:.'}, unset: {url: '${UNSET}'}, %s}\n%s",
		w.db.URL, connection, text))
	w.must(err)
	w.put = service.Package{Definition: file.Solution, Revision: w.put.Revision + 1}
	w.must(w.host.Put(w.put))
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call sends a request such as "GET /customers/1", with a token unless the headers, in pairs, say otherwise.
func (w *world) call(request, body string, headers ...string) answer {
	return w.callWithin(w.Context(), request, body, headers...)
}

func (w *world) callWithin(ctx context.Context, request, body string, headers ...string) answer {
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(ctx, method, w.server.URL+"/services/crm"+path, strings.NewReader(body))
	if err != nil {
		return answer{body: err.Error()}
	}
	r.Header.Set("Authorization", "Bearer good")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := w.server.Client().Do(r)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, strings.TrimSpace(string(content))}
}

// expect wants the whole body of a success, and a part of an error's.
func (w *world) expect(request, body string, status int, want string, headers ...string) answer {
	w.Helper()
	got := w.call(request, body, headers...)
	if got.status != status || !strings.Contains(got.body, want) || (status < 300 && got.body != want) {
		w.Errorf("%s %.100s\ngot  %d %.500s\nwant %d %s\nlog: %s", request, body, got.status, got.body, status, want, w.log())
	}
	return got
}

func (w *world) log() string {
	var text strings.Builder
	for _, entry := range w.logs.All() {
		fmt.Fprintln(&text, entry.Message, entry.ContextMap())
	}
	return text.String()
}

const (
	ourSessions = " FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'sluice%'"
	blocked     = "SELECT count(*)" + ourSessions + " AND wait_event_type = 'Lock'"
)

const customer = `
- name: customer
  request: {path: "/customers/{id}", fields: {id: int}}
  blocks:
  - lookup: {from: db.customers, as: customer, match: {id: request.id}}
  - reply: {body: {name: customer.name}}`

// held waits for as long as the test holds advisory lock 1.
const held = `
- name: held
  request: {method: POST}
  blocks:
  - create: {into: db.notes, set: {k: '"held"'}}
  - execute: {connection: db, sql: SELECT pg_advisory_xact_lock_shared(1)}`
