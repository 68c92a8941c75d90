package e2e

import (
	"database/sql"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/sluice/sluice/internal/launcher"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/workflows/wire"
)

// keepServer keeps the embedded server from leaving between two commands.
func (u *user) keepServer() (release func()) {
	u.t.Helper()
	lease, err := launcher.Acquire(u.home, 0)
	must(u.t, err)
	return func() { _ = lease.Close() }
}

func (u *user) killServer() {
	u.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(read(u.t, filepath.Join(u.home, "temporal", "pid"))))
	must(u.t, err)
	must(u.t, syscall.Kill(pid, syscall.SIGKILL))
}

func (u *user) awaitNoServer() {
	u.t.Helper()
	lock := flock.New(filepath.Join(u.home, "temporal", "server.lock"))
	defer lock.Close()
	testenv.Await(u.t, "the server to leave", func() bool {
		free, _ := lock.TryLock()
		return free
	})
}

func TestTheSameCommandPicksUpARunAfterSIGKILL(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(*shop){
		"at once":                   func(*shop) {},
		"after the server has left": func(s *shop) { s.awaitNoServer() },
		"with the server":           func(s *shop) { s.killServer() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, "")
			s.target.Exec("ALTER TABLE middle ADD CHECK (id NOT IN (5, 550))")
			s.startHeld().kill()
			then(s)
			// The dead process's session still waits, with its locks. Its successor has to end it.
			orphan := s.target.Query(strings.Replace(waiting, "count(*)", "pid", 1))
			p := s.start("run", "shop.yaml", "--json")
			s.target.Await(waiting+" AND pid <> "+orphan, "1")
			s.release()

			equal(t, "the counts", p.exits(exitFailedRecords).run().Counts, wire.Counts{Processed: allRows, Failed: 2})
			contains(t, p.stderr.String(), "Picking up")
			equal(t, "the runs in the history", len(s.history()), 1)
			equal(t, "the failed records", len(decode[[]struct{}](s.sluice(exitCompleted, "failed", "shop", "--json"))), 2)
			s.target.Expect("SELECT count(*), count(DISTINCT id) FROM middle", "998|998")
		})
	}
}

func TestARunOutlivesItsServer(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.killServer()
	s.release()
	equal(t, "the records", p.exits(exitCompleted).run().Processed, allRows)
	s.expectComplete()
}

func TestALostConnectionIsRetried(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.target.Exec(strings.Replace(waiting, "count(*)", "pg_terminate_backend(pid)", 1))
	s.release()
	run := p.exits(exitCompleted).run()
	equal(t, "the records", run.Processed, allRows)
	equal(t, "the details", run.Details, "")
	s.expectComplete()
}

func TestStopSealsARunWhoseProcessHasDied(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.startHeld().kill()
	contains(t, s.sluice(exitCompleted, "list").stdout.String(), "Queued")
	run := s.sluice(exitCompleted, "stop", "shop", "--wait", "--json").run()
	s.expectStoppedMidway(run)
	s.expectMail(typist, "shop")
	s.expectExactResume(run)
}

func TestWithoutItsAgentOnlyForceEndsARun(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.define("shop", s.source.URL, "${TARGET}", "entities: [first, middle, last]")
	elsewhere := s.user
	s.user = s.with("TARGET=" + s.target.URL)
	s.startHeld().kill()

	contains(t, elsewhere.sluice(exitCompleted, "stop", "shop").stdout.String(), "needs its Agent")
	equal(t, "the status", elsewhere.history()[0].Status, wire.Stopping)
	run := elsewhere.sluice(exitCompleted, "stop", "shop", "--force", "--json").run()
	equal(t, "the result", run.Result, wire.Stopped)
	contains(t, run.Details, "unconfirmed")
	s.expectMail(typist, "unconfirmed")

	s.release()
	s.sluice(exitCompleted, "run", "shop.yaml", "--resume")
	s.expectComplete()
}

func TestAFrozenAgentWritesNothingOnceItsRunIsStopped(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	p := s.startHeld()
	s.freeze(p)
	before := s.target.Query("SELECT count(*) FROM middle")
	run := s.sluice(exitCompleted, "stop", "shop", "--force", "--wait", "--json").run()
	equal(t, "the result", run.Result, wire.Stopped)

	s.release()
	p.signal(syscall.SIGCONT)
	equal(t, "the end that the Agent sees", p.exits(exitStopped).run().EndedAt, run.EndedAt)
	s.target.Await(sessions, "0")
	s.target.Expect("SELECT count(*) FROM middle", before)
	s.expectMail(typist, "shop")
	s.sluice(exitCompleted, "run", "shop.yaml", "--resume")
	s.expectComplete()
}

func TestCommandsShareAStateFolder(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.env = append(s.env, "SLUICE_TEMPORAL_PORT=")
	var others []*process
	for i := range 4 { // these race the held run to create the store and start the server
		others = append(others, s.start("copy", s.source.URL, "sqlite:"+itoa(i)+".db", "--json"))
	}
	held := s.startHeld()
	for i, other := range others {
		equal(t, "the records", other.exits(exitCompleted).run().Processed, allRows)
		testenv.Connect(t, "sqlite:"+filepath.Join(s.dir, itoa(i)+".db")).ExpectExact("middle", middleRows)
	}
	s.release()
	held.exits(exitCompleted)
	s.expectComplete()
	s.awaitNoServer()
}

// freeze stops a process at a moment when it is not writing to the store, which it would keep locked.
func (u *user) freeze(p *process) {
	u.t.Helper()
	store, err := sql.Open("sqlite", filepath.Join(u.home, "sluice.db")+"?_pragma=busy_timeout(500)")
	must(u.t, err)
	defer store.Close()
	isFree := func() bool {
		_, err := store.ExecContext(u.t.Context(), "BEGIN IMMEDIATE; ROLLBACK")
		return err == nil
	}
	testenv.Await(u.t, "a frozen process that leaves the store free", func() bool {
		p.signal(syscall.SIGCONT)
		if !isFree() {
			return false
		}
		p.signal(syscall.SIGSTOP)
		return isFree()
	})
}
