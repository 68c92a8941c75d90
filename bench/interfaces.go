package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sluice/sluice/internal/testenv/remote"
	"github.com/sluice/sluice/workflows/wire"
)

// feature is one thing that people do, as each interface spells it. One that an interface lacks is empty there.
type feature struct {
	name, command string
	// api and console are requests, such as "GET /agents". A form's answer is followed to its page.
	api, console string
	// fields are the JSON body and the form, unless there is a document to send.
	fields   map[string]string
	document string
	// before and after are not timed, and until is.
	before, until, after func()
	// once marks one that is too slow for every round.
	once bool
	// exit is the command's exit code.
	exit int
}

func (b *bench) features(c *cloud) []feature {
	ended := func(name string) func() {
		return func() {
			for b.err == nil && call[[]wire.Run](b, c, "GET /solutions/"+name+"/history?limit=1")[0].Result == wire.InProgress {
				time.Sleep(10 * time.Millisecond)
			}
		}
	}
	start := func(name string) func() {
		return func() { call[wire.Run](b, c, "POST /solutions/"+name+"/start") }
	}
	// It names an Agent that is not there, so its runs stay queued.
	spare := fmt.Sprintf(failingMap, "nobody", 1)
	spare = strings.Replace(strings.Replace(spare, "failing", "spare", 1), "as: o", "as: o, net_change: updated_at", 1)
	file := b.write("spare.yaml", spare)
	apply, remove := func() { b.on(c, "apply", file) }, func() { b.on(c, "remove", "spare") }
	on := func(name, verb string) feature {
		request := "POST /solutions/" + name + "/" + verb
		return feature{name: verb, command: verb + " " + name, api: request, console: request}
	}
	read := func(name, command, api, console string) feature {
		return feature{name: name, command: command, api: "GET " + api, console: "GET " + console}
	}
	busiest := "/solutions/" + smallName(0)
	run, stop, drop, pause := on(smallName(0), "start"), on("spare", "stop"), on("spare", "remove"), on("package-0", "pause")
	reprocess, dismiss, rewind := on("failing", "reprocess"), on("failing", "dismiss"), on("spare", "rewind")
	run.name, run.until = "start, until ten rows are copied", ended(smallName(0))
	stop.name, stop.before, stop.until, stop.after = "stop, until a queued run has ended", func() { apply(); start("spare")() }, ended("spare"), remove
	drop.api, drop.before = "DELETE /solutions/spare", apply
	pause.after = func() { b.on(c, "unpause", "package-0") }
	rewind.console, rewind.before, rewind.after = "", apply, remove
	all := map[string]string{"all": "true"}
	reprocess.name, reprocess.fields, reprocess.until, reprocess.once = "reprocess, until all have failed again", all, ended("failing"), true
	reprocess.exit = 3
	dismiss.fields, dismiss.after, dismiss.once = all, func() { start("failing")(); ended("failing")() }, true
	user := map[string]string{"email": "bench@example.com", "role": "admin"}
	return []feature{
		read("list", "list", "/solutions", "/solutions"),
		read("history", "history "+smallName(0), busiest+"/history", busiest+"/history"),
		read("failed", "failed failing", "/solutions/failing/failed", "/solutions/failing/failed"),
		read("revisions", "revisions "+smallName(0), busiest+"/revisions", busiest+"/revisions"),
		read("agents", "agents", "/agents", "/agents"),
		read("user list", "user list", "/users", "/users"),
		read("pool show", "pool show package-0", "/pools/package-0", "/packages/package-0/pooling"),
		{name: "pool clear", command: "pool clear package-0", api: "POST /pools/package-0/clear", console: "POST /packages/package-0/clear"},
		{name: "apply", command: "apply " + file, api: "PUT /solutions/spare", console: "POST /new", document: spare, after: remove},
		drop, pause, rewind, run, stop, reprocess, dismiss,
		{name: "user add", command: "user add bench@example.com --role admin", api: "POST /users", console: "POST /users/role", fields: user},
		{name: "token create", command: "token create bench@example.com", api: "POST /tokens", console: "POST /tokens", fields: map[string]string{"email": user["email"]}},
	}
}

// everyInterface times each feature through the command line, the API and the console, on a small store and a large one.
func (b *bench) everyInterface() {
	for _, size := range []storeSize{{solutions: 3, runs: 1, failed: 10, packages: 1}, largeStore} {
		fmt.Printf("\nEvery interface, in milliseconds, with %s\n", size)
		b.inTopology(false, func(c *cloud) {
			b.fillStore(c, size)
			browser := b.logIn(c)
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "  \tcommand\tAPI\tconsole")
			for _, f := range b.features(c) {
				fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", f.name,
					b.timeFeature(f, f.command, func() { b.exiting(f.exit, strings.Fields(f.command)...) }),
					b.timeFeature(f, f.api, func() { b.callAPI(c, f) }),
					b.timeFeature(f, f.console, func() { b.useConsole(c, browser, f) }))
			}
			b.check(table.Flush())
		})
	}
}

func (b *bench) timeFeature(f feature, spelling string, do func()) string {
	call := func(step func()) {
		if step != nil && b.err == nil {
			step()
		}
	}
	var times []time.Duration
	for round := 0; spelling != "" && round < b.rounds && (round == 0 || !f.once); round++ {
		call(f.before)
		began := time.Now()
		call(do)
		call(f.until)
		times = append(times, time.Since(began))
		call(f.after)
	}
	if times == nil || b.err != nil {
		return "-"
	}
	return fmt.Sprintf("%.1f", median(times).Seconds()*1000)
}

func (b *bench) callAPI(c *cloud, f feature) {
	body := []byte(f.document)
	if f.fields["email"] != "" {
		body, _ = json.Marshal(f.fields) // text always encodes
	}
	answer, err := remote.Client{URL: c.url + "/api/v1", Token: c.token}.Send(b.ctx, f.api, string(body))
	if b.check(err); answer.Status >= http.StatusMultipleChoices {
		b.fail("%s: %s", f.api, answer.Body)
	}
}

func (b *bench) useConsole(c *cloud, browser *http.Client, f feature) {
	form := url.Values{}
	for name, value := range f.fields {
		form.Set(name, value)
	}
	if f.document != "" {
		form.Set("source", f.document)
	}
	method, path, _ := strings.Cut(f.console, " ")
	b.visit(browser, method, c.url+path, form, "</html>")
}
