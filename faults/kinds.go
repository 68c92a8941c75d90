package main

import (
	"context"
	"regexp"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/testenv/inbox"
	"github.com/sluice/sluice/internal/testenv/proxy"
)

// kind is a kind of fault.
type kind struct {
	name string
	// cards is how many of the plan's deck are of this kind.
	cards             int
	shortest, longest time.Duration
	// strike returns once the fault has been undone. A victim that is down already, or has no connection, is not hit.
	strike func(b blow)
}

// blow is a fault as it is dealt.
type blow struct {
	*round
	fault
	// lasting ends when the fault is to be undone.
	lasting context.Context
}

const second = time.Second

var kinds = []kind{
	{"stop a run", 20, 0, 0, stopRun(false)},
	{"force a run", 9, 0, 0, stopRun(true)},
	{"kill an Agent", 6, 0, 6 * second, restart(agents, syscall.SIGKILL)},
	{"hand an Agent over (SIGTERM)", 3, 0, 3 * second, restart(agents, syscall.SIGTERM)},
	{"freeze an Agent", 2, 2 * second, 40 * second, freeze(agents)},
	// Only the fence stops one that wakes after its work was taken over, and before that run has ended.
	{"freeze an Agent just past its takeover", 5, 12 * second, 18 * second, freeze(agents)},
	{"kill a Cloud", 4, 0, 8 * second, restart(clouds, syscall.SIGKILL)},
	{"hand a Cloud over (SIGTERM)", 1, 0, 3 * second, restart(clouds, syscall.SIGTERM)},
	{"freeze a Cloud", 2, 2 * second, 20 * second, freeze(clouds)},
	{"kill Temporal", 2, 0, 4 * second, killTemporal},
	{"crash PostgreSQL", 1, 0, 3 * second, restart(postgresServer, syscall.SIGQUIT)},
	{"restart PostgreSQL", 1, 0, 3 * second, restart(postgresServer, syscall.SIGINT)},
	{"kill MariaDB", 2, 0, 3 * second, restart(mariadbServer, syscall.SIGKILL)},
	{"cut connections", 10, 0, 0, onLinks(allLinks, func(b blow, l *link) { b.hitIf(l.Cut() > 0, l.name) })},
	{"refuse connections", 5, second, 12 * second, onLinks(allLinks, during((*proxy.Proxy).Refuse))},
	{"stall connections", 5, second, 14 * second, onLinks(allLinks, during((*proxy.Proxy).Stall))},
	{"silence connections", 3, 5 * second, 40 * second, onLinks(allLinks, during((*proxy.Proxy).Silence))},
	{"lose the answer to a commit or a POST", 14, 3 * second, 3 * second, onLinks(dataLinks, func(b blow, l *link) { b.hitIf(l.LoseAnswer(b.lasting, decisive), l.name) })},
	{"fail the mail server", 5, 2 * second, 8 * second, failMail(inbox.HangUp, inbox.TryLater)},
	{"lose the mail server's answer", 3, 2 * second, 4 * second, failMail(inbox.LoseAnswer)},
}

var decisive = regexp.MustCompile(`(?i)commit(\x00|$)|^POST /`)

func agents(r *round) []*server         { return r.agents }
func clouds(r *round) []*server         { return r.clouds }
func postgresServer(r *round) []*server { return []*server{r.postgres} }
func mariadbServer(r *round) []*server  { return []*server{r.mariadb} }
func temporalServer(r *round) []*server { return []*server{r.temporal} }

// dataLinks has those to the sources and targets several times, since every process shares them.
func dataLinks(r *round) []*link {
	return append([]*link{r.toPostgres, r.toMariaDB, r.toPostgres, r.toPostgres, r.toMariaDB, r.toPartner, r.toPartner}, r.storeLinks...)
}

func allLinks(r *round) []*link { return append(dataLinks(r), r.temporalLinks...) }

// hitIf counts the fault, if it met something and a run is in progress.
func (b blow) hitIf(met bool, victim string) {
	if met && b.anyRunning() {
		b.hit(victim)
	}
}

func (b blow) hit(victim string) {
	b.note("FAULT %s: %s, for up to %s", b.kind.name, victim, b.length.Round(time.Millisecond))
	b.amend(func() { b.struck[b.kind.name]++ })
}

// onServers strikes the first that no other fault has.
func onServers(victims func(*round) []*server, do func(b blow, s *server)) func(blow) {
	return func(b blow) {
		for _, s := range inTurn(b.fault, victims(b.round)) {
			if s.taken.CompareAndSwap(false, true) {
				defer s.taken.Store(false)
				b.hitIf(true, s.name)
				do(b, s)
				b.note("%s is back", s.name)
				return
			}
		}
	}
}

func restart(victims func(*round) []*server, signal syscall.Signal) func(blow) {
	return onServers(victims, func(b blow, s *server) {
		s.end(signal)
		<-b.lasting.Done()
		s.start()
	})
}

func freeze(victims func(*round) []*server) func(blow) {
	return onServers(victims, func(b blow, s *server) { s.freeze(b.lasting) })
}

// killTemporal leaves an embedded server to whichever process next needs it.
func killTemporal(b blow) {
	if b.embedded {
		b.hitIf(b.killEmbedded(), "the embedded server")
	} else {
		restart(temporalServer, syscall.SIGKILL)(b)
	}
}

// onLinks lets faults overlap on one link.
func onLinks(victims func(*round) []*link, do func(b blow, l *link)) func(blow) {
	return func(b blow) { do(b, inTurn(b.fault, victims(b.round))[0]) }
}

func during(begin func(*proxy.Proxy) (met int, restore func())) func(blow, *link) {
	return func(b blow, l *link) {
		met, restore := begin(l.Proxy)
		b.hitIf(met > 0, l.name)
		<-b.lasting.Done()
		restore()
	}
}

func failMail(failures ...inbox.Failure) func(blow) {
	return func(b blow) {
		if b.mailTaken.CompareAndSwap(false, true) {
			defer b.mailTaken.Store(false)
			b.inbox.Fail(inTurn(b.fault, failures)[0])
			<-b.lasting.Done()
			if b.inbox.Fail(inbox.None) > 0 {
				b.hit("deliveries until now")
			}
		}
	}
}

// stopRun may meet a run that is Stopping already.
func stopRun(force bool) func(blow) {
	return func(b blow) {
		for _, l := range inTurn(b.fault, b.lanes) {
			if l.running.Load() {
				if name := l.stop(inTurn(b.fault, b.users)[0], force); name != "" {
					b.hit(name)
				}
				return
			}
		}
	}
}
