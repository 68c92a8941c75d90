package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/testenv"
)

const (
	password = "correct horse battery"
	// viewersZone is on no whole hour, and has no daylight saving.
	viewersZone = "Asia/Kathmandu"
)

// browser is a tab of headless Chromium on a Cloud's console. An error of a script, or a breach of the page's policy, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func newBrowser(t *testing.T, c cloud) browser {
	t.Helper()
	ctx, quit := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 1000), chromedp.WSURLReadTimeout(90*time.Second),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), // it has no business with any other host
	)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var faults transcript
	t.Cleanup(func() {
		closeTab()
		quit()
		equal(t, "the browser's complaint", faults.String(), "")
	})
	must(t, chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			fmt.Fprintln(&faults, e.ExceptionDetails.Text, e.ExceptionDetails.Exception)
		case *log.EventEntryAdded:
			if strings.Contains(e.Entry.Text, "Content Security Policy") {
				fmt.Fprintln(&faults, e.Entry.Text)
			}
		}
	}))
	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: viewersZone})
	must(t, err)
	return browser{t: t, ctx: ctx, url: c.Cloud}
}

// asAdmin returns a browser in which the first link has created dana.
func asAdmin(t *testing.T, c cloud) browser {
	t.Helper()
	b := newBrowser(t, c)
	b.do(chromedp.Navigate(c.FirstLink))
	b.fill("[name=email]", dana)
	b.fill("[name=password]", password+"\r")
	b.reads(".account", dana)
	return b
}

const dana = "dana@example.com"

func (b browser) do(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 90*time.Second)
	defer cancel()
	must(b.t, chromedp.Do(ctx, action))
}

func (b browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
}

// value returns an expression's as text, or "" while the page has no such thing.
func (b browser) value(expression string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return text
}

// until waits for an expression to be true.
func (b browser) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	happened := false
	defer func() {
		if !happened {
			b.t.Logf("the page reads:\n%s", b.value("document.body.innerText"))
		}
	}()
	testenv.Await(b.t, expression, func() bool {
		if happened = b.value("!!("+expression+")") == "true"; !happened {
			time.Sleep(20 * time.Millisecond) // or the looking would take the browser's time
		}
		return happened
	})
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (b browser) has(selector string) {
	b.t.Helper()
	b.until("%s", element(selector))
}

func (b browser) lacks(selector string) {
	b.t.Helper()
	b.until("!%s", element(selector))
}

// reads waits until an element shows each of some words.
func (b browser) reads(selector string, words ...string) {
	b.t.Helper()
	for _, word := range words {
		b.until("%s.innerText.includes(%q)", element(selector), word)
	}
}

// click uses the mouse, once the page is loaded and has no action under way.
func (b browser) click(selector string) {
	b.t.Helper()
	b.until(`document.readyState === "complete" && !document.querySelector("[aria-busy]") && %s.checkVisibility()`, element(selector))
	b.until(`!%s.hasAttribute("data-replaced")`, element(selector))
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](
		`(e => { e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2] })(`+element(selector)+")"))
	must(b.t, err)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// press types into whatever has the focus.
func (b browser) press(keys string) {
	b.t.Helper()
	b.until(`document.readyState === "complete"`) // a key that comes before the script is lost
	b.do(chromedp.KeyEvent(keys))
}

// fill types over what a field holds.
func (b browser) fill(selector, keys string) {
	b.t.Helper()
	b.click(selector)
	b.value(element(selector) + ".select()")
	b.press(keys)
}

// edit types over the first of some text in the editor.
func (b browser) edit(old, keys string) {
	b.t.Helper()
	b.click("textarea")
	b.until(`(a => { const at = a.value.indexOf(%q); a.setSelectionRange(at, at + %d); return at >= 0 })(document.activeElement)`, old, len(old))
	b.press(keys)
}

// stay marks the page, and returns a check that it has not been loaded again since.
func (b browser) stay() (check func()) {
	b.value("window.stayed = true")
	return func() {
		b.t.Helper()
		equal(b.t, "whether the page has stayed", b.value("window.stayed"), "true")
	}
}
