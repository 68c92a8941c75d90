package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

func TestChangingARoleDoesNotRestoreARemovedUser(t *testing.T) {
	s := newSite(t)
	s.expect("POST /users/Viewer@example.com/role", `{"role":"operator"}`, http.StatusOK, `"role":"operator"`)
	s.expect("DELETE /users/viewer@example.com", "", http.StatusNoContent, "")
	s.expect("POST /users/viewer@example.com/role", `{"role":"admin"}`, http.StatusNotFound, "no user")
	if users := s.expect("GET /users", "", http.StatusOK, "").Body.String(); strings.Contains(users, "viewer@") {
		t.Errorf("the users are %s", users)
	}
	s.expect("POST /users/admin@example.com/role", `{"role":"viewer"}`, http.StatusConflict, "another admin")
}

func TestAPackagesTokensAreRevokedWhenItIsRemovedOrReplaced(t *testing.T) {
	s := newSite(t)
	const request = `{"email":"viewer@example.com","package":"crm"}`
	addRevision := func(solutionType string) {
		file := definition.File{Name: "crm", Type: solutionType}
		_, err := s.store.AddRevision(t.Context(), "crm", store.Revision{Definition: file.Encode()})
		s.must(err)
	}
	createToken := func() (token control.Token) {
		s.must(json.Unmarshal(s.expect("POST /tokens", request, http.StatusCreated, "").Body.Bytes(), &token))
		return token
	}
	expectValid := func(token control.Token, expected bool) {
		t.Helper()
		if _, err := s.store.Token(t.Context(), access.Hash(token.Secret)); (err == nil) != expected {
			t.Errorf("token lookup returned %v, expected valid = %t", err, expected)
		}
	}

	token := createToken()
	addRevision(definition.TypePackage)
	addRevision(definition.TypePackage)
	expectValid(token, true)
	s.must(s.store.RemoveSolution(t.Context(), "crm"))
	s.expect("POST /tokens", request, http.StatusConflict, "has been removed")
	addRevision(definition.TypePackage)
	expectValid(token, false)

	token = createToken()
	addRevision(definition.TypeReplication)
	addRevision(definition.TypePackage)
	expectValid(token, false)
}

func TestAStartIsRejectedIfLastRunIsNotTheLastRun(t *testing.T) {
	s := newSite(t)
	s.expect("PUT /solutions/shop", solution("shop"), http.StatusCreated, "")
	_, err := history.Begin(t.Context(), s.store, wire.Begin{Run: "r2", Solution: "shop"})
	s.must(err)
	s.must(history.Abandon(t.Context(), s.store, "r2"))
	s.expect("POST /solutions/shop/start", `{"resume":true,"lastRun":"r1"}`, http.StatusConflict, `last run is \"r2\"`)
	s.expect("POST /solutions/shop/start", `{"lastRun":""}`, http.StatusConflict, `last run is \"r2\"`)
	s.expect("POST /solutions/shop/stop", `{"run":""}`, http.StatusUnprocessableEntity, "body.run")
}
