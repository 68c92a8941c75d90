package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/sluice/sluice/internal/testenv/child"
	"github.com/sluice/sluice/internal/testenv/cluster"
	"github.com/sluice/sluice/internal/testenv/inbox"
	"github.com/sluice/sluice/internal/testenv/proxy"
)

const (
	agentName                      = "plant"
	cloudProcesses, agentProcesses = 2, 3
)

// site is a round's installation: Sluice's processes, and all that they reach.
type site struct {
	postgres, mariadb, temporal *server
	clouds, agents              []*server
	databases                   databases
	stock                       cluster.Stock
	inbox                       *inbox.Inbox
	partner                     partner
	mailTaken                   atomic.Bool
	users                       []user

	// Every process reaches the sources and targets at one address, and the store and Temporal by links of its own.
	toPostgres, toMariaDB, toPartner *link
	storeLinks, temporalLinks        []*link

	// undo takes it down again, the last first.
	undo []func()
}

// link is a proxy that faults can strike.
type link struct {
	*proxy.Proxy
	name string
}

func (r *round) newLink(name, to string) *link {
	p, err := proxy.Start(r.ctx, to)
	if r.must(err); err != nil {
		return &link{Proxy: new(proxy.Proxy)}
	}
	r.undo = append(r.undo, p.Close)
	return &link{Proxy: p, name: name}
}

func (r *round) newServer(name string, quit syscall.Signal, launch func(log io.Writer) (*child.Process, string, error)) *server {
	log := r.logFile(name)
	s := &server{round: r, name: name, launch: func() (*child.Process, string, error) { return launch(log) }}
	r.undo = append(r.undo, func() { s.quit(quit) })
	return s
}

func (r *round) logFile(name string) io.Writer {
	file, err := os.OpenFile(r.path("logs", name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if r.must(err); err != nil {
		return io.Discard
	}
	r.undo = append(r.undo, func() { _ = file.Close() })
	return file
}

func startAll(servers ...*server) {
	var starting sync.WaitGroup
	for _, s := range servers {
		starting.Go(s.start)
	}
	starting.Wait()
}

func (r *round) setUp() {
	var err error
	if r.inbox, err = inbox.Start(r.ctx); err != nil {
		r.must(err)
		return
	}
	r.undo = append(r.undo, r.inbox.Close)
	r.startPartner()
	r.stock = cluster.Stock{Port: child.FreePort(), File: r.path("state", "temporal.db")}
	servers := r.databaseServers()
	if r.embedded {
		r.undo = append(r.undo, func() { r.killEmbedded() })
	} else {
		r.stock.Log = r.logFile("temporal")
		r.temporal = r.newServer("temporal", syscall.SIGKILL, func(io.Writer) (*child.Process, string, error) {
			p, err := r.stock.Start(r.ctx)
			return p, "", err
		})
		servers = append(servers, r.temporal)
	}
	startAll(servers...)
	r.createDatabases()
	r.addUsers()
	for i := range cloudProcesses {
		r.clouds = append(r.clouds, r.newSluice(fmt.Sprint("cloud-", i+1), "serve"))
	}
	for i := range agentProcesses {
		r.agents = append(r.agents, r.newSluice(fmt.Sprint("agent-", i+1), "worker", "--agent", agentName))
	}
	r.clouds[0].start() // one claims the namespace
	startAll(slices.Concat(r.clouds[1:], r.agents)...)
	r.apply(packageName, packageDefinition)
}

func (r *round) tearDown() {
	for _, undo := range slices.Backward(r.undo) {
		undo()
	}
}

// command is one of Sluice's, with those addresses for the store and Temporal unless they are embedded.
func (r *round) command(name, store, temporal string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, r.sluice, args...)
	cmd.Dir, cmd.Env = r.path("files"), []string{
		"SLUICE_USER=admin@example.com", "SLUICE_MAIL_FROM=sluice@example.com", "SLUICE_SMTP_URL=smtp://" + login(name, r.inbox.Address),
		"SLUICE_HOME=" + r.home(), "SLUICE_TEMPORAL_PORT=" + r.stock.Port,
	}
	if !r.embedded {
		cmd.Env = append(cmd.Env, "SLUICE_HOME="+r.path("state", name), "TEMPORAL_ADDRESS="+temporal, "SLUICE_DATABASE_URL=postgres://"+login("cloud", store)+"/store")
	}
	return cmd
}

// home is the state folder that the processes share, where they do.
func (r *round) home() string { return r.path("state", "home") }

func (r *round) newSluice(name string, args ...string) *server {
	var store, temporal string
	if !r.embedded {
		toStore, toTemporal := r.newLink(name+" to the store", r.databases.postgres), r.newLink(name+" to Temporal", r.stock.Address())
		r.storeLinks, r.temporalLinks = append(r.storeLinks, toStore), append(r.temporalLinks, toTemporal)
		store, temporal = toStore.Address, toTemporal.Address
	}
	uiPort := child.FreePort()
	return r.newServer(name, syscall.SIGQUIT, func(log io.Writer) (*child.Process, string, error) {
		cmd := r.command(name, store, temporal, append(args, "--listen", "127.0.0.1:0", "--json")...)
		cmd.Env = append(append(cmd.Env, r.variables()...), "SLUICE_TEMPORAL_UI_PORT="+uiPort)
		printed := r.path("logs", name+".json")
		stdout, err := os.Create(printed)
		if err != nil {
			return nil, "", err
		}
		defer stdout.Close()
		cmd.Stdout, cmd.Stderr = stdout, log
		var addresses struct{ Cloud, Listen string }
		p, err := child.Serve(r.ctx, cmd, func() bool {
			text, _ := os.ReadFile(printed)
			return json.Unmarshal(text, &addresses) == nil
		})
		return p, addresses.Cloud + addresses.Listen, err
	})
}

// run returns what a command of Sluice's prints. No fault strikes it.
func (r *round) run(args ...string) string {
	var stderr bytes.Buffer
	cmd := r.command("admin", r.databases.postgres, r.stock.Address(), args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		r.must(fmt.Errorf("sluice %s: %w: %s", strings.Join(args, " "), err, &stderr))
	}
	return strings.TrimSpace(string(output))
}

// killEmbedded reports whether there was a server. Its lock says so, and keeps an old process ID from being trusted.
func (r *round) killEmbedded() bool {
	folder := filepath.Join(r.home(), "temporal")
	alive := flock.New(filepath.Join(folder, "server.lock"))
	defer alive.Close()
	if gone, err := alive.TryLock(); gone || err != nil {
		return false
	}
	text, _ := os.ReadFile(filepath.Join(folder, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil
}
