package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sluice/sluice/internal/store"
)

func TestAFloodIsRefusedAndShutsNobodyElseOut(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	newToken := func(opens string) string {
		id, token := NewToken()
		_, err := s.SaveUser(t.Context(), "ops@example.com", string(Admin))
		if err := errors.Join(err, s.AddToken(t.Context(), store.Token{ID: id, Email: "ops@example.com", Package: opens}, Hash(token))); err != nil {
			t.Fatal(err)
		}
		return token
	}
	guard := NewGuard(s, func(err error) { t.Error(err) })
	guard.requests, guard.misses = Limiter{Burst: 2}, Limiter{Burst: 1} // which never fill again
	busy, quiet := newToken(""), newToken("")
	for i, c := range []struct {
		token string
		want  int
	}{{busy, 404}, {busy, 404}, {busy, 429}, {busy + "x", 401}, {"guess", 429}, {quiet, 404}, {newToken("crm"), 403}} {
		r, w := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Header.Set("Authorization", "bearer "+c.token)
		if guard.Protect(http.NotFoundHandler()).ServeHTTP(w, r); w.Code != c.want || (c.want == 429) != (w.Header().Get("Retry-After") != "") {
			t.Errorf("request %d: got %d %s, want %d", i, w.Code, w.Body, c.want)
		}
	}
}

func TestManyKeysNeitherFillALimiterNorFreeOneAtItsLimit(t *testing.T) {
	l := Limiter{Burst: 4}
	for l.Allow("greedy") {
		continue
	}
	for i := range 2 * mostKeys {
		l.Allow(fmt.Sprint(i))
	}
	if l.Allow("greedy") || len(l.buckets) > mostKeys {
		t.Errorf("it has %d keys", len(l.buckets))
	}
}
