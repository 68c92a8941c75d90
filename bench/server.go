package main

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/testenv/child"
	"github.com/sluice/sluice/internal/testenv/remote"
)

const servicePackage = `name: crm
type: package
pool: %s
connections: {shop: {url: "${SRC}"}}
services:
- name: customers
  request: {fields: {id: int}}
  blocks:
  - lookup: {from: shop.customers, as: customer, match: {id: request.id}}
  - reply: {body: {country: customer.country, name: customer.name, tier: customer.tier}}
- name: slow
  request: {fields: {seconds: decimal}}
  blocks: [execute: {connection: shop, sql: SELECT pg_sleep($1), args: [request.seconds]}]
`

// server is a process that answers /customers?id=N under its URL.
type server struct {
	cmd        *exec.Cmd
	url, token string
}

// get returns the status and the body, or 0 and the error.
func (b *bench) get(s server, path string) (int, string) {
	answer, err := remote.Client{URL: s.url, Token: s.token}.Send(b.ctx, "GET "+path, "")
	if err != nil {
		return 0, err.Error()
	}
	return answer.Status, strings.TrimSpace(answer.Body)
}

// awaitAnswer returns once a server gives the right answer.
func (b *bench) awaitAnswer(s server) {
	want := b.sql(b.source, "SELECT row_to_json(c) FROM (SELECT country, name, tier FROM customers WHERE id = 777) c")
	for began := time.Now(); b.err == nil; time.Sleep(50 * time.Millisecond) {
		if _, got := b.get(s, "/customers?id=777"); got == want {
			return
		} else if time.Since(began) > time.Minute {
			b.fail("%s answers %s, and should answer %s", s.url, got, want)
		}
	}
}

// servePackage starts sluice serve from cold, with a package that has that pool.
func (b *bench) servePackage(pool string) server {
	b.cool()
	b.run(b.sluice, "apply", b.write("crm.yaml", fmt.Sprintf(servicePackage, pool)))
	b.run(b.sluice, "user", "add", "app@example.com", "--role", "viewer")
	address := "127.0.0.1:" + child.FreePort()
	s := server{
		cmd: b.command(b.sluice, "serve", "--listen", address), url: "http://" + address + "/services/crm",
		token: b.run(b.sluice, "token", "create", "app@example.com", "--package", "crm"),
	}
	b.check(s.cmd.Start())
	b.awaitAnswer(s)
	return s
}

func (s server) end() {
	if remote.CloseIdle(); s.cmd.Process != nil {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		_ = s.cmd.Wait() // it has been measured
	}
}
