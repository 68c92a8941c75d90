package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// pagedAPI serves 100,000 orders, a page after each latency, and counts the posts that it gets.
type pagedAPI struct {
	pages   []string
	latency time.Duration
	posts   atomic.Int64
}

const apiRecords, apiPageSize, apiPosts = 100_000, 500, 10_000

func (b *bench) newAPI() *pagedAPI {
	rows := strings.Split(b.sql(b.source, "SELECT row_to_json(o) FROM orders100k o ORDER BY id"), "\n")
	a := &pagedAPI{}
	for from := 0; from < len(rows); from += apiPageSize {
		next := "null"
		if from+apiPageSize < len(rows) {
			next = strconv.Itoa(len(a.pages) + 1)
		}
		a.pages = append(a.pages, fmt.Sprintf(`{"data":[%s],"next":%s}`, strings.Join(rows[from:min(from+apiPageSize, len(rows))], ","), next))
	}
	return a
}

func (a *pagedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		a.posts.Add(1)
		_, _ = io.WriteString(w, `{"id":1}`)
		return
	}
	time.Sleep(a.latency)
	page, _ := strconv.Atoi(r.URL.Query().Get("after"))
	_, _ = io.WriteString(w, a.pages[page])
}

// request sends one, and reads its answer.
func (b *bench) request(method, url, body string) {
	r, err := http.NewRequestWithContext(b.ctx, method, url, strings.NewReader(body))
	if b.check(err); err != nil {
		return
	}
	answer, err := http.DefaultClient.Do(r)
	if b.check(err); err == nil {
		_, err = io.Copy(io.Discard, answer.Body)
		b.check(errors.Join(err, answer.Body.Close()))
	}
}

const (
	apiCopy = `name: bench
type: replication
connections:
  api: {url: %q, entities: {orders: {key: id, paging: {cursor: next, param: after}}}}
  lake: {url: "${DST}"}
source: api
target: lake
`
	apiMap = `name: bench
type: integration
connections: {shop: {url: "${SRC}"}, api: {url: %q}}
maps:
- name: orders
  query: {from: shop.orders100k, as: order, where: id <= %d}
  blocks: [{create: {into: api.invoices, set: {order: order.id, amount: order.amount}}}]
`
)

func (b *bench) apis() {
	api := b.newAPI()
	server := httptest.NewServer(api)
	defer server.Close()
	copied := b.yields("SELECT id, amount::numeric(12,2), status FROM orders", "SELECT id, amount::numeric(12,2), status FROM orders100k")
	for _, api.latency = range []time.Duration{0, 25 * time.Millisecond} {
		b.race(fmt.Sprintf("An API of %d records in pages of %d, each after %s, into PostgreSQL (bar: with latency, close to fetching alone)", apiRecords, apiPageSize, api.latency), copied,
			contender{name: "Sluice", needs: b.sluice, do: b.mapping(b.write("api-copy.yaml", fmt.Sprintf(apiCopy, server.URL)), 0)},
			contender{name: "fetching the pages and no more", needs: b.sluice, verify: func() {}, do: func() {
				for page := range api.pages {
					b.request(http.MethodGet, fmt.Sprint(server.URL, "/orders?after=", page), "")
				}
			}})
	}
	eachOnce := func() {
		if got := api.posts.Swap(0); got != apiPosts {
			b.fail("the API got %d posts, and should get %d", got, apiPosts)
		}
	}
	b.race(fmt.Sprintf("A Map that posts each of %d records, with a checkpoint after each", apiPosts), eachOnce,
		contender{name: "Sluice", needs: b.sluice, do: b.mapping(b.write("api-map.yaml", fmt.Sprintf(apiMap, server.URL, apiPosts)), 0)},
		contender{name: "a loop of posts, with no checkpoint", needs: b.sluice, do: func() {
			for id := range apiPosts {
				b.request(http.MethodPost, server.URL+"/invoices", fmt.Sprintf(`{"order":%d,"amount":19.99}`, id))
			}
		}})
}
