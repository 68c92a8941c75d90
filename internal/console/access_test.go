package console

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

// leastRole states the API's rules apart from the table of routes.
func leastRole(line string) access.Role {
	is := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(line) }
	switch {
	case is(` /(login|logout|welcome/)`):
		return anybody
	case is(` /account$`):
		return access.Viewer
	case is(`/(start|resume|stop|force|pause|unpause|failed|reprocess|dismiss|clear)$`):
		return access.Operator
	case is(`^POST| /(users|new)`):
		return access.Admin
	default:
		return access.Viewer
	}
}

func TestEveryRouteNeedsALoginAndItsRoleAndOurOwnOrigin(t *testing.T) {
	stranger := newVisitor(t, "")
	visitors := map[access.Role]*visitor{}
	for _, role := range access.Roles {
		visitors[role] = stranger.as(role)
	}
	for _, route := range append(stranger.routes(), route{pattern: "GET /absent"}) {
		line := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimSuffix(route.pattern, "{$}"), "x")
		if strings.HasPrefix(line, "POST") {
			for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://example.com:81"}, {"Origin", "null"}} {
				contains(t, visitors[access.Admin].expect(http.StatusForbidden, line, from...), "another site")
			}
		}
		needed := leastRole(line)
		if needed == anybody {
			continue
		}
		stranger.expect(http.StatusUnauthorized, line, scriptHeader, "1")
		if answer := stranger.send(line); answer.Code != http.StatusUnauthorized && !strings.HasPrefix(answer.Header().Get("Location"), "/login?next=") {
			t.Errorf("%s gave a stranger %d", line, answer.Code)
		}
		for role, v := range visitors {
			answer := v.send(line)
			if (answer.Code != http.StatusForbidden) != role.Includes(needed) {
				t.Errorf("%s as %s gave %d", line, role, answer.Code)
			}
			lacks(t, answer.Body.String(), "CANARY")
			equal(t, "the policy of "+line, answer.Header().Get("Content-Security-Policy"), policy)
		}
	}
	equal(t, "where logging out leads once the login has ended", stranger.send("POST /logout").Header().Get("Location"), "/login")
	lacks(t, policy, "unsafe", "*", "data:", "http")
	stranger.page(assetFolder() + "console.js")
	stranger.expect(http.StatusBadRequest, "GET "+assetFolder()+"..%2fpages%2flogin.html")
}

func TestTheFirstLinkCreatesTheAdminOnce(t *testing.T) {
	v := newVisitor(t, "")
	_, err := v.Control.SaveUser(t.Context(), "", "cli@example.com", access.Admin) // who has no password
	must(t, err)
	contains(t, v.expect(http.StatusUnprocessableEntity, "POST /login", "email", "cli@example.com", "password", ""), "No admin can log in yet")
	var links [2]control.Link
	for i := range links {
		links[i], err = v.Control.FirstLink(t.Context())
		must(t, err)
		v.page(links[i].Path)
	}
	contains(t, v.expect(http.StatusUnprocessableEntity, "POST "+links[0].Path, "email", "dana@example.com", "password", "short"), "from 12 to 256")
	contains(t, v.expect(http.StatusUnprocessableEntity, "POST "+links[0].Path, "email", "dana", "password", password), "not an email address")
	v.expect(http.StatusSeeOther, "POST "+links[0].Path, "email", "Dana@example.com", "password", password)
	contains(t, v.page("/users"), "dana@example.com", "No password yet")
	if c := v.cookie; !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure {
		t.Errorf("the cookie is %s", c)
	}
	stored, err := v.Control.Store.Password(t.Context(), "dana@example.com")
	must(t, err)
	contains(t, stored, "$argon2id$v=19$m=19456,t=2,p=1$")

	later, err := v.Control.FirstLink(t.Context())
	must(t, err)
	equal(t, "a later link", later.URL, "")
	must(t, v.Control.RemoveUser(t.Context(), "", "dana@example.com"))
	for _, link := range links {
		v.stranger().expect(http.StatusNotFound, "POST "+link.Path, "email", "eve@example.com", "password", password)
	}
}

func TestAUsersLinkIsForThemAlone(t *testing.T) {
	admin := newVisitor(t, "").as(access.Admin)
	linkIn := regexp.MustCompile(`/welcome/\w+`).FindString
	old := linkIn(admin.expect(http.StatusOK, "POST /users", "email", "sam@example.com", "role", "viewer"))
	contains(t, admin.expect(http.StatusConflict, "POST /users", "email", "sam@example.com", "role", "admin"), "sam@example.com already", "Add user")
	link := linkIn(admin.expect(http.StatusOK, "POST /users/link", "email", "sam@example.com"))
	lacks(t, admin.page("/users"), link)
	sam := admin.stranger()
	sam.expect(http.StatusNotFound, "GET "+old)
	sam.expect(http.StatusSeeOther, "POST "+link, "email", "admin@example.com", "password", password)
	contains(t, sam.page("/account"), "sam@example.com", "Role viewer")
	sam.expect(http.StatusNotFound, "POST "+link, "password", password)

	admin.expect(http.StatusSeeOther, "POST /users/role", "email", "sam@example.com", "role", "operator")
	contains(t, sam.page("/account"), "Role operator")
	admin.expect(http.StatusConflict, "POST /users/remove", "email", "admin@example.com")

	token := regexp.MustCompile(`sluice_\w+`).FindString(admin.expect(http.StatusOK, "POST /tokens", "email", "sam@example.com"))
	contains(t, admin.page("/users"), access.TokenID(token))
	lacks(t, admin.page("/users"), token)
	admin.expect(http.StatusSeeOther, "POST /tokens/revoke", "id", access.TokenID(token))
	lacks(t, admin.page("/users"), access.TokenID(token))
}

func TestALoginEndsOnTheServer(t *testing.T) {
	const email = "operator@example.com"
	for name, end := range map[string]func(v, elsewhere *visitor){
		"logging out": func(v, _ *visitor) { v.send("POST /logout") },
		"removal":     func(v, _ *visitor) { must(t, v.Control.RemoveUser(t.Context(), "", email)) },
		"a link":      func(v, _ *visitor) { v.as(access.Operator) },
		"a new password": func(v, elsewhere *visitor) {
			elsewhere.expect(http.StatusUnprocessableEntity, "POST /account", "current", "wrong", "password", password+"!")
			equal(t, "whether a refused change left the login", v.isLoggedIn(), true)
			elsewhere.expect(http.StatusSeeOther, "POST /account", "current", password, "password", password+"!")
			equal(t, "whether the changer is logged in", elsewhere.isLoggedIn(), true)
			v.stranger().expect(http.StatusUnprocessableEntity, "POST /login", "email", email, "password", password)
		},
	} {
		elsewhere := newVisitor(t, "").as(access.Operator)
		v := elsewhere.stranger()
		v.expect(http.StatusSeeOther, "POST /login", "email", email, "password", password)
		equal(t, "whether they are logged in", v.isLoggedIn(), true)
		end(v, elsewhere)
		equal(t, "whether the login outlives "+name, v.isLoggedIn(), false)
	}
}

func TestGuessesAreLimitedAndTellNothing(t *testing.T) {
	v := newVisitor(t, "").as(access.Admin).stranger()
	try := func(status int, email, guess string) string {
		t.Helper()
		return strings.ReplaceAll(v.expect(status, "POST /login", "email", email, "password", guess), email, "")
	}
	for range 5 {
		equal(t, "the answer about nobody", try(http.StatusUnprocessableEntity, "nobody@example.com", password), try(http.StatusUnprocessableEntity, "admin@example.com", "wrong"))
	}
	try(http.StatusTooManyRequests, "nobody@example.com", password)
	try(http.StatusTooManyRequests, "Somebody <ADMIN@example.com>", password)
	v.address = "192.0.2.2"
	try(http.StatusSeeOther, "admin@example.com", password)

	for i := 0; v.send("POST /login", "email", "admin@example.com").Code != http.StatusTooManyRequests; i++ {
		if v.address = fmt.Sprint("192.0.2.", 10+i); i > 30 {
			t.Fatal("many addresses may guess without end")
		}
	}
}

func TestLoggingInLeadsOnlyToOurOwnPages(t *testing.T) {
	v := newVisitor(t, "").as(access.Viewer)
	for next, want := range map[string]string{
		"/runs/1?a=b": "/runs/1?a=b", "": home, "https://example.org": home, "//example.org": home, `/\example.org`: home, "/\t/example.org": home, `/a/../\example.org`: home,
	} {
		equal(t, "the page after "+next, v.stranger().send("POST /login", "email", "viewer@example.com", "password", password, "next", next).Header().Get("Location"), want)
	}
}

func TestBehindHTTPSTheCookieIsSecureAndThatOriginIsOurs(t *testing.T) {
	v := newVisitor(t, "https://sluice.example.org").as(access.Viewer)
	if !v.cookie.Secure || !strings.HasPrefix(v.cookie.Name, "__Host-") {
		t.Errorf("the cookie is %s", v.cookie)
	}
	v.expect(http.StatusSeeOther, "POST /logout", "Origin", "https://sluice.example.org")
}

func TestAViewerIsNotShownWhatMayQuoteData(t *testing.T) {
	viewer := newVisitor(t, "").as(access.Viewer)
	operator, s := viewer.as(access.Operator), viewer.Control.Store
	viewer.apply(replication("shop", ""))
	ran(t, s, "r1", morning, wire.InProgress)
	must(t, s.Report(t.Context(), "r1", store.Report{Step: store.Step{Step: wire.Step{Name: "a", Result: wire.FatalError, Details: "CANARY"}}}))
	_, err := history.End(t.Context(), s, wire.Run{ID: "r1", Result: wire.FatalError})
	must(t, err)
	for _, path := range []string{"/solutions/shop", "/history", "/history.csv", "/runs/r1"} {
		contains(t, operator.page(path), "CANARY")
		lacks(t, viewer.page(path), "CANARY")
	}
}
