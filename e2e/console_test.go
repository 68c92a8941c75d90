package e2e

import (
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

func TestRunAndStopInTheBrowser(t *testing.T) {
	t.Parallel()
	var mail *mailbox
	s := newAppliedShop(t, "", func(u *user) { mail = u.useSMTP() })
	c := s.serve()
	b := asAdmin(t, c)

	// Somebody whom the admin adds chooses a password, and later logs in with it.
	const sam = "sam@example.com"
	b.click(`nav a[href="/users"]`)
	b.fill("[type=email]", sam+"\to\t\r")
	b.has("#secret input")
	b.do(chromedp.Navigate(b.value(element("#secret input") + ".value")))
	b.fill("[name=password]", password+"\r")
	b.reads(".account", sam)
	b.click(".account summary")
	b.click(".account button")
	b.has(`form[action="/login"]`)
	b.open("/solutions")
	b.fill("[name=email]", sam+"\t"+password+"\r")

	b.click("#solution-shop th a")
	b.reads("#main-action", "Run")
	b.lacks("#resume")
	stayed := b.stay()
	b.click("#main-action")
	b.reads("#main-action", "Stop")
	b.reads("#phase", "Running")
	b.until("Number(%s.innerText) >= %d", element("#processed"), firstRows)
	s.target.Await(waiting, "1")

	const reason = `<img src=x onerror="alert(1)"> month end`
	b.fill("#reason", reason)
	b.click("#main-action")
	b.reads("#phase", "Stopping")
	b.reads("#details", "Waiting for the write to middle.", sam)
	b.has("#force")
	equal(t, "the mail so far", len(mail.with("stopped")), 0)

	s.release()
	b.reads("#phase", "Stopped")
	stopped := c.runs("shop")[0]
	zone, err := time.LoadLocation(viewersZone)
	must(t, err)
	b.reads("#details", stopped.EndedAt.In(zone).Format(time.TimeOnly), "at the request of "+sam, reason)
	contains(t, mail.await(sam, "shop was stopped"), reason)
	b.reads("#main-action", "Run")
	b.reads("#resume", "Resume")
	b.lacks("#force, main img")
	equal(t, "the focus", b.value("document.activeElement.id"), "controls")
	stayed()
	s.expectStoppedMidway(stopped)

	b.click("#standing .phase a")
	b.reads("#timeline", "Started", "Stop requested", "Stopped", "Mail sent", "to "+sam)
	b.reads("#steps", "first", "middle", "/s")
	b.has(".chart .line")
	b.has(`a[href="` + c.TemporalUI + "/namespaces/default/workflows/solution-shop/" + stopped.ID + `/history"]`)
	b.click("#resume")
	b.until("location.pathname !== %q", "/runs/"+stopped.ID)
	b.reads("#phase", "Completed")
	s.expectComplete()

	// Neither the page's updates nor a connection that is opened ahead of need holds the Cloud up, and the page says that it has gone.
	spare, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.Cloud, "http://"))
	must(t, err)
	defer spare.Close()
	c.terminate()
	b.reads("#trouble", "does not answer")
	if strings.Contains(c.stderr.String(), filepath.Base(c.FirstLink)) {
		t.Error("the log has the first link")
	}
	equal(t, "the link of a later start", s.serve().FirstLink, "")
}

func TestTheGearMenuWorksByKeyboardWhileTheListChanges(t *testing.T) {
	t.Parallel()
	s := newAppliedShop(t, "schedule: {cron: '0 0 1 1 *'}")
	c := s.serve()
	b := asAdmin(t, c)
	enabled := func(want string) {
		t.Helper()
		b.until(`[...document.querySelectorAll("#solution-shop .items button:enabled")].map(b => b.textContent).join() === %q`, want)
	}
	stayed := b.stay()
	b.press("/")
	b.has("[name=q]:focus")
	b.fill("[name=q]", "sho")
	b.until(`location.search === "?q=sho"`)
	b.value(element("#solution-shop summary") + ".focus()")
	b.press(kb.ArrowDown + kb.ArrowDown)
	enabled("Run,Pause schedule")

	// A run, and a row above this one, leave the menu, the focus and the search as they are.
	s.define("a-shop", "file:in", "sqlite:out.db", "")
	s.sluice(exitCompleted, "apply", "a-shop.yaml")
	run := s.startHeldOn(c)
	b.has("#solution-a-shop")
	enabled("Stop,Pause schedule")
	b.has("#solution-shop .menu[open]")
	equal(t, "the focus", b.value("document.activeElement.textContent"), "History")
	equal(t, "the search", b.value(element("[name=q]")+".value"), "sho")

	b.press(kb.ArrowUp + "\r")
	enabled("Force stop,Pause schedule")
	b.reads("#solution-shop", "Stopping", "Waiting for the write to middle.")
	b.lacks(".menu[open], [aria-busy]")
	b.press(kb.ArrowDown + "\r")
	equal(t, "whether it was forced", c.ends(run.ID, wire.Stopped).Forced, true)
	enabled("Run,Resume,Pause schedule")
	b.lacks("[aria-busy]")
	b.press(kb.ArrowUp + "\r")
	enabled("Run,Resume,Unpause schedule")
	b.press(kb.ArrowDown + kb.Escape)
	b.lacks(".menu[open]")
	b.fill("[name=q]", "none")
	b.reads("main", "No Solution matches")
	stayed()

	b.do(chromedp.EmulateViewport(360, 740))
	for _, path := range []string{"/solutions", "/solutions/shop", "/solutions/shop/history", "/solutions/shop/revisions", "/runs/" + run.ID, "/history", "/new", "/agents", "/users"} {
		b.open(path)
		equal(t, "the width of "+path, b.value("document.documentElement.scrollWidth <= innerWidth"), "true")
		equal(t, "whether a tab of "+path+" is cut off", b.value(`[...document.querySelectorAll("nav")].some(n => n.scrollWidth > n.clientWidth)`), "false")
	}
}

func TestEditingAndFailedRecordsInTheBrowser(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 4)
	d.dir = filepath.Dir(strings.TrimPrefix(d.db.URL, "sqlite:"))
	d.define("", `{fail: '"<b>no " + string(r.id)'}`, note("first"))
	c := d.serve()
	b := asAdmin(t, c)
	b.reads("main", "No Solutions yet")
	b.click(`a[href="/new?template=integration"]`)
	b.reads("#drawings", "LOOKUP", "shop.customers")
	b.edit("invoice-orders", "from-template")
	b.click(".editor .primary")
	b.until(`location.pathname === "/solutions/from-template"`)
	equal(t, "the owner", get[control.Solution](c.api, "/solutions/from-template").Owner, dana)

	d.sluice(exitCompleted, "apply", "shop.yaml")
	b.open("/solutions/shop")
	b.edit("name: second", "nam3: second")
	b.reads("#verdict", "Line 8", "nam3")
	b.has(".mirror div:nth-child(8)[data-message]")
	b.click(".editor .primary")
	b.reads("#toasts", "Not saved")
	b.click("#main-action")
	b.click("#confirm .danger") // the page changes around what has been typed
	b.reads("#phase", "With errors")
	b.edit("nam3", "name")
	b.edit(`{fail: '"<b>no " + string(r.id)'}`, "{let: {x: 1}}")
	b.reads("#drawings", "LET")
	b.click(".editor .primary")
	b.reads("#head", "Revision 2")

	b.click(`#tabs a[href$="/failed"]`)
	b.reads("#failed", "<b>no 1", "<b>no 4")
	b.click("tbody tr:nth-child(2) [name=id]")
	b.click("#reprocess-some")
	b.until(`document.querySelectorAll("[name=id]").length === 3`)
	b.reads("#phase", "Completed")
	d.expectLog("second 1, first 2")
	b.click("tbody tr:nth-child(2) [name=id]")
	b.click("#dismiss-some")
	b.click("#confirm .danger")
	b.reads("#toasts", "Dismissed 1 failed record.")
	first := get[[]struct{ ID string }](c.api, "/solutions/shop/failed")[0]
	c.refused(http.StatusUnprocessableEntity, "POST /solutions/shop/dismiss", `{"ids": []}`)
	c.ends(parse[wire.Run](t, c.expect(http.StatusAccepted, "POST /solutions/shop/reprocess", `{"ids": ["`+first.ID+`"]}`).body).ID, wire.CompletedSuccessfully)
	b.until(`document.querySelectorAll("[name=id]").length === 1`)
	b.click("#reprocess-all:enabled")
	b.reads("main", "No failed records")
	d.expectLog("second 1, first 2, first 1, first 4")
}

func TestAPackagesPoolAndMessagesInTheBrowser(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 1)
	d.dir = filepath.Dir(strings.TrimPrefix(d.db.URL, "sqlite:"))
	d.write("crm.yaml", `name: crm # stays
type: package
pool: {max_active: 2}
connections: {db: {url: "`+d.db.URL+`"}}
services:
  - {name: one, request: {method: GET}, blocks: [{lookup: {from: db.n, as: r, match: {id: 1}}}, {reply: {body: r.id}}]}
  - {name: later, message: {fields: {id: int}}, blocks: [{lookup: {from: db.n, as: r, match: {id: request.id}}}]}
`)
	c := d.serve()
	d.sluice(exitCompleted, "apply", "crm.yaml")
	b := asAdmin(t, c)
	b.click(`nav a[href="/packages"]`)
	b.click("#package-crm .button")

	b.fill("#max_idle", "3")
	b.reads("#max_idle-problem", "Maximum idle requestors (3) may not exceed maximum active requestors (2).")
	b.has("#max_idle[aria-invalid]")
	c.outside().expect(http.StatusOK, "GET /services/crm/one", "")
	b.reads("#idle", "1")
	b.click("#clear")
	b.reads("#idle", "0")
	b.has(".chart .Idle .line")

	b.fill("#max_wait", "soon\r")
	b.reads("#max_wait-problem", "number of seconds")
	b.fill("#max_active", "4")
	b.fill("#max_wait", "1.5\r")
	b.reads("#head", "Revision 2")
	b.lacks("[aria-invalid], .dirty")
	pool := get[control.Pool](c.api, "/pools/crm")
	equal(t, "the limits", [3]int64{int64(pool.MaxIdle), int64(pool.MaxActive), pool.MaxWaitMs}, [3]int64{3, 4, 1500})
	contains(t, get[control.Revision](c.api, "/solutions/crm/revisions/2").Source, "# stays")

	for range 2 {
		c.outside().expect(http.StatusAccepted, "POST /services/crm/later", `{"id": 2}`, "Content-Type", "application/json")
	}
	b.reads("#tabs", "Failed records 2")
	d.db.Exec("INSERT INTO n (id) VALUES (2)")
	b.click(`#tabs a[href$="/failed"]`)
	b.click("[name=id]")
	b.click("tbody summary")
	c.outside().expect(http.StatusAccepted, "POST /services/crm/later", `{"id": 3}`, "Content-Type", "application/json")
	b.reads("#tabs", "Failed records 3")
	b.has("#failed:has([name=id]:checked):has([open])") // the update has left both alone
	b.click("#reprocess-some")
	b.reads("#toasts", "Reprocessing 1 message.")
	b.reads("#tabs", "Failed records 2")

	b.open("/packages/crm/pooling")
	d.sluice(exitCompleted, "apply", "crm.yaml")
	b.reads("#trouble", "Revision 3 has been saved")
	b.fill("#max_wait", "2\r")
	b.reads("#toasts", "crm is at revision 3")
}
