package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

// site is the API on a store, with a user for each role. What needs Temporal is tested end to end.
type site struct {
	t       *testing.T
	home    string
	store   *store.Store
	handler http.Handler
	tokens  map[access.Role]string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, home: t.TempDir(), tokens: map[access.Role]string{}}
	opened, err := store.Open(t.Context(), s.home)
	s.must(err)
	t.Cleanup(func() { _ = opened.Close() })
	c := &control.Control{Store: opened, Warn: func(error) {}, Starter: func(context.Context) (*starter.Client, error) {
		return nil, errors.New("dial CANARY.internal")
	}}
	for _, role := range access.Roles {
		user, err := c.SaveUser(t.Context(), "", string(role)+"@example.com", role)
		s.must(err)
		token, err := c.CreateToken(t.Context(), user.Email, "")
		s.must(err)
		s.tokens[role] = token.Secret
	}
	s.store, s.handler = opened, access.NewGuard(opened, c.Warn).Protect(New(c, "test"))
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// send takes a request as "METHOD /path".
func (s *site) send(token, request, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequestWithContext(s.t.Context(), method, Prefix+strings.TrimPrefix(path, Prefix), strings.NewReader(body)), httptest.NewRecorder()
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	s.handler.ServeHTTP(w, r)
	return w
}

// expect sends a request as the admin. An error must come as problem details.
func (s *site) expect(request, body string, status int, words string) *httptest.ResponseRecorder {
	s.t.Helper()
	w := s.send(s.tokens[access.Admin], request, body)
	isProblem := w.Header().Get("Content-Type") == "application/problem+json"
	if w.Code != status || !strings.Contains(w.Body.String(), words) || isProblem != (status >= 400) || strings.Contains(w.Body.String(), "CANARY") {
		s.t.Errorf("%s: got %d %.400s, want %d and %q", request, w.Code, w.Body, status, words)
	}
	return w
}

func solution(name string) string {
	return "name: " + name + "\ntype: replication\nsource: a\ntarget: a\nconnections:\n  a: {url: 'sqlite:a.db'}\n"
}

// The manual's table says which role each route needs, so a route cannot be added without a word on that.
func TestEveryRouteIsInTheManualAndNeedsItsRole(t *testing.T) {
	s := newSite(t)
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "api.md"))
	s.must(err)
	roles := map[string]access.Role{}
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*`) \\| (viewer|operator|admin) \\|").FindAllStringSubmatch(string(manual), -1) {
		for request := range strings.SplitSeq(row[1], ", ") {
			roles[strings.Trim(request, "`")] = access.Role(row[2])
		}
	}
	var description struct {
		Paths map[string]map[string]json.RawMessage
	}
	s.must(json.Unmarshal(s.expect("GET /openapi.json", "", http.StatusOK, `"openapi":"3.1`).Body.Bytes(), &description))
	for path, methods := range description.Paths {
		for method := range methods {
			request := strings.ToUpper(method) + " " + path
			needed, ok := roles[request]
			if delete(roles, request); !ok {
				t.Errorf("the manual lacks %s", request)
			}
			if w := s.send("", request, ""); w.Code != http.StatusUnauthorized {
				t.Errorf("%s with no token: %d", request, w.Code)
			}
			for role, token := range s.tokens {
				if w := s.send(token, request, ""); (w.Code == http.StatusForbidden) == role.Includes(needed) {
					t.Errorf("%s as %s: %d %s", request, role, w.Code, w.Body)
				}
			}
		}
	}
	if len(roles) > 0 {
		t.Errorf("the API lacks %v", roles)
	}
}

func TestApplyingIsRepeatableAndKeepsRevisions(t *testing.T) {
	s := newSite(t)
	s.expect("PUT /solutions/shop", solution("shop"), http.StatusCreated, `"revision":1`)
	s.expect("PUT /solutions/shop", strings.ReplaceAll(solution("shop"), "\n", "\r\n"), http.StatusOK, `"change":"unchanged"`)
	s.expect("PUT /solutions/shop", solution("shop")+"agent: plant # <b>", http.StatusOK, `"agent":"plant","revision":2`)
	s.expect("GET /solutions/shop/revisions", "", http.StatusOK, `"appliedBy":"admin@example.com"`)
	s.expect("GET /solutions/shop/revisions/2", "", http.StatusOK, `agent: plant #`)
	s.expect("GET /agents", "", http.StatusOK, `"name":"plant","up":false,"lastSeenAt":null,"solutions":1`)
	s.expect("DELETE /solutions/shop", "", http.StatusOK, "")
	s.expect("POST /solutions/shop/start", "", http.StatusNotFound, "has been removed")
	s.expect("GET /solutions/shop/history", "", http.StatusOK, "[]")
	s.expect("PUT /solutions/shop", solution("shop"), http.StatusCreated, `"revision":3`)
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	s := newSite(t)
	s.expect("PUT /solutions/shop", solution("shop"), http.StatusCreated, "")
	for _, c := range []struct {
		request, body string
		status        int
		words         string
	}{
		{"PUT /solutions/shop", solution("crm"), 422, "definition:1: the name is crm"},
		{"PUT /solutions/shop", solution("shop") + "  b: {url: 'postgres://app:CANARY@db/b'}", 422, "definition:7: connection b has a password"},
		{"PUT /solutions/shop", solution("shop") + "#" + strings.Repeat("x", 1<<20), 413, "too large"},
		{"POST /solutions/shop/stop", `{"reason":"` + strings.Repeat("x", 1<<16) + `"}`, 413, "too large"},
		{"POST /solutions/shop/stop", `{"by":"another@example.com"}`, 422, "body.by"},
		{"POST /solutions/shop/start", `{"resume":`, 400, ""},
		{"POST /solutions/shop/start", `{"resume":true}`, 409, "nothing to resume"},
		{"POST /solutions/shop/start", "", 500, "log has the cause"},
		{"POST /solutions/shop/pause", "", 409, "no schedule"},
		{"POST /solutions/shop/rewind", "", 422, "no net_change"},
		{"GET /solutions/shoop", "", 404, `did you mean \"shop\"`},
		{"GET /solutions/a%00b/history", "", 404, "no Solution"},
		{"GET /solutions/shop/revisions/9", "", 404, "no revision 9"},
		{"GET /runs/none", "", 404, "no run"},
		{"GET /solutions?limit=1001", "", 422, "query.limit"},
		{"GET /solutions?cursor=x", "", 422, "cursor"},
		{"GET /solutions/shop/stop", "", 405, ""},
		{"GET /nothing", "", 404, "openapi.json"},
		{"POST /users", `{"email":"nobody","role":"admin"}`, 422, "not an email address"},
		{"POST /users", `{"email":"Admin@example.com","role":"viewer"}`, 409, "another admin"},
		{"DELETE /users/admin@example.com", "", 409, "another admin"},
		{"POST /tokens", `{"email":"stranger@example.com"}`, 404, "no user"},
	} {
		s.expect(c.request, c.body, c.status, c.words)
	}
}

func TestAViewerSeesNoCause(t *testing.T) {
	s := newSite(t)
	s.expect("PUT /solutions/shop", solution("shop"), http.StatusCreated, "")
	s.must(s.store.Announce(t.Context(), store.Process{ID: "cloud"}))
	s.must(s.store.Announce(t.Context(), store.Process{ID: "agent", Agent: "default"}))
	_, err := history.Begin(t.Context(), s.store, wire.Begin{Run: "r1", Solution: "shop"})
	s.must(err)
	s.must(s.store.Report(t.Context(), "r1", store.Report{
		Fault: "card 4111", Step: store.Step{Step: wire.Step{Name: "orders", Result: wire.FatalError, Details: "card 4111"}},
	}))
	for range 2 { // in progress, and ended
		for _, request := range []string{"GET /solutions", "GET /solutions/shop", "GET /solutions/shop/history", "GET /runs", "GET /runs/r1"} {
			for role, token := range s.tokens {
				if w := s.send(token, request, ""); w.Code != http.StatusOK || strings.Contains(w.Body.String(), "card 4111") == (role == access.Viewer) {
					t.Errorf("%s as %s: %d %s", request, role, w.Code, w.Body)
				}
			}
		}
		s.must(history.Abandon(t.Context(), s.store, "r1"))
	}
}

func TestPagesFollowOneAnotherWhateverIsAddedMeanwhile(t *testing.T) {
	s := newSite(t)
	for i := range 5 {
		s.expect(fmt.Sprint("PUT /solutions/s", i), solution(fmt.Sprint("s", i)), http.StatusCreated, "")
	}
	var names []string
	for path := "/solutions?limit=2"; path != ""; {
		w := s.expect("GET "+path, "", http.StatusOK, "")
		var page []control.Solution
		s.must(json.Unmarshal(w.Body.Bytes(), &page))
		for _, listed := range page {
			names = append(names, listed.Name)
		}
		earlier := fmt.Sprint("a", len(names))
		s.expect("PUT /solutions/"+earlier, solution(earlier), http.StatusCreated, "")
		path, _, _ = strings.Cut(strings.TrimPrefix(w.Header().Get("Link"), "<"), ">")
	}
	if !slices.Equal(names, []string{"s0", "s1", "s2", "s3", "s4"}) {
		t.Errorf("got %q", names)
	}
}

func TestATokenFollowsItsUserAndIsStoredOnlyAsAHash(t *testing.T) {
	s := newSite(t)
	create := func() (token control.Token) {
		s.must(json.Unmarshal(s.expect("POST /tokens", `{"email":"Viewer@example.com"}`, http.StatusCreated, "").Body.Bytes(), &token))
		return token
	}
	expect := func(token control.Token, status int) {
		t.Helper()
		if w := s.send(token.Secret, "GET /users", ""); w.Code != status {
			t.Errorf("got %d %s, want %d", w.Code, w.Body, status)
		}
	}
	first, second := create(), create()
	expect(first, http.StatusForbidden)
	s.expect("POST /users", `{"email":"viewer@example.com","role":"admin"}`, http.StatusOK, "")
	expect(first, http.StatusOK)
	kept := s.expect("GET /tokens", "", http.StatusOK, first.ID).Body.String() + testenv.Connect(t, "sqlite:"+filepath.Join(s.home, "sluice.db")).Query("SELECT * FROM tokens")
	if strings.Contains(kept, first.Secret[len(first.Secret)-20:]) {
		t.Errorf("the token is in %s", kept)
	}
	s.expect("DELETE /tokens/"+first.ID, "", http.StatusNoContent, "")
	expect(first, http.StatusUnauthorized)
	expect(second, http.StatusOK)
	s.expect("DELETE /users/viewer@example.com", "", http.StatusNoContent, "")
	s.expect("POST /users", `{"email":"viewer@example.com","role":"admin"}`, http.StatusOK, "")
	expect(second, http.StatusUnauthorized)
}
