// Package webapi is an HTTP API for tests to read and write.
package webapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Request is one that the API has had.
type Request struct {
	// Line is the method and the URI, as sent.
	Line   string
	Body   string
	Header http.Header
	At     time.Time
}

// Key returns its Idempotency-Key.
func (r Request) Key() string { return r.Header.Get("Idempotency-Key") }

// API serves one request at a time, so its handlers need no locks.
type API struct {
	*http.ServeMux
	URL string

	mu       sync.Mutex
	requests []Request
}

// Start serves until the test ends. It keeps no connection open, so it leaves no goroutine in its clients.
func Start(t testing.TB) *API {
	a := &API{ServeMux: http.NewServeMux()}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		a.Do(func() {
			a.requests = append(a.requests, Request{Line: r.Method + " " + r.RequestURI, Body: string(body), Header: r.Header, At: time.Now()})
			a.ServeHTTP(w, r)
		})
	}))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	t.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

// Do runs between two requests.
func (a *API) Do(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

// Hold keeps a handler from answering until its client has gone, and lets other requests through meanwhile.
func (a *API) Hold(r *http.Request) {
	a.mu.Unlock()
	defer a.mu.Lock()
	<-r.Context().Done()
}

// Requests returns those so far whose lines have a prefix.
func (a *API) Requests(prefix string) (requests []Request) {
	a.Do(func() {
		requests = slices.DeleteFunc(slices.Clone(a.requests), func(r Request) bool { return !strings.HasPrefix(r.Line, prefix) })
	})
	return requests
}

// Sent returns the same as each line and its body.
func (a *API) Sent(prefix string) (lines []string) {
	for _, r := range a.Requests(prefix) {
		lines = append(lines, strings.TrimSpace(r.Line+" "+r.Body))
	}
	return lines
}

// Answer has a pattern always get one answer.
func (a *API) Answer(pattern string, status int, body string) {
	a.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { Write(w, status, body) })
}

// Write sends an answer.
func Write(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// Numbered returns the records with the ids from one number to another.
func Numbered(from, to int) (records []string) {
	for id := from; id <= to; id++ {
		records = append(records, fmt.Sprintf(`{"id":%d}`, id))
	}
	return records
}

// Pages lists records under data, at most size at a time. It takes page, offset or after, and gives meta.next and a Link header.
func Pages(records *[]string, size int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		from, _ := strconv.Atoi(cmp.Or(query.Get("offset"), query.Get("after")))
		if page, err := strconv.Atoi(query.Get("page")); err == nil {
			from = max(page-1, 0) * size
		}
		from = min(from, len(*records))
		to, next := min(from+size, len(*records)), "null"
		if to < len(*records) {
			next = strconv.Itoa(to)
			query.Set("after", next)
			w.Header().Set("Link", fmt.Sprintf(`<%s>; rel="first", <%[1]s?%s>; rel="next"`, r.URL.Path, query.Encode()))
		}
		Write(w, http.StatusOK, fmt.Sprintf(`{"data": [%s], "meta": {"next": %s}}`, strings.Join((*records)[from:to], ", "), next))
	}
}
