package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/workflows/wire"
)

// storeSize is what a workload keeps in the store.
type storeSize struct{ solutions, runs, failed, packages int }

var largeStore = storeSize{solutions: 1000, runs: storedRuns, failed: 100_000, packages: 10}

func (s storeSize) String() string {
	return fmt.Sprintf("%d Solutions, %d runs, %d failed records and %d packages stored", s.solutions, s.runs, s.failed, s.packages)
}

// failingMap fails every other record.
const failingMap = `{name: failing, type: integration, agent: %s, connections: {shop: {url: "${SRC}"}},
  maps: [{name: orders, query: {from: shop.orders, as: o, where: id <= %d}, blocks: [{if: o.id %% 2 == 0, then: [fail: '"refused"']}]}]}`

// fillStore returns the ID of the run that has left the failed records.
func (b *bench) fillStore(c *cloud, size storeSize) string {
	if b.applySmall(c, size.solutions); size.runs == storedRuns {
		b.startAll(c)
		b.fillHistory(c, size.solutions)
		// A row costs the most when its last run was stopped, since the page then finds out whether it can be resumed.
		b.inStore(c, "UPDATE runs SET result = 'Stopped' WHERE number = (SELECT max(number) FROM runs later WHERE later.solution = runs.solution)", "SELECT 1")
	}
	files := []string{"apply", b.write("failing.yaml", fmt.Sprintf(failingMap, c.agent, 2*size.failed))}
	for i := range size.packages {
		name := fmt.Sprint("package-", i)
		files = append(files, b.write(name+".yaml", "agent: "+c.agent+"\n"+strings.Replace(fmt.Sprintf(servicePackage, "{max_active: 4}"), "crm", name, 1)))
	}
	b.on(c, files...)
	run := call[wire.Run](b, c, "POST /solutions/failing/start")
	b.until("the failing run", func() bool {
		run = call[wire.Run](b, c, "GET /runs/"+run.ID)
		return run.Result != wire.InProgress
	})
	if run.Failed != int64(size.failed) {
		b.fail("the failing run ended as %+v", run)
	}
	return run.ID
}

// consolePages times each page from the request to its last byte, over loopback, which is all but the browser's own work.
func (b *bench) consolePages() {
	fmt.Printf("\nThe console, with %s (bar: 100 ms)\n", largeStore)
	b.inEachTopology(func(c *cloud) {
		run, browser := b.fillStore(c, largeStore), b.logIn(c)
		busiest, longAgo := "/solutions/"+smallName(0), time.Now().AddDate(0, 0, -38).Format(time.DateOnly)
		for _, page := range []struct{ name, path, words string }{
			{"Solutions", "/solutions", "small-100"},
			{"Solutions, a search", "/solutions?q=99", "small-999"},
			{"Solutions, by result", "/solutions?result=CompletedWithErrors", "failing"},
			{"a Solution's editor", busiest, "small_0"},
			{"a new Solution", "/new", "shop-replica"},
			{"revisions", busiest + "/revisions", "Revision 1"},
			{"a run", "/runs/" + run, "Records a second"},
			{"history", "/history", "Next page"},
			{"history, of one Solution", busiest + "/history", "Next page"},
			{"history, of 38 days ago", "/history?to=" + longAgo, "Next page"},
			{"history, a result none has", "/history?result=FatalError", "No run matches"},
			{"history, both of those", busiest + "/history?result=FatalError&to=" + longAgo, "No run matches"},
			{"history, before the first run", "/history?to=2001-01-01", "No run matches"},
			{"failed records", "/solutions/failing/failed", "refused"},
			{"Service packages", "/packages", "package-9"},
			{"Pooling", "/packages/package-0/pooling", "Maximum active"},
			{"Agents", "/agents", c.agent},
			{"Users", "/users", "bench@example.com"},
		} {
			var times []time.Duration
			for range 10 * b.rounds {
				times = append(times, b.visit(browser, http.MethodGet, c.url+page.path, nil, page.words))
			}
			if b.err == nil {
				fmt.Printf("  %s  %-31s  %5.1f ms (at most %.1f, n=%d)\n", c.name, page.name, median(times).Seconds()*1000, slices.Max(times).Seconds()*1000, len(times))
			}
		}
		if took := b.visit(browser, http.MethodGet, c.url+"/history.csv", nil, smallName(largeStore.solutions-1)); b.err == nil {
			fmt.Printf("  %s  %-31s  %5.1f s\n", c.name, "every run as CSV (no bar)", took.Seconds())
		}
	})
}

func (b *bench) logIn(c *cloud) *http.Client {
	jar, _ := cookiejar.New(nil) // it has no options to be wrong
	browser := &http.Client{Jar: jar}
	b.visit(browser, http.MethodPost, b.on(c, "user", "link", "bench@example.com"), url.Values{"password": {"not a secret at all"}}, "Solutions")
	return browser
}

// visit returns the time that a page took, which must have some words.
func (b *bench) visit(browser *http.Client, method, address string, form url.Values, words string) time.Duration {
	request, err := http.NewRequestWithContext(b.ctx, method, address, strings.NewReader(form.Encode()))
	if b.check(err); b.err != nil {
		return 0
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	began := time.Now()
	response, err := browser.Do(request)
	if b.check(err); b.err != nil {
		return 0
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	took := time.Since(began)
	if b.check(err); response.StatusCode != http.StatusOK || !strings.Contains(string(page), words) {
		b.fail("%s gave %s, and should have had %q", address, response.Status, words)
	}
	return took
}
