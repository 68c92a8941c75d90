package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

const apiOrders, apiSecret, apiRowData = 60, "CANARY/a+b", "ROWDATA"

// billing is examples/billing: a paged, rate-limited API, a database and a second API, whose invoice for order 25 meets a trouble once.
type billing struct {
	*user
	shop, books *webapi.API
}

func newBilling(t *testing.T, trouble func(b billing, out http.ResponseWriter, r *http.Request)) billing {
	t.Helper()
	b, db := billing{shop: webapi.Start(t), books: webapi.Start(t)}, testenv.SQLite(t)
	db.Exec("CREATE TABLE customers (id INTEGER PRIMARY KEY, account TEXT); INSERT INTO customers VALUES (0, 'A-0'), (1, 'A-1')")
	var orders []string
	for id := 1; id <= apiOrders; id++ {
		orders = append(orders, fmt.Sprintf(`{"id":%d,"customer_id":%d,"updated_at":"2020-01-01T00:00:00Z","lines":[{"sku":"%s","price":0.10,"quantity":3}]}`, id, id%2, apiRowData))
	}
	limited, troubled := false, false
	b.shop.HandleFunc("GET /orders", func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("after") && !limited {
			limited = true
			out.Header().Set("Retry-After", "1")
			out.WriteHeader(http.StatusTooManyRequests)
			return
		}
		webapi.Pages(&orders, 10)(out, r)
	})
	b.books.HandleFunc("POST /invoices", func(out http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"order":25,`) && !troubled {
			troubled = true
			trouble(b, out, r)
			return
		}
		webapi.Write(out, http.StatusCreated, `{"id":"in_1"}`)
	})
	b.books.Answer("POST /invoices/in_1/lines", http.StatusNoContent, "")
	b.user = newUser(t).with("SHOP_URL="+b.shop.URL, "SHOP_TOKEN="+apiSecret, "BOOKS_URL="+b.books.URL, "BOOKS_KEY="+apiSecret, "CRM_URL="+db.URL)
	b.write("billing.yaml", read(t, filepath.Join(testenv.Root(), "examples", "billing", "billing.yaml")))
	return b
}

// expectEachOnce checks that the second API has had every order, and only the troubled one twice, under one key.
func (b billing) expectEachOnce() {
	b.t.Helper()
	invoices, keys := b.books.Requests("POST /invoices?"), map[string]string{}
	for _, r := range invoices {
		if key, repeated := keys[r.Body]; repeated && (key != r.Key() || !strings.Contains(r.Body, `"order":25,`)) {
			b.t.Errorf("%s was sent again, under the keys %s and %s", r.Body, key, r.Key())
		}
		keys[r.Body] = r.Key()
	}
	equal(b.t, "the first invoice", invoices[0].Body, `{"order":1,"account":"A-1"}`)
	equal(b.t, "the count of orders", len(keys), apiOrders)
	equal(b.t, "the count of invoices", len(invoices), apiOrders+1)
	lines := b.books.Requests("POST /invoices/")
	equal(b.t, "the count of lines", len(lines), apiOrders)
	equal(b.t, "the first line", lines[0].Body, `{"sku":"ROWDATA","amount":0.30}`)
}

// expectNowhere looks through the state folder, or a part of it.
func (u *user) expectNowhere(text, folder string) {
	u.t.Helper()
	must(u.t, filepath.WalkDir(filepath.Join(u.home, folder), func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			u.t.Errorf("%s holds %s", path, text)
		}
		return nil
	}))
}

func TestAMapBetweenAPIsSendsEachRecordOnceAcrossAStop(t *testing.T) {
	t.Parallel()
	b := newBilling(t, func(_ billing, out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Retry-After", "4")
		webapi.Write(out, http.StatusTooManyRequests, r.RequestURI)
	})
	p := b.start("run", "billing.yaml", "--json")
	testenv.Await(t, "the pause", func() bool { return len(b.books.Requests("POST /invoices?")) == 25 })
	p.signal(os.Interrupt)
	equal(t, "the count at the stop", p.exits(exitStopped).run().Processed, 24)
	equal(t, "the count after it", b.sluice(exitCompleted, "run", "billing.yaml", "--resume", "--json").run().Processed, apiOrders-24)
	b.expectEachOnce()
	if invoices := b.books.Requests("POST /invoices?"); invoices[25].At.Sub(invoices[24].At).Seconds() < 4 {
		t.Error("the resume did not wait for Retry-After")
	}
	equal(t, "the count of a later run", b.sluice(exitCompleted, "run", "billing.yaml", "--json").run().Processed, 0)
	b.expectNowhere("CANARY", "")
	b.expectNowhere(apiRowData, "temporal")
}

func TestPostInFlightAtSIGKILLIsKeptInDoubt(t *testing.T) {
	t.Parallel()
	b := newBilling(t, func(b billing, _ http.ResponseWriter, r *http.Request) { b.books.Hold(r) })
	p := b.start("run", "billing.yaml")
	testenv.Await(t, "the call", func() bool { return len(b.books.Requests("POST /invoices?")) == 25 })
	p.kill()
	equal(t, "the failed count", b.sluice(exitFailedRecords, "run", "billing.yaml", "--json").run().Failed, 1)
	contains(t, b.sluice(exitCompleted, "failed", "billing").stdout.String(), "in doubt")
	b.sluice(exitCompleted, "run", "billing.yaml")
	equal(t, "the invoice count", len(b.books.Requests("POST /invoices?")), apiOrders)
	b.sluice(exitCompleted, "reprocess", "billing")
	b.expectNowhere("CANARY", "")
	equal(t, "the invoice count after reprocess", len(b.books.Requests("POST /invoices?")), apiOrders+1)
}

func TestIdempotentPostIsRepeatedUnderItsKeyAfterSIGKILL(t *testing.T) {
	t.Parallel()
	b := newBilling(t, func(b billing, _ http.ResponseWriter, r *http.Request) { b.books.Hold(r) })
	text := read(t, filepath.Join(b.dir, "billing.yaml"))
	b.write("billing.yaml", strings.Replace(text, "${BOOKS_URL}", "${BOOKS_URL}\n    idempotent: true", 1))
	p := b.start("run", "billing.yaml")
	testenv.Await(t, "the call", func() bool { return len(b.books.Requests("POST /invoices?")) == 25 })
	p.kill()
	equal(t, "the count", b.sluice(exitCompleted, "run", "billing.yaml", "--json").run().Processed, apiOrders)
	b.expectEachOnce()
}

func TestCopyReadsAnAPIAndKeepsItsPasswordOutOfSight(t *testing.T) {
	t.Parallel()
	u, api, db, records := newUser(t), webapi.Start(t), testenv.SQLite(t), webapi.Numbered(1, 25)
	api.HandleFunc("/people", func(out http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "CANARY-right" {
			webapi.Write(out, http.StatusUnauthorized, password+" is wrong")
			return
		}
		webapi.Pages(&records, 10)(out, r)
	})
	as := func(password string) string {
		return strings.Replace(api.URL, "//", "//ann:"+password+"@", 1) + "/people"
	}
	refused := u.sluice(exitFailed, "copy", as("CANARY-wrong"), db.URL)
	malformed := u.sluice(exitInvalid, "copy", as(apiSecret), db.URL)
	copied := u.sluice(exitCompleted, "copy", as("CANARY-right"), db.URL)
	db.Expect("SELECT count(*) FROM people", "25")
	contains(t, refused.stdout.String()+refused.stderr.String(), "credentials were refused", "xxxxx is wrong")
	for _, p := range []*process{refused, malformed, copied} {
		if output := p.stdout.String() + p.stderr.String(); strings.Contains(strings.ToUpper(output), "CANARY") {
			t.Errorf("the password is in %s", output)
		}
	}
	u.expectNowhere("CANARY", "")
}

func TestCopyStoresNoKeyFromItsURL(t *testing.T) {
	t.Parallel()
	u, api, db, records := newUser(t), webapi.Start(t), testenv.SQLite(t), webapi.Numbered(1, 25)
	api.Handle("/people/", webapi.Pages(&records, 10))
	source := strings.Replace(api.URL, "//", "//CANARY:X@", 1) + "/people/CANARY7f3a9c?code=CANARY-code"
	u.sluice(exitCompleted, "copy", source, db.URL)
	db.Expect("SELECT count(*) FROM people", "25")
	u.expectNowhere("CANARY", "")
	u.expectNowhere("canary", "")
}

func TestUnknownPagingFailsCopyVerifyAndCheckUntilDeclared(t *testing.T) {
	t.Parallel()
	u, api, db := newUser(t), webapi.Start(t), testenv.SQLite(t)
	api.Answer("/people", http.StatusOK, `{"Items":[{"id":1}],"LastEvaluatedKey":{"id":1}}`)
	source := api.URL + "/people"
	const records = "--source-option=records=Items"
	u.sluice(exitCompleted, "copy", source, db.URL, records, "--source-option=paging=none")
	db.Expect("SELECT count(*) FROM people", "1")
	u.write("people.yaml", "name: people\ntype: integration\nconnections: {api: {url: '"+api.URL+"', records: Items}}\n"+
		"maps: [{name: m, query: {from: api.people, as: r}, blocks: [{let: {id: r.id}}]}]")
	for _, args := range [][]string{
		{"copy", source, db.URL, records}, {"verify", source, db.URL, records}, {"run", "people.yaml"},
	} {
		p := u.sluice(exitFailed, args...)
		contains(t, p.stdout.String()+p.stderr.String(), "LastEvaluatedKey", "paging: none")
	}
	p := u.sluice(exitInvalid, "check", "people.yaml")
	contains(t, p.stdout.String()+p.stderr.String(), "LastEvaluatedKey")
}
