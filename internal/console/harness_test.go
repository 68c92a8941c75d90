package console

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/workflows/wire"
)

const password = "correct horse battery"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// visitor is a browser without the script, on a console that has a real store and no Temporal.
type visitor struct {
	t *testing.T
	*Console
	cookie  *http.Cookie
	address string
}

func newVisitor(t *testing.T, publicURL string) *visitor {
	t.Helper()
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	must(t, s.Announce(t.Context(), store.Process{ID: "cloud"}))
	c, err := New(Config{URL: publicURL, Closing: t.Context(), Others: http.NotFoundHandler(), Control: &control.Control{
		Store: s, Warn: func(err error) { t.Log(err) },
		Starter: func(context.Context) (*starter.Client, error) { return nil, errors.New("CANARY: there is no Temporal") },
	}})
	must(t, err)
	return &visitor{t: t, Console: c, address: "192.0.2.1"}
}

// stranger returns a visitor of the same console who is not logged in.
func (v *visitor) stranger() *visitor {
	return &visitor{t: v.t, Console: v.Console, address: v.address}
}

// as adds the user ROLE@example.com, and returns a visitor who is logged in as them.
func (v *visitor) as(role access.Role) *visitor {
	v.t.Helper()
	user, err := v.Control.SaveUser(v.t.Context(), "", string(role)+"@example.com", role)
	must(v.t, err)
	link, err := v.Control.CreateLink(v.t.Context(), user.Email)
	must(v.t, err)
	other := v.stranger()
	other.expect(http.StatusSeeOther, "POST "+link.Path, "password", password)
	return other
}

// send makes a request such as "GET /agents". The pairs are the form's fields, and headers where the name has a capital.
func (v *visitor) send(line string, pairs ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	form, header := url.Values{}, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"text/html"}}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] == strings.ToLower(pair[0]) {
			form.Add(pair[0], pair[1])
		} else {
			header.Set(pair[0], pair[1])
		}
	}
	request, answer := httptest.NewRequestWithContext(v.t.Context(), method, path, strings.NewReader(form.Encode())), httptest.NewRecorder()
	if request.Header, request.RemoteAddr = header, v.address+":1"; v.cookie != nil {
		request.AddCookie(v.cookie)
	}
	v.ServeHTTP(answer, request)
	if cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie")); err == nil && cookie.Value != "" {
		v.cookie = cookie // and it keeps one that it is told to drop, as a thief would
	}
	return answer
}

// expect is send for an answer that must have that status, and returns its body.
func (v *visitor) expect(status int, line string, pairs ...string) string {
	v.t.Helper()
	answer := v.send(line, pairs...)
	if answer.Code != status {
		v.t.Fatalf("%s gave %d, want %d: %s", line, answer.Code, status, answer.Body)
	}
	return answer.Body.String()
}

func (v *visitor) page(path string) string {
	v.t.Helper()
	return v.expect(http.StatusOK, "GET "+path)
}

func (v *visitor) isLoggedIn() bool { return v.send("GET /account").Code == http.StatusOK }

func replication(name, more string) string {
	return "name: " + name + "\ntype: replication\nconnections: {a: {url: 'file:in'}, b: {url: 'sqlite:out.db'}}\nsource: a\ntarget: b\n" + more
}

func (v *visitor) apply(texts ...string) {
	v.t.Helper()
	files := make([]*definition.File, len(texts))
	for i, text := range texts {
		var err error
		files[i], err = definition.Parse("", []byte(text))
		must(v.t, err)
	}
	_, err := v.Control.Apply(v.t.Context(), "", files...)
	must(v.t, err)
}

var morning = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

// ran enters a run of the Solution shop.
func ran(t *testing.T, s *store.Store, id string, at time.Time, result wire.Result) {
	t.Helper()
	stored, err := s.Solution(t.Context(), "shop")
	must(t, err)
	must(t, s.AddRun(t.Context(), store.Run{
		Origin: id, Definition: stored.Current(), ID: id, Solution: "shop", Agent: "default", Revision: 1, StartedAt: wire.Time{Time: at},
	}))
	if result != wire.InProgress {
		_, err = s.AmendRun(t.Context(), id, func(run *store.Run) []store.Mail {
			run.Result, run.EndedAt.Time = result, at.Add(time.Second)
			return nil
		})
		must(t, err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.6000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q is in: %.300s", part, text[max(at-100, 0):])
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
