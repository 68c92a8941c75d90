package httpapi_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

var pagings = []string{"link", "{cursor: meta.next, param: after}", "{page: page, size: 500, size_param: limit}", "{offset: offset, size: 500, size_param: limit}"}

func paged(paging string) string { return "entities: {items: {paging: " + paging + "}}" }

func TestEveryPagingGivesEveryRecordThoughTheSizeIsCapped(t *testing.T) {
	for _, paging := range append(pagings, "{cursor: data.-1.id, param: after}", "null") {
		t.Run(paging, func(t *testing.T) {
			w, records := newWorld(t, paged(paging)), webapi.Numbered(1, 95)
			w.Handle("/items", webapi.Pages(&records, 10))
			w.expectRest(nil, records)
		})
	}
}

// script answers by the query, and with 404 to any other.
func (w *world) script(answers map[string]string) {
	w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
		if body, ok := answers[r.URL.RawQuery]; ok {
			webapi.Write(out, http.StatusOK, body)
		} else {
			http.NotFound(out, r)
		}
	})
}

func TestAListEndsOnlyWhereItDoes(t *testing.T) {
	const one, two = `{"id":1}`, `{"id":2}`
	for name, c := range map[string]struct {
		paging  string
		answers map[string]string
	}{
		"an empty page under a cursor": {"{cursor: next, param: c}", map[string]string{
			"": `{"data":[` + one + `],"next":"a+b"}`, "c=a%2Bb": `{"data":[],"next":"z"}`, "c=z": `{"data":[` + two + `],"next":""}`,
		}},
		"an empty numbered page": {"{page: p}", map[string]string{"p=1": "[" + one + "]", "p=2": "[]", "p=3": "[" + two + "]", "p=4": "[]", "p=5": "[]"}},
		"an empty page by offset": {"{offset: o}", map[string]string{
			"o=0": `{"items":[` + one + `],"has_more":true}`, "o=1": `{"items":[],"has_more":true}`,
			"o=2": `{"items":[` + two + `],"has_more":false}`,
		}},
		"404 past the last page": {"{page: p, start: 0}", map[string]string{"p=0": "[" + one + "]", "p=1": "[" + two + "]"}},
		"a flag":                 {"{cursor: data.-1.id, param: c}", map[string]string{"": `{"data":[` + one + `],"has_more":true}`, "c=1": `{"data":[` + two + `],"has_more":false}`}},
		"a next URL":             {"{next: links.next}", map[string]string{"": `{"data":[` + one + `],"links":{"next":"?p=2"}}`, "p=2": `{"data":[` + two + `],"links":{"next":null}}`}},
		"a next URL unasked":     {"null", map[string]string{"": `{"results":[` + one + `],"next":"/items?p=2"}`, "p=2": `{"results":[` + two + `],"next":null}`}},
		"OData unasked":          {"null", map[string]string{"": `{"value":[` + one + `],"@odata.nextLink":"items?$skiptoken='a b'"}`, "$skiptoken='a%20b'": "\uFEFF" + `{"value":[` + two + `]}`}},
		"HubSpot unasked":        {"null", map[string]string{"": `{"results":[` + one + `],"paging":{"next":{"after":"1","link":"?after=1"}}}`, "after=1": `{"results":[` + two + `]}`}},
		"a total that is none":   {"{by: link, total: none}", map[string]string{"": `{"data":[` + one + "," + two + `],"total":70}`}},
		"none":                   {"none", map[string]string{"": `{"data":[` + one + "," + two + `],"has_more":true}`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, paged(c.paging))
			w.script(c.answers)
			w.expectRest(nil, []string{one, two})
		})
	}
}

func TestAnAnswerThatIsNoWholeListIsAnError(t *testing.T) {
	for _, c := range []struct{ entity, body, want string }{
		{"{paging: {cursor: next, param: c}}", `{"data":[{"id":1}],"next":"same"}`, "never end"},
		{"{paging: {page: p}}", `[{"id":1},{"id":2}]`, "same page again"},
		{"{paging: {offset: o}}", `[{"n":1}]`, "same page again"},
		{"{}", `{"data":[{"id":1}],"meta":{"next_cursor":"a"}}`, "meta.next_cursor that more pages follow: set paging"},
		{"{}", `{"data":[{"id":1}],"hasMore":true}`, "set paging"},
		{"{}", `{"data":[{"id":1}],"total":2}`, "set paging"},
		{"{paging: {cursor: meta.nxt, param: c}}", `{"data":[{"id":1}],"meta":{"next":"a"}}`, "nothing at meta.nxt"},
		{"{paging: {cursor: next, param: c}}", `{"data":[{"id":1}],"next":null,"has_more":true}`, "nothing at next"},
		{"{records: data}", `{"data":[],"errors":[{"message":"quota"}]}`, "quota"},
		{"{}", `{"records":[{"id":1}],"offset":"itr1/rec1"}`, "by offset that more pages follow"},
		{"{records: data}", `{"message":"try later"}`, "no list at data"},
		{"{}", `{"a":[],"b":[]}`, "set records"},
		{"{}", `<!DOCTYPE html><title>Log in</title>`, "web page"},
		{"{}", ``, "empty"},
		{"{}", `[{"id":1},`, "not valid JSON"},
		{"{}", "[" + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + "]", "depth"},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := newWorld(t, "entities: {items: "+c.entity+"}")
			w.Answer("/items", http.StatusOK, c.body)
			_, _, err := w.scan(nil, 0)
			if w.expectError(err, c.want); connector.IsPassing(err) || connector.IsRejected(err) {
				t.Errorf("%v is not final", err)
			}
		})
	}
}

func TestACircleOfCursorsIsFoundAcrossResumes(t *testing.T) {
	w, served := newWorld(t, paged("{cursor: next, param: c}")), 0
	w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
		c, _ := strconv.Atoi(r.URL.Query().Get("c"))
		served++
		fmt.Fprintf(out, `{"data":[{"id":%d}],"next":%d}`, served, c%5+1)
	})
	var at connector.Position
	var err error
	for resumes := 0; err == nil && resumes < 50; resumes++ {
		_, at, err = w.scan(at, 2)
	}
	w.expectError(err, "never end")
}

func TestAResumeRepeatsAndSkipsNothingThoughTheListHasShifted(t *testing.T) {
	for _, paging := range pagings[2:] {
		for _, done := range []int{5, 40, 333} {
			for _, shift := range []int{0, 3, 25, -3, -25} {
				t.Run(fmt.Sprint(paging, done, shift), func(t *testing.T) {
					w, all := newWorld(t, paged(paging)), webapi.Numbered(1, 400)
					records := slices.Clone(all)
					w.Handle("/items", webapi.Pages(&records, 20))
					_, at, err := w.scan(nil, done)
					w.must(err)
					newcomers := webapi.Numbered(1001, 1000+shift)
					w.Do(func() { records = slices.Concat(newcomers, all[min(max(-shift, 0), done):]) })
					rest, _, err := w.scan(at, 0)
					w.must(err)
					w.expect("the records", slices.DeleteFunc(rest, func(r string) bool { return slices.Contains(newcomers, r) }), all[done:]...)
				})
			}
		}
	}
}

func TestAResumeAsksOnlyForItsOwnPageAgain(t *testing.T) {
	for _, paging := range pagings[:2] {
		t.Run(paging, func(t *testing.T) {
			w, records := newWorld(t, paged(paging)), webapi.Numbered(1, 40)
			w.Handle("/items", webapi.Pages(&records, 10))
			_, at, _ := w.scan(nil, 25)
			w.Do(func() { slices.Reverse(records[20:30]) })
			w.expectRest(at, slices.Concat(records[20:25], records[30:]))
			w.expect("the requests", w.Sent("")[3:], "GET /items?after=20", "GET /items?after=30")
		})
	}
}

func TestEqualRecordsWithNoKeyAreAllGiven(t *testing.T) {
	w, records := newWorld(t, paged("link")), slices.Repeat([]string{`{"n":1}`, `{"n":1}`, `{"n":2}`}, 9)
	w.Handle("/items", webapi.Pages(&records, 4))
	_, at, _ := w.scan(nil, 13)
	w.expectRest(at, records[13:])
}

func TestRecordsThatComeAndGoWhilePagingHideNoOther(t *testing.T) {
	w, records, sought := newWorld(t, paged("{offset: o}")), webapi.Numbered(1, 30), false
	w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.URL.Query().Get("o"))
		fmt.Fprintf(out, `{"total":%d,"items":[%s]}`, len(records), strings.Join(records[min(from, len(records)):min(from+10, len(records))], ","))
		switch {
		case from == 0 && len(records) == 30:
			records = records[3:]
		case from == 10 && len(records) == 27 && sought:
			records = slices.Concat([]string{`{"id":1}`, `{"id":2}`}, records)
		case from == 10:
			sought = true
		}
	})
	w.expectRest(nil, webapi.Numbered(1, 30))
}

func TestRecordsThatShareAnIDAreAllGiven(t *testing.T) {
	w, records := newWorld(t, paged("link")), []string{`{"id":1,"n":1}`, `{"id":1,"n":2}`, `{"id":1,"n":3}`, `{"id":1,"n":4}`, `{"id":1,"n":5}`}
	w.Handle("/items", webapi.Pages(&records, 2))
	_, at, _ := w.scan(nil, 3)
	w.expectRest(at, records[3:])
}

func TestPagesThatComeRoundAgainAreAnError(t *testing.T) {
	for name, page := range map[string]func(served int) string{
		"with the time": func(n int) string { return fmt.Sprintf(`[{"id":1,"now":%d},{"id":2}]`, n) },
		"in turn":       func(n int) string { return fmt.Sprintf(`[{"id":%d}]`, n%3) },
	} {
		t.Run(name, func(t *testing.T) {
			w, served := newWorld(t, paged("{page: p, start: 1}")), 0
			w.HandleFunc("/items", func(out http.ResponseWriter, _ *http.Request) {
				served++
				fmt.Fprint(out, page(served))
			})
			_, _, err := w.scan(nil, 0)
			w.expectError(err, "same page again")
		})
	}
}

func TestAListThatEndsFarShortOfItsTotalIsAnError(t *testing.T) {
	w := newWorld(t, "")
	w.script(map[string]string{"": `{"total_count":9,"items":[{"id":1}],"next":"?p=2"}`, "p=2": `{"total_count":9,"items":[{"id":2}]}`})
	_, _, err := w.scan(nil, 0)
	w.expectError(err, "ends after 2 records", "total_count")
}

func TestAScanMissesAndRepeatsNothingWhenRecordsGoAndNoTotalShowsIt(t *testing.T) {
	for _, paging := range []string{"{page: page}", "{offset: offset}", "link"} {
		// So many of the first records go, just before the request for some page.
		for _, c := range []struct{ gone, page int }{{1, 2}, {20, 2}, {3, 15}, {1, 31}, {20, 31}, {250, 29}, {560, 29}} {
			t.Run(fmt.Sprint(paging, c), func(t *testing.T) {
				w, all := newWorld(t, paged(paging)), webapi.Numbered(1, 601)
				records := all
				w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
					page, _ := strconv.Atoi(r.URL.Query().Get("page"))
					from, _ := strconv.Atoi(r.URL.Query().Get("offset"))
					if from += max(page-1, 0) * 20; from == (c.page-1)*20 {
						records = all[c.gone:]
					}
					if from+20 < len(records) {
						out.Header().Set("Link", fmt.Sprintf("<?page=%d>; rel=next", from/20+2))
					}
					fmt.Fprintf(out, "[%s]", strings.Join(records[min(from, len(records)):min(from+20, len(records))], ","))
				})
				w.expectRest(nil, all)
			})
		}
	}
}

func TestRecordsThatStayInAShrinkingListAreNotGivenAgain(t *testing.T) {
	w, all := newWorld(t, paged("{page: page}")), webapi.Numbered(1, 400)
	records := all
	w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("page") == "16" {
			records = slices.Concat(all[:5], all[295:])
		}
		webapi.Pages(&records, 20)(out, r)
	})
	w.expectRest(nil, all)
}

func TestAResumeThatLinksToAPageByNumberDoesNotSkipWhatHasMovedUp(t *testing.T) {
	w, records := newWorld(t, ""), webapi.Numbered(1, 700)
	w.HandleFunc("/items", func(out http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.URL.Query().Get("offset"))
		to := min(from+50, len(records))
		if to < len(records) {
			out.Header().Set("Link", fmt.Sprintf("<?offset=%d>; rel=next", to))
		}
		fmt.Fprintf(out, "[%s]", strings.Join(records[from:to], ","))
	})
	_, at, _ := w.scan(nil, 300)
	w.Do(func() { records = records[300:] })
	_, _, err := w.scan(at, 0)
	w.expectError(err, "place in it is lost")
}
