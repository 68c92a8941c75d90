package replication_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/replication"
	"github.com/sluice/sluice/internal/testenv/webapi"
)

var fromAPI = []pair{{"api", "postgres"}, {"api", "mysql"}, {"api", "sqlite"}}

// serve makes the source an API whose entity items has those keys, and lists the records two at a time.
func (w *world) serve(keys string, records *[]string) *webapi.API {
	api := webapi.Start(w.T)
	api.Handle("/items", webapi.Pages(records, 2))
	w.inlet, w.sourceKeys = api.URL, ", entities: {items: {"+keys+"}}"
	return api
}

// eachPage keeps pages from being written together.
const eachPage = "records_per_activity: 1\n"

func TestFieldsThatAppearOrChangeOnALaterPageArriveWhole(t *testing.T) {
	each(t, fromAPI, func(w *world) {
		records := []string{
			`{"id":1,"n":1,"code":7,"late":null,"never":null}`, `{"id":2,"n":2,"code":8}`,
			`{"id":3,"n":2.5,"code":"007","late":9007199254740993}`, `{"id":"x","tags":["a"]}`, `{"id":5,"n":1,"n":2}`,
		}
		api := w.serve("", &records)
		w.sync(eachPage).completes(5, 1)
		w.dst.Expect("SELECT id, code, late, never FROM items ORDER BY id", "1|7|∅|∅", "2|8|∅|∅", "3|007|9007199254740993|∅", "x|∅|∅|∅")
		w.dst.Expect("SELECT tags FROM items WHERE id = 'x' OR n * 2 = 5 ORDER BY id", "∅", `["a"]`)
		if w.expectFailures(`"n" is given twice`); w.way == straight && len(api.Requests("")) != 3 {
			w.Errorf("the API was read as %q, want each page once", api.Sent(""))
		}

		api.Do(func() { records = []string{`{"id":1,"n":4}`} })
		w.sync("").completes(1, 0)
		w.dst.Expect("SELECT id, code FROM items WHERE id < '3' ORDER BY id", "1|∅", "2|8")
	})
}

func TestAnAPIsRowsAreDeletedOnlyAfterAWholeList(t *testing.T) {
	each(t, fromAPI[2:], func(w *world) {
		const mirror = eachPage + "deletes: mirror"
		records := webapi.Numbered(1, 6)
		api := w.serve("key: id", &records)
		api.Answer("/broken", http.StatusOK, `{"data":[{"id":2}],"has_more":true}`)
		w.sync(mirror).completes(6, 0)
		api.Do(func() { records = append(records[1:], `{"id":"seven"}`) })
		w.sync(mirror)
		w.dst.Expect("SELECT id FROM items ORDER BY 1", "2", "3", "4", "5", "6", "seven")
		api.Do(func() { records = nil })
		w.sync(mirror).fails("max_deletes")
		w.sourceKeys = ", entities: {items: /broken}"
		w.sync(mirror).fails("set paging")
		w.dst.Expect("SELECT count(*) FROM items", "6")
	})
}

func TestRecordsWithNoKeyAreNotDoubled(t *testing.T) {
	each(t, fromAPI[2:], func(w *world) {
		records := []string{`{"a":1}`, `{"a":1}`, `{"a":2}`}
		api := w.serve("", &records)
		w.sync(eachPage).completes(3, 0)
		api.Do(func() { records = append(records, `{"a":3,"b":true}`) })
		w.sync(eachPage).completes(4, 0)
		w.dst.Expect("SELECT a, b FROM items ORDER BY a", "1|∅", "1|∅", "2|∅", "3|1")
	})
}

func TestNetChangeAsksAnAPIOnlyForWhatChanged(t *testing.T) {
	for stamp, since := range map[string]string{`"2020-01-0%dT12:00:00Z"`: "2020-01-03T11%3A59%3A59%2B00%3A00", `"2020-01-0%d"`: "2020-01-02", "10%d": "102"} {
		t.Run(fmt.Sprint(len(since)), func(t *testing.T) {
			each(t, fromAPI[2:], func(w *world) {
				const settings = "entities: [{name: items, net_change: at, lookback: 0}]"
				version := func(id, day int) string { return fmt.Sprintf(`{"id":%d,"v":%d,"at":`+stamp+"}", id, day, day) }
				records := []string{version(1, 1), version(2, 3), version(3, 2)}
				api := w.serve("key: id, since_param: changed", &records)
				w.sync(settings).completes(3, 0)
				before := len(api.Requests(""))
				api.Do(func() { records = []string{version(1, 4), version(3, 2)} })
				w.sync(settings).completes(1, 0)
				w.dst.Expect("SELECT v FROM items ORDER BY id", "4", "3", "2")
				if sent := slices.Compact(api.Sent("")[before:]); len(sent) != 1 || sent[0] != "GET /items?changed="+since {
					w.Errorf("the second run asked %q", sent)
				}
			})
		})
	}
}

func TestAnAPIIsCheckedVerifiedAndExported(t *testing.T) {
	eachWay(t, fromAPI[2:], ways[:1], func(w *world) {
		records := []string{`{"id":1,"card_number":"4"}`, `{"id":2}`, `{"id":3,"late":"x"}`}
		w.serve("since_param: changed", &records)
		outlines, err := w.job("").Check(w.Context())
		if err != nil || !strings.Contains(fmt.Sprint(outlines[0].Notes), "only with net_change") || len(outlines[0].Columns) != 2 || outlines[0].Key[0] != "id" {
			w.Errorf("check gave %+v, %v", outlines, err)
		}
		w.sync("entities: [{name: items, exclude_columns: card_nubmer}]").fails("card_number")
		w.sync("").completes(3, 0)
		w.dst.Exec("UPDATE items SET late = 'y' WHERE id = 3")
		err = w.job("").Verify(w.Context(), 10, func(v replication.Verdict) {
			if v.Differences() != 1 {
				w.Errorf("verify gave %+v", v)
			}
		})
		w.dst, w.outlet = nil, "file:out.csv"
		w.sync("").completes(3, 0)
		if got, _ := os.ReadFile(filepath.Join(w.dir, "out.csv")); err != nil || strings.Join(strings.Fields(string(got)), " ") != "id,card_number,late 1,4, 2,, 3,,x" {
			w.Errorf("the file is %q, %v", got, err)
		}
	})
}

func TestARecordThatMovesDuringAPassKeepsItsRow(t *testing.T) {
	each(t, fromAPI, func(w *world) {
		const mirror = "deletes: mirror"
		records, moves := webapi.Numbered(1, 8), false
		api := w.serve("key: id, path: /moving", &records)
		api.HandleFunc("/moving", func(out http.ResponseWriter, r *http.Request) {
			if moves && r.URL.Query().Has("after") { // it is sorted by the latest change
				records, moves = slices.Concat(records[6:], records[:6]), false
			}
			webapi.Pages(&records, 2)(out, r)
		})
		w.sync(mirror).completes(8, 0)
		api.Do(func() { records, moves = records[1:], true })
		w.sync(mirror)
		w.dst.Expect("SELECT min(id), count(*) FROM items", "2|7")
	})
}

func TestASpoolHasNoNameToBeLeftUnder(t *testing.T) {
	eachWay(t, fromAPI[2:], ways[:1], func(w *world) {
		const marker = "only in this spool"
		records := slices.Repeat([]string{`{"a":"` + strings.Repeat(marker, 1000) + `"}`}, 3)
		w.serve("", &records)
		w.sync("").completes(3, 0)
		api := w.serve("path: /watched", &records)
		api.HandleFunc("/watched", func(out http.ResponseWriter, r *http.Request) {
			named, _ := filepath.Glob(filepath.Join(os.TempDir(), "sluice-spool*"))
			inFolders, _ := filepath.Glob(filepath.Join(os.TempDir(), "sluice-spool*", "*"))
			for _, path := range append(named, inFolders...) {
				if content, _ := os.ReadFile(path); strings.Contains(string(content), marker) {
					w.Errorf("%s holds the records", path)
				}
			}
			webapi.Pages(&records, 2)(out, r)
		})
		if err := w.job("").Verify(w.Context(), 10, func(v replication.Verdict) {
			if v.Differs() || v.Problem != "" {
				w.Errorf("verify gave %+v", v)
			}
		}); err != nil {
			w.Error(err)
		}
	})
}
