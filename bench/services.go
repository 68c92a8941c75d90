package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/testenv/child"
)

var wrkRate = regexp.MustCompile(`Requests/sec:\s*(\d+)`)

// wrk returns the requests a second, all of which must succeed.
func (b *bench) wrk(s server, path string, connections int) int {
	output := b.run("wrk", "-t1", "-d5s", "-c"+strconv.Itoa(connections), "-H", "Authorization: Bearer "+s.token, s.url+path)
	match := wrkRate.FindStringSubmatch(output)
	if match == nil || strings.Contains(output, "Non-2xx") || strings.Contains(output, "Socket errors") {
		b.fail("some requests failed:\n%s", output)
		return 0
	}
	rate, _ := strconv.Atoi(match[1])
	return rate
}

func hasWrk() bool {
	_, err := exec.LookPath("wrk")
	if err != nil {
		fmt.Println("  wrk is not installed")
	}
	return err == nil
}

func (b *bench) serviceRate() {
	if fmt.Println("\nA service of one lookup, wrk -t1 -c32, 10 connections to the database (bar: 2× Bento's rate)"); !hasWrk() {
		return
	}
	names, servers := []string{"Sluice, with a token", "Bento"}, []server{b.servePackage("{max_active: 10}")}
	defer servers[0].end()
	if b.bento != "" {
		port := child.FreePort()
		bento := server{cmd: b.command(b.bento, "-c", filepath.Join(b.workloads, "bento-service.yaml")), url: "http://127.0.0.1:" + port}
		bento.cmd.Env = append(bento.cmd.Env, "PORT="+port, "SRC="+b.source+"?sslmode=disable")
		b.check(bento.cmd.Start())
		defer bento.end()
		b.awaitAnswer(bento)
		servers = append(servers, bento)
	}
	rates := make([][]int, len(servers))
	for range b.rounds {
		for i, s := range servers {
			rates[i] = append(rates[i], b.wrk(s, "/customers?id=777", 32))
		}
	}
	for i := 0; i < len(rates) && b.err == nil; i++ {
		slices.Sort(rates[i])
		rate := rates[i][b.rounds/2]
		fmt.Printf("  %-22s %d a second (%d to %d, n=%d); the first has %.2f× its rate\n",
			names[i], rate, rates[i][0], rates[i][b.rounds-1], b.rounds, float64(rates[0][b.rounds/2])/float64(rate))
	}
}

func (b *bench) serviceTimeouts() {
	const maxWait, count = time.Second, 200
	s := b.servePackage("{max_active: 1, max_wait: 1s}")
	defer s.end()
	var calls sync.WaitGroup
	defer calls.Wait()
	calls.Go(func() { b.get(s, "/slow?seconds=5") })
	for b.err == nil && b.sql(b.admin, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = '"+sourceName+"'") == "0" {
		time.Sleep(10 * time.Millisecond)
	}
	late, statuses := make([]time.Duration, count), make([]int, count)
	for i := range late {
		calls.Go(func() {
			began := time.Now()
			statuses[i], _ = b.get(s, "/customers?id=777")
			late[i] = time.Since(began) - maxWait
		})
		time.Sleep(10 * time.Millisecond)
	}
	if calls.Wait(); slices.ContainsFunc(statuses, func(status int) bool { return status != http.StatusServiceUnavailable }) || slices.Min(late) < 0 {
		b.fail("every caller should have had 503, after max_wait")
	}
	if b.err == nil {
		fmt.Printf("\nFrom max_wait to a caller's 503 (bar: 50 ms)\n  median %s, slowest %s, n=%d\n",
			median(late).Round(100*time.Microsecond), slices.Max(late).Round(100*time.Microsecond), count)
	}
}

// serviceOverload sends on a clock, as independent callers do. wrk would slow down with the server.
func (b *bench) serviceOverload() {
	if fmt.Println("\nTen times the load that a pool of 10 can take, at 50 ms a request (bar: throughput holds, memory is flat)"); !hasWrk() {
		return
	}
	const path, period = "/slow?seconds=0.05", 10 * time.Second
	s := b.servePackage("{max_active: 10, max_wait: 1s}")
	defer s.end()
	capacity := b.wrk(s, path, 10)
	fmt.Printf("  at its capacity  %d served a second; peak memory %d MB\n", capacity, peakMB(s.cmd.Process.Pid))
	var calls sync.WaitGroup
	var served, refused, others atomic.Int64
	for turn := 1; turn <= 6 && b.err == nil; turn++ {
		for began, sent := time.Now(), 0; time.Since(began) < period; time.Sleep(time.Millisecond) {
			for ; sent < int(time.Since(began).Seconds()*float64(10*capacity)); sent++ {
				calls.Go(func() {
					switch status, _ := b.get(s, path); status {
					case http.StatusNoContent:
						served.Add(1)
					case http.StatusServiceUnavailable:
						refused.Add(1)
					default:
						others.Add(1)
					}
				})
			}
		}
		seconds := int64(period.Seconds())
		fmt.Printf("  up to %-9s  %d served and %d refused a second; peak memory %d MB\n",
			time.Duration(turn)*period, served.Swap(0)/seconds, refused.Swap(0)/seconds, peakMB(s.cmd.Process.Pid))
	}
	if calls.Wait(); others.Load() > 0 {
		b.fail("%d callers had neither their answer nor 503", others.Load())
	}
}
