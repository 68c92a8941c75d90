package httpapi_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

// singleResponse is a response to every request for items. metadata holds JSON members, in which :N is the record
// count, and header is NAME: VALUE.
type singleResponse struct {
	paging, metadata, header string
	status                   int
}

func (r singleResponse) serve(t *testing.T, recordCount int) (*world, []string) {
	t.Helper()
	w, records := newWorld(t, "paging: "+cmp.Or(r.paging, "null")), webapi.Numbered(1, recordCount)
	body := "[" + strings.Join(records, ",") + "]"
	if r.metadata != "" {
		body = `{"items":` + body + "," + strings.ReplaceAll(r.metadata, ":N", ":"+strconv.Itoa(recordCount)) + "}"
	}
	w.HandleFunc("/items", func(out http.ResponseWriter, _ *http.Request) {
		if name, value, found := strings.Cut(r.header, ": "); found {
			out.Header().Set(name, value)
		}
		webapi.Write(out, cmp.Or(r.status, http.StatusOK), body)
	})
	return w, records
}

func TestUnknownPagingStyleIsAnError(t *testing.T) {
	for expected, response := range map[string]singleResponse{
		"Content-Range":          {status: http.StatusPartialContent, header: "Content-Range: items 0-2/250"},
		"206":                    {status: http.StatusPartialContent},
		"X-Ms-Continuationtoken": {header: "x-ms-continuationtoken: abc"},
		"Sforce-Locator":         {header: "Sforce-Locator: MTAw"},
		"X-Ms-Continuation":      {metadata: `"_count":N`, header: "x-ms-continuation: abc"},
		"X-Cursor-Id":            {metadata: `"total":N`, header: "X-Cursor-Id: abc"},
		"X-Result-Count":         {header: "X-Result-Count: 250"},
		"meta.weiter":            {metadata: `"meta":{"count":N,"weiter":"b2Zmc2V0PTM="}`},
		"metadata.continue":      {metadata: `"metadata":{"continue":"abc"}`},
		"exceededTransferLimit":  {metadata: `"exceededTransferLimit":true`},
		"LastEvaluatedKey":       {metadata: `"Count":3,"LastEvaluatedKey":{"id":{"N":"3"}}`},
		"weiter":                 {metadata: `"status":"ok","weiter":"b2Zmc2V0PTM="`},
		"numFound":               {metadata: `"numFound":250`},
		"finished":               {metadata: `"finished":false`},
		"limit":                  {metadata: `"limit":3`},
		"nothing at meta.next":   {paging: "{cursor: meta.next, param: c}", metadata: `"meta":{"position":"p3"}`},
		"nothing at items.-1.ID": {paging: "{cursor: items.-1.ID, param: c}", metadata: `"ok":true`},
	} {
		for _, recordCount := range []int{3, 100} {
			t.Run(fmt.Sprint(expected, recordCount), func(t *testing.T) {
				w, _ := response.serve(t, recordCount)
				_, _, err := w.scan(nil, 0)
				w.expectError(err, expected, "paging")
				_, err = w.session.Find(w.Context(), connector.Search{Entity: w.entity()})
				w.expectError(err, expected)
			})
		}
	}
}

func TestAnyUnrecognisedMetadataOfAFullPageIsAnError(t *testing.T) {
	for expected, response := range map[string]singleResponse{
		"X-Weiter": {header: "X-Weiter: abc"}, "weiter": {metadata: `"weiter":"smith"`},
	} {
		t.Run(expected, func(t *testing.T) {
			w, _ := response.serve(t, 100)
			_, _, err := w.scan(nil, 0)
			w.expectError(err, expected, "paging: none")
		})
	}
}

func TestSinglePageIsAccepted(t *testing.T) {
	for index, response := range []singleResponse{
		{},
		{header: "X-Request-Id: 7f3a9c"},
		{header: "X-RateLimit-Remaining: 59"},
		{header: "X-DNS-Prefetch-Control: off"},
		{header: "X-Timer: S1704445200.1,VS0,VE1"},
		{metadata: `"total":N`, header: "X-Per-Page: 500"},
		{metadata: `"meta":{"count":N,"page":1,"limit":500}`},
		{metadata: `"status":"ok","meta":{"request_id":"7f3a9c","generated_at":"2027-01-05T09:00:00Z","took":12}`},
		{metadata: `"exceededTransferLimit":false,"metadata":{"resourceVersion":"12","continue":""}`},
		{metadata: `"page":1,"per_page":500`},
		{metadata: `"next":null,"shard":"a1"`},
		{metadata: `"links":[{"rel":"self","href":"/items"}]`},
		{paging: "none", metadata: `"weiter":"a1"`},
		{paging: "{cursor: nextPageToken, param: c}", metadata: `"kind":"list","nextSyncToken":"a1"`},
		{paging: "{cursor: nextPageToken, param: c, more: none}", metadata: `"shard":"a1"`},
	} {
		for _, recordCount := range []int{0, 3, 100} {
			t.Run(fmt.Sprint(index, "/", recordCount), func(t *testing.T) {
				w, records := response.serve(t, recordCount)
				w.expectRest(nil, records)
			})
		}
	}
}

func TestNextRelationInLinkArrayIsFollowed(t *testing.T) {
	w := newWorld(t, "")
	w.script(map[string]string{
		"":    `{"items":[{"id":1}],"links":[{"rel":"self","href":"/items"},{"rel":"next","href":"/items?c=x"}]}`,
		"c=x": `{"items":[{"id":2}],"links":[{"rel":"self","href":"/items?c=x"}]}`,
	})
	w.expectRest(nil, webapi.Numbered(1, 2))
}

func TestZeroBasedPagesAreNeverReadFromPageOne(t *testing.T) {
	for name, metadata := range map[string]string{
		"total": `,"totalElements":N`, "count": `,"count":N`, "page count": `,"meta":{"count":P}`, "none": "",
	} {
		for _, recordCount := range []int{5, 20, 25} {
			t.Run(fmt.Sprint(name, recordCount), func(t *testing.T) {
				w, records := newWorld(t, paged("{page: page}")), webapi.Numbered(1, recordCount)
				w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
					page, _ := strconv.Atoi(r.URL.Query().Get("page"))
					items := records[min(page*10, recordCount):min(page*10+10, recordCount)]
					counts := strings.NewReplacer("N", strconv.Itoa(recordCount), "P", strconv.Itoa(len(items)))
					fmt.Fprintf(out, `{"items":[%s]%s}`, strings.Join(items, ","), counts.Replace(metadata))
				})
				_, _, err := w.scan(nil, 0)
				w.expectError(err, "start: 0")
				_, err = w.session.Find(w.Context(), connector.Search{Entity: w.entity()})
				w.expectError(err, "start: 0")
				w.connect(paged("{page: page, start: 0}"))
				w.expectRest(nil, records)
			})
		}
	}
}

func TestRecordCountBelowStableTotalIsAnError(t *testing.T) {
	const first, second = `{"total":4,"items":[{"id":1},{"id":2}]`, `{"total":4,"items":[{"id":3}]}`
	const empty = `{"total":4,"items":[]}`
	for paging, responses := range map[string]map[string]string{
		"link":        {"": first + `,"next":"?c=x"}`, "c=x": second},
		"{page: p}":   {"p=1": first + "}", "p=2": second, "p=3": `{"items":[]}`, "p=4": `{"items":[]}`},
		"{offset: o}": {"o=0": first + "}", "o=2": second, "o=3": empty, "o=5": empty},
	} {
		t.Run(paging, func(t *testing.T) {
			w := newWorld(t, paged(paging))
			w.script(responses)
			_, _, err := w.scan(nil, 0)
			w.expectError(err, "ends after 3 records", "has 4")
		})
	}
}

func TestLinkIsFollowedAsGivenAndStoredWithoutKeys(t *testing.T) {
	const key = "qWx7Zk2PpL0aa"
	const path = "/rest/" + key + "/items?status=open&status=awaiting_customer_response&appid=" + key
	w, records := newWorld(t, "entities: {items: '"+path+"'}"), webapi.Numbered(1, 6)
	w.HandleFunc("/rest/", func(out http.ResponseWriter, r *http.Request) {
		after, _ := strconv.Atoi(r.URL.Query().Get("after"))
		if after < 4 {
			out.Header().Set("Link", fmt.Sprintf("<%s&after=%d>; rel=next", path, after+2))
		}
		fmt.Fprintf(out, "[%s]", strings.Join(records[after:after+2], ","))
	})
	_, position, err := w.scan(nil, 3)
	w.must(err)
	w.expectRest(position, records[3:])
	w.expect("the requests", w.Sent(""),
		"GET "+path, "GET "+path+"&after=2", "GET "+path+"&after=2", "GET "+path+"&after=4")
	if strings.Contains(string(position), key) {
		t.Errorf("the position %q has the key", position)
	}
}

func TestPositionIsRefusedInListWithAnotherID(t *testing.T) {
	w, records := newWorld(t, "entities: {items: /9f8e7d6c5b4a/items}"), webapi.Numbered(1, 6)
	w.Handle("/{account}/items", webapi.Pages(&records, 2))
	_, position, err := w.scan(nil, 3)
	w.must(err)
	w.connect("entities: {items: /1a2b3c4d5e6f/items}")
	_, err = w.session.Scan(w.Context(), connector.Query{Entity: w.entity(), After: position})
	w.expectError(err, "path of items has changed")
}
