package httpapi_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

const canary = "CANARY/a+b<c"

var auths = map[string]string{
	"bearer": "{bearer: '" + canary + "'}", "basic": "{basic: {username: u, password: '" + canary + "'}}",
	"header": "{api_key: '" + canary + "'}", "query": "{api_key: {query: k, value: '" + canary + "'}}",
	"oauth2": "{oauth2: {token_url: $URL/token, client_id: u, client_secret: s}}",
}

func credentials(r webapi.Request) string {
	_, query, _ := strings.Cut(r.Line, "k=")
	return r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + query
}

func eachAuth(t *testing.T, test func(w *world)) {
	for name, auth := range auths {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "auth: "+auth)
			w.HandleFunc("/token", func(out http.ResponseWriter, _ *http.Request) {
				out.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(out, `{"access_token": %q}`, canary)
			})
			test(w)
		})
	}
}

func TestCredentialsFollowNoLinkOrRedirectElsewhere(t *testing.T) {
	eachAuth(t, func(w *world) {
		other := webapi.Start(w.T)
		other.HandleFunc("/linked", func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Link", "<"+w.URL+"/moved>; rel=next")
			fmt.Fprint(out, `[{"id":2}]`)
		})
		other.Answer("/redirected", http.StatusOK, `[{"id":3}]`)
		w.HandleFunc("/moved", func(out http.ResponseWriter, r *http.Request) {
			http.Redirect(out, r, other.URL+"/redirected?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		})
		w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Link", "<"+other.URL+"/linked?"+r.URL.RawQuery+">; rel=next")
			fmt.Fprint(out, `[{"id":1}]`)
		})
		_, at, _ := w.scan(nil, 2)
		w.expectRest(at, webapi.Numbered(3, 3))
		_, err := w.session.Call(w.Context(), connector.Call{Method: "POST", Path: "/moved"})
		w.expectError(err, "a write does not follow")
		for _, r := range other.Requests("") {
			if credentials(r)+r.Header.Get("X-Test")+r.Header.Get("Referer") != "" || !strings.HasPrefix(r.Line, "GET") {
				w.Errorf("the other host got %+v", r)
			}
		}
		if credentials(w.Requests("GET /moved")[0]) == "" || strings.Contains(string(at), "CANARY") {
			w.Errorf("the API got %+v, and the position is %q", w.Requests("GET /moved"), at)
		}
	})
}

func TestAnEchoedSecretIsHiddenHoweverItIsSpelt(t *testing.T) {
	eachAuth(t, func(w *world) {
		w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
			quoted, _ := json.Marshal(canary)
			webapi.Write(out, http.StatusUnauthorized, fmt.Sprint(r.Header["Authorization"], r.RequestURI, canary, url.QueryEscape(url.QueryEscape(canary)), html.EscapeString(canary),
				strings.ReplaceAll(string(quoted), "/", `\/`), base64.StdEncoding.EncodeToString([]byte(canary)), " is wrong"))
		})
		err := w.post(w.Context())
		if w.expectError(err, "401", "is wrong"); !errors.Is(err, connector.ErrCredentials) || connector.IsRejected(err) {
			w.Errorf("%v does not end the run", err)
		}
		for _, spelt := range []string{"CANARY", "Q0FOQVJZ", "dTpDQU5BUl"} {
			if strings.Contains(err.Error(), spelt) {
				w.Errorf("%v shows the secret", err)
			}
		}
	})
}

func TestATokenIsReplacedWhenItIsRefused(t *testing.T) {
	w, issued, valid := newWorld(t, "auth: "+auths["oauth2"]), 0, "Bearer token-1"
	w.HandleFunc("/token", func(out http.ResponseWriter, _ *http.Request) {
		issued++
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(out, `{"access_token": "token-%d", "expires_in": 5}`, issued)
	})
	w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != valid {
			out.WriteHeader(http.StatusUnauthorized)
		}
	})
	w.must(errors.Join(w.post(w.Context()), w.post(w.Context())))
	w.Do(func() { valid = "Bearer token-2" })
	w.must(w.post(w.Context()))
	if got := len(w.Requests("POST /token")); got != 2 {
		t.Errorf("%d tokens were issued, want 2", got)
	}
}

func TestNoRequestComesBeforeRetryAfter(t *testing.T) {
	for name, after := range map[string]func() (string, time.Time){
		"seconds": func() (string, time.Time) { return "1", time.Now().Add(time.Second) },
		"a date": func() (string, time.Time) {
			at := time.Now().Add(2 * time.Second).Truncate(time.Second)
			return at.UTC().Format(http.TimeFormat), at
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			var earliest time.Time
			w.HandleFunc("/items", func(out http.ResponseWriter, _ *http.Request) {
				if earliest.IsZero() {
					var text string
					text, earliest = after()
					out.Header().Set("Retry-After", text)
					out.WriteHeader(http.StatusTooManyRequests)
				}
			})
			halt := make(chan struct{})
			halting := connector.WithPatience(w.Context(), connector.Patience{Halt: halt, Doing: func(what string) {
				if what != "" {
					close(halt)
				}
			}})
			if err := w.post(halting); !errors.Is(err, connector.ErrInterrupted) {
				t.Fatalf("a stop during the pause gave %v", err)
			}
			w.connect("")
			w.must(w.post(w.Context()))
			if sent := w.Requests(""); len(sent) != 2 || sent[1].At.Before(earliest) || sent[0].Key() != sent[1].Key() || sent[0].Key() == "" {
				t.Errorf("the requests are %+v, want one more under the same key from %s", sent, earliest)
			}
		})
	}
}

func TestTheRateLimitHoldsAcrossSessions(t *testing.T) {
	w, began := newWorld(t, "rate_limit: 50/s"), time.Now()
	w.Answer("/items", http.StatusOK, "")
	for range 11 {
		w.connect("rate_limit: 50/s")
		w.must(w.post(w.Context()))
	}
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Errorf("11 requests took %s", took)
	}
}

func TestASlowAnswerIsAskedForAgainAndForceEndsIt(t *testing.T) {
	w := newWorld(t, "timeout: 100ms")
	w.HandleFunc("/items", func(_ http.ResponseWriter, r *http.Request) { w.Hold(r) })
	ctx, force := context.WithCancel(w.Context())
	ended := make(chan error)
	go func() { ended <- w.post(ctx) }()
	testenv.Await(t, "a second try", func() bool { return len(w.Requests("")) > 1 })
	force()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("force gave %v", err)
	}
}

func TestWhoseFaultAnAnswerIs(t *testing.T) {
	w, status, body := newWorld(t, ""), 0, ""
	w.HandleFunc("/items", func(out http.ResponseWriter, _ *http.Request) { webapi.Write(out, status, body) })
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{403, "", "run"}, {201, `{"id":1,"error":"its own field"}`, ""}, {200, "ok", ""}, {403, "", "record"}, {404, "", "record"}, {422, "", "record"},
		{200, `{"ok":false}`, "record"}, {401, "", "run"}, {200, "<html>Log in</html>", "run"}, {501, "", "run"},
	} {
		w.Do(func() { status, body = c.status, c.body })
		got, err := "", w.post(w.Context())
		if connector.IsRejected(err) {
			got = "record"
		} else if err != nil {
			got = "run"
		}
		if got != c.want {
			t.Errorf("%d %s fails %q, want %q: %v", c.status, c.body, got, c.want, err)
		}
	}
}

func TestAnAnswerPastTheLimitIsRefusedUnread(t *testing.T) {
	w := newWorld(t, "")
	w.HandleFunc("/items", func(out http.ResponseWriter, _ *http.Request) { out.Header().Set("Content-Length", "200000000") })
	w.expectError(w.post(w.Context()), "limit of 128 MB")
}

func TestValuesStayValuesInPathsQueriesAndHeaders(t *testing.T) {
	w := newWorld(t, "")
	w.Answer("/", http.StatusOK, "")
	for value, want := range map[string]string{
		"a/b?c#d": "a%2Fb%3Fc%23d", "@evil.example": "@evil.example", "x\r\ny": "x%0D%0Ay", "%2e%2e": "%252e%252e", "é &": "%C3%A9%20&",
		"..": "", "/": "", ".": "", "": "", "../admin": "", `..\admin`: "",
	} {
		before := len(w.Requests(""))
		_, err := w.session.Call(w.Context(), connector.Call{Method: "DELETE", Path: "/items/{id}?a b=1", Args: append(text("id", value), text("q", "1&x=2")...)})
		if want != "" {
			w.must(err)
			w.expect("the requests", w.Sent("")[before:], "DELETE /items/"+want+"?a%20b=1&q=1%26x%3D2")
		} else if !connector.IsRejected(err) || len(w.Requests("")) > before {
			t.Errorf("%q in a path gave %v", value, err)
		}
	}
	if _, err := w.session.Call(w.Context(), connector.Call{Method: "POST", Headers: text("X-Note", "a\r\nX-Admin: 1")}); !connector.IsRejected(err) {
		t.Errorf("a line break in a header gave %v", err)
	}
}

func TestAValueStaysWithinItsQuotes(t *testing.T) {
	w := newWorld(t, "")
	w.Answer("/", http.StatusOK, "")
	for path, want := range map[string]string{
		"/People('{v}')": "/People('a%27%27b')", "/People?a='&$filter=A eq 'x' or B eq '{v}'": "/People?a='&$filter=A%20eq%20'x'%20or%20B%20eq%20'a%27%27b'",
		`/s?q=name:"{v}"`: "/s?q=name:%22a%27b%22", "/s?q='x' {v}": "/s?q='x'%20a%27b", "/query?q=SELECT Id FROM A WHERE (B='{v}')": "",
	} {
		before := len(w.Requests(""))
		_, err := w.session.Call(w.Context(), connector.Call{Method: "GET", Path: path, Args: text("v", "a'b")})
		if want != "" {
			w.expect("the requests", w.Sent("")[before:], "GET "+want)
		} else if !connector.IsRejected(err) {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestCredentialsThatAreRevokedFailTheRun(t *testing.T) {
	w, revoked, writes := newWorld(t, ""), false, true
	w.HandleFunc("/", func(out http.ResponseWriter, r *http.Request) {
		if revoked || r.URL.Path == "/items/private" || r.Method == http.MethodPost && !writes {
			out.WriteHeader(http.StatusForbidden)
		}
	})
	find := func(id string) error {
		_, err := w.session.Find(w.Context(), connector.Search{Entity: w.entity(), Match: text("id", id)})
		return err
	}
	post := func() error { return w.post(w.Context()) }
	expect := func(records int, call func() error) {
		t.Helper()
		failed, err := 0, call()
		for ; failed < 12 && connector.IsRejected(err); err = call() {
			failed++
		}
		if failed != records || errors.Is(err, connector.ErrCredentials) == (records == 12) {
			t.Errorf("%d records failed, want %d, and then: %v", failed, records, err)
		}
	}
	w.must(post())
	w.Do(func() { writes = false })
	expect(9, post)
	w.must(find("1"))
	expect(12, func() error { return find("private") })
	expect(9, post)
	w.Do(func() { revoked = true })
	expect(0, post)
}

func TestAnAnswerThatOnlyLooksLikeARefusalIsTriedAgain(t *testing.T) {
	for name, refuse := range map[string][]http.HandlerFunc{
		"GitHub's rate limit": {func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("X-RateLimit-Remaining", "0")
			out.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Unix()))
			out.WriteHeader(http.StatusForbidden)
		}},
		"a key that is still in use": {
			func(out http.ResponseWriter, _ *http.Request) { out.Header().Set("Content-Length", "9") },
			func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusConflict) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, tries := newWorld(t, ""), 0
			w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
				if tries++; tries <= len(refuse) {
					refuse[tries-1](out, r)
				}
			})
			w.must(w.post(w.Context()))
		})
	}
}

func TestABodyIsSentAsAFormIfTheHeadersSaySo(t *testing.T) {
	w := newWorld(t, "")
	w.Answer("/", http.StatusOK, "")
	_, err := w.session.Call(w.Context(), connector.Call{
		Method: "POST", Path: "/items", Headers: text("Content-Type", "application/x-www-form-urlencoded"), Body: []byte(`{"a":"x&y=\"","b":[{"c":1.50}],"d":null}`),
	})
	w.must(err)
	w.expect("the requests", w.Sent(""), "POST /items a=x%26y%3D%22&b%5B0%5D%5Bc%5D=1.50&d=")
}
