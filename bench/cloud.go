package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/testenv/child"
	"github.com/sluice/sluice/internal/testenv/remote"
)

// cloud is sluice serve, with the Agent that the workloads' Solutions name.
type cloud struct {
	// store is the URL of a PostgreSQL store, or empty.
	name, agent, store string
	url, token         string
	env                []string
	// stops end its processes.
	stops []func()
}

// inEachTopology measures with everything embedded, and then with nothing embedded.
func (b *bench) inEachTopology(measure func(*cloud)) {
	b.inTopology(false, measure)
	if _, err := exec.LookPath("temporal"); err != nil {
		fmt.Println("  a stock cluster: temporal is not installed")
		return
	}
	b.inTopology(true, measure)
}

func (b *bench) inTopology(outside bool, measure func(*cloud)) {
	b.fresh()
	c := &cloud{name: "embedded, SQLite store         ", agent: "default"}
	if outside {
		b.useStockCluster(c)
	}
	if c.url = b.daemon(c, "serve", "--listen", "127.0.0.1:0"); outside {
		b.daemon(c, "worker", "--agent", c.agent)
	}
	b.on(c, "user", "add", "bench@example.com", "--role", "admin")
	if c.token = b.on(c, "token", "create", "bench@example.com"); b.err == nil {
		measure(c)
	}
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
}

func (b *bench) useStockCluster(c *cloud) {
	b.recreate(storeName)
	address, stop := b.stockServer()
	c.name, c.agent, c.store, c.stops = "stock cluster, PostgreSQL store", "plant", b.store, append(c.stops, stop)
	c.env = []string{"TEMPORAL_ADDRESS=" + address, "SLUICE_DATABASE_URL=" + c.store}
}

// daemon returns once a process is ready, with its address if it is the Cloud.
func (b *bench) daemon(c *cloud, args ...string) string {
	cmd := b.command(b.sluice, append(args, "--dir", b.dir, "--json")...)
	cmd.Env, cmd.Stderr = append(append(cmd.Env, c.env...), "SLUICE_LOG_LEVEL=error"), os.Stderr
	stdout, err := cmd.StdoutPipe()
	if b.check(err); b.err != nil {
		return ""
	}
	var addresses struct{ Cloud string }
	p, err := child.Start(cmd)
	if b.check(err); err == nil {
		c.stops = append(c.stops, p.Kill)
		b.check(json.NewDecoder(stdout).Decode(&addresses))
	}
	return addresses.Cloud
}

// on runs a command of Sluice's against a cloud's store.
func (b *bench) on(c *cloud, args ...string) string {
	cmd := b.command(b.sluice, args...)
	cmd.Env = append(cmd.Env, c.env...)
	return b.output(cmd)
}

// replication writes the definition of a Solution that copies one entity on the cloud's Agent.
func (b *bench) replication(c *cloud, name, entity string) string {
	return b.write(name+".yaml", fmt.Sprintf(`{name: %s, type: replication, agent: %s, source: from, target: to, entities: [%s],
  connections: {from: {url: "${SRC}"}, to: {url: "${DST}"}}}`, name, c.agent, entity))
}

// request calls the API, as in "GET /agents". Several goroutines may, so it leaves its error to the caller.
func request[T any](b *bench, c *cloud, line string) (T, error) {
	return remote.Call[T](b.ctx, remote.Client{URL: c.url + "/api/v1", Token: c.token}, line, "")
}

// call is request for the benchmark's own goroutine.
func call[T any](b *bench, c *cloud, line string) T {
	answer, err := request[T](b, c, line)
	b.check(err)
	return answer
}

// until looks seldom enough to take little from what is measured, whose times come from the history.
func (b *bench) until(what string, happened func() bool) {
	for began := time.Now(); b.err == nil && !happened(); time.Sleep(100 * time.Millisecond) {
		if b.check(b.ctx.Err()); time.Since(began) > 5*time.Minute {
			b.fail("waited five minutes for %s", what)
		}
	}
}
