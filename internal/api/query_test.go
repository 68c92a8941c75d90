package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestEveryRouteRejectsAnUnknownQueryParameter(t *testing.T) {
	s := newSite(t)
	var description struct {
		Paths map[string]map[string]json.RawMessage
	}
	s.must(json.Unmarshal(s.expect("GET /openapi.json", "", http.StatusOK, "/solutions").Body.Bytes(), &description))
	for path, methods := range description.Paths {
		for method := range methods {
			s.expect(strings.ToUpper(method)+" "+path+"?dry_run=true", "", http.StatusBadRequest, "dry_run")
		}
	}
	s.expect("GET /openapi.json?dry_run=true", "", http.StatusBadRequest, "takes none")
	s.expect("PUT /solutions/shop?dry_run=true", solution("shop"), http.StatusBadRequest, "takes none")
	s.expect("GET /solutions/shop", "", http.StatusNotFound, "no Solution")
}

func TestAmbiguousInputIsRejected(t *testing.T) {
	s := newSite(t)
	s.expect("GET /runs?limit=1&result=Stopped", "", http.StatusOK, "[]")
	s.expect("GET /runs?limt=1", "", http.StatusBadRequest, "takes limit, cursor, result, from, until")
	s.expect("GET /runs?result=Stopped&result=FatalError", "", http.StatusBadRequest, "more than once")
	s.expect("GET /runs?limit=1;result=Stopped", "", http.StatusBadRequest, "malformed")
	s.expect("POST /users", `{"email":"sam@example.com","role":"viewer","role":"admin"}`, http.StatusBadRequest, "role")
}
