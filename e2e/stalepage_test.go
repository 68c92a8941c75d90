package e2e

import (
	"encoding/csv"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// getCenter returns the viewport coordinates of an element's center.
func (b browser) getCenter(selector string) (center [2]float64) {
	b.t.Helper()
	const expression = `(r => JSON.stringify([r.x + r.width / 2, r.y + r.height / 2]))`
	must(b.t, json.Unmarshal([]byte(b.value(expression+"("+element(selector)+".getBoundingClientRect())")), &center))
	return center
}

// recordPosts returns a function that lists the actions that the page's script has posted since this call.
func (b browser) recordPosts() (listPosts func() string) {
	b.value(`(original => {
		window.posts = [];
		window.fetch = (path, options) => {
			if (options?.method === "POST" && !path.endsWith("/check")) posts.push(path.split("/").at(-1));
			return original(path, options);
		};
	})(window.originalFetch ??= window.fetch)`)
	return func() string { return b.value("posts") }
}

// suspendUpdates makes the page stale, as in a background tab, until its next action.
func (b browser) suspendUpdates() {
	b.value(`Object.defineProperty(document, "hidden", {get: () => (window.isSuspended = true)})`)
	b.until("window.isSuspended")
}

// suspendTimers keeps the page's timers of exactly one second from firing, so that a slow test cannot outlast the click delay.
func (b browser) suspendTimers() {
	b.value(`(original => window.setTimeout = (f, ms, ...rest) => ms === 1000 ? 0 : original(f, ms, ...rest))(setTimeout)`)
}

func TestInputActsOnlyOnWhatThePageShowed(t *testing.T) {
	t.Parallel()
	var mail *mailbox
	s := newAppliedShop(t, "", func(u *user) { mail = u.useSMTP() })
	s.write("crm.yaml", "name: crm\ntype: package\n")
	c := s.serve()
	s.sluice(exitCompleted, "apply", "crm.yaml")
	b := asAdmin(t, c)
	forceStop := func(run wire.Run) {
		c.stop("shop", `{"force": true, "run": "`+run.ID+`"}`)
		c.ends(run.ID, wire.Stopped)
		s.target.Await(sessions, "0")
	}

	// Keys that are meant for the reason, or for Stop, start nothing after the run has ended.
	b.open("/solutions/shop")
	listPosts := b.recordPosts()
	for _, selector := range []string{"#reason", "#main-action"} {
		run := s.startHeldOn(c)
		b.fill("#reason", "month")
		b.value(element(selector) + ".focus()")
		forceStop(run)
		b.reads("#main-action", "Run")
		b.press(" end\r")
		equal(t, "the posts after typing in "+selector, listPosts(), "")
	}

	// Neither does a click that is meant for Force stop or Stop.
	run := s.startHeldOn(c)
	c.stop("shop", "")
	b.has("#force")
	b.suspendTimers()
	targets := [][2]float64{b.getCenter("#force"), b.getCenter("#main-action")}
	forceStop(run)
	b.reads("#main-action", "Run")
	for _, target := range targets {
		b.do(chromedp.MouseClickXY(target[0], target[1]))
	}
	b.reads("#toasts", "changed to Run")
	equal(t, "the posts after the late clicks", listPosts(), "")

	// Force stop on a stale page leaves a newer run alone, and so do the API and the command line.
	older := s.startHeldOn(c)
	c.stop("shop", "")
	b.open("/solutions/shop")
	b.has("#force")
	b.suspendUpdates()
	forceStop(older)
	newer := s.startHeldOn(c)
	b.click("#force")
	b.reads("#toasts", "shop was not stopped")
	c.refused(http.StatusConflict, "POST /solutions/shop/stop", `{"force": true, "run": "`+older.ID+`"}`)
	s.sluice(exitWrongState, "stop", "shop", "--force", "--run", older.ID)
	equal(t, "whether the newer run has a stop", get[wire.Run](c.api, "/runs/"+newer.ID).StopRequestedAt.IsZero(), true)

	// The stop and the force each have their own requester and time.
	b.open("/runs/" + newer.ID)
	c.stop("shop", `{"reason": "last stop"}`)
	b.has("#force")
	beforeForce := time.Now().Truncate(time.Millisecond)
	b.click("#force")
	forced := c.ends(newer.ID, wire.Stopped)
	equal(t, "the requesters", [2]string{forced.StoppedBy, forced.ForcedBy}, [2]string{admin, dana})
	if forced.StopRequestedAt.After(beforeForce) || forced.ForcedAt.Before(beforeForce) {
		t.Errorf("the stop is at %s and the force at %s, expected %s between them",
			forced.StopRequestedAt, forced.ForcedAt, beforeForce)
	}
	b.reads("#timeline li:nth-child(2)", "Stop requested", admin)
	b.reads("#timeline li:nth-child(3)", "Forced", dana)
	testenv.Await(t, "two messages", func() bool { return len(mail.with("last stop")) >= 2 })
	var recipients []string
	for _, message := range mail.with("last stop") {
		recipients = append(recipients, message.to)
		contains(t, message.body, "Requested by:  "+admin, "Forced by:     "+dana,
			"Forced at:     "+forced.ForcedAt.Text())
	}
	slices.Sort(recipients)
	equal(t, "the recipients", strings.Join(recipients, ","), admin+","+dana)
	contains(t, s.sluice(exitCompleted, "history", "shop", "--limit", "1").stdout.String(), "; forced ", " by "+dana)
	b.value(`fetch("/history.csv").then(response => response.text()).then(text => window.exported = text)`)
	b.until("window.exported")
	rows, err := csv.NewReader(strings.NewReader(b.value("exported"))).ReadAll()
	must(t, err)
	equal(t, "the export's last columns", [2]string(rows[0][15:]), [2]string{"forcedAt", "forcedBy"})
	equal(t, "their values", [2]string(rows[1][15:]),
		[2]string{forced.ForcedAt.UTC().Format("2006-01-02T15:04:05.000Z"), dana})

	// Resume on a stale page does not resume a newer run.
	b.has("#resume:enabled")
	b.suspendUpdates()
	s.target.Await(sessions, "0")
	forceStop(s.startHeldOn(c))
	b.click("#resume")
	b.reads("#toasts", "shop was not started")

	// The second click of a double click does not undo the first.
	b.open("/packages/crm")
	listPosts = b.recordPosts()
	b.click("#head button")
	b.reads("#head button", "Unpause")
	b.lacks("[aria-busy], [data-replaced]")
	center := b.getCenter("#head button")
	b.do(chromedp.MouseClickXY(center[0], center[1], chromedp.ClickCount(2)))
	equal(t, "the posts of a double click", listPosts(), "pause")

	// A role's select follows the store, and does not restore a removed user.
	const sam, roleSelect = "sam@example.com", `[id="user-sam@example.com"] select`
	s.sluice(exitCompleted, "user", "add", sam, "--role", "viewer")
	b.open("/users")
	selectRole := func(key string) {
		b.value(element(roleSelect) + ".focus()")
		b.press(key)
	}
	selectRole("o")
	b.click(roleSelect + " + button")
	b.reads("#toasts", "has the role operator")
	for _, role := range []string{"admin", "viewer", "operator"} {
		s.sluice(exitCompleted, "user", "role", sam, role)
		b.until("%s.value === %q", element(roleSelect), role)
	}
	b.suspendUpdates()
	s.sluice(exitCompleted, "user", "remove", sam)
	selectRole("a")
	b.click(roleSelect + " + button")
	b.reads("#toasts", "no user "+sam)
	equal(t, "the user count", len(get[[]control.User](c.api, "/users")), 2)
}

func TestRunAsksBeforeItRepeatsCreatesOrIgnoresEdits(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	d.dir = filepath.Dir(strings.TrimPrefix(d.db.URL, "sqlite:"))
	d.define("", note("before"), "{if: r.id == 1, then: [{wait: 1h}]}")
	c := d.serve()
	d.sluice(exitCompleted, "apply", "shop.yaml")
	b := asAdmin(t, c)
	forceStop := func() {
		t.Helper()
		id := c.runs("shop")[0].ID
		c.await(id, "in its Wait", func(run wire.Run) bool { return strings.Contains(run.Details, "Wait in first") })
		c.stop("shop", `{"force": true}`)
		c.ends(id, wire.Stopped)
		b.has("#resume:enabled")
	}
	b.open("/solutions/shop")
	listPosts := b.recordPosts()

	b.edit("before", "edited")
	b.click("#main-action")
	b.reads("#confirm", "not the saved revision", "Run without saving")
	b.click("#confirm [autofocus]")
	b.lacks("#confirm[open]")
	equal(t, "the posts after Cancel", listPosts(), "")
	b.click("#main-action")
	b.click("#confirm .primary")
	b.reads("#main-action", "Stop")
	equal(t, "the run's revision", c.runs("shop")[0].Revision, 2)
	forceStop()
	d.expectLog("edited 1")

	listPosts = b.recordPosts()
	b.click("#main-action")
	b.reads("#confirm", "repeats the creates of first", "Run from the start")
	b.click("#confirm .primary")
	b.reads("#main-action", "Stop")
	equal(t, "the posts after Resume", listPosts(), "resume")
	forceStop()
	d.expectLog("edited 1")

	b.open("/solutions")
	listPosts = b.recordPosts()
	b.click("#solution-shop summary")
	b.click("#start-shop")
	b.click("#confirm .danger")
	b.reads("#toasts", "Started shop")
	equal(t, "the posts after Run from the start", listPosts(), "start")
}
