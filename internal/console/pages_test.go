package console

import (
	"context"
	"encoding/csv"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/workflows/wire"
)

func TestUsersTextStaysText(t *testing.T) {
	const text = `=1"'></textarea><script>alert(1)</script>`
	v := newVisitor(t, "").as(access.Admin)
	s := v.Control.Store
	must(t, s.Announce(t.Context(), store.Process{ID: "agent", Agent: "default"}))
	v.apply(replication("shop", fmt.Sprintf("entities: [{name: n, where: %q}] # %s", text, text)))
	ran(t, s, "r1", morning, wire.InProgress)
	must(t, s.Report(t.Context(), "r1", store.Report{Doing: text, Fault: text, Step: store.Step{Step: wire.Step{Name: text, Details: text, Result: wire.FatalError}}}))
	must(t, s.NoteStop(t.Context(), "r1", store.Stop{At: morning, By: text, Reason: text}))
	must(t, s.Shelf("shop", text, "r1").Hand(t.Context(), "1", step.Handover{Serial: "1", Failures: []step.Failure{{
		Block: text, Reason: text, Key: text, Columns: []string{text}, Values: record.Encode(nil, record.NewText(text)),
	}}}))
	look := func(paths ...string) {
		for _, path := range paths {
			page := v.send("GET " + path).Body.String()
			contains(t, page, "&lt;script&gt;alert(1)")
			lacks(t, page, "<script>", `=1"'`, "ZgotmplZ", " style=")
		}
	}
	look("/solutions", "/solutions/shop", "/solutions/shop/failed", "/history", "/runs/r1")
	_, err := history.End(t.Context(), s, wire.Run{ID: "r1", Result: wire.Stopped})
	must(t, err)
	escaped := url.QueryEscape(text)
	look("/solutions/shop/revisions", "/solutions/shop/history", "/runs/r1", "/solutions?q="+escaped, "/history?solution="+escaped, "/runs/"+escaped)

	rows, err := csv.NewReader(strings.NewReader(v.page("/history.csv"))).ReadAll()
	must(t, err)
	equal(t, "the stopper and the reason", [2]string(rows[1][11:13]), [2]string{"'" + text, "'" + text})
}

func TestTheExportGivesASpreadsheetNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "a-b, c=d": "a-b, c=d", "=A1": "'=A1", "+1": "'+1", "-1": "'-1", "@x": "'@x", "＝1": "'＝1", "  =1": "'  =1", "\tx": "'\tx",
		"a;=1": "a;'=1", "a\n\"+1": "a\n'\"+1", "\ufeff=1": "'\ufeff=1", "a;;=1": "a;;'=1",
	} {
		equal(t, "the cell", asText(text), want)
	}
}

func TestTheHistoryIsFilteredByTheViewersDaysAndExportedWhole(t *testing.T) {
	v := newVisitor(t, "").as(access.Viewer)
	v.apply(replication("shop", ""))
	contains(t, v.page("/history"), "No runs yet")
	const runs = 1100 // which is over a page of the export, at one an hour
	must(t, v.Control.Store.Atomically(t.Context(), "test", func(tx *store.Store) error {
		must(t, tx.AddRun(t.Context(), store.Run{Fault: "CANARY", ID: "r0", Solution: "shop", Agent: "default", StartedAt: wire.Time{Time: morning}}))
		_, err := tx.AmendRun(t.Context(), "r0", func(run *store.Run) []store.Mail {
			run.Result, run.Details = wire.FatalError, run.Fault
			return nil
		})
		for i := 1; i < runs; i++ {
			ran(t, tx, fmt.Sprint("r", i), morning.Add(time.Duration(i)*time.Hour), []wire.Result{wire.Stopped, wire.FatalError}[i%2])
		}
		return err
	}))
	export := v.page("/history.csv")
	equal(t, "the export's lines", strings.Count(export, "\n"), 1+runs)
	lacks(t, export, "CANARY") // a viewer is one on its later pages too

	page := v.page("/solutions/shop/history?from=2027-01-06&to=2027-01-06&zone=Asia/Tokyo&result=Stopped")
	equal(t, "the rows", strings.Count(page, `id="run-`), 12)
	contains(t, page, `"run-r6"`, `"run-r28"`) // 15:00 UTC is midnight there
	equal(t, "the filtered export's lines", strings.Count(v.page(addressIn(page, `id="export" class="button"`)), "\n"), 1+12)
	contains(t, v.page(addressIn(v.page("/history"), `rel="next"`)), `"run-r1049"`, "First page")
	contains(t, v.page("/history?from=soon"), "is not a day")
	contains(t, v.page("/history?from=2027-01-07&to=2027-01-06"), "From is after")
	lacks(t, v.page("/history?cursor=x"), "No runs yet")
	v.expect(http.StatusUnprocessableEntity, "GET /history.csv?result=Fine")

	var stop context.CancelFunc
	v.Closing, stop = context.WithCancel(t.Context())
	stop()
	defer func() { equal[any](t, "the end of an export as the Cloud stops", recover(), http.ErrAbortHandler) }()
	v.send("GET /history.csv")
}

func addressIn(page, attributes string) string {
	return html.UnescapeString(regexp.MustCompile(attributes + ` href="([^"]*)"`).FindStringSubmatch(page)[1])
}

func TestSolutionsAreSearchedAndPaged(t *testing.T) {
	v := newVisitor(t, "").as(access.Operator)
	contains(t, v.page("/solutions"), "No Solutions yet", "Ask an admin")
	texts := []string{replication("shop", "agent: plant")}
	for i := range rowsOnPage + 1 {
		texts = append(texts, replication(fmt.Sprintf("copy-%02d", i), ""))
	}
	v.apply(texts...)
	ran(t, v.Control.Store, "r1", morning, wire.Stopped)
	names := func(page string) (names string) {
		for _, row := range regexp.MustCompile(`id="solution-(.*?)"`).FindAllStringSubmatch(page, -1) {
			names += row[1] + " "
		}
		return names
	}
	equal(t, "the second page", names(v.page(addressIn(v.page("/solutions"), `rel="next"`))), "copy-50 shop ")
	for query, want := range map[string]string{"q=49+COPY": "copy-49 ", "q=plant": "shop ", "result=Stopped": "shop ", "q=copy&result=Stopped": "", "q=%25": ""} {
		equal(t, query, names(v.page("/solutions?"+query)), want)
	}

	// Resume is offered for as long as it would be accepted.
	contains(t, v.page("/solutions/shop"), `id="resume"`)
	v.apply(replication("shop", "entities: [other]"))
	lacks(t, v.page("/solutions/shop"), `id="resume"`)

	tag := v.send("GET /solutions", scriptHeader, "1").Header().Get("ETag")
	v.expect(http.StatusNotModified, "GET /solutions", scriptHeader, "1", "If-None-Match", tag)
}

func TestTheEditorSavesRevisionsAndLosesNothing(t *testing.T) {
	v := newVisitor(t, "").as(access.Admin)
	text := "\n" + replication("shop", "")
	equal(t, "the new page", v.send("POST /new", "source", strings.ReplaceAll(text, "\n", "\r\n")).Header().Get("Location"), "/solutions/shop")
	contains(t, html.UnescapeString(v.page("/solutions/shop")), ">\n"+text+"</textarea>") // a parser drops the first line break
	contains(t, v.expect(http.StatusConflict, "POST /new", "source", text), "the name shop is taken", `data-line="2"`)
	v.expect(http.StatusSeeOther, "POST /solutions/shop", "revision", "1", "source", text+"# theirs")
	contains(t, v.expect(http.StatusConflict, "POST /solutions/shop", "revision", "1", "source", text+"# mine"), "# mine", "is at revision 2")
	for source, words := range map[string]string{
		text + "ownre: x":                  `data-line="7"`,
		replication("other", ""):           "the name must stay shop",
		text + "# postgres://a:b@db/shop":  "which would be stored",
		strings.Repeat("\n", 1<<20) + text: "the limit of 1 MB",
	} {
		contains(t, v.expect(http.StatusUnprocessableEntity, "POST /solutions/shop", "revision", "2", "source", source, scriptHeader, "1"), words)
	}
	v.expect(http.StatusRequestEntityTooLarge, "POST /solutions/shop/stop", "reason", strings.Repeat("x", largestForm))
	contains(t, v.page("/solutions/shop?revision=1"), "This is revision 1", `name="revision" value="2"`)
	for _, example := range examples {
		contains(t, v.page("/new?template="+example.Path), "No errors.", "type: "+example.Path)
	}
	v.expect(http.StatusNotFound, "GET /new?template=../pages/login")
}

func TestEveryKindOfBlockIsDrawn(t *testing.T) {
	file, err := definition.Parse("", []byte(`{name: a, type: integration, connections: {db: {url: "sqlite:a.db"}}, maps: [{name: m, query: {from: db.t, as: r}, blocks: [
		{fetch: {from: db.u, as: u, blocks: [{if: u.a, then: [break], else: [{fail: u.b}]}]}},
		{for_each: {in: r.list, as: e, blocks: [{delete: {into: db.v, match: {id: e}}, on_error: ignore}]}},
		{let: {x: 1}}, {execute: {connection: db, sql: "VACUUM"}}, {wait: {until: r.at}}, exit]}]}`))
	must(t, err)
	var outline func([]box) string
	outline = func(boxes []box) (text string) {
		for _, b := range boxes {
			text += strings.TrimSpace(b.Kind + " " + b.Subject)
			for _, line := range b.Lines {
				text += " " + line.Name + "=" + line.Value
			}
			for _, arm := range b.Arms {
				text += " (" + outline(arm.Boxes) + ")"
			}
			text += ";"
		}
		return text
	}
	equal(t, "the drawing", outline(draw(file.Solution)[0].Boxes),
		"query db.t;fetch db.u (if u.a (break;) (fail u.b;););for each r.list (delete db.v match id=e on error=ignore;);let x=1;execute db sql=VACUUM;wait until r.at;exit;")
}

func TestTheChartShowsTheRateOfEachStretch(t *testing.T) {
	points := rates([]store.Sample{{At: morning}, {At: morning.Add(time.Minute), Processed: 6000}, {At: morning.Add(2 * time.Minute), Processed: 6030}})
	equal(t, "the rates", [3]float64{points[0].value, points[30].value, points[31].value}, [3]float64{100, 100, 0.5})
	chart := newChart(morning, morning.Add(2*time.Minute), 130, curve{"Records", points})
	equal(t, "the ticks", chart.Ticks, [3]string{"200", "100", "0"})
	contains(t, chart.Series[0].Line, "M0.0,50.0 ", " 1000.0,99.8")
}
