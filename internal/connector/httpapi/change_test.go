package httpapi_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
)

func TestAFilterThatTheAPIIgnoresFindsNoOtherRecord(t *testing.T) {
	const ann, bob, bare = `{"id":1,"email":"Ann@x","n":10}`, `{"id":2,"email":"bob@x","n":9}`, `{"id":3}`
	w := newWorld(t, "")
	w.Answer("GET /items", http.StatusOK, "["+bare+","+ann+","+bob+"]")
	w.Answer("GET /items/3", http.StatusOK, bare)
	w.Answer("PATCH /items/2", http.StatusOK, `{"data":`+bob+`}`)
	find := func(s connector.Search) []string {
		s.Entity = w.entity()
		found, err := w.session.Find(w.Context(), s)
		w.must(err)
		return found
	}
	w.expect("the matches", find(connector.Search{Match: text("email", "bob@x"), Most: 2}), bob)
	w.expect("the matches", find(connector.Search{Match: text("email", "ann@x")}))
	w.expect("the matches", find(connector.Search{Match: text("email", "eve@x")}))
	w.expect("the matches", find(connector.Search{Match: text("id", "4")}))
	w.expect("the matches", find(connector.Search{OrderBy: []connector.Order{{Column: "n"}}, Most: 2}), bob, ann)

	change := connector.Change{Op: connector.Upsert, Entity: w.entity(), Match: text("email", "bob@x"), Set: text("name", "Bob")}
	answer, outcome, err := w.session.Change(w.Context(), change)
	if w.must(err); answer != bob || outcome != connector.Updated {
		t.Errorf("the upsert gave %s, %d", answer, outcome)
	}
	change.Match = text("emial", "bob@x")
	_, _, err = w.session.Change(w.Context(), change)
	w.expectError(err, "no field emial")
	w.expect("the writes", w.Sent("P"), `PATCH /items/2 {"name":"Bob"}`)
}

func TestMatchWithoutEvidenceIsRejected(t *testing.T) {
	const ann, bob = `{"id":1,"properties":{"email":"ann@x"}}`, `{"id":2,"properties":{"email":"bob@x"}}`
	w := newWorld(t, "")
	w.Answer("GET /items", http.StatusOK, "["+ann+","+bob+"]")
	w.Answer("GET /items/{id}", http.StatusOK, ann)
	find := func(name, value string) ([]string, error) {
		return w.session.Find(w.Context(), connector.Search{Entity: w.entity(), Match: text(name, value), Most: 1})
	}
	_, err := find("email", "bob@x")
	w.expectError(err, "no field email")
	_, err = find("properties", "bob@x")
	w.expectError(err, "no field properties")
	_, err = find("id", "2")
	w.expectError(err, "another id")
	found, err := find("properties.email", "bob@x")
	w.must(err)
	w.expect("the matches", found, bob)
}

func TestWriteMatchesCaseExactly(t *testing.T) {
	for _, path := range []string{"/items", "/items?sku={sku}", "/items?q={sku}"} {
		t.Run(path, func(t *testing.T) {
			w := newWorld(t, "entities: {items: '"+path+"'}")
			w.Answer("/", http.StatusOK, `[{"id":1,"sku":"aBc9"}]`)
			change := connector.Change{Op: connector.Delete, Entity: w.entity(), Match: text("sku", "ABC9")}
			_, outcome, err := w.session.Change(w.Context(), change)
			w.must(err)
			if outcome != connector.Missed || len(w.Sent("DELETE")) > 0 {
				t.Errorf("the outcome is %d, and the requests are %v", outcome, w.Sent(""))
			}
		})
	}
}

func TestDefaultRecordPathThatIsNoRouteIsRefused(t *testing.T) {
	w := newWorld(t, "")
	w.Answer("GET /items", http.StatusOK, `[{"id":1,"email":"a"},{"id":2,"email":"b"}]`)
	w.Answer("POST /items", http.StatusCreated, "")
	for _, op := range []connector.Op{connector.Upsert, connector.Update, connector.Delete} {
		for _, match := range [][]connector.Named{text("id", "2"), text("email", "b")} {
			change := connector.Change{Op: op, Entity: w.entity(), Match: match, Set: text("name", "Bob")}
			_, _, err := w.session.Change(w.Context(), change)
			w.expectError(err, "set record_path")
		}
	}
	_, err := w.session.Find(w.Context(), connector.Search{Entity: w.entity(), Match: text("id", "2")})
	w.expectError(err, "set record_path")
	w.expect("the POST requests", w.Sent("POST"))
}

func TestDefaultRecordPathIsVerifiedOnce(t *testing.T) {
	w := newWorld(t, "")
	w.Answer("GET /items", http.StatusOK, `[{"id":1}]`)
	w.Answer("GET /items/1", http.StatusOK, `{"id":1}`)
	w.Answer("POST /items", http.StatusCreated, "")
	for _, id := range []string{"7", "8"} {
		change := connector.Change{Op: connector.Upsert, Entity: w.entity(), Match: text("id", id), Set: text("n", "x")}
		_, _, err := w.session.Change(w.Context(), change)
		w.must(err)
	}
	w.expect("the GET requests", w.Sent("GET"), "GET /items/7", "GET /items", "GET /items/1", "GET /items/8")
	w.expect("the POST requests", w.Sent("POST"), `POST /items {"id":"7","n":"x"}`, `POST /items {"id":"8","n":"x"}`)
}

func TestReasonHoldsErrorThatFollowsManyResults(t *testing.T) {
	results := strings.Repeat(`{"id":1,"status":200},`, 98) + `{"id":1,"status":200}`
	for name, body := range map[string]string{
		"top level":    `{"results":[` + results + `],"errors":[{"message":"email is invalid"}]}`,
		"beside an id": `{"id":"batch1","results":[` + results + `],"errors":[{"message":"email is invalid"}]}`,
		"in an item":   `{"results":[` + results + `,{"status":422,"message":"email is invalid"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			w.Answer("POST /items", http.StatusMultiStatus, body)
			w.expectError(w.post(w.Context()), "email is invalid")
			_, _, err := w.session.Change(w.Context(), connector.Change{Op: connector.Create, Entity: w.entity()})
			w.expectError(err, "email is invalid")
		})
	}
}

func TestNotFoundIsRejectedIfNeitherListNorRecordPathExists(t *testing.T) {
	w := newWorld(t, "")
	collectErrors := func() []error {
		_, err := w.session.Find(w.Context(), connector.Search{Entity: w.entity(), Match: text("id", "2")})
		errs := []error{err}
		for _, op := range []connector.Op{connector.Update, connector.Delete, connector.Upsert} {
			change := connector.Change{Op: op, Entity: w.entity(), Match: text("id", "2"), Set: text("name", "Bob")}
			_, _, err = w.session.Change(w.Context(), change)
			errs = append(errs, err)
		}
		return errs
	}
	w.Answer("POST /items", http.StatusCreated, "")
	for _, err := range collectErrors() {
		w.expectError(err, "set record_path")
	}
	w.expect("the POST requests", w.Sent("POST"))
	w.connect("entities: {items: {record_path: '/items/{id}'}}")
	w.must(errors.Join(collectErrors()...))
}

func TestUpsertIsRefusedIfPatchIsNoRoute(t *testing.T) {
	const bob = `{"id":2,"email":"b"}`
	w := newWorld(t, "")
	w.Answer("/", http.StatusNotFound, "")
	w.Answer("GET /items", http.StatusOK, "["+bob+"]")
	w.Answer("GET /items/2", http.StatusOK, bob)
	w.Answer("POST /items", http.StatusCreated, "")
	for _, match := range [][]connector.Named{text("id", "2"), text("email", "b")} {
		change := connector.Change{Op: connector.Upsert, Entity: w.entity(), Match: match, Set: text("name", "Bob")}
		_, _, err := w.session.Change(w.Context(), change)
		w.expectError(err, "set update_method")
	}
	w.expect("the POST requests", w.Sent("POST"))
}
